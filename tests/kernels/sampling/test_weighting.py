import numpy as np
import pytest

from fastbayes_kernels.sampling.drawing import GROUP, SAMPLES, SampleRange
from fastbayes_kernels.sampling.weighting import WeightSum, sum_weights
from tests.kernels.inference.networks import random_network
from tests.kernels.sampling import twins

SIZES = (3, 2, 4, 2, 3)
OBSERVED = {3: 1}
SOFT = [4]


@pytest.mark.parametrize("joint", [False, True])  # the joint has too many cells to be summed in lanes
@pytest.mark.parametrize("seed", range(3))
def test_the_sums_are_those_of_each_samples_weight(seed, joint):
    network = random_network(seed, SIZES, zeros=0)
    if joint:
        roles = twins.roles_for(network, OBSERVED, SOFT, {0: 0, 2: 0}, strides=[1, 0, 3, 0, 0])
        answers = [[2, 0]]
    else:
        roles = twins.roles_for(network, OBSERVED, SOFT, {0: 0, 2: 3})
        answers = [[0], [2]]
    likelihoods, in_logs = twins.likelihoods_for(network, SOFT)
    samples = SampleRange(twins.KEY, twins.STREAM, 2 * GROUP, SAMPLES + GROUP)

    states = np.ones((len(SIZES), samples.size), int)
    twins.draw(network, [0, 1, 2, 4], samples.start + np.arange(samples.size), states)
    expected_weights = []
    expected_squares = []
    for answer in answers:
        weights = twins.weigh(network, roles, likelihoods, roles["part"][answer[0]], states)
        shape = [SIZES[variable] for variable in answer]
        cells = np.ravel_multi_index(states[answer], shape)
        expected_weights.extend(np.bincount(cells, weights, np.prod(shape)))
        expected_squares.extend(np.bincount(cells, weights**2, np.prod(shape)))

    sums = np.zeros((len(WeightSum), len(expected_weights)))
    sums[WeightSum.LOG_UNIT] = -1e300
    scratch = np.empty((len(SIZES), SAMPLES), np.int8)
    sum_weights(network.in_logs(), twins.guide_for(network), roles, in_logs, samples, scratch, sums)
    unit = np.exp(sums[WeightSum.LOG_UNIT])
    np.testing.assert_allclose(sums[WeightSum.WEIGHTS] * unit, expected_weights, rtol=1e-11)
    np.testing.assert_allclose(sums[WeightSum.SQUARES] * unit**2, expected_squares, rtol=1e-11)
    assert roles["possible"][roles["part"] == np.arange(len(SIZES))].all()
