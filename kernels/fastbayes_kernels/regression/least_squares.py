"""Sum up rows for least squares. Numbers go into a triangle, and categories into cross-tables, which are exact.

The triangle's `size` columns are a constant, the numbers, the indicators of their gaps, and the target. `padded` is
that size, rounded up to whole vectors. Levels are numbered on from one categorical column to the next, and each
column's last level is its gap.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Codes, Floats, Integers, aligned_zeros
from ..columns.layout import FIRST_CODE, Columns
from ..columns.tiles import PANEL, TILE, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import expanded, kernel
from ..simd.memory import address_of, array_at, scratch, window
from ..simd.products import turn
from ..simd.vectors import LANES, count_lanes, load, splat, store, total, where
from .gap_products import GapProducts, add_gap_products
from .triangles import SPARE_COLUMNS, add_products, reflect

UNEXPECTED_GAP = -1


class RegressionRows(NamedTuple):
    numbers: Columns  # (columns,), of which the last is the target
    codes: Codes  # (categorical columns, rows). One below FIRST_CODE is a gap
    first_levels: Integers  # (categorical columns + 1,)
    weights: Floats  # (rows,), or empty for ones
    fills: Floats  # (columns,): what a gap takes, for a number that has an indicator. NaN for the others
    drops_gaps: bool  # whether any gap leaves its row out, as one in the target always does


class Accumulators(NamedTuple):
    """The first three take the rows that count, by their weights. The others take all rows."""

    triangle: Floats  # (size, size + SPARE_COLUMNS)
    level_sums: Floats  # (levels, padded): of the triangle's columns
    pairs: Floats  # flat. For each categorical column in turn, a cross-table (its levels, those of all later columns)
    lows: Floats  # (columns, LANES): the least number that each lane has met
    highs: Floats
    gaps: Integers  # (columns,)


class TileScratch(NamedTuple):
    by_column: Floats  # flat (padded + SPARE_COLUMNS, TILE), of zeros at first
    by_row: Floats  # flat (TILE, padded)
    ahead: Integers  # (panels x TILE,): the cache lines of the next tile


def _padded(size: int) -> int:
    return -(-size // LANES) * LANES


def size_of(observations: RegressionRows) -> int:
    return 1 + len(observations.numbers) + int(np.count_nonzero(observations.fills == observations.fills))


def empty_accumulators(observations: RegressionRows) -> Accumulators:
    columns = len(observations.numbers)
    size = size_of(observations)
    first_levels = observations.first_levels
    levels = first_levels[-1]
    pairs = (first_levels[1:] - first_levels[:-1]) @ (levels - first_levels[1:])
    return Accumulators(
        triangle=np.zeros((size, size + SPARE_COLUMNS)),
        level_sums=np.zeros((levels, _padded(size))),
        pairs=np.zeros(pairs),
        lows=np.full((columns, LANES), np.inf),
        highs=np.full((columns, LANES), -np.inf),
        gaps=np.zeros(columns, np.int64),
    )


def empty_tiles(observations: RegressionRows) -> TileScratch:
    columns = len(observations.numbers)
    padded = _padded(size_of(observations))
    return TileScratch(
        by_column=aligned_zeros(padded + SPARE_COLUMNS, TILE).ravel(),
        by_row=aligned_zeros(TILE, padded).ravel(),
        ahead=np.zeros(_padded(columns) // LANES * TILE, np.int64),
    )


@expanded
def _codes_in_tile(codes: Codes, column: int, start: int, rows: int) -> Codes:
    return window(codes, column * codes.shape[1] + start, rows)


@expanded
def _level_of(code: int, levels: int) -> int:
    """Within a column that has this many."""
    return code - FIRST_CODE if code >= FIRST_CODE else levels - 1


@expanded
def _set_roots(observations: RegressionRows, start: int, rows: int, roots: Floats) -> bool:
    """Fill roots (TILE,) with those of the weights, or zero for padding and dropped rows. True if all are one."""
    weights = observations.weights
    all_ones = rows == TILE and len(weights) == 0
    for row in range(TILE):
        roots[row] = 1.0 if row < rows else 0.0
    if len(weights):
        for row in range(rows):
            roots[row] = math.sqrt(weights[start + row])
    if not observations.drops_gaps:
        return all_ones
    for column in range(len(observations.codes)):
        codes = _codes_in_tile(observations.codes, column, start, rows)
        for row in range(rows):
            if codes[row] < FIRST_CODE:
                roots[row] = 0.0
                all_ones = False
    return all_ones


@expanded
def _copy_column(numbers: Floats, target: Floats, lows: Floats, highs: Floats) -> bool:
    """Copy numbers (width,), and widen lows and highs (LANES,) to hold them. True if all are finite."""
    low = load(lows, 0)
    high = load(highs, 0)
    zeros = splat(0.0)  # which a NaN or an infinity turns into NaN
    for row in range(0, len(numbers), LANES):
        x = load(numbers, row)
        low = where(x < low, x, low)
        high = where(x > high, x, high)
        zeros += x * 0.0
        store(target, row, x)
    store(lows, 0, low)
    store(highs, 0, high)
    return count_lanes(zeros == zeros) == LANES


@expanded
def _zero_gaps(numbers: Floats, rows: int, roots: Floats) -> int:
    """Give the rows with a gap in this column a root of zero, and count them."""
    gaps = 0
    for row in range(rows):
        if numbers[row] != numbers[row]:
            roots[row] = 0.0
            gaps += 1
    return gaps


@expanded
def _fill_gaps(numbers: Floats, rows: int, fill: float, indicator: Floats) -> int:
    """Fill the gaps in numbers (TILE,), mark them in indicator (TILE,), and count those before the padding."""
    gaps = splat(0.0)
    for row in range(0, TILE, LANES):
        x = load(numbers, row)
        is_gap = where(x == x, splat(0.0), splat(1.0))
        store(numbers, row, where(x == x, x, fill))
        store(indicator, row, is_gap)
        gaps += is_gap
    count = total(gaps)
    for row in range(rows, TILE):
        count -= indicator[row]
    return int(count)


@expanded
def _set_constant(tile: Floats, roots: Floats) -> int:
    """The tile's first column is one times the roots. Returns how many rows count."""
    counted = 0
    for row in range(0, TILE, LANES):
        store(tile, row, load(roots, row))
        counted += count_lanes(load(roots, row) > 0.0)
    return counted


