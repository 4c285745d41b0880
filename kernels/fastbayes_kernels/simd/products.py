"""Small matrix products and transposes. NumPy's product would need SciPy inside a kernel."""

import numpy as np

from ..arrays import WORD, Floats
from ..compiling import subroutine
from .memory import address_of, array_at, read, scratch, window
from .vectors import LANES, load, splat, store, transpose


@subroutine
def multiply(left: Floats, across: int, along: int, right: Floats, width: int, out: Floats, adding: bool) -> None:
    """out[i, :] = sum over k of left[i across + k along] right[k, :], added to `out` if `adding`.

    All are flat. right: (depth, width). out: (rows, width). The width is a multiple of 8.
    Four rows of the result stay in registers, so that one load of `right` serves four multiply-adds.
    """
    rows = len(out) // width
    depth = len(right) // width
    rows_in_fours = rows & -4
    for column in range(0, width, LANES):
        for row in range(0, rows_in_fours, 4):
            target = window(out, row * width + column, 3 * width + LANES)
            first = second = third = fourth = splat(0.0)
            if adding:
                first = load(target, 0)
                second = load(target, width)
                third = load(target, 2 * width)
                fourth = load(target, 3 * width)
            address = address_of(left) + WORD * row * across
            for inner in range(depth):
                x = load(right, inner * width + column)
                first += x * read(address, np.float64)
                second += x * read(address + WORD * across, np.float64)
                third += x * read(address + 2 * WORD * across, np.float64)
                fourth += x * read(address + 3 * WORD * across, np.float64)
                address += WORD * along
            store(target, 0, first)
            store(target, width, second)
            store(target, 2 * width, third)
            store(target, 3 * width, fourth)
        for row in range(rows_in_fours, rows):
            sums = load(out, row * width + column) if adding else splat(0.0)
            for inner in range(depth):
                sums += load(right, inner * width + column) * left[np.uint64(row * across + inner * along)]
            store(out, row * width + column, sums)


@subroutine
def turn(source: int, pitch: int, lines: int, length: int, target: int, target_pitch: int) -> None:
    """Transpose `lines` of `length` floats from one address to another. Pitches are in floats."""
    addresses = scratch(LANES, np.int64)
    whole_lines = lines & -LANES
    whole_length = length & -LANES
    for line in range(0, whole_lines, LANES):
        for lane in range(LANES):
            addresses[lane] = source + WORD * (line + lane) * pitch
        for place in range(0, whole_length, LANES):
            transpose(addresses, WORD * place, target + WORD * (place * target_pitch + line), WORD * target_pitch)
    # What the blocks of 8 x 8 left, along two edges.
    for line in range(lines):
        values = array_at(source + WORD * line * pitch, length, np.float64)
        done = whole_length if line < whole_lines else 0
        for place in range(done, length):
            array_at(target + WORD * (place * target_pitch + line), 1, np.float64)[0] = values[np.uint64(place)]
