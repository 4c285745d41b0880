"""The triangle from the products of the columns, which is faster than reflections, where it is accurate too."""

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ..features.targets import Examples
from ..statistics.moments import LARGEST_TO_SQUARE

_FEWEST_ROWS = 4096  # in fewer, the checks would cost more than the products save
_FEWEST_IN_TRIAL = 256
_WORST_CONDITION = 1e3  # of the inputs' scaled products, which then lose three or four digits
_LEAST_UNEXPLAINED = 1e-4  # of the target's squares
_LEAST_SQUARES = 1e-280  # less might have lost digits to underflow
_POWER_STEPS = 8
_TARGET = np.zeros(1, np.int64)


def choose_shifts(examples: Examples, numeric: Integers) -> Floats | None:
    """Rough means of the triangle's columns, with zero for the constant; or None if products look unpromising."""
    batch, answers, _ = examples
    if batch.rows < max(_FEWEST_ROWS, 2 * len(numeric)):
        return None
    has_trial = batch.rows >= 16 * len(numeric)  # otherwise it would take most of the rows
    rows = max(_FEWEST_IN_TRIAL, 4 * len(numeric)) if has_trial else _FEWEST_IN_TRIAL
    head = np.column_stack([batch.head(numeric, rows).reshape(rows, -1), answers.head(_TARGET, rows)])
    head = head[(abs(head) < LARGEST_TO_SQUARE).all(axis=1)]
    if not len(head):
        return None

    means = head.mean(axis=0)
    if has_trial:
        centred = np.column_stack([np.ones(len(head)), head - means])
        if _accurate_factor(centred.T @ centred) is None:
            return None
    return np.append(0.0, means)


def triangle_from_products(products: Floats, shifts: Floats) -> Floats | None:
    """From the upper half of the products of the shifted columns. None if it would lose too many digits."""
    triangle = _accurate_factor(products)
    if triangle is not None:
        triangle[0] += triangle[0, 0] * shifts
    return triangle


def _accurate_factor(products: Floats) -> Floats | None:
    """Cholesky's triangle, if the products are well conditioned."""
    if not (np.isfinite(products).all() and products.diagonal().min() > _LEAST_SQUARES):
        return None
    lengths = np.sqrt(products.diagonal())
    scaled = products / np.outer(lengths, lengths)
    inputs = np.triu(scaled[:-1, :-1]) + np.triu(scaled[:-1, :-1], 1).T
    least_allowed = _greatest_eigenvalue(inputs) / _WORST_CONDITION
    inputs.flat[:: len(inputs) + 1] -= least_allowed
    try:
        np.linalg.cholesky(inputs)  # it fails unless every eigenvalue was above what the diagonal has lost
        triangle = np.linalg.cholesky(scaled.T).T
    except np.linalg.LinAlgError:
        return None
    return triangle * lengths if triangle[-1, -1] ** 2 > _LEAST_UNEXPLAINED else None


def _greatest_eigenvalue(matrix: Floats) -> float:
    """Roughly, by the power method."""
    vector = np.cos(np.arange(len(matrix)))  # a start without a pattern that the columns might share
    for _ in range(_POWER_STEPS):
        vector = matrix @ (vector / np.linalg.norm(vector))
    return float(np.linalg.norm(vector))
