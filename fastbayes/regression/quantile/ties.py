"""Choose among fits that are all optimal, as any number from 2 to 3 is a median of 1, 2, 3 and 4.

The choice is the one whose predictions have the least sum. It then depends neither on the order of the rows, nor on
whether they are repeated or weighted. Arrays called X have the shape (terms, rows).
"""

import numpy as np

from fastbayes_kernels.arrays import Floats

from .interior_point import Optimum, QuantileProgram, minimise_pinball_loss, pinball_loss

_NULL = 1e-10  # of the greatest eigenvalue
_ROWS_A_DIRECTION = 50  # the nearest, which might bound the optimal fits
_NUDGE = 1e-3  # of a row: too little to make it worth crossing one
_TINY = 1e-300


def lowest_optimum(program: QuantileProgram, optimum: Optimum, total_rows: int) -> Floats:
    """`total_rows` also counts those that are in the program's sums."""
    X, y, quantile, single_rows, tolerance = program
    directions = _null_space(X[:, optimum.pinned_rows])
    if not directions.shape[1]:
        return optimum.beta

    # The loss is flat in these directions, until another row is met. A slightly lower quantile tilts it.
    X = directions.T @ X
    residuals = y - optimum.beta @ program.X
    distances = abs(residuals[:single_rows]) / (np.linalg.norm(X[:, :single_rows], axis=0) + _TINY)
    distances[optimum.pinned_rows[optimum.pinned_rows < single_rows]] = np.inf
    nearest = np.argsort(distances)[: _ROWS_A_DIRECTION * len(X)]
    lowered = quantile - _NUDGE * min(quantile, 1 / total_rows)
    tilted = QuantileProgram(*_with_others_summed(X, residuals, nearest), lowered, len(nearest), tolerance)
    change = minimise_pinball_loss(tilted).beta

    loss = pinball_loss(residuals, quantile)
    is_as_good = pinball_loss(residuals - change @ X, quantile) <= loss * (1 + tolerance)
    return optimum.beta + directions @ change if is_as_good else optimum.beta


def _null_space(X: Floats) -> Floats:
    """(terms, directions): the changes of the coefficients that move none of these rows."""
    values, vectors = np.linalg.eigh(X @ X.T)
    return vectors[:, values <= _NULL * values[-1]]


def _with_others_summed(X: Floats, residuals: Floats, rows: np.ndarray) -> tuple[Floats, Floats]:
    """These rows, and then the sums of the others below and above the fit."""
    sides = np.column_stack([residuals < 0, residuals >= 0]).astype(float)
    sides[rows] = 0
    return np.hstack([X[:, rows], X @ sides]), np.append(residuals[rows], residuals @ sides)
