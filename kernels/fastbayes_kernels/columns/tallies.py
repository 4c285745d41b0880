"""Count the cells that a model cannot take at face value."""

from ..arrays import Floats, Integers
from ..compiling import subroutine
from ..simd.vectors import LANES, count_lanes, load, splat, total, where

GAPS, UNSEEN, OUT_OF_RANGE, INFINITE = range(4)  # what is tallied for each attribute
TALLIES = 4


@subroutine
def tally_numbers(numbers: Floats, rows: int, low: float, high: float, tally: Integers) -> bool:
    """Count gaps, values outside the training range and infinities. True if there is no gap."""
    least, greatest, poison = splat(low), splat(high), splat(0.0)
    for row in range(0, len(numbers), 2 * LANES):
        x, y = load(numbers, row), load(numbers, row + LANES)
        less, more = where(x < y, x, y), where(x > y, x, y)
        least, greatest = where(less < least, less, least), where(more > greatest, more, greatest)
        poison += x - y
    if count_lanes((least == low) & (greatest == high) & (poison == poison)) == LANES:
        return True
    present = inside = finite = splat(0)
    for row in range(0, len(numbers), LANES):
        x = load(numbers, row)
        present += x == x
        inside += (x >= low) & (x <= high)
        finite += x - x == 0.0
    tally[GAPS] += rows - total(present)
    tally[OUT_OF_RANGE] += total(present - inside)
    tally[INFINITE] += total(present - finite)
    return total(present) == rows
