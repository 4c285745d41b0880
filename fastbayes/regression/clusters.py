"""Number the clusters of the rows, for standard errors. Their names are not kept in a model."""

import numpy as np

from fastbayes_kernels.arrays import Integers

from ..errors import InputError, quote
from ..tables.batch import Batch
from ..tables.matching import by_name
from ..tables.table import Table
from ..tables.types import ColumnKey

_GAP = -1


def locate_clusters(table: Table, key: ColumnKey) -> int:
    (name,) = by_name({key: None}, table.names, "cluster")
    return table.names.index(name)


class ClusterNumbers:
    """Gives each value the next number when it is first met."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}

    def of(self, batch: Batch, position: int, counts: np.ndarray) -> Integers:
        """For each row. A gap is refused in the rows that `counts` marks."""
        dictionary, indices = batch.dictionary(position)
        numbers = np.array([*(self._number(value, batch) for value in dictionary.to_pylist()), _GAP])
        clusters = numbers[indices.cast("int64").fill_null(_GAP).to_numpy()]
        for row in np.flatnonzero(counts & (clusters == _GAP))[:1].tolist():
            raise InputError(
                f"Column {quote(batch.names[position])} names the clusters, but has a gap in {batch.name_row(row)}. "
                "Give every row a cluster."
            )
        return clusters

    def _number(self, value: object, batch: Batch) -> int:
        if value is None or value != value or value in batch.place.markers:
            return _GAP
        return self._numbers.setdefault(value, len(self._numbers))
