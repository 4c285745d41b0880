import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastbayes as fb
from tests.kernels.neural.twins import SHAPES, jacobians_twin, outputs_twin, random_layers


@SHAPES
def test_outputs_jacobians_and_strengths_over_many_chunks(sizes):
    generator = np.random.default_rng(0)
    weights, biases = random_layers(sizes, generator)
    X = generator.normal(size=(45, sizes[0]))
    many = np.tile(X, (2000, 1))
    jacobians = jacobians_twin(weights, biases, X)

    network = fb.FeedForward(weights, biases)
    assert_allclose(network.predict(many)[-45:], outputs_twin(weights, biases, X), atol=1e-14)
    assert_allclose(network.jacobian(np.asfortranarray(X)), jacobians, atol=1e-14)
    assert_allclose(network.strengths(many), abs(jacobians).mean(axis=0), atol=1e-12)
    assert np.isfinite(network.jacobian(X * 1e6)).all()


def test_the_layers_come_back_as_copies():
    weights, biases = random_layers((3, 9, 2), np.random.default_rng(0))
    network = fb.FeedForward(weights, biases)
    network.weights[0][:] = 0
    for returned, given in zip(network.weights + network.biases, weights + biases, strict=True):
        assert_array_equal(returned, given)


def test_bad_shapes_and_values_are_refused():
    with pytest.raises(fb.InputError, match="do not make layers"):
        fb.FeedForward([np.ones((2, 3)), np.ones((4, 1))], [np.ones(3), np.ones(1)])
    with pytest.raises(fb.InputError, match="do not make layers"):
        fb.FeedForward([], [])
    network = fb.FeedForward([np.ones((2, 1))], [[0]])
    with pytest.raises(fb.InputError, match="rows of 2 inputs"):
        network.jacobian(np.ones((5, 3)))
    with pytest.raises(fb.InputError, match="row 2 holds nan"):
        network.jacobian([[0, 0], [0, np.nan]])
