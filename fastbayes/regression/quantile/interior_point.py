"""Quantile regression on rows in memory, by Mehrotra's interior-point method on the dual linear program.

    maximise y'a subject to X'a = (1 - quantile) X'1 and 0 <= a <= 1

The coefficients, beta, are the multipliers of its equations. Arrays called X have the shape (terms, rows).
"""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

_MOST_STEPS = 200
_BACK_OFF = 0.9995  # of the way to the boundary
_TINY = 1e-300
_ROUNDING = 1e-17  # of a typical target, in each row's part of the gap
_NEARLY_TIED = 1e-6  # of a typical target
_EXACTLY = 1e-12
_TIES_A_TERM = 10
_NEAR_THE_PLANE = 1e-4  # of a typical residual
_INSIDE_BOUNDS = 1e-5


class QuantileProgram(NamedTuple):
    X: Floats  # its terms should be well conditioned
    y: Floats
    quantile: float
    single_rows: int  # those after them are sums of many, and so do not set the scale of the duality gap
    tolerance: float  # for that gap, as a share of the objective


class Optimum(NamedTuple):
    beta: Floats
    pinned_rows: Integers  # through which every optimal fit passes


def pinball_loss(residuals: Floats, quantile: float) -> float:
    return float(abs(residuals).sum() / 2 + (quantile - 0.5) * residuals.sum())


class _InteriorPoint(NamedTuple):
    """The first four are positive. At the optimum, `a * below` and `slack * above` are zero in every row."""

    a: Floats
    slack: Floats  # 1 - a
    below: Floats  # the negative part of each residual
    above: Floats  # the positive part
    beta: Floats
    residuals: Floats

    @property
    def duality_gap(self) -> float:
        return float(self.below @ self.a + self.above @ self.slack)


class _Direction(NamedTuple):
    """A change of each variable, and how far the primal and the dual ones can follow it."""

    a: Floats
    below: Floats
    above: Floats
    beta: Floats
    fitted: Floats
    primal_step: float
    dual_step: float


class _NewtonSystem:
    """The conditions of optimality, linearised at one point and reduced to normal equations."""

    def __init__(self, X: Floats, right_side: Floats, point: _InteriorPoint) -> None:
        self.X = X
        self.point = point
        self.per_a = 1 / point.a
        self.per_slack = 1 / point.slack
        self.scaling = 1 / (point.below * self.per_a + point.above * self.per_slack)
        self.scaled = X * self.scaling
        self.infeasibility = X @ point.a - right_side
        self.normal = self.scaled @ X.T
        # Near a degenerate optimum the matrix would become singular.
        self.normal.flat[:: len(X) + 1] += 1e-14 * self.normal.diagonal() + 1e-22 * self.normal.trace() + _TINY

    def predictor(self) -> _Direction:
        """Straight for a gap of zero."""
        return self._solve(self.point.residuals, -self.point.below, -self.point.above)

    def corrector(self, predictor: _Direction, gap: float) -> _Direction:
        """For the central path, as far along as the predictor promises, and without its second-order error."""
        point = self.point
        primal_change = predictor.a @ (point.below - point.above)
        dual_change = predictor.below @ point.a + predictor.above @ point.slack
        joint_change = predictor.a @ (predictor.below - predictor.above)
        predicted_gap = gap + predictor.primal_step * primal_change
        predicted_gap += predictor.dual_step * (dual_change + predictor.primal_step * joint_change)
        mu = max(float(predicted_gap) / gap, 0) ** 3 * gap / (2 * len(point.a))

        aim_below = (mu - predictor.a * predictor.below) * self.per_a
        aim_above = (mu + predictor.a * predictor.above) * self.per_slack
        return self._solve(point.residuals + aim_below - aim_above, aim_below - point.below, aim_above - point.above)

    def _solve(self, pull: Floats, to_below: Floats, to_above: Floats) -> _Direction:
        """`to_below` and `to_above` are the changes that those variables would need if `a` stayed as it is."""
        point = self.point
        beta = np.asarray(np.linalg.solve(self.normal, self.scaled @ pull + self.infeasibility), float)
        fitted = beta @ self.X
        a = self.scaling * (pull - fitted)
        share_of_a = a * self.per_a
        share_of_slack = -a * self.per_slack
        below = to_below - point.below * share_of_a
        above = to_above - point.above * share_of_slack
        primal_step = _longest_step(share_of_a, share_of_slack)
        dual_step = _longest_step(below / point.below, above / point.above)
        return _Direction(a, below, above, beta, fitted, primal_step, dual_step)


