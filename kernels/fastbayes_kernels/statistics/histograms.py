"""Class counts of a numeric column in a bounded number of cells, mergeable exactly.

A value's key is its order-preserving bits less the `shift` lowest, and the values with one key share a
cell. The shift is the least that keeps the occupied cells within the limit. More data can only raise it,
so the result does not depend on the order of rows or on how they were split.

Cells are rows of an array: LOW and HIGH, the least and greatest value met, then each class's weight.
"""

import numpy as np

from ..arrays import Codes, Floats
from ..columns.binning import bin_tile
from ..columns.layout import FIRST_CODE, MISSING, Columns
from ..columns.tiles import PANEL, TILE, numbers_of, stage_panel
from ..compiling import kernel, subroutine
from ..simd.bits import highest_bit
from ..simd.memory import array_at, bits_of, prefetch, scratch, window
from ..simd.vectors import LANES, store

LOW, HIGH, COUNTS = range(3)
_EMPTY = 2**32 - 1
_GOLDEN = 0x9E3779B9


def hash_table(cells: int) -> Codes:
    """Scratch for up to this many cells, holding each one's number. A quarter full, it seldom collides."""
    return np.empty(1 << (3 * cells).bit_length(), np.uint32)


@subroutine
def _key(value: float, shift: int) -> int:
    bits = bits_of(value + 0.0)  # the sum turns -0.0 into 0.0
    return (bits ^ (bits >> 63 & 0x7FFFFFFFFFFFFFFF)) >> shift


@subroutine
def _home(table: Codes, key: int) -> np.uint64:
    """32-bit multiplication vectorises everywhere. The halves are added: xor would send x and -x together."""
    mixed = np.uint32(np.uint32(key + (key >> 32) * 3) * np.uint32(_GOLDEN))
    return np.uint64(mixed) * np.uint64(np.uint32(len(table))) >> np.uint64(32)


@subroutine
def _find(table: Codes, cells: Floats, key: int, shift: int) -> np.uint64:
    """The place in the table of the key's cell, or the empty one where it belongs."""
    place = _home(table, key)
    while table[place] != _EMPTY and _key(cells[table[place], LOW], shift) != key:
        place = place + np.uint64(1) & np.uint64(len(table) - 1)
    return place


@kernel
def least_shift(lows: Floats, limit: int) -> int:
    """The least shift at which these sorted values have at most `limit` keys. The limit is at least 2."""
    parting, distinct = scratch(64, np.int64), 1  # how many neighbours first differ in each bit
    for bit in range(64):
        parting[bit] = 0
    for place in range(1, len(lows)):
        differs = _key(lows[place], 0) ^ _key(lows[place - 1], 0)
        if differs:
            parting[highest_bit(differs)] += 1
    for bit in range(63, -1, -1):
        distinct += parting[bit]
        if distinct > limit:
            return bit + 1
    return 0


@kernel
def join(cells: Floats, used: int, shift: int, table: Codes) -> int:
    """Hash cells[:used] by their keys, and make those with one key one. Returns how many are left."""
    for empty in range(len(table)):
        table[empty] = _EMPTY
    distinct, width = 0, cells.shape[1]
    for cell in range(used):
        source = window(cells, cell * width, width)
        place = _find(table, cells, _key(source[LOW], shift), shift)
        fresh = table[place] == _EMPTY
        if fresh:
            table[place], distinct = distinct, distinct + 1
        target = window(cells, table[place] * width, width)
        if not fresh:
            target[LOW], target[HIGH] = min(source[LOW], target[LOW]), max(source[HIGH], target[HIGH])
            for field in range(COUNTS, width):
                target[field] += source[field]
        elif distinct <= cell:
            for field in range(width):
                target[field] = source[field]
    return distinct


@subroutine
def _add(cell: Floats, value: float, label: int, weight: float) -> None:
    cell[LOW] = value if value < cell[LOW] else cell[LOW]
    cell[HIGH] = value if value > cell[HIGH] else cell[HIGH]
    cell[np.uint64(COUNTS + label)] += weight


