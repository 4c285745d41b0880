from itertools import pairwise

import numpy as np
import pytest

import fastbayes as fb
from fastbayes.classifiers.neural_tree.training import make_examples, weight_penalties
from fastbayes_kernels.neural.gradients import loss_gradient, work_size

SHAPES = pytest.mark.parametrize("sizes", [(3, 5, 1), (9, 16, 2), (4, 3, 10, 3), (17, 6, 2, 9, 5), (2, 1)])


def random_layers(sizes):
    generator = np.random.default_rng(sum(sizes))
    weights = [generator.normal(size=shape) / np.sqrt(shape[0]) for shape in pairwise(sizes)]
    return weights, [generator.normal(size=size) / 2 for size in sizes[1:]], generator.normal(size=(45, sizes[0]))


def outputs(weights, biases, X):
    for matrix, bias in zip(weights, biases):
        X = (1 + np.tanh((X @ matrix + bias) / 0.8)) / 2
    return X


def by_complex_step(weights, biases, X):
    """Finite differences along the imaginary axis, which lose no digits."""
    return np.stack([outputs(weights, biases, X + 1e-30j * step).imag / 1e-30 for step in np.eye(X.shape[1])], axis=-1)


@SHAPES
def test_outputs_jacobians_and_strengths(sizes):
    weights, biases, X = random_layers(sizes)
    network, expected = fb.FeedForward(weights, biases), by_complex_step(weights, biases, X)
    np.testing.assert_allclose(network.predict(X), outputs(weights, biases, X), atol=1e-14)
    np.testing.assert_allclose(network.jacobian(np.asfortranarray(X)), expected, atol=1e-14)
    np.testing.assert_allclose(network.strengths(np.tile(X, (2000, 1))), abs(expected).mean(axis=0), atol=1e-12)
    assert np.isfinite(network.jacobian(X * 1e6)).all()


@SHAPES
def test_the_gradient_of_the_loss_with_both_constraints(sizes):
    weights, biases, X = random_layers(sizes)
    generator = np.random.default_rng(0)
    targets, row_weights = generator.random((45, sizes[-1])), generator.random(45)

    def loss():
        jacobians, total = by_complex_step(weights, biases, X), 0.03 * sum(abs(own).sum() for own in weights)
        for column, x in enumerate(X.T):
            intercept, slope = np.polynomial.polynomial.polyfit(x, jacobians[:, :, column], 1)
            total += 0.7 * ((intercept + slope * x[:, None] - jacobians[:, :, column]) ** 2).sum()
        return total + row_weights @ ((outputs(weights, biases, X) - targets) ** 2).sum(axis=1) / 2

    network = fb.FeedForward(weights, biases)
    net, penalties = network._net, weight_penalties(network, 0.03, np.ones(sizes[0]))
    work, gradient = np.zeros(work_size(net, 2, sizes[-1])), np.empty(len(penalties))
    found = loss_gradient(
        net, make_examples(X, targets, row_weights), 0, 2, 0, sizes[-1], penalties, 0.7, work, gradient
    )
    assert found == pytest.approx(loss(), rel=1e-12)
    for block, matrix, bias in zip(network._blocks(gradient), weights, biases):
        for part, own in [(block[:-1], matrix), (block[-1], bias)]:
            direction = generator.normal(size=own.shape) * 1e-6
            own += direction
            above = loss()
            own -= 2 * direction
            below = loss()
            own += direction
            assert (part * direction).sum() == pytest.approx((above - below) / 2, rel=1e-6)


def test_bad_shapes_and_values_are_refused():
    with pytest.raises(fb.InputError, match="do not make layers"):
        fb.FeedForward([np.ones((2, 3)), np.ones((4, 1))], [np.ones(3), np.ones(1)])
    network = fb.FeedForward([np.ones((2, 1))], [[0]])
    with pytest.raises(fb.InputError, match="rows of 2 inputs"):
        network.jacobian(np.ones((5, 3)))
    with pytest.raises(fb.InputError, match="row 2 holds nan"):
        network.jacobian([[0, 0], [0, np.nan]])