def _longest_step(first: Floats, second: Floats) -> float:
    """Up to one, for changes that are these shares of values that must stay positive."""
    return min(1.0, _BACK_OFF / max(_TINY, -first.min(), -second.min()))


def _advance(X: Floats, right_side: Floats, point: _InteriorPoint, gap: float) -> _InteriorPoint:
    system = _NewtonSystem(X, right_side, point)
    change = system.corrector(system.predictor(), gap)
    return _InteriorPoint(
        a=point.a + change.primal_step * change.a,
        slack=point.slack - change.primal_step * change.a,
        below=point.below + change.dual_step * change.below,
        above=point.above + change.dual_step * change.above,
        beta=point.beta + change.dual_step * change.beta,
        residuals=point.residuals - change.dual_step * change.fitted,
    )


def minimise_pinball_loss(program: QuantileProgram) -> Optimum:
    X, y, quantile, single_rows, tolerance = program
    terms, rows = X.shape
    typical = abs(y[:single_rows]).mean() or abs(y).mean()
    if not typical:
        return Optimum(np.zeros(terms), np.arange(rows))
    among_ties = _optimum_among_ties(X, y, quantile)
    if among_ties is not None:
        return among_ties

    point = _InteriorPoint(
        a=np.full(rows, 1 - quantile),
        slack=np.full(rows, quantile),
        below=np.maximum(-y, 0) + typical / 2,
        above=np.maximum(y, 0) + typical / 2,
        beta=np.zeros(terms),
        residuals=y,
    )
    right_side = X @ point.a
    for _ in range(_MOST_STEPS):
        gap = point.duality_gap
        if gap <= tolerance * pinball_loss(point.residuals[:single_rows], quantile) + _ROUNDING * typical * rows:
            break
        point = _advance(X, right_side, point, gap)
    pinned_rows = np.flatnonzero(np.minimum(point.a, point.slack) > _INSIDE_BOUNDS)
    return Optimum(_nearest_vertex(X, y, point.beta, quantile, single_rows), pinned_rows)


def _optimum_among_ties(X: Floats, y: Floats, quantile: float) -> Optimum | None:
    """If many rows lie on one plane near the start, the smallest dual solution over them often proves it optimal."""
    typical = abs(y).mean()
    is_tied = abs(y) < _NEARLY_TIED * typical
    if np.count_nonzero(is_tied) < _TIES_A_TERM * len(X):
        return None
    tied = X.compress(is_tied, axis=1)
    inverse = np.linalg.pinv(tied @ tied.T, hermitian=True)
    beta = inverse @ (tied @ y[is_tied])
    residuals = y - beta @ X

    # The tied rows' duals, measured from the middle of their range, must balance those of the others.
    needed = -X @ np.where(is_tied, quantile - 0.5, quantile - (residuals < 0))
    duals = needed @ inverse @ tied
    lie_on_plane = abs(residuals[is_tied]).max() < _EXACTLY * typical
    if not lie_on_plane or abs(duals).max() > 0.5:
        return None
    do_balance = abs(tied @ duals - needed).max() <= _EXACTLY * abs(needed).max()
    return Optimum(beta, np.flatnonzero(is_tied)[abs(duals) < 0.5 - _INSIDE_BOUNDS]) if do_balance else None


def _nearest_vertex(X: Floats, y: Floats, beta: Floats, quantile: float, single_rows: int) -> Floats:
    """An optimum passes through as many rows as there are terms. Going through the nearest makes it exact.

    Among ties, the nearest few may not span the plane, so all that are close are tried as well.
    """
    residuals = y - beta @ X
    distances = abs(residuals[:single_rows])
    count = min(single_rows, len(beta))
    nearest = np.argpartition(distances, count - 1)[:count]
    close = np.flatnonzero(distances < _NEAR_THE_PLANE * distances.mean())
    changes = [np.linalg.lstsq(X[:, rows].T, residuals[rows])[0] for rows in (nearest, close) if len(rows) >= count]
    changes.append(np.zeros_like(beta))
    return beta + min(changes, key=lambda change: pinball_loss(residuals - change @ X, quantile))
