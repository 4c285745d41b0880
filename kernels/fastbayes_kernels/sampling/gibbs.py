"""Gibbs sampling, with CHAINS chains side by side.

A sweep first offers each part a jump to a fresh likelihood-weighting sample, accepted by Metropolis and Hastings'
rule: zeros in the tables can trap a chain that changes one variable at a time. It then redraws each hidden ancestor
of the evidence given its Markov blanket, and all other variables forward.
"""

import math

import numpy as np

from ..arrays import Floats, Integers, Records
from ..compiling import kernel, subroutine
from ..inference.packed import Packed
from ..simd.exponential import exp
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, load, splat, store, where
from .drawing import ACCEPTANCE, GROUP, UPDATE, Guide, States, counter_for, locate
from .philox import fill_uniform
from .weighting import answer_codes, draw_part, fill_evidence, weigh

CHAINS = 32
_WITH_OFFERS = 2 * CHAINS


@subroutine
def _jump(
    network: Packed,
    guide: Guide,
    roles: Records,
    likelihoods: Floats,
    head: int,
    key: int,
    stream: int,
    sweep: int,
    states: States,
    seen: Floats,
    starting: bool,
) -> None:
    """While starting, a chain keeps one of all its offers, in proportion to weight. `seen` is their log-total."""
    weights, uniform = scratch(_WITH_OFFERS, np.float64), scratch(CHAINS, np.float64)
    draw_part(network, guide, roles, head, 1, key, stream, sweep * GROUP, states, CHAINS, CHAINS)
    weigh(network, roles, likelihoods, head, states, 0, weights)
    fill_uniform(key, sweep * CHAINS, counter_for(ACCEPTANCE, head, stream), uniform)
    for chain in range(CHAINS):
        old, new = seen[chain] if starting else weights[chain], weights[CHAINS + chain]
        if starting and new > -np.inf:
            seen[chain] = old = max(old, new) + math.log1p(math.exp(-abs(old - new)))
        variable = head if uniform[chain] < math.exp(new - old) else -1
        while variable >= 0:
            states[variable, chain] = states[variable, CHAINS + chain]
            variable = roles[variable].next


@subroutine
def _redraw(
    network: Packed,
    roles: Records,
    likelihoods: Floats,
    links: Integers,
    variable: int,
    uniform: Floats,
    states: States,
    odds: Floats,
) -> None:
    node, places, own = (
        network.nodes[variable],
        scratch(CHAINS, np.uint32),
        window(states, variable * 2 * CHAINS, CHAINS),
    )
    for state in range(node.states):
        for chain in range(0, CHAINS, LANES):
            store(odds, state * CHAINS + chain, likelihoods[node.first_state + state])
            store(own, chain, 0)
    for link in range(links[variable], links[variable + 1], 2):
        family, stride = links[link], links[link + 1]
        if roles[family].behind:
            locate(network, family, states, 0, places)
            for state in range(node.states):
                first = network.nodes[family].table + state * stride
                table, into = (
                    window(network.tables, first, len(network.tables) - first),
                    window(odds, state * CHAINS, CHAINS),
                )
                for chain in range(CHAINS):
                    into[chain] += table[places[chain]]
    for chain in range(0, CHAINS, LANES):
        top, running, chosen = splat(-np.inf), splat(0.0), splat(0)
        for place in range(chain, node.states * CHAINS, CHAINS):
            top = where(load(odds, place) > top, load(odds, place), top)
        for place in range(chain, node.states * CHAINS, CHAINS):
            running += exp(load(odds, place) - top)
            store(odds, place, running)
        for place in range(chain, (node.states - 1) * CHAINS, CHAINS):
            chosen += load(odds, place) <= running * load(uniform, chain)
        store(own, chain, chosen)


@kernel
def run_chains(
    network: Packed,
    guide: Guide,
    roles: Records,
    likelihoods: Floats,
    links: Integers,
    key: int,
    stream: int,
    first: int,
    last: int,
    states: States,
    odds: Floats,
    seen: Floats,
    counts: Integers,
) -> None:
    """Run the sweeps from `first` up to `last`. The tables and likelihoods are logarithms.

    links: links[links[v] : links[v + 1]] holds pairs: a variable in whose table v is, and v's stride there.
    states: (variables, 2 CHAINS), the chains and room for their offers. odds: scratch (most states x CHAINS,).
    seen: (variables, CHAINS) while the chains look for a start, and then empty.
    counts: (cells of all answers, CHAINS), added to; or empty.
    """
    uniform, codes, starting = scratch(CHAINS, np.float64), scratch(CHAINS, np.uint32), len(seen) > 0
    fill_evidence(roles, states)
    for sweep in range(first, last):
        for head in range(len(roles)):
            if roles[head].part != head:
                continue
            own = window(seen, head * CHAINS * starting, CHAINS * starting)
            _jump(network, guide, roles, likelihoods, head, key, stream, sweep, states, own, starting)
            variable = -1 if starting else head
            while variable >= 0:
                if roles[variable].state < 0 and roles[variable].behind:
                    fill_uniform(key, sweep * CHAINS, counter_for(UPDATE, variable, stream), uniform)
                    _redraw(network, roles, likelihoods, links, variable, uniform, states, odds)
                variable = roles[variable].next
            if not len(counts):
                continue
            variable = head
            draw_part(network, guide, roles, head, 0, key, stream, sweep * GROUP, states, 0, CHAINS)
            for chain in range(CHAINS):
                codes[chain] = 0
            while variable >= 0:
                for chain in range(CHAINS * answer_codes(roles, variable, states, codes)):
                    counts[roles[variable].wanted + codes[chain], chain] += 1
                variable = roles[variable].next
