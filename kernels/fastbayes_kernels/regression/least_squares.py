"""Least squares from a stream of rows.

Numbers update the triangle R of a QR factorisation by Householder reflections, a tile at a time. Unlike the normal
equations, that does not square the condition number. Their products take a third of the time,
and serve for rows that prove well conditioned. Categories add to cross-tables, which are exact counts.
"""

import math

import numpy as np

from ..arrays import Floats, Integers
from ..columns.layout import FIRST_CODE, MISSING, UNKNOWN, Columns
from ..columns.tallies import TALLIES, Tally, tally_numbers
from ..columns.tiles import PANEL, TILE, codes_of, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import kernel, subroutine
from ..simd.memory import address_of, array_at, prefetch, scratch, window
from ..simd.products import turn
from ..simd.vectors import LANES, count_lanes, load, splat, store, total, where

_CACHED_COLUMNS = 24  # of a tile
SPARE_COLUMNS = 3  # of zeros, after a tile's, so that columns can go four at a time


@subroutine
def _reflect(triangle: Floats, tile: Floats, ahead: Integers) -> None:
    """Fold tile (columns + SPARE_COLUMNS, TILE) into triangle (columns, columns + SPARE_COLUMNS)."""
    step = 0
    for column in range(len(triangle)):
        own, top, squares = (
            window(tile, column * TILE, TILE),
            window(triangle, column * triangle.shape[1], triangle.shape[1]),
            splat(0.0),
        )
        more = splat(0.0)
        for row in range(0, TILE, 2 * LANES):
            squares, more = (
                squares + load(own, row) * load(own, row),
                more + load(own, row + LANES) * load(own, row + LANES),
            )
        below, old = total(squares + more), top[column]
        if not below > 0:
            continue
        top[column] = new = -math.copysign(math.sqrt(old * old + below), old)
        lead, scale = old - new, 1 / (new * (old - new))
        for first in range(column + 1, len(triangle), 4):
            rest, heads = window(tile, first * TILE, 4 * TILE), window(top, first, 4)
            a = b = c = d = splat(0.0)
            for row in range(0, TILE, LANES):
                x = load(own, row)
                a, b = a + x * load(rest, row), b + x * load(rest, TILE + row)
                c, d = c + x * load(rest, 2 * TILE + row), d + x * load(rest, 3 * TILE + row)
            p, q = (total(a) + lead * heads[0]) * scale, (total(b) + lead * heads[1]) * scale
            r, s = (total(c) + lead * heads[2]) * scale, (total(d) + lead * heads[3]) * scale
            heads[0], heads[1], heads[2], heads[3] = (
                heads[0] + p * lead,
                heads[1] + q * lead,
                heads[2] + r * lead,
                heads[3] + s * lead,
            )
            for row in range(0, TILE, LANES):
                x = load(own, row)
                store(rest, row, load(rest, row) + x * p)
                store(rest, TILE + row, load(rest, TILE + row) + x * q)
                store(rest, 2 * TILE + row, load(rest, 2 * TILE + row) + x * r)
                store(rest, 3 * TILE + row, load(rest, 3 * TILE + row) + x * s)
            for line in range(step, min(step + 4, len(ahead))):
                prefetch(ahead[np.uint64(line)])
            step += 4


@subroutine
def _add_products(products: Floats, tile: Floats, shifts: Floats, ahead: Integers) -> None:
    """Add the products of the tile's columns, less their shifts, to the upper half of `products`. Shaped as above."""
    count, step = len(products), 0
    for column in range(1, count):
        for row in range(0, TILE, LANES):
            store(tile, column * TILE + row, load(tile, column * TILE + row) - load(tile, row) * shifts[column])
    for begin in range(0, count, _CACHED_COLUMNS):
        end = min(begin + _CACHED_COLUMNS, count)
        for one in range(0, end, 2):
            pair, above = (
                window(tile, one * TILE, 2 * TILE),
                window(products, one * products.shape[1], products.shape[1]),
            )
            for first in range(max(one, begin), end, 2):
                rest = window(tile, first * TILE, 2 * TILE)
                a = b = c = d = splat(0.0)
                for row in range(0, TILE, LANES):
                    x, y, u, v = load(pair, row), load(pair, TILE + row), load(rest, row), load(rest, TILE + row)
                    a, b, c, d = a + x * u, b + x * v, c + y * u, d + y * v
                above[first] += total(a)
                above[first + 1] += total(b)
                if one + 1 < count:
                    products[one + 1, first] += total(c)
                    products[one + 1, first + 1] += total(d)
                for line in range(step, min(step + 4, len(ahead))):
                    prefetch(ahead[np.uint64(line)])
                step += 4


