"""Count the rows in each cell of a network's tables."""

import numpy as np

from ..arrays import Floats, Integers
from ..columns.layout import FIRST_CODE
from ..compiling import expanded, kernel, subroutine
from ..inference.packed import Packed
from ..simd.memory import scratch, window

_STRETCH = 1024  # rows whose cells are found together, one column after another
_MOST_JOINT_CELLS = 2048
_ROWS_FOR_A_JOINT_CELL = 32  # with fewer, adding up a joint table takes longer than it saves
_COPIES = 4  # of a joint table. Neighbouring rows often share a cell, and would wait on each other's increments
_JOINT_ROOM = _MOST_JOINT_CELLS * _COPIES


@subroutine
def _cells(network: Packed, variable: int) -> int:
    first = network.members[network.nodes[variable].first_member]
    return first.stride * network.nodes[first.variable].states


@expanded
def _is_observed(network: Packed, variable: int, rows_of: Integers) -> bool:
    """Whether the whole family is."""
    node = network.nodes[variable]
    hidden = 0
    for index in range(node.first_member, node.last_member):
        hidden += rows_of[network.members[index].variable] < 0
    return hidden == 0


@subroutine
def _count_one(
    network: Packed, variable: int, rows_of: Integers, codes: np.ndarray, weights: Floats, counts: Floats
) -> None:
    node = network.nodes[variable]
    length = codes.shape[1]
    table = window(counts, node.table, _cells(network, variable))
    past_the_end = np.uint32(len(table))  # the place of a row with a gap
    places = scratch(_STRETCH, np.uint32)
    for start in range(0, length, _STRETCH):
        rows = min(_STRETCH, length - start)
        for row in range(rows):
            places[row] = 0
        for index in range(node.first_member, node.last_member):
            column = window(codes, rows_of[network.members[index].variable] * length + start, rows)
            stride = np.uint32(network.members[index].stride)
            for row in range(rows):
                place = np.uint32(places[row] + np.uint32(column[row] - FIRST_CODE) * stride)
                places[row] = min(place, past_the_end) if column[row] else past_the_end
        for row in range(rows):
            if places[row] < past_the_end:
                table[places[row]] += weights[start + row] if len(weights) else 1.0


@expanded
def _count_jointly(
    network: Packed, first: int, last: int, rows_of: Integers, codes: np.ndarray, joint: np.ndarray
) -> None:
    """The axes of `joint` are the copy, which changes fastest, and then each table's cell."""
    length = codes.shape[1]
    places = scratch(_STRETCH, np.uint16)
    for start in range(0, length, _STRETCH):
        rows = min(_STRETCH, length - start)
        for row in range(_STRETCH):
            places[row] = row & (_COPIES - 1)
        scale = _COPIES
        for variable in range(first, last):
            node = network.nodes[variable]
            for index in range(node.first_member, node.last_member):
                column = window(codes, rows_of[network.members[index].variable] * length + start, rows)
                stride = np.uint16(network.members[index].stride * scale)
                for row in range(rows):
                    places[row] += np.uint16(column[row] - FIRST_CODE) * stride
            scale *= _cells(network, variable)
        for row in range(rows):
            joint[places[row]] += 1


@expanded
def _add_margin(joint: np.ndarray, stride: int, table: Floats) -> None:
    """Add the joint counts to a table whose cell has this stride in them."""
    for block in range(0, len(joint), stride * len(table)):
        for cell in range(len(table)):
            run = window(joint, block + cell * stride, stride)
            total = 0
            for place in range(stride):
                total += run[place]
            table[cell] += total


@subroutine
def _count_together(
    network: Packed, first: int, last: int, cells: int, rows_of: Integers, codes: np.ndarray, counts: Floats
) -> None:
    """One increment in the product of several small tables, which has `cells`, counts a complete row in them all."""
    joint = window(scratch(_JOINT_ROOM, np.uint32), 0, cells * _COPIES)
    for cell in range(len(joint)):
        joint[cell] = 0
    _count_jointly(network, first, last, rows_of, codes, joint)
    stride = _COPIES
    for variable in range(first, last):
        table = window(counts, network.nodes[variable].table, _cells(network, variable))
        _add_margin(joint, stride, table)
        stride *= len(table)


@kernel
def count_families(
    network: Packed, rows_of: Integers, codes: np.ndarray, complete: bool, weights: Floats, counts: Floats
) -> None:
    """Add each row to each family that it has in full. counts: laid out like the tables.

    rows_of: (variables,), each one's row of codes, or -1. codes: (observed variables, rows).
    complete: whether every row has every variable. weights: (rows,), or none.
    """
    room = 0
    if complete and len(weights) == 0:
        room = min(_MOST_JOINT_CELLS, codes.shape[1] // _ROWS_FOR_A_JOINT_CELL)
    first = 0
    while first < len(network.nodes):
        last = first
        cells = 1
        while last < len(network.nodes) and cells * _cells(network, last) <= room:
            cells *= _cells(network, last)
            last += 1
        if last > first:
            _count_together(network, first, last, cells, rows_of, codes, counts)
        elif _is_observed(network, first, rows_of):
            _count_one(network, first, rows_of, codes, weights, counts)
        first = max(last, first + 1)
