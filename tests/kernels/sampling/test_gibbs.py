import numpy as np
import pytest

from fastbayes_kernels.sampling.drawing import GROUP, Purpose
from fastbayes_kernels.sampling.gibbs import CHAINS, CHAINS_AND_OFFERS, ChainGroup, ChainPhase, run_chains
from tests.kernels.inference.networks import random_network
from tests.kernels.sampling import twins

SIZES = (3, 2, 4, 2, 3, 2)
OBSERVED = {3: 1}
SOFT = [4]
WANTED = {0: 0, 2: 3, 5: 7}
CELLS = 9
PHASES = [ChainPhase.STARTING] * 3 + [ChainPhase.BURNING_IN] + [ChainPhase.COUNTING] * 3


def links_of(packed):
    pairs = [[] for _ in packed.nodes]
    for variable, node in enumerate(packed.nodes):
        for member, stride in packed.members[node["first_member"] : node["last_member"]].tolist():
            pairs[member] += variable, stride
    starts = np.cumsum([len(pairs) + 1, *map(len, pairs)])
    return np.concatenate([starts, *pairs])


def blanket_weights(network, roles, likelihoods, variable, states):
    """(chains, states): the product of the upstream tables, with the variable in each of its states."""
    weights = np.tile(likelihoods[variable], (CHAINS, 1))
    for state in range(SIZES[variable]):
        changed = states.copy()
        changed[variable] = state
        for other in np.flatnonzero(roles["upstream"]):
            weights[:, state] *= twins.probabilities(network, other, changed)
    return weights


def run_twin(network, roles, likelihoods):
    """The chains' last states, and their counts."""
    states = np.zeros((len(SIZES), CHAINS), int)
    states[list(OBSERVED)] = 1
    offered = np.zeros(states.shape)
    counts = np.zeros((CELLS, CHAINS), int)
    chains = np.arange(CHAINS)
    for sweep, phase in enumerate(PHASES):
        for head in np.flatnonzero(roles["part"] == np.arange(len(roles))).tolist():
            hidden = [variable for variable in twins.members_of(roles, head) if variable not in OBSERVED]
            upstream = [variable for variable in hidden if roles["upstream"][variable]]
            downstream = [variable for variable in hidden if variable not in upstream]

            offers = states.copy()
            twins.draw(network, upstream, sweep * GROUP + chains, offers)
            new = twins.weigh(network, roles, likelihoods, head, offers)
            offered[head] += new
            old = twins.weigh(network, roles, likelihoods, head, states)
            rival = offered[head] if phase == ChainPhase.STARTING else old
            accepted = twins.uniform(sweep * CHAINS + chains, Purpose.ACCEPTANCE, head) < new / rival
            states[:, accepted] = offers[:, accepted]
            if phase == ChainPhase.STARTING:
                continue

            for variable in upstream:
                weights = blanket_weights(network, roles, likelihoods, variable, states)
                uniform = twins.uniform(sweep * CHAINS + chains, Purpose.GIBBS_UPDATE, variable)
                states[variable] = twins.choose(weights, uniform)
            if phase == ChainPhase.COUNTING:
                twins.draw(network, downstream, sweep * GROUP + chains, states)
                for variable in WANTED.keys() & set(hidden):
                    counts[WANTED[variable] + states[variable], chains] += 1
    return states, counts


@pytest.mark.parametrize("seed", range(4))
def test_the_chains_take_the_twins_steps(seed):
    network = random_network(seed, SIZES, zeros=0)
    roles = twins.roles_for(network, OBSERVED, SOFT, WANTED)
    likelihoods, in_logs = twins.likelihoods_for(network, SOFT)
    chains = ChainGroup(
        key=twins.KEY,
        stream=twins.STREAM,
        roles=roles,
        states=np.zeros((len(SIZES), CHAINS_AND_OFFERS), np.int8),
        offered=np.full((len(SIZES), CHAINS), -np.inf),
        counts=np.zeros((CELLS, CHAINS), np.int64),
        odds=np.empty(max(SIZES) * CHAINS),
    )
    packed = network.in_logs()
    guide = twins.guide_for(network)
    for sweep, phase in enumerate(PHASES):
        run_chains(packed, guide, in_logs, links_of(packed), chains, int(phase), sweep, sweep + 1)
    states, counts = run_twin(network, roles, likelihoods)
    assert np.array_equal(chains.states[:, :CHAINS], states)
    assert np.array_equal(chains.counts, counts)
    assert counts.sum() == len(WANTED) * CHAINS * PHASES.count(ChainPhase.COUNTING)
