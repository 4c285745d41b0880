"""The clusters of the rows, for standard errors. Their names are not kept in a model."""

from collections.abc import Iterable

import numpy as np

from fastbayes_kernels.arrays import Integers

from ..errors import InputError, quote
from ..features.numbering import GAP
from ..tables.batch import Batch
from ..tables.matching import by_name
from ..tables.table import Table
from ..tables.types import ColumnKey
from .design import Design

_NONE = -1
_PAST_ALL = np.iinfo(np.int64).max


def locate_clusters(table: Table, key: ColumnKey) -> int:
    (name,) = by_name({key: None}, table.names, "cluster")
    return table.names.index(name)


def check_has_clusters(batch: Batch, position: int, clusters: Integers, counts: np.ndarray) -> None:
    """A gap is refused in the rows that `counts` marks."""
    for row in np.flatnonzero(counts & (clusters == GAP))[:1].tolist():
        raise InputError(
            f"Column {quote(batch.names[position])} names the clusters, but has a gap in {batch.name_row(row)}. "
            "Give every row a cluster."
        )


class ClustersOfTerms:
    """Follows the lowest and the highest cluster in which each term is not zero."""

    def __init__(self, term_count: int) -> None:
        self._lowest = np.full(term_count, _PAST_ALL)
        self._highest = np.full(term_count, _NONE)
        self._columns = np.full(term_count, _NONE)  # of the levels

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
