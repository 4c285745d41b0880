"""The weight, mean and spread of each column in each class."""

import numpy as np

from ..arrays import WORD, Codes, Floats, Integers
from ..columns.layout import CellType, Columns
from ..columns.tiles import PANEL, PITCH, TILE, numbers_of, plan_prefetch, side_by_side, stage_panel
from ..compiling import inlined, kernel, subroutine
from ..simd.memory import address_of, array_at, prefetch, scratch, window
from ..simd.vectors import LANES, count_lanes, load, splat, store, transpose, where

# The fields of the sums. They are plain ints, with which NumPy indexes faster than with an enum.
SHIFT = 0  # the first value met, which keeps the squares of large values from swallowing their spread
WEIGHT = 1
SUM = 2  # of deviations from the shift
SQUARES = 3  # of the same
LOW = 4
HIGH = 5
START = np.array([np.nan, 0.0, 0.0, 0.0, np.inf, -np.inf])
_SUMS_SIZE = len(START) * LANES  # for one panel and class
_ROW_MAJOR = TILE * LANES


@subroutine
def _order_by_class(labels: Codes, ends: Integers, order: Integers) -> None:
    """A counting sort: class c's rows end at order[ends[c]]."""
    for label in range(len(ends)):
        ends[label] = 0
    for row in range(len(labels)):
        ends[labels[row]] += 1
    before = 0
    for label in range(len(ends)):
        count = ends[label]
        ends[label] = before
        before += count
    for row in range(len(labels)):
        order[np.uint64(ends[labels[row]])] = row
        ends[labels[row]] += 1


@inlined
def _add_rows(
    source: int, stride: int, members: Integers, weights: Floats, simple: bool, ahead: Integers, sums: Floats
) -> bool:
    """Add the rows `members` of a row-major tile to one class's sums (len(START), 8). ahead: (len(members),).

    If `simple`, the weights are ones and no cell is expected to be missing, which takes a shorter loop.
    Returns whether that still holds.
    """
    shift = load(sums, SHIFT * LANES)
    if count_lanes(shift == shift) < LANES:
        for place in range(len(members)):
            x = load(array_at(source + members[place] * stride, LANES, np.float64), 0)
            shift = where(shift == shift, shift, x)
    low = load(sums, LOW * LANES)
    high = load(sums, HIGH * LANES)
    weight = deviations = squares = splat(0.0)

    if simple:
        for place in range(len(members)):
            prefetch(ahead[place])
            x = load(array_at(source + members[place] * stride, LANES, np.float64), 0)
            low = where(x < low, x, low)
            high = where(x > high, x, high)
            deviation = x - shift
            deviations += deviation
            squares += deviation * deviation
        simple = count_lanes(deviations == deviations) == LANES
    if simple:
        weight += float(len(members))
    else:
        deviations = squares = splat(0.0)
        for place in range(len(members)):
            prefetch(ahead[place])
            x = load(array_at(source + members[place] * stride, LANES, np.float64), 0)
            row_weight = weights[np.uint64(members[place])]
            low = where(x < low, x, low)
            high = where(x > high, x, high)
            deviation = where(x == x, x - shift, 0.0)
            weighted = deviation * row_weight
            weight += where(x == x, splat(row_weight), 0.0)
            deviations += weighted
            squares += weighted * deviation

    store(sums, SHIFT * LANES, shift)
    store(sums, WEIGHT * LANES, load(sums, WEIGHT * LANES) + weight)
    store(sums, SUM * LANES, load(sums, SUM * LANES) + deviations)
    store(sums, SQUARES * LANES, load(sums, SQUARES * LANES) + squares)
    store(sums, LOW * LANES, low)
    store(sums, HIGH * LANES, high)
    return simple


@kernel
def sum_moments(columns: Columns, labels: Codes, weights: Floats, ends: Integers, sums: Floats) -> None:
    """Sum each column's values and their squares by class, around the first value met in that class.

    Columns go in the lanes, and a tile's rows are visited class by class, so the sums stay in registers.
    labels: (rows,). weights: (rows,), or empty for ones. ends: (classes,), scratch.
    sums: (panels of 8 columns, classes, len(START), 8), which begins as START.
    """
    buffer = scratch(PANEL, np.float64)
    spare = scratch(PANEL, np.float64)
    row_major = scratch(_ROW_MAJOR, np.float64)
    tiles = scratch(LANES, np.int64)
    ahead = scratch(TILE, np.int64)
    order = scratch(TILE, np.int64)
    ones = scratch(TILE, np.float64)
    for row in range(0, TILE, LANES):
        store(ones, row, 1.0)
    classes = len(ends)
    for start in range(0, len(labels), TILE):
        rows = min(TILE, len(labels) - start)
        _order_by_class(window(labels, start, rows), ends, order)
        tile_weights = window(weights, start, rows) if len(weights) else ones
        for index in range(len(sums)):
            panel = window(columns, index * LANES, min(LANES, len(columns) - index * LANES))
            if panel[0].type == CellType.FLOAT64 and side_by_side(panel):
                stride = panel[0].stride
                source = panel[0].address + start * stride
            else:  # the tile is copied, to be rows of eight floats as well
                stage_panel(panel, start, rows, buffer, tiles)
                for lane in range(len(panel)):
                    tiles[lane] = numbers_of(panel[lane], tiles[lane], start, rows, window(spare, lane * PITCH, TILE))
                for lane in range(len(panel), LANES):  # lanes without a column repeat the first
                    tiles[lane] = tiles[0]
                stride = WORD * LANES
                source = address_of(row_major)
                for row in range(0, rows, LANES):
                    transpose(tiles, WORD * row, source + row * stride, stride)
            plan_prefetch(panel, index * LANES, start, rows, ahead)

            simple = len(weights) == 0
            first = 0
            for label in range(classes):
                count = ends[label] - first
                if count == 0:
                    continue
                members = window(order, first, count)
                class_sums = window(sums, (index * classes + label) * _SUMS_SIZE, _SUMS_SIZE)
                share_ahead = window(ahead, first, count)
                simple = _add_rows(source, stride, members, tile_weights, simple, share_ahead, class_sums)
                first += count
