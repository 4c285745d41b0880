"""Gibbs sampling, with CHAINS chains side by side.

A sweep first offers each part a jump to a fresh likelihood-weighting sample, accepted by Metropolis and Hastings'
rule: zeros in the tables can trap a chain that changes one variable at a time. It then redraws each hidden ancestor
of the evidence given its Markov blanket, and all other variables forward.

Throughout, the tables and the likelihoods are logarithms.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Records
from ..compiling import expanded, kernel, subroutine
from ..inference.packed import Packed
from ..simd.exponential import exp
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, load, splat, store, where
from .drawing import GROUP, Purpose, SampleRange, SampleStates, counter_for, locate, states_of
from .guide import Guide
from .parts import DrawnVariables, draw_part, fill_evidence, find_cells
from .philox import fill_uniform
from .weighting import weigh

CHAINS = 32
CHAINS_AND_OFFERS = 2 * CHAINS


class ChainPhase(IntEnum):
    STARTING = 0  # a sweep makes only the offer. Each chain keeps one of all its offers, in proportion to weight
    BURNING_IN = 1
    COUNTING = 2


class ChainGroup(NamedTuple):
    """CHAINS chains, with all that they change as they run."""

    key: int
    stream: int
    roles: Records  # (variables,), after `find_parts`
    states: SampleStates  # (variables, CHAINS_AND_OFFERS): the chains, and room for an offer to each
    offered: Floats  # (variables, CHAINS): at each head, the log of the total weight offered while starting
    counts: Integers  # (cells of all answers, CHAINS)
    odds: Floats  # scratch (most states x CHAINS,)


@expanded
def _take_offer(roles: Records, head: int, states: SampleStates, chain: int) -> None:
    variable = head
    while variable >= 0:
        states[variable, chain] = states[variable, CHAINS + chain]
        variable = roles[variable].next


@subroutine
def _jump(
    network: Packed, guide: Guide, likelihoods: Floats, chains: ChainGroup, head: int, sweep: int, starting: bool
) -> None:
    """Offer each chain fresh states for a part's upstream variables."""
    offers = SampleRange(chains.key, chains.stream, sweep * GROUP, CHAINS)
    draw_part(network, guide, chains.roles, head, DrawnVariables.UPSTREAM, offers, chains.states, CHAINS)
    weights = scratch(CHAINS_AND_OFFERS, np.float64)
    weigh(network, chains.roles, likelihoods, head, chains.states, weights)
    uniform = scratch(CHAINS, np.float64)
    fill_uniform(chains.key, sweep * CHAINS, counter_for(Purpose.ACCEPTANCE, head, chains.stream), uniform)
    offered = window(chains.offered, head * CHAINS, CHAINS)
    for chain in range(CHAINS):
        new = weights[CHAINS + chain]
        if starting and new > -np.inf:
            offered[chain] = max(offered[chain], new) + math.log1p(math.exp(-abs(offered[chain] - new)))
        rival = offered[chain] if starting else weights[chain]
        if uniform[chain] < math.exp(new - rival):
            _take_offer(chains.roles, head, chains.states, chain)


@expanded
def _add_family(network: Packed, family: int, stride: int, size: int, states: SampleStates, odds: Floats) -> None:
    """Add a table to the log-odds of a variable that has this stride in it, `size` states, and state 0 at present."""
    places = scratch(CHAINS, np.uint32)
    locate(network, family, states, 0, places)
    for state in range(size):
        first = network.nodes[family].table + state * stride
        table = window(network.tables, first, len(network.tables) - first)
        line = window(odds, state * CHAINS, CHAINS)
        for chain in range(CHAINS):
            line[chain] += table[places[chain]]


@expanded
def _choose_states(odds: Floats, size: int, uniform: Floats, out: np.ndarray) -> None:
    """Draw each chain's state from log-odds (size x CHAINS,), which become cumulative odds."""
    for chain in range(0, CHAINS, LANES):
        top = splat(-np.inf)
        for place in range(chain, size * CHAINS, CHAINS):
            top = where(load(odds, place) > top, load(odds, place), top)
        running = splat(0.0)
        for place in range(chain, size * CHAINS, CHAINS):
            running += exp(load(odds, place) - top)
            store(odds, place, running)
        chosen = splat(0)
        for place in range(chain, (size - 1) * CHAINS, CHAINS):
            chosen += load(odds, place) <= running * load(uniform, chain)
        store(out, chain, chosen)


@expanded
def _redraw(
    network: Packed, likelihoods: Floats, links: Integers, chains: ChainGroup, variable: int, sweep: int
) -> None:
    """Draw a variable given its Markov blanket. Downstream children sum out, so they are passed over."""
    node = network.nodes[variable]
    current = states_of(chains.states, variable, 0, CHAINS)
    for chain in range(0, CHAINS, LANES):
        store(current, chain, 0)
    for state in range(node.states):
        for chain in range(0, CHAINS, LANES):
            store(chains.odds, state * CHAINS + chain, likelihoods[node.first_state + state])
    for link in range(links[variable], links[variable + 1], 2):
        family = links[link]
        if chains.roles[family].upstream:
            _add_family(network, family, links[link + 1], node.states, chains.states, chains.odds)
    uniform = scratch(CHAINS, np.float64)
    fill_uniform(chains.key, sweep * CHAINS, counter_for(Purpose.GIBBS_UPDATE, variable, chains.stream), uniform)
    _choose_states(chains.odds, node.states, uniform, current)


@expanded
def _count(network: Packed, guide: Guide, chains: ChainGroup, head: int, sweep: int) -> None:
    """Draw a part's downstream variables, and count each chain's cell in each of the part's answers."""
    roles = chains.roles
    samples = SampleRange(chains.key, chains.stream, sweep * GROUP, CHAINS)
    draw_part(network, guide, roles, head, DrawnVariables.DOWNSTREAM, samples, chains.states, 0)
    cells = scratch(CHAINS, np.uint32)
    for chain in range(CHAINS):
        cells[chain] = 0
    variable = head
    while variable >= 0:
        if find_cells(roles, variable, chains.states, cells):
            for chain in range(CHAINS):
                chains.counts[roles[variable].wanted + cells[chain], chain] += 1
        variable = roles[variable].next


@kernel
def run_chains(
    network: Packed,
    guide: Guide,
    likelihoods: Floats,
    links: Integers,
    chains: ChainGroup,
    phase: int,
    first: int,
    last: int,
) -> None:
    """Run the sweeps from `first` up to `last`.

    likelihoods: for each state of each variable. phase: a ChainPhase's value.
    links: links[links[v] : links[v + 1]] holds pairs: a variable in whose table v is, and v's stride there.
    """
    roles = chains.roles
    starting = phase == ChainPhase.STARTING
    fill_evidence(roles, chains.states)
    for sweep in range(first, last):
        for head in range(len(roles)):
            if roles[head].part != head:
                continue
            _jump(network, guide, likelihoods, chains, head, sweep, starting)
            if starting:
                continue
            variable = head
            while variable >= 0:
                if roles[variable].state < 0 and roles[variable].upstream:
                    _redraw(network, likelihoods, links, chains, variable, sweep)
                variable = roles[variable].next
            if phase == ChainPhase.COUNTING:
                _count(network, guide, chains, head, sweep)
