"""From numbers to the codes of their bins."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..compiling import subroutine
from ..simd.memory import address_of, array_at
from ..simd.vectors import LANES, convert, count_lanes, load, splat, store, where
from .layout import FIRST_CODE, MISSING, Columns
from .tiles import numbers_of, stage_panel, width_of

_MOST_CUTS_TO_SCAN = 48


@subroutine
def bin_codes(numbers: Floats, cuts: Floats, out: Codes) -> None:
    """Each number's code: MISSING, or FIRST_CODE + how many cuts lie below it."""
    first_code = splat(float(FIRST_CODE))
    step = 1 if len(cuts) <= _MOST_CUTS_TO_SCAN else LANES
    for row in range(0, len(numbers), 2 * LANES):
        x, y = load(numbers, row), load(numbers, row + LANES)
        x_code, y_code = where(x == x, first_code, MISSING), where(y == y, first_code, MISSING)
        code = first_code
        for index in range(step - 1, len(cuts), step):
            code, cut = code + 1.0, cuts[np.uint64(index)]
            x_code, y_code = where(x > cut, code, x_code), where(y > cut, code, y_code)
        store(out, row, x_code)
        store(out, row + LANES, y_code)
    if step > 1:  # that scan found the group of eight cuts; now compare each number with its group
        for row in range(len(numbers)):
            if out[row] != MISSING:
                first = min((int(np.int64(out[row])) - FIRST_CODE) * LANES, len(cuts) - LANES)
                out[row] = FIRST_CODE + first + count_lanes(load(cuts, first) < numbers[row])


@subroutine
def bin_tile(
    column: Columns, start: int, rows: int, cuts: Floats, buffer: Floats, tiles: Integers, spare: Floats, out: Codes
) -> int:
    """Stage one column's tile and write its codes. Returns the address of its numbers, which may lie in a buffer."""
    stage_panel(column, start, rows, buffer, tiles)
    address = numbers_of(column[0], tiles[0], start, rows, spare)
    bin_codes(array_at(address, width_of(rows), np.float64), cuts, out)
    return address


GRID_BITS = 7  # a grid has 2 ** GRID_BITS cells for each doubling of the distance from its centre


@subroutine
def grid_codes(numbers: Floats, centre: float, scale: float, below: int, above: int, spare: Floats, out: Codes) -> None:
    """Each number's code among `below` cells before the centre and `above` after it. spare: (len(numbers),)."""
    bits = array_at(address_of(spare), len(numbers), np.int64)
    for row in range(0, len(numbers), LANES):
        offset = (load(numbers, row) - centre) * scale
        store(spare, row, where(offset < 0.0, splat(1.0) - offset, offset + 1.0))
    for row in range(0, len(numbers), LANES):
        x, steps = load(numbers, row), convert(load(bits, row) >> 52 - GRID_BITS, np.int32) - (1023 << GRID_BITS)
        before = splat(np.int32(FIRST_CODE + below - 1)) - where(steps < below, steps, below - 1)
        code = where((x - centre) * scale < 0.0, before, where(steps < above, steps, above - 1) + (FIRST_CODE + below))
        store(out, row, where(x == x, code, MISSING))
