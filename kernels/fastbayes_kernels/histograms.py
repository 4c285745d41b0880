"""Class counts of a numeric column in a bounded number of cells, mergeable exactly.

A value's key is its order-preserving bits less the `shift` lowest, and the values with one key share a
cell. The shift is the least that keeps the occupied cells within the limit. More data can only raise it,
so the result does not depend on the order of rows or on how they were split.

Cells are rows of an array: LOW and HIGH, the least and greatest value met, then each class's weight.
"""

import numpy as np

from .arrays import Codes, Floats, Integers
from .columns import FIRST_SLOT, MISSING, PANEL, TILE, Columns, bin_slots, numbers_of, stage_panel, width_of
from .compiling import kernel, subroutine
from .memory import array_at, bits_of, prefetch, scratch, window
from .vectors import LANES

LOW, HIGH, COUNTS = range(3)
_EMPTY = -1
_GOLDEN = 0x9E3779B97F4A7C15


def hash_table(cells: int) -> Integers:
    """Scratch for up to this many cells: rows of a key and its cell. A quarter full, it seldom collides."""
    return np.empty((1 << (4 * cells).bit_length(), 2), np.int64)


@subroutine
def _key(value: float, shift: int) -> int:
    bits = bits_of(value + 0.0)  # the sum turns -0.0 into 0.0
    return (bits ^ (bits >> 63 & 0x7FFFFFFFFFFFFFFF)) >> shift


@subroutine
def _find(table: Integers, key: int) -> int:
    """The row of the table that holds the key, or the empty one where it belongs."""
    mixed = np.uint64(key ^ key >> 32) * np.uint64(_GOLDEN)
    place = np.int64((mixed >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32))
    while window(table, 2 * place, 2)[1] != _EMPTY and window(table, 2 * place, 2)[0] != key:
        place = place + 1 & len(table) - 1
    return int(place)


@subroutine
def _index(cells: Floats, used: int, shift: int, table: Integers, joining: np.bool_) -> int:
    """Hash the cells' keys and count the distinct ones. With `joining`, cells with one key become one."""
    for place in range(len(table)):
        table[place, 1] = _EMPTY
    distinct, width = 0, cells.shape[1]
    for cell in range(used):
        source = window(cells, cell * width, width)
        key = _key(source[LOW], shift)
        entry = window(table, 2 * _find(table, key), 2)
        fresh = entry[1] == _EMPTY
        if fresh:
            entry[0], entry[1] = key, distinct
            distinct += 1
        if joining:
            target = window(cells, entry[1] * width, width)
            target[LOW] = source[LOW] if fresh else min(source[LOW], target[LOW])
            target[HIGH] = source[HIGH] if fresh else max(source[HIGH], target[HIGH])
            for field in range(COUNTS, width):
                target[field] = source[field] if fresh else source[field] + target[field]
    return distinct


@kernel
def coarsen(cells: Floats, used: int, shift: int, limit: int, table: Integers) -> tuple[int, int]:
    """Join cells[:used] in place, at the least shift from `shift` up that leaves at most `limit`.

    Returns how many are left, and that shift. The limit is at least 2.
    """
    enough, step = 63, 1
    while used > limit and shift < enough:  # gallop, then bisect: the answer is usually near
        trial = min(shift + step - 1, (shift + enough) >> 1)
        if _index(cells, used, trial, table, np.bool_(False)) <= limit:
            enough = trial
        else:
            shift, step = trial + 1, 2 * step if shift else 64
    return _index(cells, used, shift, table, np.bool_(True)), shift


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
    table: Integers,
) -> tuple[int, int]:
    """Add the rows of one column from `start` on, until they end or another tile might not fit in `cells`.

    `table` is as `coarsen` left it. Returns the next row and the cells now used.
    """
    buffer, spare, tiles = scratch(PANEL, np.float64), scratch(TILE, np.float64), scratch(LANES, np.int64)
    column, width = columns[0], cells.shape[1]
    while start < len(labels) and used + min(TILE, len(labels) - start) <= len(cells):
        rows = min(TILE, len(labels) - start)
        stage_panel(columns, start, rows, buffer, tiles)
        numbers = array_at(numbers_of(column, tiles[0], start, rows, spare), rows, np.float64)
        tile = window(labels, start, rows)
        for row in range(rows):
            prefetch(column.address + (start + rows + row) * column.stride)
            value = numbers[row] + 0.0
            if value != value:
                continue
            key = _key(value, shift)
            entry = window(table, 2 * _find(table, key), 2)
            if entry[1] == _EMPTY:
                entry[0], entry[1] = key, used
                for field in range(width):
                    window(cells, used * width, width)[field] = value if field < COUNTS else 0.0
                used += 1
            weight = window(weights, start, rows)[row] if len(weights) else 1.0
            _add(window(cells, entry[1] * width, width), value, tile[row], weight)
        start += rows
    return start, used


@kernel
def fill_bins(columns: Columns, labels: Codes, weights: Floats, cuts: Floats, cells: Floats) -> None:
    """Add the rows of one column to fixed cells, one for each bin between the cuts."""
    buffer, spare, tiles = scratch(PANEL, np.float64), scratch(TILE, np.float64), scratch(LANES, np.int64)
    slots, width = scratch(TILE, np.uint32), cells.shape[1]
    for start in range(0, len(labels), TILE):
        rows = min(TILE, len(labels) - start)
        stage_panel(columns, start, rows, buffer, tiles)
        numbers = array_at(numbers_of(columns[0], tiles[0], start, rows, spare), width_of(rows), np.float64)
        bin_slots(numbers, cuts, slots)
        for row in range(rows):
            if slots[row] != MISSING:
                cell = window(cells, (np.int64(slots[row]) - FIRST_SLOT) * width, width)
                _add(cell, numbers[row], labels[start + row], weights[start + row] if len(weights) else 1.0)


@kernel
def measure(cells: Floats) -> tuple[float, float, float]:
    """The least value, the greatest, and the weight of all."""
    low, high, weight = np.inf, -np.inf, 0.0
    for cell in range(len(cells)):
        low = cells[cell, LOW] if cells[cell, LOW] < low else low
        high = cells[cell, HIGH] if cells[cell, HIGH] > high else high
        own = 0.0
        for field in range(COUNTS, cells.shape[1]):
            own += cells[cell, field]
        weight += own
    return low, high, weight
