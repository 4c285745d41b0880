"""Small matrix products. NumPy's would need SciPy inside a kernel."""

import numpy as np

from ..arrays import Floats
from ..compiling import subroutine
from .memory import address_of, array_at, read, scratch, window
from .vectors import LANES, load, splat, store, transpose


@subroutine
def multiply(left: Floats, across: int, along: int, right: Floats, width: int, out: Floats, adding: bool) -> None:
    """out[i, :] = sum over k of left[i across + k along] right[k, :]. Rows have `width`, a multiple of 8.

    Four rows of the result stay in registers, so that one load of `right` serves four multiply-adds.
    """
    rows, depth = len(out) // width, len(right) // width
    for column in range(0, width, LANES):
        for row in range(0, rows & -4, 4):
            into, place = window(out, row * width + column, 3 * width + LANES), address_of(left) + 8 * row * across
            a = b = c = d = splat(0.0)
            if adding:
                a, b, c, d = load(into, 0), load(into, width), load(into, 2 * width), load(into, 3 * width)
            for inner in range(depth):
                x = load(right, inner * width + column)
                a, b = a + x * read(place, np.float64), b + x * read(place + 8 * across, np.float64)
                c, d = c + x * read(place + 16 * across, np.float64), d + x * read(place + 24 * across, np.float64)
                place += 8 * along
            store(into, 0, a)
            store(into, width, b)
            store(into, 2 * width, c)
            store(into, 3 * width, d)
        for row in range(rows & -4, rows):
            a = load(out, row * width + column) if adding else splat(0.0)
            for inner in range(depth):
                a += load(right, inner * width + column) * left[np.uint64(row * across + inner * along)]
            store(out, row * width + column, a)


@subroutine
def turn(source: int, pitch: int, lines: int, length: int, target: int, target_pitch: int) -> None:
    """Transpose `lines` of `length` floats from one address to another. Pitches are in floats."""
    addresses, whole_lines, whole_length = scratch(LANES, np.int64), lines & -LANES, length & -LANES
    for line in range(0, whole_lines, LANES):
        for lane in range(LANES):
            addresses[lane] = source + 8 * (line + lane) * pitch
        for place in range(0, whole_length, LANES):
            transpose(addresses, 8 * place, target + 8 * (place * target_pitch + line), 8 * target_pitch)
    for line in range(lines):
        own = array_at(source + 8 * line * pitch, length, np.float64)
        for place in range(whole_length if line < whole_lines else 0, length):
            array_at(target + 8 * (place * target_pitch + line), 1, np.float64)[0] = own[np.uint64(place)]
