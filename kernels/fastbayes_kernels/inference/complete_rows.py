"""Rows that observe every variable, or all but one. Nothing is summed out, so their tables are only looked up."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.layout import FIRST_CODE
from ..columns.tiles import TILE
from ..compiling import kernel, subroutine
from ..scoring.normalising import Form, Output, normalise
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, load, splat, store, where
from .packed import Packed

_ROUNDING = 4e-15


@subroutine
def _restore_ties(sums: Floats) -> None:
    """Equal products have sums of logarithms that differ by rounding. Those that close to the greatest become it."""
    for row in range(0, TILE, LANES):
        top = splat(-np.inf)
        for place in range(row, len(sums), TILE):
            top = where(load(sums, place) > top, load(sums, place), top)
        for place in range(row, len(sums), TILE):
            store(sums, place, where(load(sums, place) >= top * (1 + _ROUNDING), top, load(sums, place)))


@kernel
def look_up_rows(network: Packed, rows_of: Integers, codes: Codes, sums: Floats, output: Output) -> None:
    """Sum the logarithms in the tables for each state of the unobserved variable; see `normalise`.

    rows_of: each variable's row of codes, or -1. A row with a gap gets a meaningless answer.
    sums: (states x TILE,). out: (states, rows), or one line if all are observed.
    """
    places, length = scratch(TILE, np.uint32), codes.shape[1]
    for start in range(0, length, TILE):
        rows = min(TILE, length - start)
        for entry in range(len(sums)):
            sums[entry] = 0.0
        for node in network.nodes:
            step = -1
            for row in range(TILE):
                places[row] = 0
            for index in range(node.first_member, node.last_member):
                member = network.members[index]
                if rows_of[member.variable] < 0:
                    step = member.stride
                    continue
                own, stride = window(codes, rows_of[member.variable] * length + start, rows), np.uint32(member.stride)
                for row in range(rows):
                    places[row] += np.uint32(max(own[row], np.uint32(FIRST_CODE)) - FIRST_CODE) * stride
            for state in range(len(output.scores)):
                first = node.table + state * max(step, 0)
                table, line = (
                    window(network.tables, first, len(network.tables) - first),
                    window(sums, state * TILE, TILE),
                )
                if step >= 0 or output.form == Form.JOINT_LOGS:
                    for row in range(rows):
                        line[row] += table[places[row]]
                else:  # it cancels, unless it is zero. Adding it would part equal posteriors by rounding
                    for row in range(rows):
                        line[row] += -np.inf if table[places[row]] == -np.inf else 0.0
        _restore_ties(sums)
        normalise(sums, TILE, start, rows, output)
