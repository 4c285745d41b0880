"""Likelihood weighting, of which rejection is the case in which all evidence comes as likelihoods.

Evidence splits the hidden variables into independent parts. Each part is weighted by its own evidence alone,
so evidence that has no bearing on an answer does not thin its sample. A part without a wanted variable is drawn
only until one sample shows it to be possible.
"""

import math

import numpy as np

from ..arrays import Codes, Floats, Records, records
from ..compiling import kernel, subroutine
from ..inference.packed import Packed
from ..simd.exponential import exp
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, convert, load, splat, store, total, where
from .drawing import SAMPLES, Guide, States, draw_variable, locate
from .philox import COUNTING

ROLE = records(
    # Given for each variable:
    "state",  # or -1 if it is hidden
    "soft",  # whether it has a likelihood
    "wanted",  # where its answer starts, or -1
    "stride",  # 0, or its stride in a joint answer
    # Found by `split`:
    "part",  # the first variable of its part; -1 if it has no bearing
    "next",  # the next variable of its part, or -1
    "behind",  # whether it has evidence, or is an ancestor of a variable that has
    # Updated by samplers:
    "possible",  # for a part's first variable: whether any sample had weight
    "explained",  # for an observed variable: whether any sample made its state nearly as likely as it can be
)
TOP, WEIGHT, SQUARES = range(3)  # rows of the sums. Weights are in units of exp(TOP)
_SURPRISE = math.log(1e4)
_PROBE = 32
_MOST_STATES_IN_LANES = 8


@subroutine
def _root(roles: Records, variable: int) -> int:
    while roles[variable].part != variable:
        roles[variable].part = roles[roles[variable].part].part
        variable = roles[variable].part
    return variable


@subroutine
def _join(roles: Records, one: int, other: int) -> None:
    one, other = _root(roles, one), _root(roles, other)
    roles[max(one, other)].part = min(one, other)


@kernel
def split(network: Packed, roles: Records) -> None:
    """A variable shares a part with its hidden parents, and the variables of a joint answer with each other."""
    nodes, members, joint = network.nodes, network.members, -1
    for variable in range(len(nodes)):
        role = roles[variable]
        role.behind, role.next, role.possible, role.explained = role.state >= 0 or role.soft > 0, -1, 0, role.state < 0
        role.part = variable if role.behind or role.wanted >= 0 else -1
    for variable in range(len(nodes) - 1, -1, -1):
        for index in range(nodes[variable].first_member, nodes[variable].last_member * (roles[variable].part >= 0)):
            parent = members[index].variable
            roles[parent].part, roles[parent].behind = parent, roles[parent].behind | roles[variable].behind
    for variable in range(len(nodes)):
        for index in range(nodes[variable].first_member, nodes[variable].last_member * (roles[variable].part >= 0)):
            if roles[members[index].variable].state < 0:
                _join(roles, variable, members[index].variable)
        if roles[variable].stride:
            joint = variable if joint < 0 else joint
            _join(roles, variable, joint)
    for variable in range(len(nodes) - 1, -1, -1):
        if roles[variable].part >= 0 and roles[variable].part != variable:
            head = _root(roles, variable)
            roles[variable].part, roles[variable].next, roles[head].next = head, roles[head].next, variable


@subroutine
def _best_likelihood(network: Packed, roles: Records, variable: int) -> float:
    """Of an observed variable's state, over the configurations of its parents that the evidence allows."""
    node, best, entries = network.nodes[variable], -np.inf, network.nodes[variable].states
    for index in range(node.first_member, node.last_member - 1):
        entries *= network.nodes[network.members[index].variable].states
    for entry in range(roles[variable].state, entries, node.states):
        allowed = True
        for index in range(node.first_member, node.last_member - 1):
            parent, stride = network.members[index].variable, network.members[index].stride
            allowed &= roles[parent].state < 0 or roles[parent].state == entry // stride % network.nodes[parent].states
        best = max(best, network.tables[node.table + entry]) if allowed else best
    return best


@subroutine
def weigh(
    network: Packed, roles: Records, likelihoods: Floats, head: int, states: States, first: int, out: Floats
) -> None:
    """The log-weights of a part's samples from `first` on. The tables and likelihoods are logarithms."""
    places, variable = window(scratch(SAMPLES, np.uint32), 0, len(out)), head
    for sample in range(len(out)):
        out[sample] = 0.0
    while variable >= 0:
        role, node = roles[variable], network.nodes[variable]
        if role.soft:
            own = window(states, variable * states.shape[1] + first, len(out))
            for sample in range(len(out)):
                out[sample] += window(likelihoods, node.first_state, node.states)[np.uint32(own[sample])]
        elif role.state >= 0:
            locate(network, variable, states, first, places)
            table, best = window(network.tables, node.table, len(network.tables) - node.table), -np.inf
            for sample in range(len(out)):
                out[sample] += table[places[sample]]
            if not role.explained:
                for sample in range(len(out)):
                    best = max(best, table[places[sample]])
                role.explained = best > -_SURPRISE or best >= _best_likelihood(network, roles, variable) - _SURPRISE
        variable = role.next


