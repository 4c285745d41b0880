"""Count the rows in each cell of a network's tables."""

import numpy as np

from ..arrays import Floats, Integers
from ..columns.layout import FIRST_CODE
from ..compiling import kernel, subroutine
from ..inference.packed import Packed
from ..simd.memory import scratch, window

_STRETCH, _JOINT_CELLS, _COPIES = 1024, 2048, 4
_ROOM = _JOINT_CELLS * _COPIES


@subroutine
def _cells(network: Packed, variable: int) -> int:
    first = network.members[network.nodes[variable].first_member]
    return first.stride * network.nodes[first.variable].states


@subroutine
def _count_one(
    network: Packed, variable: int, rows_of: Integers, codes: np.ndarray, weights: Floats, counts: Floats
) -> None:
    node, places, length = network.nodes[variable], scratch(_STRETCH, np.uint32), codes.shape[1]
    for index in range(node.first_member, node.last_member):
        if rows_of[network.members[index].variable] < 0:
            return
    table = window(counts, node.table, _cells(network, variable))
    for start in range(0, length, _STRETCH):
        rows, gap = min(_STRETCH, length - start), np.uint32(len(table))
        for row in range(rows):
            places[row] = 0
        for index in range(node.first_member, node.last_member):
            own = window(codes, rows_of[network.members[index].variable] * length + start, rows)
            stride = np.uint32(network.members[index].stride)
            for row in range(rows):
                place = np.uint32(places[row] + np.uint32(own[row] - FIRST_CODE) * stride)
                places[row] = min(place, gap) if own[row] else gap
        for row in range(rows):
            if places[row] < gap:
                table[places[row]] += weights[start + row] if len(weights) else 1.0


@subroutine
def _count_together(
    network: Packed, first: int, last: int, cells: int, rows_of: Integers, codes: np.ndarray, counts: Floats
) -> None:
    """One increment in the product of several small tables counts a complete row in them all.

    Neighbouring rows often share a cell, and would wait on each other, so the product has several copies.
    """
    places, copies, length = scratch(_STRETCH, np.uint16), scratch(_ROOM, np.uint32), codes.shape[1]
    for cell in range(cells * _COPIES):
        copies[cell] = 0
    for start in range(0, length, _STRETCH):
        rows, scale = min(_STRETCH, length - start), _COPIES
        for row in range(_STRETCH):
            places[row] = row & _COPIES - 1
        for variable in range(first, last):
            for index in range(network.nodes[variable].first_member, network.nodes[variable].last_member):
                own = window(codes, rows_of[network.members[index].variable] * length + start, rows)
                stride = np.uint16(network.members[index].stride * scale)
                for row in range(rows):
                    places[row] += np.uint16(own[row] - FIRST_CODE) * stride
            scale *= _cells(network, variable)
        for row in range(rows):
            copies[places[row]] += 1
    for variable in range(first, last):
        table, place = window(counts, network.nodes[variable].table, _cells(network, variable)), 0
        run = _COPIES
        for earlier in range(first, variable):
            run *= _cells(network, earlier)
        while place < cells * _COPIES:
            for cell in range(len(table)):
                found = 0
                for at in range(run):
                    found += window(copies, place, run)[at]
                table[cell], place = table[cell] + found, place + run


@kernel
def count_families(
    network: Packed, rows_of: Integers, codes: np.ndarray, complete: bool, weights: Floats, counts: Floats
) -> None:
    """Add each row to each family that it has in full. counts: laid out like the tables.

    rows_of: each variable's row of codes, or -1. complete: whether every row has every variable.
    """
    room, first = min(_JOINT_CELLS, codes.shape[1] >> 5) if complete and not len(weights) else 0, 0
    while first < len(network.nodes):
        last, cells = first, 1
        while last < len(network.nodes) and cells * _cells(network, last) <= room:
            last, cells = last + 1, cells * _cells(network, last)
        if last > first:
            _count_together(network, first, last, cells, rows_of, codes, counts)
        else:
            _count_one(network, first, rows_of, codes, weights, counts)
        first = max(last, first + 1)
