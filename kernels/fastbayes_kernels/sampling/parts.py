"""Evidence splits the hidden variables into independent parts, each of which is sampled by itself.

A part is a linked list of variables, parents first. Its first variable is its head.
"""

from enum import IntEnum

import numpy as np

from ..arrays import Codes, Records, records
from ..compiling import expanded, kernel, subroutine
from ..inference.packed import Packed
from ..simd.vectors import LANES, convert, load, store
from .drawing import SampleRange, SampleStates, draw_variable, states_of
from .guide import Guide

NONE = -1  # in place of a state, a cell or a variable
ROLE = records(
    # Given for each variable:
    "state",  # or NONE if it is hidden
    "soft",  # whether it has a likelihood
    "wanted",  # the first cell of its answer, or NONE
    "stride",  # 0, or its stride in a joint answer
    # Found by `find_parts`:
    "part",  # the head of its part; or NONE if it has no bearing
    "next",  # the next variable of its part, or NONE
    "upstream",  # whether it has evidence, or is an ancestor of a variable that has
    # Updated by samplers:
    "possible",  # for a head: whether any sample of its part had weight
    "explained",  # for an observed variable: whether any sample made its state nearly as likely as it can be
)


class DrawnVariables(IntEnum):
    """Which of a part's hidden variables to draw. The last two are values of `upstream`."""

    ALL = -1
    DOWNSTREAM = 0
    UPSTREAM = 1


@subroutine
def _find_head(roles: Records, variable: int) -> int:
    """Union-find, with path halving."""
    while roles[variable].part != variable:
        roles[variable].part = roles[roles[variable].part].part
        variable = roles[variable].part
    return variable


@subroutine
def _join(roles: Records, one: int, other: int) -> None:
    one = _find_head(roles, one)
    other = _find_head(roles, other)
    roles[max(one, other)].part = min(one, other)


@expanded
def _mark_relevant(network: Packed, roles: Records) -> None:
    """Give a part of its own to each variable that is wanted, has evidence, or is an ancestor of such a one."""
    nodes = network.nodes
    for variable in range(len(nodes)):
        role = roles[variable]
        role.upstream = role.state >= 0 or role.soft > 0
        role.part = variable if role.upstream or role.wanted >= 0 else NONE
        role.next = NONE
        role.possible = 0
        role.explained = role.state < 0
    for variable in range(len(nodes) - 1, -1, -1):
        if roles[variable].part >= 0:
            for index in range(nodes[variable].first_member, nodes[variable].last_member - 1):
                parent = network.members[index].variable
                roles[parent].part = parent
                roles[parent].upstream |= roles[variable].upstream


@kernel
def find_parts(network: Packed, roles: Records) -> None:
    """Complete roles (variables,), and clear what samplers update.

    A variable shares a part with its hidden parents, and the variables of a joint answer share one with each other.
    """
    nodes = network.nodes
    _mark_relevant(network, roles)
    first_of_joint = NONE
    for variable in range(len(nodes)):
        if roles[variable].part < 0:
            continue
        for index in range(nodes[variable].first_member, nodes[variable].last_member - 1):
            parent = network.members[index].variable
            if roles[parent].state < 0:
                _join(roles, variable, parent)
        if roles[variable].stride:
            if first_of_joint < 0:
                first_of_joint = variable
            _join(roles, variable, first_of_joint)
    # Each variable goes in straight after its head, so taking them backwards leaves them in order.
    for variable in range(len(nodes) - 1, -1, -1):
        if roles[variable].part >= 0 and roles[variable].part != variable:
            head = _find_head(roles, variable)
            roles[variable].part = head
            roles[variable].next = roles[head].next
            roles[head].next = variable


@subroutine
def fill_evidence(roles: Records, states: SampleStates) -> None:
    """Set each observed variable to its state, in all samples."""
    for variable in range(len(roles)):
        state = roles[variable].state
        if state >= 0:
            line = states_of(states, variable, 0, states.shape[1])
            for sample in range(len(line)):
                line[sample] = state


@subroutine
def draw_part(
    network: Packed,
    guide: Guide,
    roles: Records,
    head: int,
    which: DrawnVariables,
    samples: SampleRange,
    states: SampleStates,
    first: int,
) -> None:
    """Draw some of a part's hidden variables forward, into the columns of `states` from `first` on."""
    variable = head
    while variable >= 0:
        role = roles[variable]
        if role.state < 0 and (which == DrawnVariables.ALL or role.upstream == which.value):
            draw_variable(network, guide, variable, samples, states, first)
        variable = role.next


@subroutine
def find_cells(roles: Records, variable: int, states: SampleStates, cells: Codes) -> bool:
    """Take a variable into cells (samples,), which then holds each sample's cell within that variable's answer.

    Call it for each variable of a part in turn, with cells of zero at first. Returns whether an answer is complete:
    a joint answer is so only at its last variable.
    """
    role = roles[variable]
    if role.wanted < 0:
        return False
    drawn = states_of(states, variable, 0, len(cells))
    for sample in range(0, len(cells), LANES):
        state = convert(load(drawn, sample), np.uint32)
        store(cells, sample, state * role.stride + load(cells, sample) if role.stride else state)
    if not role.stride:
        return True
    later = role.next
    while later >= 0 and not roles[later].stride:
        later = roles[later].next
    return later < 0
