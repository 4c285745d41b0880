"""The loss, its gradient and Adam's steps, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastbayes.classifiers.neural_tree.packing import layer_blocks, pack_layers, tile_rows
from fastbayes.classifiers.neural_tree.training import weight_penalties
from fastbayes_kernels.neural.adam import AdamState, descend
from fastbayes_kernels.neural.gradients import loss_gradient, work_size
from fastbayes_kernels.neural.layers import ROWS
from tests.kernels.neural.twins import SHAPES, THETA, loss_twin, random_layers

ON_WEIGHTS = 0.03
ON_DERIVATIVES = 0.7


def random_rows(sizes, length, generator):
    X = generator.normal(size=(length, sizes[0]))
    targets = generator.random((length, sizes[-1]))
    return X, targets, generator.uniform(0.1, 3, length)


def penalties_for(network):
    return weight_penalties(network, ON_WEIGHTS, np.ones(network.layers["units"][0]))


def loss_and_gradient(network, rows, step, constrained):
    work = np.zeros(work_size(network, rows.batch_tiles, constrained))
    gradient = np.empty(len(network.parameters))
    loss = loss_gradient(network, rows, step, constrained, penalties_for(network), ON_DERIVATIVES, work, gradient)
    return loss, gradient


@SHAPES
def test_the_gradient_of_the_loss_with_both_constraints(sizes):
    generator = np.random.default_rng(0)
    weights, biases = random_layers(sizes, generator)
    rows = random_rows(sizes, ROWS + 13, generator)

    def expected_loss():
        return loss_twin(weights, biases, *rows, ON_WEIGHTS, np.full(sizes[-1], ON_DERIVATIVES))

    network = pack_layers(weights, biases, THETA)
    loss, gradient = loss_and_gradient(network, tile_rows(*rows), 0, sizes[-1])
    assert loss == pytest.approx(expected_loss(), rel=1e-12)
    for block, matrix, bias in zip(layer_blocks(network, gradient), weights, biases):
        for slopes, parameters in [(block[:-1], matrix), (block[-1], bias)]:
            direction = generator.normal(size=parameters.shape) * 1e-6
            parameters += direction
            above = expected_loss()
            parameters -= 2 * direction
            below = expected_loss()
            parameters += direction
            assert (slopes * direction).sum() == pytest.approx((above - below) / 2, rel=1e-5)


@pytest.mark.parametrize(
    ("step", "constrained", "batch", "shares"),
    [(0, 2, 0, [1.5, 1.5, 0]), (1, 2, 1, [1.5, 0, 1.5]), (2, 1, 0, [0, 0, 3]), (3, 0, 1, [0, 0, 0])],
)
def test_batches_and_constrained_outputs_take_turns(step, constrained, batch, shares):
    sizes = (4, 5, 3)
    generator = np.random.default_rng(0)
    weights, biases = random_layers(sizes, generator)
    rows = random_rows(sizes, 2 * ROWS, generator)
    loss, _ = loss_and_gradient(pack_layers(weights, biases, THETA), tile_rows(*rows, ROWS), step, constrained)
    in_batch = [array[batch * ROWS : (batch + 1) * ROWS] for array in rows]
    assert loss == pytest.approx(loss_twin(weights, biases, *in_batch, ON_WEIGHTS, ON_DERIVATIVES * np.array(shares)))


def test_adam_carries_on_where_it_stopped():
    sizes = (3, 4, 2)
    generator = np.random.default_rng(0)
    weights, biases = random_layers(sizes, generator)
    rows = tile_rows(*random_rows(sizes, 2 * ROWS, generator), ROWS)

    twin = pack_layers(weights, biases, THETA)
    mean = square = 0
    for step in range(1, 6):
        _, gradient = loss_and_gradient(twin, rows, step - 1, 1)
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.999 * square + 0.001 * gradient**2
        twin.parameters[:] -= 0.03 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)

    network = pack_layers(weights, biases, THETA)
    adam = AdamState(0.03, *np.zeros((3, len(network.parameters))))
    work = np.zeros(work_size(network, rows.batch_tiles, 1))
    for first_step, end_step in [(0, 3), (3, 5)]:
        descend(network, rows, 1, penalties_for(network), ON_DERIVATIVES, work, adam, first_step, end_step)
    assert_allclose(network.parameters, twin.parameters, atol=1e-10)
