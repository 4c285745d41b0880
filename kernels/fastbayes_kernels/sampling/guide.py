"""Guide tables, which tell a drawn state from the top eight bits of a uniform number.

A row of a guide table has a cell for each value of those bits. The cell holds the state that all such numbers
give, or UNSETTLED if they give several.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..compiling import expanded, kernel
from ..inference.packed import Packed
from ..simd.memory import window

CELLS = 256  # in a row of a guide table
UNSETTLED = 255  # its top bit tells it from a state
MOST_GUIDED_STATES = 127
_BEYOND_ANY_DRAW = 2.0

Bytes = NDArray[np.uint8]


class WithoutCells(IntEnum):
    """How a variable that has no guide table is drawn."""

    SEARCHED = -1  # every draw searches the cumulative probabilities
    COMPARED = -2  # its table is so small that the top bits are compared with every threshold


class Guide(NamedTuple):
    cumulative: Floats  # laid out like the tables. From each row's last possible state on, it is beyond any draw
    cells: Bytes  # (configurations of the guided variables' parents x CELLS,)
    starts: Integers  # (variables,): where each one's cells start, or a WithoutCells


@expanded
def _accumulate(probabilities: Floats, cumulative: Floats) -> int:
    """Returns the last possible state. It takes whatever rounding leaves over, so no impossible state is drawn."""
    running = 0.0
    last = 0
    for state in range(len(probabilities)):
        running += probabilities[state]
        cumulative[state] = running
        if probabilities[state] > 0:
            last = state
    for state in range(last, len(probabilities)):
        cumulative[state] = _BEYOND_ANY_DRAW
    return last


@expanded
def _fill_cells(cumulative: Floats, last: int, cells: Bytes) -> None:
    filled = 0
    for state in range(last + 1):
        edge = min(cumulative[state] * CELLS, CELLS)
        end = int(np.ceil(edge))
        for cell in range(filled, end):
            cells[cell] = state if cell + 1 <= edge else UNSETTLED
        filled = end


@kernel
def make_guide(network: Packed, guide: Guide) -> None:
    """Fill in the guide's cumulative probabilities and cells, given its starts."""
    nodes = network.nodes
    for variable in range(len(nodes)):
        node = nodes[variable]
        end = nodes[variable + 1].table if variable + 1 < len(nodes) else len(network.tables)
        for row in range((end - node.table) // node.states):
            first = node.table + row * node.states
            cumulative = window(guide.cumulative, first, node.states)
            last = _accumulate(window(network.tables, first, node.states), cumulative)
            if guide.starts[variable] >= 0:
                _fill_cells(cumulative, last, window(guide.cells, guide.starts[variable] + row * CELLS, CELLS))
