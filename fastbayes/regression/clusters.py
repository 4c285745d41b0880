"""The clusters of the rows, for standard errors. Their names are not kept in a model."""

from collections.abc import Iterable

import numpy as np

from fastbayes_kernels.arrays import Integers

from ..errors import InputError, quote
from ..tables.batch import Batch
from ..tables.matching import by_name
from ..tables.table import Table
from ..tables.types import ColumnKey
from .design import Design

_GAP = -1
_PAST_ALL = np.iinfo(np.int64).max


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


class ClustersOfTerms:
    """Follows the lowest and the highest cluster in which each term is not zero."""

    def __init__(self, term_count: int) -> None:
        self._lowest = np.full(term_count, _PAST_ALL)
        self._highest = np.full(term_count, _GAP)
        self._columns = np.full(term_count, _GAP)  # of the levels

    def add(self, design: Design, clusters: Integers) -> None:
        for term, values in enumerate(design.numbers):
            if self._lowest[term] >= self._highest[term]:  # most are settled by the first block
                present = clusters[values != 0]
                self._lowest[term] = present.min(initial=self._lowest[term])
                self._highest[term] = present.max(initial=self._highest[term])
        for column, terms in enumerate(design.levels):
            np.minimum.at(self._lowest, terms, clusters)
            np.maximum.at(self._highest, terms, clusters)
            self._columns[terms] = column

    def resting_on_one(self, references: Iterable[int]) -> np.ndarray:
        """Which terms lie in one cluster, or are measured against a level that does."""
        is_alone = self._lowest == self._highest
        for reference in references:
            if self._lowest[reference] == self._highest[reference]:
                is_alone[self._columns == self._columns[reference]] = True
                is_alone[0] = True  # the intercept is the prediction at the references
        return is_alone
