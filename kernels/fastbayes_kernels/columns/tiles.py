"""Read columns of any type, stride and origin where they lie, a tile of rows at a time.

A kernel takes eight columns at a time, as a panel:
`stage_panel` makes each one's tile contiguous, and `numbers_of` or `codes_of` then reads it.
"""

import numpy as np

from ..arrays import WORD, Codes, Floats, Integers
from ..compiling import subroutine
from ..simd.memory import CACHE_LINE, address_of, array_at, read, scratch, window
from ..simd.vectors import LANES, Vector, convert, count_lanes, load, mask_of, pick, splat, store, transpose, where
from .layout import FIRST_CODE, MISSING, UNKNOWN, CellType, Column, Columns

TILE = 128  # the most rows read at once
BLOCK = 4 * LANES  # a tile's width is its rows, rounded up to whole blocks
PITCH = TILE + LANES  # from one column of a panel to the next: the extra keeps them in different cache sets
PANEL = LANES * PITCH
_SHORT_LOOKUP = 2 * LANES  # stays in registers


@subroutine
def width_of(rows: int) -> int:
    """The rows, rounded up to whole blocks."""
    return (rows + BLOCK - 1) & -BLOCK


@subroutine
def plan_prefetch(panel: Columns, position: int, start: int, rows: int, ahead: Integers) -> None:
    """Fill `ahead` (TILE,) with this panel's share of the next tile's cache lines, in memory order.

    A kernel prefetches one of them for each step of its longest loop. Hardware prefetchers lose track
    of many short streams, and a burst of requests is dropped. `position` is that of the first column.
    """
    lines = width_of(rows) >> 3  # a cache line holds eight rows
    for lane in range(LANES):
        column = panel[min(lane, len(panel) - 1)]
        address = column.address + (start + rows) * column.stride
        if column.stride > WORD:  # row-major: the next tile is one stretch, dealt out among the columns
            cell_size = 8 if column.type <= CellType.INT64 else 4
            address += (position + lane) * (rows - 1) * cell_size
        for line in range(0, lines, 4):
            four_lines = window(ahead, lane * lines + line, 4)  # of a constant length, to be one vector
            for step in range(4):
                four_lines[step] = address + CACHE_LINE * (line + step)


@subroutine
def side_by_side(panel: Columns) -> bool:
    """Whether these are eight neighbouring 8-byte columns of a row-major array."""
    for lane in range(len(panel)):
        column = panel[lane]
        if column.type > CellType.INT64 or column.address != panel[0].address + WORD * lane:
            return False
        if column.stride != panel[0].stride or column.validity:
            return False
    return len(panel) == LANES


@subroutine
def stage_panel(panel: Columns, start: int, rows: int, buffer: Floats, tiles: Integers) -> None:
    """Set tiles (LANES,) to addresses at which each column's rows lie contiguous, with room for the full width.

    That is the column itself where possible, and otherwise its place in `buffer` (PANEL,).
    """
    # Neighbouring columns of a row-major array are turned eight rows at a time.
    transposed = rows & -LANES if side_by_side(panel) else 0
    stride = panel[0].stride
    for lane in range(LANES):
        tiles[lane] = panel[0].address + (start + lane) * stride
    for row in range(0, transposed, LANES):
        transpose(tiles, row * stride, address_of(buffer) + WORD * row, WORD * PITCH)

    for lane in range(len(panel)):
        column = panel[lane]
        stride = column.stride
        source = column.address + start * stride
        target = address_of(buffer) + WORD * PITCH * lane
        if column.type <= CellType.INT64:
            cell_size = 8
        elif column.type <= CellType.INT32:
            cell_size = 4
        else:
            cell_size = 1

        if stride == cell_size and rows % BLOCK == 0 and transposed == 0:
            target = source
        elif cell_size == 8:
            rest = array_at(target + WORD * transposed, rows - transposed, np.int64)
            for row in range(rows - transposed):
                rest[row] = read(source + (transposed + row) * stride, np.int64)
        elif cell_size == 4:
            for row in range(rows):
                array_at(target, rows, np.int32)[row] = read(source + row * stride, np.int32)
        else:
            for row in range(rows):
                array_at(target, rows, np.int8)[row] = read(source + row * stride, np.int8)
        tiles[lane] = target


