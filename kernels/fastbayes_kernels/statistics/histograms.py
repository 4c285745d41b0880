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

LOW = 0
HIGH = 1
COUNTS = 2  # where the classes' weights start

_EMPTY = 2**32 - 1
_GOLDEN = 0x9E3779B9
_KEY_BITS = 64
_ALL_BUT_SIGN = 2**63 - 1


def hash_table(cells: int) -> Codes:
    """Scratch for up to this many cells, holding each one's number. A quarter full, it seldom collides."""
    return np.empty(1 << (3 * cells).bit_length(), np.uint32)


@subroutine
def _key(value: float, shift: int) -> int:
    bits = bits_of(value + 0.0)  # the sum turns -0.0 into 0.0
    flip_if_negative = (bits >> 63) & _ALL_BUT_SIGN
    return (bits ^ flip_if_negative) >> shift


@subroutine
def _home(table: Codes, key: int) -> np.uint64:
    """The slot at which the search for a key starts.

    32-bit multiplication vectorises everywhere. The halves are added: xor would send x and -x together.
    """
    mixed = np.uint32(np.uint32(key + (key >> 32) * 3) * np.uint32(_GOLDEN))
    return (np.uint64(mixed) * np.uint64(np.uint32(len(table)))) >> np.uint64(32)


@subroutine
def _find(table: Codes, cells: Floats, key: int, shift: int) -> np.uint64:
    """The slot of the key's cell, or the empty one where it belongs."""
    slot = _home(table, key)
    while table[slot] != _EMPTY and _key(cells[table[slot], LOW], shift) != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return slot


@kernel
def least_shift(lows: Floats, limit: int) -> int:
    """The least shift at which these sorted values have at most `limit` keys. The limit is at least 2."""
    partings = scratch(_KEY_BITS, np.int64)  # how many neighbours first differ in each bit
    for bit in range(_KEY_BITS):
        partings[bit] = 0
    for place in range(1, len(lows)):
        differences = _key(lows[place], 0) ^ _key(lows[place - 1], 0)
        if differences:
            partings[highest_bit(differences)] += 1
    distinct = 1
    for bit in range(_KEY_BITS - 1, -1, -1):
        distinct += partings[bit]
        if distinct > limit:
            return bit + 1
    return 0


@kernel
def join(cells: Floats, used: int, shift: int, table: Codes) -> int:
    """Merge those of cells[:used] that share a key, and enter the rest in the table. Returns how many are left.

    cells: (room, COUNTS + classes). table: from `hash_table`.
    """
    for empty in range(len(table)):
        table[empty] = _EMPTY
    width = cells.shape[1]
    distinct = 0
    for cell in range(used):
        source = window(cells, cell * width, width)
        slot = _find(table, cells, _key(source[LOW], shift), shift)
        if table[slot] == _EMPTY:
            if distinct < cell:
                target = window(cells, distinct * width, width)
                for field in range(width):
                    target[field] = source[field]
            table[slot] = distinct
            distinct += 1
        else:
            target = window(cells, table[slot] * width, width)
            target[LOW] = min(source[LOW], target[LOW])
            target[HIGH] = max(source[HIGH], target[HIGH])
            for field in range(COUNTS, width):
                target[field] += source[field]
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

    columns: (1,). labels: (rows,). weights: (rows,), or empty for ones. cells: (room, COUNTS + classes).
    `table` is as `join` left it. Returns the next row and the cells now used.

    Most values lie within the range of the first cell tried, which proves it theirs. The rest add nothing to it, and
    are searched for afterwards. Short loops without branches keep many rows in flight; they share one function with
    their scratch, so that the compiler can see that nothing overlaps.
    """
    buffer = scratch(PANEL, np.float64)
    spare = scratch(TILE, np.float64)
    tiles = scratch(LANES, np.int64)
    guesses = scratch(TILE, np.uint32)  # each row's first slot, then that cell's place in `flat`, then its count's
    lows = scratch(TILE, np.float64)  # the range of that cell
    highs = scratch(TILE, np.float64)
    added = scratch(TILE, np.float64)
    is_miss = scratch(TILE, np.uint32)
    misses = scratch(TILE, np.uint32)
    ones = scratch(TILE, np.float64)
    for row in range(0, TILE, LANES):
        store(ones, row, 1.0)
    column = columns[0]
    width = cells.shape[1]
    flat = window(cells, 0, cells.size)

    while start < len(labels) and used + min(TILE, len(labels) - start) <= len(cells):
        rows = min(TILE, len(labels) - start)
        stage_panel(columns, start, rows, buffer, tiles)
        numbers = array_at(numbers_of(column, tiles[0], start, rows, spare), rows, np.float64)
        tile_labels = window(labels, start, rows)
        tile_weights = window(weights, start, rows) if len(weights) else ones
        stride = column.stride
        next_tile = column.address + (start + rows) * stride

        last_cell = np.uint32(max(used - 1, 0))  # stands in for an empty slot's
        for row in range(rows):
            guesses[row] = _home(table, _key(numbers[row], shift))
        for row in range(rows):
            guesses[row] = min(table[guesses[row]], last_cell) * np.uint32(width)
        for row in range(rows):
            prefetch(next_tile + row * stride)
            lows[row] = flat[guesses[row] + np.uint64(LOW)]
            highs[row] = flat[guesses[row] + np.uint64(HIGH)]
        for row in range(rows):
            inside = (lows[row] <= numbers[row]) & (numbers[row] <= highs[row]) & (used > 0)
            present = numbers[row] == numbers[row]
            added[row] = tile_weights[row] if inside else 0.0
            is_miss[row] = present ^ inside
            guesses[row] += tile_labels[row] + np.uint32(COUNTS)
        missed = np.uint64(0)
        for row in range(rows):
            flat[guesses[row]] += added[row]
            misses[missed] = row
            missed += is_miss[row]

        for miss in range(missed):
            missed_row = misses[miss]
            value = numbers[missed_row] + 0.0
            slot = _find(table, cells, _key(value, shift), shift)
            if table[slot] == _EMPTY:
                table[slot] = used
                new_cell = window(cells, used * width, width)
                for field in range(width):
                    new_cell[field] = value if field < COUNTS else 0.0
                used += 1
            _add(window(cells, table[slot] * width, width), value, tile_labels[missed_row], tile_weights[missed_row])
        start += rows
    return start, used


@kernel
def fill_bins(columns: Columns, labels: Codes, weights: Floats, cuts: Floats, cells: Floats) -> None:
    """Add the rows of one column to fixed cells, one for each bin between the cuts.

    columns: (1,). labels: (rows,). weights: (rows,), or empty for ones. cells: (cuts + 1, COUNTS + classes).
    """
    buffer = scratch(PANEL, np.float64)
    spare = scratch(TILE, np.float64)
    tiles = scratch(LANES, np.int64)
    codes = scratch(TILE, np.uint32)
    width = cells.shape[1]
    for start in range(0, len(labels), TILE):
        rows = min(TILE, len(labels) - start)
        address = bin_tile(columns, start, rows, cuts, buffer, tiles, spare, codes)
        numbers = array_at(address, rows, np.float64)
        for row in range(rows):
            if codes[row] != MISSING:
                cell = window(cells, (np.int64(codes[row]) - FIRST_CODE) * width, width)
                weight = weights[start + row] if len(weights) else 1.0
                _add(cell, numbers[row], labels[start + row], weight)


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
