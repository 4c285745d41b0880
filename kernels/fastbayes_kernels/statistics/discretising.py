"""Fayyad and Irani's rule: split where class entropy falls most, while that shortens the description."""

import math
from enum import IntEnum

import numpy as np

from ..arrays import Floats, Integers
from ..compiling import inlined, kernel, subroutine
from .histograms import COUNTS

# Most counts are small whole numbers, and looking x log x up is several times faster than computing it.
X_LOG_X = np.arange(4096.0) * np.log(np.arange(4096.0).clip(1))
_TIE = 1e-12

# The two sides of a cut: the cells of a part up to and with a given one, and those from a given one on.
_LEFT = 0
_RIGHT = 1

# The rows of `running`, which has a column for each class.
_COUNT = 0
_TERM = 1  # count x log count


class _SideField(IntEnum):
    """What `sides` holds about the cells on one side."""

    WEIGHT = 0
    INFORMATION = 1  # weight x entropy
    CLASSES = 2  # how many are present


class _EntryField(IntEnum):
    """The columns of `entries`, which lists the counts above zero."""

    FIRST = 0  # in a cell's row: its first entry
    CELL = 1  # in an entry's row
    LABEL = 2


@subroutine
def _x_log_x(x: float, known: Floats) -> float:
    if x < len(known) and x == np.int64(x):
        return known[np.uint64(x)]
    return x * math.log(x)


@inlined
def _sweep(
    cells: Floats, known: Floats, entries: Integers, first: int, last: int, side: int, running: Floats, sides: Floats
) -> None:
    """Fill sides[side, first:last], taking in one count after another from that side's end of the part."""
    for index in range(running.shape[1]):
        running[_COUNT, index] = running[_TERM, index] = 0.0
    weight = terms = present = 0.0
    begin = entries[first, _EntryField.FIRST]
    end = entries[last, _EntryField.FIRST]
    for step in range(end - begin):
        entry = np.uint64(end - 1 - step if side == _RIGHT else begin + step)
        cell = np.uint64(entries[entry, _EntryField.CELL])
        label = np.uint64(entries[entry, _EntryField.LABEL])
        count = cells[cell, np.uint64(COUNTS) + label]
        present += running[_COUNT, label] == 0
        running[_COUNT, label] += count
        weight += count
        term = _x_log_x(running[_COUNT, label], known)
        terms += term - running[_TERM, label]
        running[_TERM, label] = term
        sides[side, cell, _SideField.WEIGHT] = weight
        sides[side, cell, _SideField.CLASSES] = present
        sides[side, cell, _SideField.INFORMATION] = _x_log_x(weight, known) - terms


@inlined
def _classes_by_entropy(sides: Floats, side: int, cell: int) -> float:
    classes = sides[side, cell, _SideField.CLASSES]
    return classes * sides[side, cell, _SideField.INFORMATION] / sides[side, cell, _SideField.WEIGHT]


@inlined
def _worthwhile_cut(sides: Floats, first: int, last: int) -> int:
    """The cell before which cells[first:last] are best cut, or `first` if no cut is worth its description."""
    weight = sides[_RIGHT, first, _SideField.WEIGHT]
    uncut = sides[_RIGHT, first, _SideField.INFORMATION]
    best = first
    least = uncut
    for cell in range(first + 1, last):
        information = sides[_LEFT, cell - 1, _SideField.INFORMATION] + sides[_RIGHT, cell, _SideField.INFORMATION]
        if information < least - _TIE * weight:
            best = cell
            least = information
    if best == first or not weight > 1:
        return first

    # log(n - 1) + log(3^k - 2), written so that many classes cannot overflow it.
    log_power = sides[_RIGHT, first, _SideField.CLASSES] * math.log(3)
    cost = math.log(weight - 1) + log_power + math.log(1 - 2 * math.exp(-log_power))
    cost -= _classes_by_entropy(sides, _RIGHT, first)
    cost += _classes_by_entropy(sides, _LEFT, best - 1)
    cost += _classes_by_entropy(sides, _RIGHT, best)
    return best if uncut - least > cost else first


@kernel
def split_by_description_length(
    cells: Floats, known: Floats, running: Floats, sides: Floats, entries: Integers, ends: Integers
) -> int:
    """Write the end of each bin of sorted histogram cells to `ends`, and return the number of bins.

    cells: (cells, COUNTS + classes), each with some weight. known: X_LOG_X. ends: (cells,).
    Scratch: running (2, classes), sides (2, cells, 3), entries (cells x classes + 1, 3).
    """
    # Many cells hold one class. A list of the counts above zero spares the sweeps a branch for each class.
    listed = 0
    for cell in range(len(cells)):
        entries[cell, _EntryField.FIRST] = listed
        for label in range(running.shape[1]):
            entries[np.uint64(listed), _EntryField.CELL] = cell
            entries[np.uint64(listed), _EntryField.LABEL] = label
            listed += cells[cell, COUNTS + label] > 0
    entries[len(cells), _EntryField.FIRST] = listed

    # Parts are settled from left to right. The ends of those still to be split are stacked at the far end of `ends`.
    bins = 0
    first = 0
    pending = len(ends) - 1
    ends[pending] = len(cells)
    # A part shares one end, and the sweep from that end, with the part that it was cut from.
    first_stale_side = _LEFT
    last_stale_side = _RIGHT
    while pending < len(ends):
        last = ends[pending]
        for side in range(first_stale_side, last_stale_side + 1):
            _sweep(cells, known, entries, first, last, side, running, sides)
        cut = _worthwhile_cut(sides, first, last)
        if cut > first:
            pending -= 1
            ends[pending] = cut
            first_stale_side = last_stale_side = _RIGHT
        else:
            ends[bins] = last
            bins += 1
            pending += 1
            first = last
            first_stale_side = last_stale_side = _LEFT
    return bins