@subroutine
def draw_part(
    network: Packed,
    guide: Guide,
    roles: Records,
    head: int,
    behind: int,
    key: int,
    stream: int,
    number: int,
    states: States,
    first: int,
    count: int,
) -> None:
    """Draw a part's hidden variables: those whose `behind` is this, or with -1 all."""
    variable = head
    while variable >= 0:
        if roles[variable].state < 0 and (behind < 0 or roles[variable].behind == behind):
            draw_variable(network, guide, variable, key, stream, number, states, first, count)
        variable = roles[variable].next


@subroutine
def answer_codes(roles: Records, variable: int, states: States, codes: Codes) -> bool:
    """Each sample's place in the answer that ends with this variable, if one does. `codes` must start at zero."""
    role, later = roles[variable], roles[variable].next
    if role.wanted < 0:
        return False
    own = window(states, variable * states.shape[1], len(codes))
    for sample in range(0, len(codes), LANES):
        code = convert(load(own, sample), np.uint32)
        store(codes, sample, code * role.stride + load(codes, sample) if role.stride else code)
    while role.stride and later >= 0 and not roles[later].stride:
        later = roles[later].next
    return not role.stride or later < 0


@subroutine
def _add_weights(codes: Codes, weights: Floats, top: float, sums: Floats, first: int, size: int) -> None:
    tops = window(sums, TOP * sums.shape[1] + first, size)
    plain, squared = (
        window(sums, WEIGHT * sums.shape[1] + first, size),
        window(sums, SQUARES * sums.shape[1] + first, size),
    )
    if top > tops[0]:
        shrink = math.exp(tops[0] - top)
        for cell in range(size):
            tops[cell], plain[cell], squared[cell] = top, plain[cell] * shrink, squared[cell] * shrink * shrink
    scale = math.exp(top - tops[0])
    if size > _MOST_STATES_IN_LANES:
        for sample in range(len(codes)):
            plain[codes[sample]] += weights[sample] * scale
            squared[codes[sample]] += (weights[sample] * scale) ** 2
        return
    for cell in range(size):  # adding to memory would wait on the last sample, which often has the same state
        once = twice = splat(0.0)
        for sample in range(0, len(codes), LANES):
            weight = where(load(codes, sample) == cell, load(weights, sample), 0.0)
            once, twice = once + weight, twice + weight * weight
        plain[cell] += total(once) * scale
        squared[cell] += total(twice) * scale * scale


@subroutine
def fill_evidence(roles: Records, states: States) -> None:
    for variable in range(len(roles)):
        own = window(states, variable * states.shape[1], states.shape[1] * (roles[variable].state >= 0))
        for sample in range(len(own)):
            own[sample] = roles[variable].state


@kernel
def sum_weights(
    network: Packed,
    guide: Guide,
    roles: Records,
    likelihoods: Floats,
    key: int,
    stream: int,
    number: int,
    count: int,
    states: States,
    sums: Floats,
) -> None:
    """Add `count` samples, from `number` on, to sums (3, cells of all answers). Both are multiples of GROUP.

    The tables and likelihoods are logarithms. roles: after `split`. states: scratch for SAMPLES.
    """
    all_weights, all_codes = scratch(SAMPLES, np.float64), scratch(SAMPLES, np.uint32)
    fill_evidence(roles, states)
    for head in range(len(roles)):
        variable, wanted, done = head if roles[head].part == head else -1, False, 0
        while variable >= 0:
            variable, wanted = roles[variable].next, wanted or roles[variable].wanted >= 0
        while roles[head].part == head and done < count and (wanted or not roles[head].possible):
            probe = not wanted and not done
            size = _PROBE if probe else min(SAMPLES, count - done)
            weights, codes, top = window(all_weights, 0, size), window(all_codes, 0, size), -np.inf
            draw_part(network, guide, roles, head, -1, key, stream, number + done, states, 0, size)
            weigh(network, roles, likelihoods, head, states, 0, weights)
            done, tops = done + max(size, 16 * LANES), splat(-np.inf)
            for sample in range(0, size, LANES):
                tops = where(load(weights, sample) > tops, load(weights, sample), tops)
                store(codes, sample, 0)
            for lane in range(LANES):
                top = max(top, total(where(load(COUNTING, 0) == lane, tops, 0.0)))
            if top == -np.inf:
                continue
            roles[head].possible, variable = 1, head if wanted else -1
            for sample in range(0, size, LANES):
                store(weights, sample, exp(load(weights, sample) - top))
            while variable >= 0:
                if answer_codes(roles, variable, states, codes):
                    cells = sums.shape[1] if roles[variable].stride else network.nodes[variable].states
                    _add_weights(codes, weights, top, sums, roles[variable].wanted, cells)
                variable = roles[variable].next
