"""Rows that observe every variable, or all but one. Nothing is summed out, so their tables are only looked up."""

import numpy as np

from ..arrays import Codes, Floats, Integers, Record, Records
from ..columns.layout import FIRST_CODE
from ..columns.tiles import TILE
from ..compiling import expanded, kernel, subroutine
from ..scoring.normalising import Form, Output, normalise
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, load, splat, store, where
from .packed import Packed

_ROUNDING = 4e-15
_NOT_A_MEMBER = -1


@subroutine
def _restore_ties(sums: Floats) -> None:
    """Equal products have sums of logarithms that differ by rounding. Those that close to the greatest become it."""
    for row in range(0, TILE, LANES):
        top = splat(-np.inf)
        for place in range(row, len(sums), TILE):
            top = where(load(sums, place) > top, load(sums, place), top)
        for place in range(row, len(sums), TILE):
            store(sums, place, where(load(sums, place) >= top * (1 + _ROUNDING), top, load(sums, place)))


@expanded
def _locate(
    node: Record, members: Records, rows_of: Integers, codes: Codes, start: int, rows: int, places: Codes
) -> int:
    """Find each row's entry in a node's table, with the unobserved variable in its first state.

    Returns that variable's stride in the table, or _NOT_A_MEMBER.
    """
    unobserved_stride = _NOT_A_MEMBER
    for row in range(TILE):
        places[row] = 0
    for index in range(node.first_member, node.last_member):
        member = members[index]
        if rows_of[member.variable] < 0:
            unobserved_stride = member.stride
            continue
        column = window(codes, rows_of[member.variable] * codes.shape[1] + start, rows)
        stride = np.uint32(member.stride)  # 32-bit arithmetic fills twice the lanes
        for row in range(rows):
            places[row] += np.uint32(max(column[row], np.uint32(FIRST_CODE)) - FIRST_CODE) * stride
    return unobserved_stride


@kernel
def look_up_rows(network: Packed, rows_of: Integers, codes: Codes, sums: Floats, output: Output) -> None:
    """Sum the logarithms in the tables for each state of the unobserved variable, and `normalise` them.

    rows_of: (variables,), each one's row of codes (columns, rows), or -1 for the unobserved one.
    sums: scratch (states x TILE,). output: scores of (states, rows), or of (1, rows) if all are observed.
    A row with a missing value gets a meaningless answer.
    """
    places = scratch(TILE, np.uint32)
    for start in range(0, codes.shape[1], TILE):
        rows = min(TILE, codes.shape[1] - start)
        for entry in range(len(sums)):
            sums[entry] = 0.0
        for node in network.nodes:
            stride = _locate(node, network.members, rows_of, codes, start, rows, places)
            for state in range(len(output.scores)):
                first = node.table + state * max(stride, 0)
                table = window(network.tables, first, len(network.tables) - first)
                line = window(sums, state * TILE, TILE)
                if stride != _NOT_A_MEMBER or output.form == Form.JOINT_LOGS:
                    for row in range(rows):
                        line[row] += table[places[row]]
                else:  # the table cancels, unless it is zero. Adding it would part equal posteriors by rounding
                    for row in range(rows):
                        line[row] += -np.inf if table[places[row]] == -np.inf else 0.0
        _restore_ties(sums)
        normalise(sums, TILE, start, rows, output)