@expanded
def _scale_numbers(tile: Floats, size: int, roots: Floats) -> None:
    for place in range(TILE, size * TILE, LANES):
        root = load(roots, place & (TILE - 1))
        store(tile, place, where(root > 0.0, load(tile, place) * root, 0.0))  # NaN times zero would stay NaN


@expanded
def _add_levels(
    observations: RegressionRows, start: int, rows: int, by_row: Floats, roots: Floats, out: Accumulators
) -> None:
    """Add each row, which its root has scaled once already, to the sums of its levels and to the cross-tables."""
    first_levels = observations.first_levels
    columns = len(observations.codes)
    padded = out.level_sums.shape[1]
    table_start = 0
    for column in range(columns):
        codes = _codes_in_tile(observations.codes, column, start, rows)
        first_level = first_levels[column]
        levels = first_levels[column + 1] - first_level
        for row in range(rows):
            sums = window(out.level_sums, (first_level + _level_of(codes[row], levels)) * padded, padded)
            for place in range(0, padded, LANES):
                store(sums, place, load(sums, place) + load(by_row, row * padded + place) * roots[row])

        first_later = first_levels[column + 1]
        later_levels = first_levels[columns] - first_later
        for other in range(column + 1, columns):
            other_codes = _codes_in_tile(observations.codes, other, start, rows)
            corner = table_start + first_levels[other] - first_later
            other_levels = first_levels[other + 1] - first_levels[other]
            for row in range(rows):
                cell = corner + _level_of(codes[row], levels) * later_levels + _level_of(other_codes[row], other_levels)
                out.pairs[np.uint64(cell)] += roots[row] * roots[row]
        table_start += levels * later_levels


@kernel
def accumulate(
    observations: RegressionRows, shifts: Floats, out: Accumulators, tiles: TileScratch, by_gaps: GapProducts
) -> int:
    """Add the observations to the accumulators. Returns how many rows count.

    It stops with UNEXPECTED_GAP at a gap that is neither to be dropped nor has a fill.

    shifts: empty; or (size,), to put the products of the columns, less these, in place of the triangle.
    by_gaps: of no indicators; or of all, to put those products there. The shifts are then those of its dense columns.
    """
    buffer = scratch(PANEL, np.float64)
    addresses = scratch(LANES, np.int64)
    spare = scratch(TILE, np.float64)
    roots = scratch(TILE, np.float64)
    columns = observations.numbers
    length = observations.codes.shape[1]
    padded = out.level_sums.shape[1]
    tile = tiles.by_column
    target = len(columns) - 1
    size = len(out.triangle)
    counted = 0
    for start in range(0, length, TILE):
        rows = min(TILE, length - start)
        width = width_of(rows)
        all_ones = _set_roots(observations, start, rows, roots)
        next_indicator = len(columns)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, addresses)
            plan_prefetch(panel, first, start, rows, window(tiles.ahead, first // LANES * TILE, TILE))
            for lane in range(len(panel)):
                column = first + lane
                numbers = array_at(numbers_of(panel[lane], addresses[lane], start, rows, spare), width, np.float64)
                lows = window(out.lows, column * LANES, LANES)
                highs = window(out.highs, column * LANES, LANES)
                place = size - 1 if column == target else 1 + column
                copy = window(tile, place * TILE, TILE)
                is_finite = _copy_column(numbers, copy, lows, highs)
                fill = observations.fills[column]
                if fill == fill:
                    out.gaps[column] += _fill_gaps(copy, rows, fill, window(tile, next_indicator * TILE, TILE))
                    next_indicator += 1
                elif not is_finite:
                    out.gaps[column] += _zero_gaps(numbers, rows, roots)
                    all_ones = False
                    if out.gaps[column] and column != target and not observations.drops_gaps:
                        return UNEXPECTED_GAP

        counted += _set_constant(tile, roots)
        if not all_ones:
            _scale_numbers(tile, size, roots)
        if len(observations.codes):
            turn(address_of(tile), TILE, padded, TILE, address_of(tiles.by_row), padded)
            _add_levels(observations, start, rows, tiles.by_row, roots, out)
        if len(by_gaps.counts):
            add_gap_products(by_gaps, tile, tiles.by_row, shifts, tiles.ahead)
        elif len(shifts):
            add_products(out.triangle, tile, shifts, tiles.ahead)
        else:
            reflect(out.triangle, tile, tiles.ahead)
    return counted
