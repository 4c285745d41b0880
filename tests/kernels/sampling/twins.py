"""Sampling in plain NumPy, from the same random numbers as the kernels."""

import numpy as np

from fastbayes_kernels.sampling.drawing import GROUP, Purpose
from fastbayes_kernels.sampling.guide import CELLS, Guide, make_guide
from fastbayes_kernels.sampling.parts import NONE, ROLE, find_parts

KEY = 0x1234_5678_9ABC_DEF0
STREAM = 5


def philox(numbers, purpose, variable):
    """The low and the high word of the output for each counter."""
    half = np.uint64(2**32)
    high = STREAM * 2**18 + variable * 4 + purpose
    b, a = np.divmod(np.asarray(numbers, np.uint64), half)
    d, c = np.divmod(np.full_like(a, high), half)
    for turn in range(10):
        first_key = np.uint64((KEY + turn * 0x9E3779B9) % 2**32)
        second_key = np.uint64((KEY // 2**32 + turn * 0xBB67AE85) % 2**32)
        first_high, first_low = np.divmod(a * np.uint64(0xD2511F53), half)
        second_high, second_low = np.divmod(c * np.uint64(0xCD9E8D57), half)
        a = second_high ^ b ^ first_key
        b = second_low
        c = first_high ^ d ^ second_key
        d = first_low
    return a + b * half, c + d * half


def uniform(numbers, purpose, variable):
    return (philox(numbers, purpose, variable)[0] >> np.uint64(11)) * 2.0**-53


def uniform_for_draw(numbers, variable):
    """Eight top bits, which a group of samples takes from the bytes of eight counters, and 45 low bits."""
    group, word, lane, byte = np.unravel_index(numbers, (numbers.max() // GROUP + 1, 2, 8, 8))
    words = np.choose(word, philox(8 * group + lane, Purpose.TOP_BITS, variable))
    tops = (words >> (8 * byte).astype(np.uint64)) % np.uint64(256)
    lows = philox(numbers, Purpose.LOW_BITS, variable)[0] >> np.uint64(19)
    return tops / 256 + lows * 2.0**-53


def choose(weights, numbers):
    """Invert the cumulative distribution of weights (samples, states) at uniform numbers."""
    cumulative = weights.cumsum(axis=-1)
    return (cumulative <= numbers[:, None] * cumulative[..., -1:]).sum(axis=-1)


def draw(network, variables, numbers, states):
    """Draw these variables forward into states (variables, samples)."""
    for variable in variables:
        rows = network.tables[variable][tuple(states[network.families[variable][:-1]])]
        states[variable] = choose(rows, uniform_for_draw(numbers, variable))


def probabilities(network, variable, states):
    """Each sample's entry in a variable's table."""
    return network.tables[variable][tuple(states[network.families[variable]])]


def members_of(roles, head):
    return np.flatnonzero(roles["part"] == head).tolist()


def weigh(network, roles, likelihoods, head, states):
    weights = np.ones(states.shape[1])
    for variable in members_of(roles, head):
        if roles["state"][variable] != NONE:
            weights *= probabilities(network, variable, states)
        weights *= likelihoods[variable][states[variable]]
    return weights


def guide_for(network, without_cells=None):
    """With cells for every variable, or else with all variables drawn in this other way."""
    rows = np.array([table.size // table.shape[-1] for table in network.tables])
    starts = (rows.cumsum() - rows) * CELLS if without_cells is None else np.full(len(rows), int(without_cells))
    packed = network.packed()
    guide = Guide(np.empty(len(packed.tables)), np.empty(rows.sum() * CELLS, np.uint8), starts)
    make_guide(packed, guide)
    return guide


def roles_for(network, observed, soft, wanted, strides=0):
    """observed, wanted: by variable, its state and the first cell of its answer."""
    roles = np.zeros(len(network.sizes), ROLE)
    roles["state"] = [observed.get(variable, NONE) for variable in range(len(roles))]
    roles["wanted"] = [wanted.get(variable, NONE) for variable in range(len(roles))]
    roles["soft"][soft] = 1
    roles["stride"] = strides
    find_parts(network.packed(), roles)
    return roles


def likelihoods_for(network, soft):
    """For each variable, and their logarithms end to end."""
    likelihoods = [np.ones(size) for size in network.sizes]
    for variable in soft:
        likelihoods[variable] = np.linspace(0.2, 1, network.sizes[variable])
    return likelihoods, np.log(np.concatenate(likelihoods))