@subroutine
def _present(column: Column, start: int, row: int, rows: int) -> Vector:
    """Which of the eight rows from `row` on are in the tile and not null."""
    in_tile = min(rows - row, LANES)
    bits = (1 << max(0, in_tile)) - 1
    if column.validity and bits:
        first = column.first_bit + start + row
        last = first + in_tile - 1
        low_byte = np.int64(read(column.validity + (first >> 3), np.uint8))
        high_byte = np.int64(read(column.validity + (last >> 3), np.uint8))
        bits &= ((high_byte << 8) | low_byte) >> (first & 7)
    return mask_of(bits)


@subroutine
def numbers_of(column: Column, tile: int, start: int, rows: int, spare: Floats) -> int:
    """The address of a staged tile as float64, with NaN for nulls and padding: its own, or that of spare (TILE,)."""
    width = width_of(rows)
    complete = rows == width and not column.validity
    if column.type == CellType.FLOAT64 and complete:
        return tile
    for row in range(0, width, LANES):
        if column.type == CellType.FLOAT64:
            x = load(array_at(tile, width, np.float64), row)
        elif column.type == CellType.FLOAT32:
            x = convert(load(array_at(tile, width, np.float32), row), np.float64)
        elif column.type == CellType.INT64:
            x = convert(load(array_at(tile, width, np.int64), row), np.float64)
        elif column.type == CellType.INT32:
            x = convert(load(array_at(tile, width, np.int32), row), np.float64)
        else:
            x = convert(load(array_at(tile, width, np.int8), row), np.float64)
        if not complete:
            x = where(_present(column, start, row, rows), x, np.nan)
        store(spare, row, x)
    return address_of(spare)


@subroutine
def codes_of(column: Column, tile: int, start: int, rows: int, out: Codes) -> None:
    """A staged tile as codes, in out (width,).

    A value within the window has FIRST_CODE + value - base, and any other UNKNOWN. Nulls, NaN and padding are MISSING.
    The column's lookup, if it has one, then replaces the codes. The steps share a function, which compiles sooner.
    """
    width = width_of(rows)
    base = column.base
    span = column.span

    # Integers are coded in unsigned 32-bit lanes, where a value below the base wraps around to lie beyond the span.
    narrow = base >= 0 and column.type != CellType.FLOAT64 and column.type != CellType.FLOAT32
    if narrow and column.type == CellType.INT64:
        all_bits = splat(np.int64(0))
        for row in range(0, width, LANES):
            wide = load(array_at(tile, width, np.int64), row)
            all_bits |= wide
            place = convert(wide, np.uint32) - base
            store(out, row, where(place < span, place + FIRST_CODE, UNKNOWN))
        narrow = count_lanes(all_bits >> 31 == 0) == LANES  # whether every value did fit
    elif narrow and column.type == CellType.INT32:
        for row in range(0, width, LANES):
            place = load(array_at(tile, width, np.uint32), row) - base
            store(out, row, where(place < span, place + FIRST_CODE, UNKNOWN))
    elif narrow:
        for row in range(0, width, LANES):
            place = convert(load(array_at(tile, width, np.int8), row), np.uint32) - base
            store(out, row, where(place < span, place + FIRST_CODE, UNKNOWN))

    if not narrow:
        spare = scratch(TILE, np.float64)
        numbers = array_at(numbers_of(column, tile, start, rows, spare), width, np.float64)
        for row in range(0, width, LANES):
            x = load(numbers, row)
            # Outside the window the offset is -1, so that even if it matches, the code comes to UNKNOWN.
            offset = where((x >= base) & (x < base + span), x - base, -1.0)
            whole = convert(convert(offset, np.int32), np.float64)
            otherwise = where(x == x, splat(float(UNKNOWN)), MISSING)
            store(out, row, where(whole + base == x, whole + FIRST_CODE, otherwise))
    elif column.validity or rows < width:
        for row in range(0, width, LANES):
            store(out, row, where(_present(column, start, row, rows), load(out, row), MISSING))

    if not column.lookup:
        return
    lookup = array_at(column.lookup, FIRST_CODE + span, np.uint32)
    if len(lookup) > _SHORT_LOOKUP:
        for row in range(rows):
            out[row] = lookup[out[row]]
        return
    padded = scratch(_SHORT_LOOKUP, np.uint32)
    for code in range(_SHORT_LOOKUP):
        padded[code] = lookup[min(code, len(lookup) - 1)]
    first_half = load(padded, 0)
    second_half = load(padded, LANES)
    for row in range(0, width, LANES):
        codes = load(out, row)
        store(out, row, where(codes < LANES, pick(first_half, codes), pick(second_half, codes)))