@kernel
def fill(
    columns: Columns,
    labels: Codes,
    weights: Floats,
    start: int,
    cells: Floats,
    used: int,
    shift: int,
    table: Codes,
) -> tuple[int, int]:
    """Add the rows of one column from `start` on, until they end or another tile might not fit in `cells`.

    `table` is as `join` left it. Returns the next row and the cells now used.
    """
    buffer, spare, tiles = scratch(PANEL, np.float64), scratch(TILE, np.float64), scratch(LANES, np.int64)
    column, width, misses = columns[0], cells.shape[1], scratch(TILE, np.uint32)
    homes, pending, flat = scratch(TILE, np.uint32), scratch(TILE, np.uint32), window(cells, 0, cells.size)
    ones, added = scratch(TILE, np.float64), scratch(TILE, np.float64)
    lows, highs = scratch(TILE, np.float64), scratch(TILE, np.float64)
    for row in range(0, TILE, LANES):
        store(ones, row, 1.0)
    while start < len(labels) and used + min(TILE, len(labels) - start) <= len(cells):
        rows = min(TILE, len(labels) - start)
        stage_panel(columns, start, rows, buffer, tiles)
        numbers = array_at(numbers_of(column, tiles[0], start, rows, spare), rows, np.float64)
        tile, tile_weights = window(labels, start, rows), window(weights, start, rows) if len(weights) else ones
        # Most values lie within the range of the first cell tried, which proves it theirs; the rest add
        # nothing, and wait for the last loop. Short loops without branches keep many rows in flight.
        stride, ahead = column.stride, column.address + (start + rows) * column.stride
        last = np.uint32(max(used - 1, 0))
        for row in range(rows):
            homes[row] = _home(table, _key(numbers[row], shift))
        for row in range(rows):
            homes[row] = min(table[homes[row]], last) * np.uint32(width)
        for row in range(rows):
            prefetch(ahead + row * stride)
            lows[row], highs[row] = flat[homes[row] + np.uint64(LOW)], flat[homes[row] + np.uint64(HIGH)]
        for row in range(rows):
            inside = (lows[row] <= numbers[row]) & (numbers[row] <= highs[row]) & (used > 0)
            added[row], pending[row] = tile_weights[row] if inside else 0.0, (numbers[row] == numbers[row]) ^ inside
            homes[row] += tile[row] + np.uint32(COUNTS)
        missed = np.uint64(0)
        for row in range(rows):
            flat[homes[row]] += added[row]
            misses[missed] = row
            missed += pending[row]
        for miss in range(missed):
            value = numbers[misses[miss]] + 0.0
            place = _find(table, cells, _key(value, shift), shift)
            if table[place] == _EMPTY:
                table[place] = used
                for field in range(width):
                    window(cells, used * width, width)[field] = value if field < COUNTS else 0.0
                used += 1
            _add(window(cells, table[place] * width, width), value, tile[misses[miss]], tile_weights[misses[miss]])
        start += rows
    return start, used


@kernel
def fill_bins(columns: Columns, labels: Codes, weights: Floats, cuts: Floats, cells: Floats) -> None:
    """Add the rows of one column to fixed cells, one for each bin between the cuts."""
    buffer, spare, tiles = scratch(PANEL, np.float64), scratch(TILE, np.float64), scratch(LANES, np.int64)
    codes, width = scratch(TILE, np.uint32), cells.shape[1]
    for start in range(0, len(labels), TILE):
        rows = min(TILE, len(labels) - start)
        numbers = array_at(bin_tile(columns, start, rows, cuts, buffer, tiles, spare, codes), rows, np.float64)
        for row in range(rows):
            if codes[row] != MISSING:
                cell = window(cells, (np.int64(codes[row]) - FIRST_CODE) * width, width)
                _add(cell, numbers[row], labels[start + row], weights[start + row] if len(weights) else 1.0)


@kernel
def measure(cells: Floats) -> tuple[float, float, float, float]:
    """The least value, the greatest, the weight of all, and that of the heaviest cell that holds several values."""
    low = np.inf
    high = -np.inf
    total = 0.0
    heaviest = 0.0
    for cell in range(len(cells)):
        weight = 0.0
        for field in range(COUNTS, cells.shape[1]):
            weight += cells[cell, field]
        total += weight
        low = cells[cell, LOW] if cells[cell, LOW] < low else low
        high = cells[cell, HIGH] if cells[cell, HIGH] > high else high
        if weight > heaviest and cells[cell, LOW] < cells[cell, HIGH]:
            heaviest = weight
    return low, high, total, heaviest
