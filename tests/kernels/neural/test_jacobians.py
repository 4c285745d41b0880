"""A network's outputs and derivatives, against NumPy."""

import numpy as np
from numpy.testing import assert_allclose

from fastbayes.classifiers.neural_tree.packing import as_tiles, pack_layers
from fastbayes_kernels.neural.jacobians import TILES_TO_EVALUATE, TILES_TO_VARY, NetworkQuantity, evaluate, vary
from fastbayes_kernels.neural.layers import ROWS
from tests.kernels.neural.twins import SHAPES, THETA, jacobians_twin, outputs_twin, random_layers

LENGTH = ROWS + 13


@SHAPES
def test_outputs_jacobians_and_strengths(sizes):
    generator = np.random.default_rng(0)
    weights, biases = random_layers(sizes, generator)
    X = generator.normal(size=(LENGTH, sizes[0]))
    jacobians = jacobians_twin(weights, biases, X)
    for quantity, expected in {
        NetworkQuantity.OUTPUTS: outputs_twin(weights, biases, X),
        NetworkQuantity.JACOBIANS: jacobians,
        NetworkQuantity.STRENGTHS: abs(jacobians).sum(axis=0),
    }.items():
        work = np.zeros(TILES_TO_EVALUATE * ROWS * sum(sizes))
        out = np.zeros(expected.size)
        evaluate(pack_layers(weights, biases, THETA), quantity.value, X, work, out)
        assert_allclose(out, expected.ravel(), atol=1e-13)


@SHAPES
def test_outputs_with_some_inputs_replaced(sizes):
    generator = np.random.default_rng(0)
    weights, biases = random_layers(sizes, generator)
    X = generator.normal(size=(LENGTH, sizes[0]))
    spans = np.array([(0, 0), (0, 1), (0, 1), (0, 2), (1, sizes[0] - 1)])  # several start at the same input
    choices = [generator.normal(size=count) for _, count in spans]

    tiles = as_tiles(X)
    work = np.zeros(TILES_TO_VARY * ROWS * sum(sizes))
    out = np.ones((len(spans), sizes[-1], len(tiles) * ROWS))
    vary(pack_layers(weights, biases, THETA), tiles, spans, np.concatenate(choices), work, out)
    for (first, count), values, sums in zip(spans, choices, out):
        varied = X.copy()
        varied[:, first : first + count] = values
        assert_allclose(sums[:, :LENGTH].T, 1 + outputs_twin(weights, biases, varied), atol=1e-13)
