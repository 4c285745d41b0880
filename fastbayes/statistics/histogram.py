"""A numeric column's class counts in a bounded number of cells. See the kernel for how they are keyed."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import Columns
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.statistics.histograms import (
    COUNTS,
    HIGH,
    LOW,
    fill,
    fill_bins,
    hash_table,
    join,
    least_shift,
    measure,
)

from ..errors import InputError, quote

CELLS = 1024


class Histogram(NamedTuple):
    cells: Floats  # rows of LOW, HIGH and each class's weight, in no order unless `cuts` fixes them
    shift: int = 0
    cuts: Floats | None = None
    limit: int = CELLS

    def widened(self, places: Integers, classes: int) -> "Histogram":
        cells = np.zeros((len(self.cells), COUNTS + classes))
        cells[:, :COUNTS], cells[:, COUNTS + places] = self.cells[:, :COUNTS], self.cells[:, COUNTS:]
        return self._replace(cells=cells)

    def plus(self, other: "Histogram", name: str) -> "Histogram":
        if self.cuts is None and other.cuts is None:
            cells = np.concatenate([self.cells, other.cells])
            used, shift = _coarsen(cells, len(cells), max(self.shift, other.shift), self.limit, hash_table(len(cells)))
            return self._replace(cells=cells[:used].copy(), shift=shift)
        if self.cuts is None or other.cuts is None or not np.array_equal(self.cuts, other.cuts):
            raise InputError(f"Column {quote(name)} was counted between different cut points.")
        both = np.stack([self.cells, other.cells])
        cells = np.column_stack([both[..., LOW].min(0), both[..., HIGH].max(0), both[..., COUNTS:].sum(0)])
        return self._replace(cells=cells)

    def extent(self) -> tuple[float, float, float]:
        """The least value, the greatest, and the weight of all."""
        return measure(self.cells)

    def sorted_cells(self) -> Floats:
        return self.cells if self.cuts is not None else self.cells.take(self.cells[:, LOW].argsort(), axis=0)


def _coarsen(cells: Floats, used: int, shift: int, limit: int, table: Codes) -> tuple[int, int]:
    """Join cells[:used] at the least shift, from `shift` up, that leaves at most `limit`. Returns both new figures."""
    if used > limit:
        shift = max(shift, least_shift(np.sort(cells[:used, LOW]), limit))
    return join(cells, used, shift, table), shift


def count_cells(
    column: Columns, labels: Codes, classes: int, weights: Floats, shift: int = 0, limit: int = CELLS
) -> Histogram:
    """The histogram of one column. `shift` may be that of other rows, with which these will be merged."""
    cells = np.empty((min(len(labels), 2 * limit + TILE), COUNTS + classes))
    cells[:1] = 0.0  # the kernel reads the first cell before any is in use
    table, row, used = hash_table(len(cells)), 0, 0
    while True:
        if not row or row < len(labels) or used > limit:
            used, shift = _coarsen(cells, used, shift, limit, table)
        if row == len(labels):
            return Histogram(cells[:used].copy(), shift, None, limit)
        row, used = fill(column, labels, weights, row, cells, used, shift, table)


def count_bins(column: Columns, labels: Codes, classes: int, weights: Floats, cuts: Floats) -> Histogram:
    """Exact counts between the user's cut points."""
    cells = np.zeros((len(cuts) + 1, COUNTS + classes))
    cells[:, LOW], cells[:, HIGH] = np.inf, -np.inf
    fill_bins(column, labels, weights, cuts, cells)
    return Histogram(cells, 0, cuts)