@kernel
def accumulate(
    columns: Columns,
    levels: np.ndarray,
    weights: Floats,
    length: int,
    shifts: Floats,
    work: Floats,
    ahead: Integers,
    triangle: Floats,
    sums: Floats,
    pairs: Floats,
    ranges: Floats,
    gaps: Integers,
) -> int:
    """Add the rows without gaps, and count them. The triangle's columns are a constant and then `columns`.

    shifts: empty; or one for each of those columns, to put their products in place of the triangle.
    levels: int32 (categorical columns, rows), rising from column to column; negative for a gap.
    sums: (levels, triangle's columns, padded), by level. pairs: (levels, levels), of which the upper half is filled.
    ranges: (columns, 2, LANES), least and greatest. gaps: (columns,). ahead: scratch (TILE for each panel,).
    work: zeros (2 x (padded + SPARE_COLUMNS), TILE).
    """
    buffer, tiles, spare, roots = (
        scratch(PANEL, np.float64),
        scratch(LANES, np.int64),
        scratch(TILE, np.float64),
        scratch(TILE, np.float64),
    )
    count, padded, used = len(triangle), sums.shape[1], 0
    tile, by_row = window(work, 0, work.size >> 1), window(work, work.size >> 1, padded * TILE)
    for start in range(0, length, TILE):
        rows = min(TILE, length - start)
        width, plain = width_of(rows), rows == TILE and not len(weights)
        for row in range(TILE):
            roots[row] = 1.0 if row < rows else 0.0
        for row in range(rows * (len(weights) > 0)):
            roots[row] = math.sqrt(weights[start + row])
        for categorical in range(len(levels)):
            for row in range(rows):
                if window(levels, categorical * length + start, rows)[row] < 0:
                    roots[row], plain = 0.0, False
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            plan_prefetch(panel, first, start, rows, window(ahead, first // LANES * TILE, TILE))
            for lane in range(len(panel)):
                numbers = array_at(numbers_of(panel[lane], tiles[lane], start, rows, spare), width, np.float64)
                own, extent = (
                    window(tile, (1 + first + lane) * TILE, TILE),
                    window(ranges, 2 * LANES * (first + lane), 2 * LANES),
                )
                low, high, poison = load(extent, 0), load(extent, LANES), splat(0.0)
                for row in range(0, width, LANES):
                    x = load(numbers, row)
                    low, high, poison = where(x < low, x, low), where(x > high, x, high), poison + x * 0.0
                    store(own, row, x)
                store(extent, 0, low)
                store(extent, LANES, high)
                for row in range(rows * (count_lanes(poison == poison) < LANES)):
                    if numbers[row] != numbers[row]:
                        gaps[first + lane] += 1
                        roots[row], plain = 0.0, False
        for row in range(0, TILE, LANES):
            store(tile, row, load(roots, row))
            used += count_lanes(load(roots, row) > 0.0)
        for place in range(TILE, count * TILE * (not plain), LANES):
            root = load(roots, place & TILE - 1)
            store(tile, place, where(root > 0.0, load(tile, place) * root, 0.0))
        if len(levels):
            turn(address_of(tile), TILE, padded, TILE, address_of(by_row), padded)
        for one in range(len(levels)):
            mine = window(levels, one * length + start, rows)
            for row in range(rows):
                into = window(sums, max(mine[row], 0) * padded, padded)
                for place in range(0, padded, LANES):
                    store(into, place, load(into, place) + load(by_row, row * padded + place) * roots[row])
            for other in range(one + 1, len(levels)):
                theirs = window(levels, other * length + start, rows)
                for row in range(rows):
                    pairs[np.uint32(max(mine[row], 0)), np.uint32(max(theirs[row], 0))] += roots[row] * roots[row]
        if len(shifts):
            _add_products(triangle, tile, shifts, ahead)
        else:
            _reflect(triangle, tile, ahead)
    return used


@kernel
def predict_rows(
    columns: Columns,
    starts: Integers,
    effects: Floats,
    slopes: Floats,
    intercept: float,
    ranges: Floats,
    out: Floats,
    tallies: Integers,
) -> int:
    """The first len(starts) columns add effects[starts[j] + code], and the rest slope x number. Counts the NaNs."""
    buffer, tiles, codes, ahead = (
        scratch(PANEL, np.float64),
        scratch(LANES, np.int64),
        scratch(TILE, np.uint32),
        scratch(TILE, np.int64),
    )
    spare, sums, failed = scratch(TILE, np.float64), scratch(TILE, np.float64), 0
    for start in range(0, len(out), TILE):
        rows = min(TILE, len(out) - start)
        width = width_of(rows)
        for row in range(0, width, LANES):
            store(sums, row, intercept)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            plan_prefetch(panel, first, start, rows, ahead)
            for index in range(first, first + len(panel)):
                tally, lane = window(tallies, index * TALLIES, TALLIES), index - first
                if index < len(starts):
                    codes_of(columns[index], tiles[lane], start, rows, codes)
                    for row in range(rows):
                        sums[row] += effects[np.uint64(starts[index] + codes[row])]
                        if codes[row] < FIRST_CODE:
                            tally[Tally.MISSING] += codes[row] == MISSING
                            tally[Tally.UNSEEN] += codes[row] == UNKNOWN
                    continue
                numbers, own = (
                    array_at(numbers_of(columns[index], tiles[lane], start, rows, spare), width, np.float64),
                    index - len(starts),
                )
                tally_numbers(numbers, rows, ranges[own, 0], ranges[own, 1], tally)
                for row in range(0, width, LANES):
                    prefetch(ahead[np.uint64((lane * width + row) >> 3)])
                    store(sums, row, load(sums, row) + load(numbers, row) * slopes[own])
        for row in range(rows):
            window(out, start, rows)[row] = sums[row]
            failed += sums[row] != sums[row]
    return failed
