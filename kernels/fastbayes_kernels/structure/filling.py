"""Redraw the gaps in a table's column, each given the rest of its row."""

import math

import numpy as np

from ..arrays import Floats, Integers
from ..columns.layout import FIRST_CODE
from ..compiling import kernel
from ..inference.packed import Packed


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
    """The tables are logarithms, none of zero. links: as for Gibbs sampling. columns: each variable's row of codes.

    gaps: the rows to redraw, with a uniform number each. odds: scratch (states,).
    """
    nodes, members = network.nodes, network.members
    for index in range(len(gaps)):
        row, top, total = gaps[index], -np.inf, 0.0
        codes[columns[variable], row] = FIRST_CODE
        for state in range(len(odds)):
            odds[state] = 0.0
        for link in range(links[variable], links[variable + 1], 2):
            family = nodes[links[link]]
            entry = family.table
            for member in range(family.first_member, family.last_member):
                entry += (np.int64(codes[columns[members[member].variable], row]) - FIRST_CODE) * members[member].stride
            for state in range(len(odds)):
                odds[state] += network.tables[entry + state * links[link + 1]]
        for state in range(len(odds)):
            top = max(top, odds[state])
        for state in range(len(odds)):
            odds[state] = total = total + math.exp(odds[state] - top)
        for state in range(len(odds) - 1):
            codes[columns[variable], row] += odds[state] <= uniform[index] * total
