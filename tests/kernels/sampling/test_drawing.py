import numpy as np
import pytest

from fastbayes_kernels.sampling.drawing import GROUP, SAMPLES, SampleRange, draw_forward
from fastbayes_kernels.sampling.guide import WithoutCells
from tests.kernels.inference.networks import random_network
from tests.kernels.sampling import twins


def check_draws(network, guide, dtype, size):
    start = 3 * GROUP
    column = GROUP
    states = np.zeros((len(network.sizes), column + size), dtype)
    draw_forward(network.packed(), guide, SampleRange(twins.KEY, twins.STREAM, start, size), states, column)
    expected = np.zeros((len(states), size), int)
    twins.draw(network, range(len(states)), start + np.arange(size), expected)
    assert np.array_equal(states[:, column:], expected)
    assert not states[:, :column].any()


@pytest.mark.parametrize("without_cells", [None, *WithoutCells])
@pytest.mark.parametrize("dtype", [np.int8, np.int32])
def test_every_way_of_drawing_inverts_the_cumulative_distribution(without_cells, dtype):
    network = random_network(1, sizes=(2, 3, 4, 2), most_parents=2)
    check_draws(network, twins.guide_for(network, without_cells), dtype, SAMPLES + GROUP)


def test_more_states_than_a_byte_holds():
    network = random_network(2, sizes=(300, 2, 1))
    check_draws(network, twins.guide_for(network, WithoutCells.SEARCHED), np.int32, GROUP)
