"""Count the cells that a model cannot take at face value. Every kernel that reads a model's columns tallies here."""

from enum import IntEnum

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..compiling import subroutine
from ..simd.vectors import LANES, count_lanes, load, splat, total, where
from .layout import FIRST_CODE, MISSING, UNKNOWN


class Tally(IntEnum):
    """What is counted for each column. An array of tallies has the shape (columns, TALLIES)."""

    MISSING = 0
    UNSEEN = 1
    OUT_OF_RANGE = 2
    INFINITE = 3


TALLIES = len(Tally)


@subroutine
def tally_codes(codes: Codes, rows: int, tally: Integers) -> None:
    """Count a tile's missing and unseen values. codes: (width,), in which the padding after `rows` is MISSING."""
    least = splat(np.uint32(FIRST_CODE))
    for row in range(0, len(codes), LANES):
        code = load(codes, row)
        least = where(code < least, code, least)
    if count_lanes(least < FIRST_CODE) == 0:
        return

    missing = splat(np.uint32(0))
    unseen = splat(np.uint32(0))
    for row in range(0, len(codes), LANES):
        code = load(codes, row)
        missing += code == MISSING
        unseen += code == UNKNOWN
    padding = len(codes) - rows
    tally[Tally.MISSING] += total(missing) - padding
    tally[Tally.UNSEEN] += total(unseen)


@subroutine
def tally_numbers(numbers: Floats, rows: int, low: float, high: float, tally: Integers) -> bool:
    """Count a tile's missing values, those outside the training range, and infinities. True if none is missing.

    numbers: (width,), in which the padding after `rows` is NaN.
    """
    # Most tiles have nothing to count, which one quick sweep shows: a NaN anywhere makes `differences` NaN.
    least = splat(low)
    greatest = splat(high)
    differences = splat(0.0)
    for row in range(0, len(numbers), 2 * LANES):
        x = load(numbers, row)
        y = load(numbers, row + LANES)
        lesser = where(x < y, x, y)
        greater = where(x > y, x, y)
        least = where(lesser < least, lesser, least)
        greatest = where(greater > greatest, greater, greatest)
        differences += x - y
    if count_lanes((least == low) & (greatest == high) & (differences == differences)) == LANES:
        return True

    present = splat(0)
    inside = splat(0)
    finite = splat(0)
    for row in range(0, len(numbers), LANES):
        x = load(numbers, row)
        present += x == x
        inside += (x >= low) & (x <= high)
        finite += x - x == 0.0
    tally[Tally.MISSING] += rows - total(present)
    tally[Tally.OUT_OF_RANGE] += total(present - inside)
    tally[Tally.INFINITE] += total(present - finite)
    return total(present) == rows
