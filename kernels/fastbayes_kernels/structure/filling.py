"""Redraw the gaps in a table's column, each given the rest of its row."""

import math

import numpy as np

from ..arrays import Floats, Integers
from ..columns.layout import FIRST_CODE
from ..compiling import expanded, kernel
from ..inference.packed import Packed


@expanded
def _entry_for(network: Packed, family: int, columns: Integers, codes: np.ndarray, row: int) -> int:
    """The place of a row's cell of one table, among all the tables."""
    node = network.nodes[family]
    entry = node.table
    for index in range(node.first_member, node.last_member):
        member = network.members[index]
        state = np.int64(codes[columns[member.variable], row]) - FIRST_CODE
        entry += state * member.stride
    return entry


@expanded
def _choose_state(odds: Floats, uniform: float) -> int:
    """Draw from log-odds (states,), which become cumulative odds."""
    top = -np.inf
    for state in range(len(odds)):
        top = max(top, odds[state])
    total = 0.0
    for state in range(len(odds)):
        total += math.exp(odds[state] - top)
        odds[state] = total
    chosen = 0
    for state in range(len(odds) - 1):
        chosen += odds[state] <= uniform * total
    return chosen


@kernel
def redraw_gaps(
    network: Packed,
    links: Integers,
    variable: int,
    columns: Integers,
    gaps: Integers,
    uniform: Floats,
    codes: np.ndarray,
    odds: Floats,
) -> None:
    """Draw a variable given its Markov blanket, in some rows of codes (columns, rows), which have a state everywhere.

    The tables are logarithms, none of zero. links: as for Gibbs sampling. columns: (variables,), each one's column.
    gaps: the rows to redraw. uniform: a number for each of them. odds: scratch (states,).
    """
    column = columns[variable]
    for index in range(len(gaps)):
        row = gaps[index]
        codes[column, row] = FIRST_CODE
        for state in range(len(odds)):
            odds[state] = 0.0
        for link in range(links[variable], links[variable + 1], 2):
            first = _entry_for(network, links[link], columns, codes, row)
            stride = links[link + 1]
            for state in range(len(odds)):
                odds[state] += network.tables[first + state * stride]
        codes[column, row] = FIRST_CODE + _choose_state(odds, uniform[index])
