"""Fayyad and Irani's rule: split where class entropy falls most, while that shortens the description."""

import math

import numpy as np

from ..arrays import Floats, Integers
from ..compiling import kernel, subroutine
from .histograms import COUNTS

# Most counts are small whole numbers, and looking x log x up is several times faster than computing it.
X_LOG_X = np.arange(4096) * np.log(np.arange(4096).clip(1))
_TIE = 1e-12
_FIRST, _CELL, _LABEL = range(3)  # a cell's first entry; an entry's cell and class


@subroutine
def _x_log_x(x: float, known: Floats) -> float:
    if x < len(known) and x == np.int64(x):
        return known[np.uint64(x)]
    return x * math.log(x)


@kernel
def split_by_description_length(
    cells: Floats, known: Floats, running: Floats, sides: Floats, entries: Integers, ends: Integers
) -> int:
    """Write the end of each bin of sorted histogram cells to `ends`, and return the number of bins.

    known: X_LOG_X. ends: (cells,).
    Scratch: running (2, classes), sides (2, cells, 3), entries (cells x classes + 1, 3).
    """
    # Many cells hold one class. A list of the counts above zero spares the sweeps a branch for each class.
    listed = 0
    for cell in range(len(cells)):
        entries[cell, _FIRST] = listed
        for label in range(running.shape[1]):
            entries[np.uint64(listed), _CELL], entries[np.uint64(listed), _LABEL] = cell, label
            listed += cells[cell, COUNTS + label] > 0
    entries[len(cells), _FIRST] = listed
    bins, pending, first = 0, len(ends) - 1, 0  # ends still to be split are stacked at the far end
    ends[pending], first_side, last_side = len(cells), 0, 1  # a part shares one end, and that sweep, with its whole
    while pending < len(ends):
        last = ends[pending]
        # For the cells up to each one, and from each one on: weight, weight x entropy, classes present.
        begin, end = entries[first, _FIRST], entries[last, _FIRST]
        for side in range(first_side, last_side + 1):
            for label in range(running.shape[1]):
                running[0, label] = running[1, label] = 0.0
            weight = terms = present = 0.0
            for step in range(end - begin):
                entry = np.uint64(end - 1 - step if side else begin + step)
                at, own = np.uint64(entries[entry, _CELL]), np.uint64(entries[entry, _LABEL])
                count = cells[at, np.uint64(COUNTS) + own]
                present += running[0, own] == 0
                running[0, own] += count
                term = _x_log_x(running[0, own], known)
                weight, terms = weight + count, terms + (term - running[1, own])
                running[1, own] = term
                sides[side, at, 0], sides[side, at, 2] = weight, present
                sides[side, at, 1] = _x_log_x(weight, known) - terms
        weight, whole, classes = sides[1, first, 0], sides[1, first, 1], sides[1, first, 2]
        best, least = first, whole
        for cell in range(first + 1, last):
            both = sides[0, cell - 1, 1] + sides[1, cell, 1]
            if both < least - _TIE * weight:
                best, least = cell, both
        accepted = False
        if best > first and weight > 1:
            cost = math.log(weight - 1) + classes * math.log(3) + math.log(1 - 2 * math.exp(-classes * math.log(3)))
            cost -= classes * whole / weight
            cost += sides[0, best - 1, 2] * sides[0, best - 1, 1] / sides[0, best - 1, 0]
            cost += sides[1, best, 2] * sides[1, best, 1] / sides[1, best, 0]
            accepted = whole - least > cost
        if accepted:
            pending, first_side, last_side = pending - 1, 1, 1
            ends[pending] = best
        else:
            ends[bins], first = last, last
            bins, pending, first_side, last_side = bins + 1, pending + 1, 0, 0
    return bins
