"""Histograms that keep their detail where the rows are.

A histogram's cells all have one shift, which makes it independent of the order of the rows. But a thousand scattered
outliers then use up the cells, and all other rows share a few. So a cell that holds many of the rows is kept in finer
ones. Which cells those are is known only at the end, so one pass gives good detail, and a second pass with that
`focus` gives the same detail for any order of the rows.
"""

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.encoding import copy_numbers
from fastbayes_kernels.columns.layout import COLUMN, Columns
from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from ..errors import InputError, quote
from ..tables.cells import record_of
from .histogram import CELLS, Histogram, add_bins, add_cells, coarsened, count_cells
from .labelling import Labelling

# Shares of all the weight. A normal column's heaviest cell has about 1.5%.
_CROWDED_WHILE_ADDING = 1 / 50
_CROWDED_AT_THE_END = 1 / 16

# Sums keep twice the cells that the result needs, or more, so that the result does not depend on how they were added.
_CELLS_WHILE_ADDING = 4 * CELLS
_FINE_CELLS = 2 * CELLS
MOST_SETTLED_CELLS = CELLS + _FINE_CELLS

_NARROW = 1 / 64  # of a cell's range. A fine cell as narrow as this may be one value that many rows share
_NOWHERE = np.empty((0, 2))


def count_in_detail(column: Columns, labelling: Labelling, guide: Histogram | None) -> Histogram:
    """The histogram of one column. `guide` is that of other rows, to which these will be added."""
    shift = 0 if guide is None else guide.shift
    focus = None if guide is None else guide.focus
    coarse = count_cells(column, labelling, shift)
    ranges = _crowded_ranges(coarse, _CROWDED_WHILE_ADDING) if focus is None else focus
    if not len(ranges):
        return coarse

    numbers = np.empty((1, len(labelling.labels)))
    copy_numbers(column, numbers)
    inside = np.where(_lie_within(numbers[0], ranges), numbers[0], np.nan)
    fine = count_cells(np.array([record_of(inside)], COLUMN), labelling, limit=_CELLS_WHILE_ADDING)
    return _with_detail(coarse, ranges, fine.cells)._replace(focus=focus)


def add_histograms(one: Histogram, other: Histogram, name: str) -> Histogram:
    if one.cuts is not None or other.cuts is not None:
        if one.cuts is None or other.cuts is None or not np.array_equal(one.cuts, other.cuts):
            raise InputError(f"Column {quote(name)} was counted between different cut points.")
        return add_bins(one, other)

    coarse = add_cells(one, other, _CELLS_WHILE_ADDING)
    focus = None if other.focus is None else one.focus
    ranges = _crowded_ranges(coarse, _CROWDED_WHILE_ADDING) if focus is None else focus
    if not len(ranges):
        return coarse
    fine = _cells_within(np.concatenate([one.cells, other.cells]), ranges, _CELLS_WHILE_ADDING)
    return _with_detail(coarse, ranges, fine)._replace(focus=focus)


def settled(histogram: Histogram) -> Histogram:
    """In the form from which bins are chosen, and in which it is saved."""
    if _is_plain(histogram):
        return histogram
    coarse, ranges = _coarse_and_crowded(histogram)
    if not len(ranges):
        return coarse
    return _with_detail(coarse, ranges, _cells_within(histogram.cells, ranges, _FINE_CELLS))


def with_focus(histogram: Histogram) -> Histogram:
    """As the guide for a second pass. It has a focus only if it needs that pass."""
    if _is_plain(histogram):
        return histogram
    coarse, ranges = _coarse_and_crowded(histogram)
    return coarse._replace(focus=ranges) if len(ranges) else coarse


def _is_plain(histogram: Histogram) -> bool:
    return histogram.cuts is not None or (len(histogram.cells) <= CELLS and not histogram.has_detail)


def _coarse_and_crowded(histogram: Histogram) -> tuple[Histogram, Floats]:
    """The histogram without detail, and the ranges that need it. One common value among others needs none."""
    coarse = coarsened(histogram.cells.copy(), histogram.shift, CELLS)
    ranges = _crowded_ranges(coarse, _CROWDED_AT_THE_END)
    if not len(ranges):
        return coarse, ranges
    most = _CROWDED_AT_THE_END * coarse.counts.sum()
    needs_detail = np.zeros(len(ranges), bool)
    for index, (low, high) in enumerate(ranges):
        cells = histogram.cells[_lie_within(histogram.cells[:, LOW], ranges[index : index + 1])]
        weights = cells[:, COUNTS:].sum(axis=1)
        heaviest = cells[weights.argmax()]
        is_one_value = heaviest[HIGH] - heaviest[LOW] <= _NARROW * (high - low)
        needs_detail[index] = not is_one_value or weights.sum() - weights.max() > most
    return coarse, ranges[needs_detail]


def _crowded_ranges(histogram: Histogram, share: float) -> Floats:
    """Those of the cells that hold several values, and over this share of the weight, in order."""
    if not histogram.shift:
        return _NOWHERE
    extent = histogram.extent()
    if extent.heaviest_range <= share * extent.weight:
        return _NOWHERE
    cells = histogram.sorted_cells()
    is_crowded = (cells[:, LOW] < cells[:, HIGH]) & (cells[:, COUNTS:].sum(axis=1) > share * extent.weight)
    return cells[is_crowded, :COUNTS]


def _lie_within(numbers: Floats, ranges: Floats) -> np.ndarray:
    place = ranges[:, LOW].searchsorted(numbers, "right") - 1
    return (place >= 0) & (numbers <= ranges[place, HIGH])


def _cells_within(cells: Floats, ranges: Floats, limit: int) -> Floats:
    """At most `limit` cells for those in the ranges. Cells that were counted at different shifts may overlap."""
    inside = cells[_lie_within(cells[:, LOW], ranges)]
    if not len(inside):
        return inside
    inside = coarsened(inside, 0, limit).sorted_cells()
    reach = np.maximum.accumulate(inside[:, HIGH])
    starts = np.flatnonzero(np.append(True, inside[1:, LOW] > reach[:-1]))
    highs = np.maximum.reduceat(inside[:, HIGH], starts)
    counts = np.add.reduceat(inside[:, COUNTS:], starts)
    return np.column_stack([inside[starts, LOW], highs, counts])


def _with_detail(coarse: Histogram, ranges: Floats, fine_cells: Floats) -> Histogram:
    outside = coarse.cells[~_lie_within(coarse.cells[:, LOW], ranges)]
    return Histogram(np.concatenate([outside, fine_cells]), coarse.shift, has_detail=True)
