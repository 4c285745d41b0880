"""A numeric column's class counts in a bounded number of cells. See the kernel for how they are keyed."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import Columns
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.statistics import histograms as kernel
from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from .categories import CategoryCounts
from .labelling import Labelling

CELLS = 1024


class Extent(NamedTuple):
    low: float
    high: float
    weight: float
    heaviest_range: float  # the greatest weight of a cell that holds several values


class Histogram(NamedTuple):
    """No two cells overlap, and each lies within one key at `shift`."""

    cells: Floats  # rows of LOW, HIGH and each class's weight, in no order unless `cuts` fixes them
    shift: int = 0
    cuts: Floats | None = None  # the user's, between which the counts are exact
    has_detail: bool = False  # whether some cells are finer than `shift`; see `detail.py`
    focus: Floats | None = None  # (ranges, 2): where it is kept in detail during a second pass

    @classmethod
    def of_values(cls, counted: CategoryCounts) -> Histogram:
        values = np.array(counted.values, float)
        return cls(np.column_stack([values, values, counted.counts]))

    @property
    def counts(self) -> Floats:
        return self.cells[:, COUNTS:]

    def with_counts(self, counts: Floats) -> Histogram:
        return self._replace(cells=np.hstack([self.cells[:, :COUNTS], counts]))

    def widened(self, places: Integers, classes: int) -> Histogram:
        """The same counts among more classes, of which the present ones are at `places`."""
        counts = np.zeros((len(self.cells), classes))
        counts[:, places] = self.counts
        return self.with_counts(counts)

    def extent(self) -> Extent:
        return Extent(*kernel.measure(self.cells))

    def sorted_cells(self) -> Floats:
        if self.cuts is not None:
            return self.cells
        return self.cells.take(self.cells[:, LOW].argsort(), axis=0)


def coarsened(cells: Floats, shift: int, limit: int) -> Histogram:
    """The cells, joined at the least shift from `shift` up that leaves at most `limit`. It overwrites them."""
    used, shift = _join(cells, len(cells), shift, limit, kernel.hash_table(len(cells)))
    return Histogram(cells[:used].copy(), shift)


def _join(cells: Floats, used: int, shift: int, limit: int, table: Codes) -> tuple[int, int]:
    """Join cells[:used] in place. Returns how many are left, and their shift."""
    if used > limit:
        shift = max(shift, kernel.least_shift(np.sort(cells[:used, LOW]), limit))
    return kernel.join(cells, used, shift, table), shift


def add_cells(one: Histogram, other: Histogram, limit: int) -> Histogram:
    return coarsened(np.concatenate([one.cells, other.cells]), max(one.shift, other.shift), limit)


def count_cells(column: Columns, labelling: Labelling, shift: int = 0, limit: int = CELLS) -> Histogram:
    """The histogram of one column. `shift` may be that of other rows, to which these will be added."""
    labels, classes, weights = labelling
    cells = np.empty((min(len(labels), 2 * limit + TILE), COUNTS + classes))
    cells[:1] = 0.0  # the kernel reads the first cell before any is in use
    table = kernel.hash_table(len(cells))
    used, shift = _join(cells, 0, shift, limit, table)
    row = 0
    while row < len(labels):
        row, used = kernel.fill(column, labels, weights, row, cells, used, shift, table)
        if row < len(labels) or used > limit:
            used, shift = _join(cells, used, shift, limit, table)
    return Histogram(cells[:used].copy(), shift)


def count_bins(column: Columns, labelling: Labelling, cuts: Floats) -> Histogram:
    """Exact counts between the user's cut points."""
    cells = np.zeros((len(cuts) + 1, COUNTS + labelling.classes))
    cells[:, LOW] = np.inf
    cells[:, HIGH] = -np.inf
    kernel.fill_bins(column, labelling.labels, labelling.weights, cuts, cells)
    return Histogram(cells, cuts=cuts)


def add_bins(one: Histogram, other: Histogram) -> Histogram:
    """Both must have the same cut points."""
    lows = np.minimum(one.cells[:, LOW], other.cells[:, LOW])
    highs = np.maximum(one.cells[:, HIGH], other.cells[:, HIGH])
    return Histogram(np.column_stack([lows, highs, one.counts + other.counts]), cuts=one.cuts)
