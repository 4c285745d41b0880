"""Feed-forward networks in NumPy."""

from itertools import pairwise

import numpy as np
import pytest

THETA = 0.8
SHAPES = pytest.mark.parametrize("sizes", [(3, 5, 1), (9, 16, 2), (4, 3, 10, 3), (17, 6, 2, 9, 5), (2, 1)], ids=str)


def random_layers(sizes, generator):
    weights = [generator.normal(size=shape) / np.sqrt(shape[0]) for shape in pairwise(sizes)]
    biases = [generator.normal(size=units) / 2 for units in sizes[1:]]
    return weights, biases


def outputs_twin(weights, biases, X):
    for matrix, bias in zip(weights, biases):
        X = (1 + np.tanh((X @ matrix + bias) / THETA)) / 2
    return X


def jacobians_twin(weights, biases, X):
    """Finite differences along the imaginary axis, which lose no digits."""
    steps = 1e-30j * np.eye(X.shape[1])
    return np.stack([outputs_twin(weights, biases, X + step).imag / 1e-30 for step in steps], axis=-1)


def loss_twin(weights, biases, X, targets, row_weights, on_weights, on_derivatives):
    """on_derivatives: one penalty for each output."""
    errors = outputs_twin(weights, biases, X) - targets
    loss = row_weights @ (errors**2).sum(axis=1) / 2
    loss += on_weights * sum(abs(matrix).sum() for matrix in weights)
    jacobians = jacobians_twin(weights, biases, X)
    for column, x in enumerate(X.T):
        derivatives = jacobians[:, :, column]
        intercept, slope = np.polynomial.polynomial.polyfit(x, derivatives, 1, w=np.sqrt(row_weights))
        residuals = intercept + slope * x[:, None] - derivatives
        loss += row_weights @ residuals**2 @ on_derivatives
    return loss
