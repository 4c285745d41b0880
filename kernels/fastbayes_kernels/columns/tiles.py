"""Read columns of any type, stride and origin where they lie, a tile of rows at a time.

A kernel takes eight columns at a time, as a panel:
`stage_panel` makes each one's tile contiguous, and `numbers_of` or `codes_of` then reads it.
"""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..compiling import subroutine
from ..simd.memory import CACHE_LINE, address_of, array_at, read, scratch, window
from ..simd.vectors import LANES, Vector, convert, count_lanes, load, mask_of, pick, splat, store, transpose, where
from .layout import FIRST_CODE, FLOAT32, FLOAT64, INT32, INT64, MISSING, UNKNOWN, Column, Columns

TILE = 128  # the most rows read at once
BLOCK = 4 * LANES  # a tile's width is its rows, rounded up to whole blocks
PITCH = TILE + LANES  # from one column of a panel to the next: the extra keeps them in different cache sets
PANEL = LANES * PITCH
_SHORT_LOOKUP = 2 * LANES  # stays in registers


@subroutine
def width_of(rows: int) -> int:
    return (rows + BLOCK - 1) & -BLOCK


@subroutine
def plan_prefetch(panel: Columns, position: int, start: int, rows: int, ahead: Integers) -> None:
    """Fill `ahead` (TILE,) with this panel's share of the next tile's cache lines, in memory order.

    A kernel prefetches one of them for each step of its longest loop. Hardware prefetchers lose track
    of many short streams, and a burst of requests is dropped. `position` is that of the first column.
    """
    lines = width_of(rows) >> 3
    for lane in range(LANES):
        column = panel[min(lane, len(panel) - 1)]
        address = column.address + (start + rows) * column.stride
        if column.stride > 8:  # row-major: the next tile is one stretch, dealt out among the columns
            address += (position + lane) * (rows - 1) * (8 if column.type <= INT64 else 4)
        for line in range(0, lines, 4):
            for step in range(4):
                window(ahead, lane * lines + line, 4)[step] = address + CACHE_LINE * (line + step)


@subroutine
def side_by_side(panel: Columns) -> bool:
    """Whether these are eight neighbouring 8-byte columns of a row-major array."""
    for lane in range(len(panel)):
        column = panel[lane]
        if column.type > INT64 or column.address != panel[0].address + 8 * lane:
            return False
        if column.stride != panel[0].stride or column.validity:
            return False
    return len(panel) == LANES


@subroutine
def stage_panel(panel: Columns, start: int, rows: int, buffer: Floats, tiles: Integers) -> None:
    """Set `tiles` to addresses at which each column's rows lie contiguous, with room for the full width.

    That is the column itself where possible, and otherwise its place in `buffer` (PANEL,).
    """
    done = rows & -LANES if side_by_side(panel) else 0
    stride = panel[0].stride
    for lane in range(LANES):
        tiles[lane] = panel[0].address + (start + lane) * stride
    for row in range(0, done, LANES):
        transpose(tiles, row * stride, address_of(buffer) + 8 * row, 8 * PITCH)
    for lane in range(len(panel)):
        column = panel[lane]
        stride = column.stride
        source, target = column.address + start * stride, address_of(buffer) + 8 * PITCH * lane
        size = 8 if column.type <= INT64 else 4 if column.type <= INT32 else 1
        if stride == size and rows % BLOCK == 0 and done == 0:
            target = source
        elif size == 8:
            for row in range(rows - done):
                array_at(target + 8 * done, rows, np.int64)[row] = read(source + (done + row) * stride, np.int64)
        elif size == 4:
            for row in range(rows):
                array_at(target, rows, np.int32)[row] = read(source + row * stride, np.int32)
        else:
            for row in range(rows):
                array_at(target, rows, np.int8)[row] = read(source + row * stride, np.int8)
        tiles[lane] = target


