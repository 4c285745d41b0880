"""Likelihood weighting, of which rejection is the case in which all evidence comes as likelihoods.

Each part is weighted by its own evidence alone, so evidence that has no bearing on an answer does not thin its
sample. A part without a wanted variable is drawn only until one sample shows it to be possible.

Throughout, the tables and the likelihoods are logarithms.
"""

import math
from enum import IntEnum

import numpy as np

from ..arrays import Codes, Floats, Records
from ..compiling import expanded, kernel, subroutine
from ..inference.packed import Packed
from ..simd.exponential import exp
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, load, splat, store, total, where
from .drawing import BYTE_LANES, GROUP, SAMPLES, SampleRange, SampleStates, locate, states_of
from .guide import Guide
from .parts import DrawnVariables, draw_part, fill_evidence, find_cells
from .philox import LANE_NUMBERS

_SURPRISE = math.log(1e4)  # a state that is this much less likely than it could be is not explained
_PROBE = BYTE_LANES  # samples in the first try at a part that only has to be possible
_MOST_CELLS_IN_LANES = 8


class WeightSum(IntEnum):
    """The rows of the sums that are kept for each cell of an answer."""

    LOG_UNIT = 0  # the greatest log-weight so far. Weights are in units of its exponential
    WEIGHTS = 1
    SQUARES = 2


@subroutine
def _best_likelihood(network: Packed, roles: Records, variable: int) -> float:
    """Of an observed variable's state, over the configurations of its parents that the evidence allows."""
    nodes = network.nodes
    node = nodes[variable]
    entries = node.states
    for index in range(node.first_member, node.last_member - 1):
        entries *= nodes[network.members[index].variable].states
    best = -np.inf
    for entry in range(roles[variable].state, entries, node.states):
        allowed = True
        for index in range(node.first_member, node.last_member - 1):
            parent = network.members[index]
            observed = roles[parent.variable].state
            allowed &= observed < 0 or observed == entry // parent.stride % nodes[parent.variable].states
        if allowed:
            best = max(best, network.tables[node.table + entry])
    return best


@subroutine
def weigh(
    network: Packed, roles: Records, likelihoods: Floats, head: int, states: SampleStates, weights: Floats
) -> None:
    """Write the log-weights of a part's first samples to weights (samples,), and note what they explain."""
    size = len(weights)
    places = window(scratch(SAMPLES, np.uint32), 0, size)
    for sample in range(size):
        weights[sample] = 0.0
    variable = head
    while variable >= 0:
        role = roles[variable]
        node = network.nodes[variable]
        if role.soft:
            drawn = states_of(states, variable, 0, size)
            likelihood = window(likelihoods, node.first_state, node.states)
            for sample in range(size):
                weights[sample] += likelihood[np.uint32(drawn[sample])]
        elif role.state >= 0:
            locate(network, variable, states, 0, places)
            table = window(network.tables, node.table, len(network.tables) - node.table)
            for sample in range(size):
                weights[sample] += table[places[sample]]
            if not role.explained:
                best = -np.inf
                for sample in range(size):
                    best = max(best, table[places[sample]])
                # No likelihood is above one, so the first test mostly spares the search.
                role.explained = best > -_SURPRISE or best >= _best_likelihood(network, roles, variable) - _SURPRISE
        variable = role.next


@subroutine
def _add_weights(cells: Codes, weights: Floats, log_unit: float, sums: Floats, first: int, size: int) -> None:
    """Add weights (samples,), in units of exp(log_unit), to the answer in sums[:, first : first + size]."""
    log_units = window(sums, WeightSum.LOG_UNIT.value * sums.shape[1] + first, size)
    plain = window(sums, WeightSum.WEIGHTS.value * sums.shape[1] + first, size)
    squared = window(sums, WeightSum.SQUARES.value * sums.shape[1] + first, size)
    if log_unit > log_units[0]:
        shrink = math.exp(log_units[0] - log_unit)
        for cell in range(size):
            log_units[cell] = log_unit
            plain[cell] *= shrink
            squared[cell] = squared[cell] * shrink * shrink
    scale = math.exp(log_unit - log_units[0])
    if size > _MOST_CELLS_IN_LANES:
        for sample in range(len(cells)):
            plain[cells[sample]] += weights[sample] * scale
            squared[cells[sample]] += (weights[sample] * scale) ** 2
        return
    for cell in range(size):  # adding to memory would wait on the last sample, which often has the same cell
        weight_sums = splat(0.0)
        square_sums = splat(0.0)
        for sample in range(0, len(cells), LANES):
            weight = where(load(cells, sample) == cell, load(weights, sample), 0.0)
            weight_sums = weight_sums + weight
            square_sums = square_sums + weight * weight
        plain[cell] += total(weight_sums) * scale
        squared[cell] += total(square_sums) * scale * scale


@expanded
def _has_wanted(roles: Records, head: int) -> bool:
    variable = head
    while variable >= 0 and roles[variable].wanted < 0:
        variable = roles[variable].next
    return variable >= 0


@expanded
def _greatest(values: Floats) -> float:
    """Of a multiple of LANES numbers."""
    tops = splat(-np.inf)
    for place in range(0, len(values), LANES):
        tops = where(load(values, place) > tops, load(values, place), tops)
    top = -np.inf
    for lane in range(LANES):
        top = max(top, total(where(load(LANE_NUMBERS, 0) == lane, tops, 0.0)))
    return top


@expanded
def _add_block(
    nodes: Records, roles: Records, head: int, states: SampleStates, weights: Floats, top: float, sums: Floats
) -> None:
    """Add a block of samples to each answer of a part. weights: their logarithms, of which `top` is the greatest."""
    cells = window(scratch(SAMPLES, np.uint32), 0, len(weights))
    for sample in range(0, len(weights), LANES):
        store(weights, sample, exp(load(weights, sample) - top))
        store(cells, sample, 0)
    variable = head
    while variable >= 0:
        role = roles[variable]
        if find_cells(roles, variable, states, cells):
            size = sums.shape[1] if role.stride else nodes[variable].states
            _add_weights(cells, weights, top, sums, role.wanted, size)
        variable = role.next


@kernel
def sum_weights(
    network: Packed,
    guide: Guide,
    roles: Records,
    likelihoods: Floats,
    samples: SampleRange,
    states: SampleStates,
    sums: Floats,
) -> None:
    """Draw a multiple of GROUP samples, and add them to sums (WeightSum, cells of all answers).

    roles: (variables,), after `find_parts`. likelihoods: for each state of each variable, if any is soft.
    states: scratch (variables, SAMPLES or more).
    """
    all_weights = scratch(SAMPLES, np.float64)
    fill_evidence(roles, states)
    for head in range(len(roles)):
        if roles[head].part != head:
            continue
        wanted = _has_wanted(roles, head)
        done = 0
        while done < samples.size and (wanted or not roles[head].possible):
            size = min(SAMPLES, samples.size - done) if wanted or done else _PROBE
            block = SampleRange(samples.key, samples.stream, samples.start + done, size)
            draw_part(network, guide, roles, head, DrawnVariables.ALL, block, states, 0)
            weights = window(all_weights, 0, size)
            weigh(network, roles, likelihoods, head, states, weights)
            top = _greatest(weights)
            if top > -np.inf:
                roles[head].possible = 1
                if wanted:
                    _add_block(network.nodes, roles, head, states, weights, top, sums)
            done += max(size, GROUP)
