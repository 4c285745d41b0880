"""From numbers to the codes of their bins."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..compiling import subroutine
from ..simd.memory import address_of, array_at
from ..simd.vectors import LANES, convert, count_lanes, load, splat, store, where
from .layout import FIRST_CODE, MISSING, Columns
from .tiles import numbers_of, stage_panel, width_of

GRID_BITS = 7  # a grid has 2 ** GRID_BITS cells for each doubling of the distance from its centre
_MOST_CUTS_TO_SCAN = 48

# A float64's bits rise with its value: an exponent, plus 1023, and then 52 bits of fraction.
_BITS_BELOW_GRID = 52 - GRID_BITS
_STEPS_AT_ONE = 1023 << GRID_BITS


@subroutine
def bin_codes(numbers: Floats, cuts: Floats, out: Codes) -> None:
    """Each number's code: MISSING, or FIRST_CODE + how many cuts lie below it.

    numbers, out: (a multiple of 16,). cuts: in rising order. A scan of all the cuts needs no branch, which a binary
    search would mispredict. Of many cuts, it takes every eighth.
    """
    first_code = splat(float(FIRST_CODE))
    step = 1 if len(cuts) <= _MOST_CUTS_TO_SCAN else LANES
    for row in range(0, len(numbers), 2 * LANES):
        x = load(numbers, row)
        y = load(numbers, row + LANES)
        x_code = where(x == x, first_code, MISSING)
        y_code = where(y == y, first_code, MISSING)
        code = first_code
        for index in range(step - 1, len(cuts), step):
            code += 1.0
            cut = cuts[np.uint64(index)]
            x_code = where(x > cut, code, x_code)
            y_code = where(y > cut, code, y_code)
        store(out, row, x_code)
        store(out, row + LANES, y_code)
    if step == 1:
        return
    # The scan found each number's group of eight cuts, with which it is now compared.
    for row in range(len(numbers)):
        if out[row] != MISSING:
            group = int(np.int64(out[row])) - FIRST_CODE
            first = min(group * LANES, len(cuts) - LANES)
            out[row] = FIRST_CODE + first + count_lanes(load(cuts, first) < numbers[row])


@subroutine
def bin_tile(
    column: Columns, start: int, rows: int, cuts: Floats, buffer: Floats, tiles: Integers, spare: Floats, out: Codes
) -> int:
    """Stage one column's tile and write its codes. Returns the address of its numbers, which may lie in a buffer.

    column: (1,). out: (TILE,). Scratch: buffer (PANEL,), tiles (LANES,), spare (TILE,).
    """
    stage_panel(column, start, rows, buffer, tiles)
    address = numbers_of(column[0], tiles[0], start, rows, spare)
    bin_codes(array_at(address, width_of(rows), np.float64), cuts, out)
    return address


@subroutine
def grid_codes(numbers: Floats, centre: float, scale: float, below: int, above: int, spare: Floats, out: Codes) -> None:
    """Each number's code among `below` cells before the centre and `above` after it. The outermost have no end.

    The cell is read off the leading bits of 1 + |x - centre| scale, which stand in for a logarithm.
    numbers, out, and the scratch `spare`: (a multiple of 8,).
    """
    for row in range(0, len(numbers), LANES):
        offset = (load(numbers, row) - centre) * scale
        store(spare, row, where(offset < 0.0, splat(1.0) - offset, offset + 1.0))
    bits = array_at(address_of(spare), len(numbers), np.int64)
    for row in range(0, len(numbers), LANES):
        x = load(numbers, row)
        steps = convert(load(bits, row) >> _BITS_BELOW_GRID, np.int32) - _STEPS_AT_ONE
        code_below = splat(np.int32(FIRST_CODE + below - 1)) - where(steps < below, steps, below - 1)
        code_above = where(steps < above, steps, above - 1) + (FIRST_CODE + below)
        code = where((x - centre) * scale < 0.0, code_below, code_above)
        store(out, row, where(x == x, code, MISSING))
