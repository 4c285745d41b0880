import numpy as np
import pytest

from fastbayes_kernels.sampling.parts import NONE
from tests.kernels.inference.networks import random_network
from tests.kernels.sampling import twins


def with_ancestors(network, variables):
    found = set(variables)
    for family in reversed(network.families):
        if family[-1] in found:
            found.update(family)
    return found


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_parts_are_what_stays_connected_once_observed_variables_lose_their_children(seed, joint):
    count = 14
    network = random_network(seed, sizes=[2] * count, most_parents=2)
    soft, first, second, *observed = np.random.default_rng(seed).permutation(count)[:7].tolist()
    strides = np.zeros(count, int)
    if joint:
        strides[[first, second]] = 2, 1
    roles = twins.roles_for(network, dict.fromkeys(observed, 1), [soft], {first: 0, second: 0}, strides)

    relevant = with_ancestors(network, [soft, first, second, *observed])
    linked = np.eye(count, dtype=bool)
    linked[first, second] = joint
    for variable in relevant:
        linked[variable, [member for member in network.families[variable] if member not in observed]] = True
    connected = np.linalg.matrix_power(linked | linked.T, count)
    assert set(np.flatnonzero(roles["upstream"])) == with_ancestors(network, [soft, *observed])
    for variable in range(count):
        part = np.flatnonzero(connected[variable])
        assert roles["part"][variable] == (part[0] if variable in relevant else NONE)
        assert roles["next"][variable] == min(part[part > variable], default=NONE)
