"""Small matrix products. NumPy's would need SciPy inside a kernel."""

import numpy as np

from .arrays import Floats
from .compiling import subroutine
from .memory import address_of, read, window
from .vectors import LANES, load, splat, store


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
