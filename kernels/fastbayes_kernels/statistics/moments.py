"""The weight, mean and spread of each column in each class."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.layout import FLOAT64, Columns
from ..columns.tiles import PANEL, PITCH, TILE, numbers_of, plan_prefetch, side_by_side, stage_panel
from ..compiling import kernel, subroutine
from ..simd.memory import address_of, array_at, prefetch, scratch, window
from ..simd.vectors import LANES, count_lanes, load, splat, store, transpose, where

SHIFT, WEIGHT, SUM, SQUARES, LOW, HIGH = range(6)
START = np.array([np.nan, 0.0, 0.0, 0.0, np.inf, -np.inf])
_FIELDS = len(START)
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
        ends[label], before = before, before + ends[label]
    for row in range(len(labels)):
        order[np.uint64(ends[labels[row]])] = row
        ends[labels[row]] += 1


@kernel
def sum_moments(columns: Columns, labels: Codes, weights: Floats, ends: Integers, sums: Floats) -> None:
    """Sum each column's values and their squares by class, around the first value met in that class.

    Columns go in the lanes, and a tile's rows are visited class by class, so the sums stay in registers.
    labels: (rows,). weights: (rows,), or empty for ones. ends: (classes,), scratch.
    sums: (panels of 8 columns, classes, len(START), 8), which begins as START.
    """
    buffer, spare = scratch(PANEL, np.float64), scratch(PANEL, np.float64)
    row_major, ones = scratch(_ROW_MAJOR, np.float64), scratch(TILE, np.float64)
    tiles, ahead, order = scratch(LANES, np.int64), scratch(TILE, np.int64), scratch(TILE, np.int64)
    for row in range(0, TILE, LANES):
        store(ones, row, 1.0)
    for start in range(0, len(labels), TILE):
        rows = min(TILE, len(labels) - start)
        _order_by_class(window(labels, start, rows), ends, order)
        tile_weights = window(weights, start, rows) if len(weights) else ones
        for index in range(len(sums)):
            panel = window(columns, index * LANES, min(LANES, len(columns) - index * LANES))
            source, stride = panel[0].address + start * panel[0].stride, panel[0].stride
            if not (panel[0].type == FLOAT64 and side_by_side(panel)):
                stage_panel(panel, start, rows, buffer, tiles)
                for lane in range(len(panel)):
                    own_spare = window(spare, lane * PITCH, TILE)
                    tiles[lane] = numbers_of(panel[lane], tiles[lane], start, rows, own_spare)
                for lane in range(len(panel), LANES):
                    tiles[lane] = tiles[0]
                source, stride = address_of(row_major), 8 * LANES
                for row in range(0, rows, LANES):
                    transpose(tiles, 8 * row, source + row * stride, stride)
            plan_prefetch(panel, index * LANES, start, rows, ahead)
            first, plain = 0, not len(weights)  # a shorter loop serves until a gap turns up
            for label in range(len(ends)):
                last = ends[label]
                if first == last:
                    continue
                own = window(sums, (index * len(ends) + label) * _FIELDS * LANES, _FIELDS * LANES)
                shift, low, high = load(own, SHIFT * LANES), load(own, LOW * LANES), load(own, HIGH * LANES)
                if count_lanes(shift == shift) < LANES:
                    for place in range(first, last):
                        x = load(array_at(source + order[place] * stride, LANES, np.float64), 0)
                        shift = where(shift == shift, shift, x)
                weight = first_power = second_power = splat(0.0)
                for place in range(np.uint64(first), np.uint64(last * plain)):
                    prefetch(ahead[place])
                    x = load(array_at(source + order[place] * stride, LANES, np.float64), 0)
                    low, high, deviation = where(x < low, x, low), where(x > high, x, high), x - shift
                    first_power += deviation
                    second_power += deviation * deviation
                plain &= count_lanes(first_power == first_power) == LANES
                if plain:
                    weight += float(last - first)
                else:
                    first_power = second_power = weight
                for place in range(np.uint64(first), np.uint64(last * (not plain))):
                    member = np.uint64(order[place])
                    prefetch(ahead[place])
                    x = load(array_at(source + np.int64(member) * stride, LANES, np.float64), 0)
                    low, high = where(x < low, x, low), where(x > high, x, high)
                    deviation = where(x == x, x - shift, 0.0)
                    weighted = deviation * tile_weights[member]
                    weight += where(x == x, splat(tile_weights[member]), 0.0)
                    first_power += weighted
                    second_power += weighted * deviation
                store(own, SHIFT * LANES, shift)
                store(own, WEIGHT * LANES, load(own, WEIGHT * LANES) + weight)
                store(own, SUM * LANES, load(own, SUM * LANES) + first_power)
                store(own, SQUARES * LANES, load(own, SQUARES * LANES) + second_power)
                store(own, LOW * LANES, low)
                store(own, HIGH * LANES, high)
                first = last
