"""Choose the ridge penalty by generalised cross-validation."""

import numpy as np

from .solution import Solution, solve_least_squares
from .sums import RowSums

_STEPS_A_DECADE = 20
_DECADES_BELOW = 6  # a typical term's squares in one row
_DECADES_ABOVE = 4  # its squares in all rows


def choose_penalty(sums: RowSums, has_intercept: bool) -> float:
    """One fit with a trial penalty, and the spectrum of its inverse, give the error under any other."""
    trial = _typical_squares(sums) / sums.rows
    if not trial:
        return 0.0
    solution = solve_least_squares(sums, has_intercept, trial)
    decades = np.arange(-_DECADES_BELOW, np.log10(sums.rows) + _DECADES_ABOVE, 1 / _STEPS_A_DECADE)
    penalties = trial * 10**decades
    scores = _cross_validated_errors(solution, penalties)
    return float(penalties[scores.argmin()] if np.isfinite(scores).any() else penalties[-1])


def _typical_squares(sums: RowSums) -> float:
    """The median over the terms that vary, about their means."""
    columns = sums.triangle[:, 1:-1]
    of_numbers = (columns[1:] ** 2).sum(axis=0)
    of_levels = sums.level_weights * (1 - sums.level_weights / sums.total_weight)
    squares = np.append(of_numbers, of_levels)
    varies = squares > np.append(1e-24 * columns[0] ** 2, 1e-12 * sums.level_weights)  # by more than rounding
    return float(np.median(squares[varies])) if varies.any() else 0.0


def _cross_validated_errors(solution: Solution, penalties: np.ndarray) -> np.ndarray:
    """Up to a factor. The error's variance takes a degree of freedom, or a fit through all rows could seem best."""
    first = int(solution.has_intercept)  # of the penalised terms
    inverse = solution.inverse[first:, first:]
    eigenvalues, vectors = np.linalg.eigh(inverse @ inverse.T)
    eigenvalues = eigenvalues.clip(0, 1 / solution.ridge)
    squares = (solution.coefficients[first:] @ vectors) ** 2

    changes = penalties - solution.ridge
    shrinkage = 1 / (1 + np.outer(changes, eigenvalues))  # (penalties, directions)
    objectives = solution.squared_error + solution.ridge * squares.sum() + changes * (shrinkage @ squares)
    errors = np.maximum(objectives - penalties * (shrinkage**2 @ squares), 0)
    freedom = solution.rows - len(solution.kept) + penalties * (shrinkage @ eigenvalues) - 1
    return np.divide(errors, freedom**2, out=np.full(len(errors), np.inf), where=freedom > 0)
