"""Speed up sweeps where one term at a time is slow: among related columns, and where the classes are separable.

After a sweep, a Newton step is taken in the plane of that sweep's change and the change before it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.additive.backfitting import CellField, CoefficientField
from fastbayes_kernels.arrays import Floats

from .likelihood import odds_of, total_odds
from .state import FitState

_HALVINGS = 4
_RIDGE = 1e-6  # nats. Near the optimum both changes are mere rounding, and should not be scaled up


class Point(NamedTuple):
    """The same model, or change of a model, in three forms."""

    coefficients: Floats
    values: Floats
    logits: Floats

    @classmethod
    def of(cls, state: FitState) -> Point:
        return cls(state.coefficients[CoefficientField.VALUE].copy(), state.values.copy(), np.log(state.odds))

    def minus(self, other: Point) -> Point:
        return Point(*(mine - theirs for mine, theirs in zip(self, other)))

    def moved(self, directions: Sequence[Point], lengths: Floats) -> Point:
        parts = [part.copy() for part in self]
        for direction, length in zip(directions, lengths):
            for part, change in zip(parts, direction):
                part += length * change
        return Point(*parts)


class Extrapolator:
    """Make a new one whenever the state is changed by anything but a sweep."""

    def __init__(self, state: FitState) -> None:
        self._state = state
        self._start = Point.of(state)
        self._earlier: list[Point] = []

    def extrapolate(self) -> float:
        """Call it after each sweep. Returns the loss."""
        state = self._state
        point = Point.of(state)
        directions = [point.minus(self._start), *self._earlier]
        lengths = self._newton_step(point, directions)
        loss = state.loss(state.odds, point.values)
        objective = loss + state.penalty(point.coefficients)

        for _ in range(_HALVINGS):
            trial = point.moved(directions, lengths)
            odds = odds_of(trial.logits)
            trial_loss = state.loss(odds, trial.values)
            if trial_loss + state.penalty(trial.coefficients) <= objective + _RIDGE:
                point = trial
                loss = trial_loss
                state.odds = odds
                state.values[:] = trial.values
                state.coefficients[CoefficientField.VALUE] = trial.coefficients
                break
            lengths /= 2
        self._earlier = [point.minus(self._start)]
        self._start = point
        return loss

    def _newton_step(self, point: Point, directions: Sequence[Point]) -> Floats:
        state = self._state
        damping = state.cells[CellField.DAMPING]
        probabilities = state.odds / total_odds(state.odds)
        cell_gradient = state.cells[CellField.OBSERVED] - damping * point.values
        weighted = [probabilities * direction.logits for direction in directions]
        means = [product.sum(axis=0) for product in weighted]  # of the change over the classes, in each row

        gradient = np.empty(len(directions))
        hessian = _RIDGE * np.eye(len(directions))
        for row, one in enumerate(directions):
            prior_pull = one.coefficients / state.variances
            gradient[row] = np.vdot(cell_gradient, one.values) - state.weights @ means[row]
            gradient[row] -= np.vdot(prior_pull, point.coefficients)
            for column, other in enumerate(directions[: row + 1]):
                covariances = (weighted[row] * other.logits).sum(axis=0) - means[row] * means[column]
                hessian[row, column] += state.weights @ covariances + np.vdot(damping * one.values, other.values)
                hessian[row, column] += np.vdot(prior_pull, other.coefficients)
                hessian[column, row] = hessian[row, column]
        return np.linalg.lstsq(hessian, gradient, rcond=1e-10)[0]
