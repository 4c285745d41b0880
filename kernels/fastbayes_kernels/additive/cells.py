"""Each row's cell in a term's table, and sums over the rows of each cell."""

from typing import NamedTuple

import numpy as np

from ..arrays import Codes, Floats, Integers, Records, records
from ..compiling import kernel, subroutine
from ..scoring.packed_terms import MOST_AXES
from ..simd.memory import array_at, scratch, window

AXIS = records(
    "size",  # its places
    "rank",  # the directions of its basis
    "first_entry",  # of its matrices, or IDENTITY if each place is a direction of its own
    "first_direction",  # in the spectra
)
IDENTITY = -1
NO_AXIS = -1

STRIP = 512  # rows at a time
COPIES = 4
MOST_COPIED_CELLS = 256


class TermTable(NamedTuple):
    """Flat arrays hold the cells, or the coefficients, of all terms in turn. A term's last axis varies fastest."""

    axes: Records  # of AXIS
    matrices: Floats  # for each axis: its basis (size, rank), that squared, and its transpose
    members: Integers  # (terms, MOST_AXES): each term's axes, and then NO_AXIS. Kernels skip a term without any
    first_cells: Integers  # (terms + 1,)
    first_coefficients: Integers  # (terms + 1,)


class PlacedRows(NamedTuple):
    addresses: Integers  # for each axis, of each row's place on it, as uint32
    count: int  # type: ignore[assignment]


def sums_size(planes: int, most_cells: int) -> int:
    """How many floats of scratch hold a term's sums."""
    return 2 * planes * max(most_cells, COPIES * MOST_COPIED_CELLS)


@kernel
def find_places(codes: Codes, places_of_codes: Codes, places: Codes) -> None:
    """Each row's place on one axis. NumPy's `take` would first widen the codes, and hold the GIL meanwhile."""
    for row in range(len(codes)):
        places[row] = places_of_codes[codes[row]]


@subroutine
def find_cells(terms: TermTable, term: int, rows: PlacedRows, start: int, cells: Codes) -> None:
    """Of the rows from `start` on."""
    offset = start * cells.itemsize
    places = array_at(rows.addresses[terms.members[term, 0]] + offset, len(cells), np.uint32)
    for row in range(len(cells)):
        cells[row] = places[row]
    for member in range(1, MOST_AXES):
        axis = terms.members[term, member]
        if axis == NO_AXIS:
            return
        size = np.uint32(terms.axes[axis].size)
        places = array_at(rows.addresses[axis] + offset, len(cells), np.uint32)
        for row in range(len(cells)):
            cells[row] = cells[row] * size + places[row]


@subroutine
def copies_for(cells: int) -> int:
    """Neighbouring rows of a small table often share a cell. In copies of it they do not wait for each other."""
    return COPIES if cells <= MOST_COPIED_CELLS else 1


@subroutine
def spread_over_copies(cells: Codes, copies: int) -> None:
    """Turn each row's cell into the place of its pair of sums."""
    last_copy = np.uint32(copies - 1)
    pitch = np.uint32(2 * copies)
    for row in range(len(cells)):
        cells[row] = cells[row] * pitch + (np.uint32(row) & last_copy) * np.uint32(2)


@subroutine
def add_pairs(places: Codes, first: Floats, second: Floats, sums: Floats) -> None:
    """Add two numbers of each row to its pair of sums."""
    for row in range(len(places)):
        place = np.uint64(places[row])
        sums[place] += first[row]
        sums[place + np.uint64(1)] += second[row]


@subroutine
def join_copies(sums: Floats, copies: int, first: Floats, second: Floats) -> None:
    """From sums (cells, copies, 2) to two arrays (cells,)."""
    for cell in range(len(first)):
        pairs = window(sums, 2 * copies * cell, 2 * copies)
        first_sum = 0.0
        second_sum = 0.0
        for copy in range(copies):
            first_sum += pairs[np.uint64(2 * copy)]
            second_sum += pairs[np.uint64(2 * copy + 1)]
        first[cell] = first_sum
        second[cell] = second_sum


@subroutine
def clear(values: Floats) -> None:
    for place in range(len(values)):
        values[place] = 0.0


@subroutine
def sum_term(
    terms: TermTable, term: int, cell_count: int, rows: PlacedRows, first: Floats, second: Floats, sums: Floats
) -> None:
    """Sum two numbers of each row, first and second (planes, rows), into sums (planes, cells, copies, 2)."""
    planes = len(first)
    copies = copies_for(cell_count)
    plane_size = 2 * copies * cell_count
    room = scratch(STRIP, np.uint32)
    clear(window(sums, 0, planes * plane_size))
    for start in range(0, rows.count, STRIP):
        cells = window(room, 0, min(STRIP, rows.count - start))
        find_cells(terms, term, rows, start, cells)
        spread_over_copies(cells, copies)
        for plane in range(planes):
            offset = plane * rows.count + start
            plane_sums = window(sums, plane * plane_size, plane_size)
            add_pairs(cells, window(first, offset, len(cells)), window(second, offset, len(cells)), plane_sums)


@kernel
def sum_by_cell(terms: TermTable, rows: PlacedRows, first: Floats, second: Floats, sums: Floats, out: Floats) -> None:
    """Sum two numbers of each row over each cell of each term.

    first, second: (planes, rows). sums: scratch, of `sums_size`. out: (2, planes, all cells).
    """
    _, planes, all_cells = out.shape
    for term in range(len(terms.members)):
        if terms.members[term, 0] == NO_AXIS:
            continue
        first_cell = terms.first_cells[term]
        cell_count = terms.first_cells[term + 1] - first_cell
        sum_term(terms, term, cell_count, rows, first, second, sums)
        copies = copies_for(cell_count)
        for plane in range(planes):
            join_copies(
                window(sums, 2 * copies * cell_count * plane, 2 * copies * cell_count),
                copies,
                window(out, plane * all_cells + first_cell, cell_count),
                window(out, (planes + plane) * all_cells + first_cell, cell_count),
            )


@kernel
def add_values(terms: TermTable, rows: PlacedRows, values: Floats, logits: Floats) -> None:
    """Add each row's value in each term, from values (planes, all cells), to logits (planes, rows)."""
    planes, all_cells = values.shape
    room = scratch(STRIP, np.uint32)
    for start in range(0, rows.count, STRIP):
        cells = window(room, 0, min(STRIP, rows.count - start))
        for term in range(len(terms.members)):
            if terms.members[term, 0] == NO_AXIS:
                continue
            find_cells(terms, term, rows, start, cells)
            first_cell = terms.first_cells[term]
            for plane in range(planes):
                table = window(values, plane * all_cells + first_cell, terms.first_cells[term + 1] - first_cell)
                strip = window(logits, plane * rows.count + start, len(cells))
                for row in range(len(cells)):
                    strip[row] += table[cells[row]]