@subroutine
def _present(column: Column, start: int, row: int, rows: int) -> Vector:
    """Which of the eight rows from `row` on are in the tile and not null."""
    bits = (1 << max(0, min(rows - row, LANES))) - 1
    if column.validity and bits:
        first = column.first_bit + start + row
        last = first + min(rows - row, LANES) - 1
        low, high = (
            read(column.validity + (first >> 3), np.uint8),
            read(column.validity + (last >> 3), np.uint8),
        )
        bits &= (np.int64(high) << 8 | np.int64(low)) >> (first & 7)
    return mask_of(bits)


@subroutine
def numbers_of(column: Column, tile: int, start: int, rows: int, spare: Floats) -> int:
    """The address of a staged tile as float64, with NaN for nulls and padding: its own, or `spare`'s."""
    width = width_of(rows)
    complete = rows == width and not column.validity
    if column.type == FLOAT64 and complete:
        return tile
    for row in range(0, width, LANES):
        if column.type == FLOAT64:
            x = load(array_at(tile, width, np.float64), row)
        elif column.type == FLOAT32:
            x = convert(load(array_at(tile, width, np.float32), row), np.float64)
        elif column.type == INT64:
            x = convert(load(array_at(tile, width, np.int64), row), np.float64)
        elif column.type == INT32:
            x = convert(load(array_at(tile, width, np.int32), row), np.float64)
        else:
            x = convert(load(array_at(tile, width, np.int8), row), np.float64)
        store(spare, row, x if complete else where(_present(column, start, row, rows), x, np.nan))
    return address_of(spare)


@subroutine
def codes_of(column: Column, tile: int, start: int, rows: int, out: Codes) -> None:
    """A staged tile as codes: FIRST_CODE + value - base, UNKNOWN the window, or MISSING (padding too).

    The column's lookup, if it has one, then replaces them.
    """
    width, base, span = width_of(rows), column.base, column.span
    narrow = base >= 0 and column.type != FLOAT64 and column.type != FLOAT32
    if narrow and column.type == INT64:  # hope that all values fit in 31 bits
        bits = splat(np.int64(0))
        for row in range(0, width, LANES):
            wide = load(array_at(tile, width, np.int64), row)
            place = convert(wide, np.uint32) - base
            bits = bits | wide
            store(out, row, where(place < span, place + FIRST_CODE, UNKNOWN))
        narrow = count_lanes(bits >> 31 == 0) == LANES
    elif narrow and column.type == INT32:
        for row in range(0, width, LANES):
            place = load(array_at(tile, width, np.uint32), row) - base
            store(out, row, where(place < span, place + FIRST_CODE, UNKNOWN))
    elif narrow:
        for row in range(0, width, LANES):
            place = convert(load(array_at(tile, width, np.int8), row), np.uint32) - base
            store(out, row, where(place < span, place + FIRST_CODE, UNKNOWN))
    if not narrow:
        numbers = array_at(numbers_of(column, tile, start, rows, scratch(TILE, np.float64)), width, np.float64)
        for row in range(0, width, LANES):
            x = load(numbers, row)
            whole = convert(where((x >= base) & (x < base + span), x - base, -1.0), np.int32)  # -1 is UNKNOWN
            other = where(x == x, splat(float(UNKNOWN)), MISSING)
            code = convert(whole, np.float64)
            store(out, row, where(code + base == x, code + FIRST_CODE, other))
    elif column.validity or rows < width:
        for row in range(0, width, LANES):
            store(out, row, where(_present(column, start, row, rows), load(out, row), MISSING))
    if column.lookup:
        lookup = array_at(column.lookup, FIRST_CODE + span, np.uint32)
        if len(lookup) > _SHORT_LOOKUP:
            for row in range(rows):
                out[row] = lookup[out[row]]
        else:
            padded = scratch(_SHORT_LOOKUP, np.uint32)
            for code in range(_SHORT_LOOKUP):
                padded[code] = lookup[min(code, len(lookup) - 1)]
            low, high = load(padded, 0), load(padded, LANES)
            for row in range(0, width, LANES):
                codes = load(out, row)
                store(out, row, where(codes < LANES, pick(low, codes), pick(high, codes)))
