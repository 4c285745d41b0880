"""Quantile regression on rows in memory, by Mehrotra's interior-point method on the dual linear program.

maximise y'a subject to X'a = (1 - quantile) X'1 and 0 <= a <= 1
"""

import numpy as np

from fastbayes_kernels.arrays import Floats

_MOST_STEPS, _BACK_OFF = 200, 0.9995


def check_loss(residuals: Floats, quantile: float) -> float:
    return float(abs(residuals).sum() / 2 + (quantile - 0.5) * residuals.sum())


def _longest(*ratios: Floats) -> float:
    """The longest step, up to one, for changes that are these shares of positive values."""
    return min(1.0, _BACK_OFF / max(1e-300, *(-own.min() for own in ratios)))


def solve(X: Floats, y: Floats, quantile: float, tolerance: float, ordinary: int) -> Floats:
    """X: (terms, rows), with well-conditioned terms. The first `ordinary` rows set the scale of the duality gap."""
    terms, rows = X.shape
    a, slack, beta, residuals = np.full(rows, 1 - quantile), np.full(rows, quantile), np.zeros(terms), y.copy()
    if not (typical := abs(y[:ordinary]).mean() or abs(y).mean()):
        return beta
    if (tied := _optimum_among_ties(X, y, quantile, abs(y).mean())) is not None:
        return tied
    above, below, wanted = np.maximum(y, 0) + typical / 2, np.maximum(-y, 0) + typical / 2, X @ a
    for _ in range(_MOST_STEPS):
        gap = below @ a + above @ slack
        if gap <= tolerance * check_loss(residuals[:ordinary], quantile) + 1e-17 * typical * rows:
            break
        by_a, by_slack = 1 / a, 1 / slack
        scaling = 1 / (below * by_a + above * by_slack)
        scaled, error = X * scaling, X @ a - wanted
        normal = scaled @ X.T
        normal.flat[:: terms + 1] += 1e-14 * normal.diagonal() + 1e-22 * normal.trace() + 1e-300
        pull, lower, upper = residuals, -below, -above
        for correcting in (False, True):
            change = np.linalg.solve(normal, scaled @ pull + error)
            moved = change @ X
            step = scaling * (pull - moved)
            of_a, of_slack = step * by_a, -step * by_slack
            d_below, d_above = lower - below * of_a, upper - above * of_slack
            primal, dual = _longest(of_a, of_slack), _longest(d_below / below, d_above / above)
            if not correcting:
                reached = (
                    gap
                    + primal * (step @ (below - above))
                    + dual * (d_below @ a + d_above @ slack + primal * (step @ (d_below - d_above)))
                )
                centre = max(reached / gap, 0) ** 3 * gap / (2 * rows)
                lower, upper = (centre - step * d_below) * by_a, (centre + step * d_above) * by_slack
                pull, lower, upper = residuals + lower - upper, lower - below, upper - above
        a, slack, below, above = (
            a + primal * step,
            slack - primal * step,
            below + dual * d_below,
            above + dual * d_above,
        )
        beta, residuals = beta + dual * change, residuals - dual * moved
    return _nearest_vertex(X, y, beta, quantile, ordinary)


def _optimum_among_ties(X: Floats, y: Floats, quantile: float, typical: float) -> Floats | None:
    """If many rows lie on one plane near the start, the smallest dual solution over them often proves it optimal."""
    tied = abs(y) < 1e-6 * typical
    if np.count_nonzero(tied) < 10 * len(X):
        return None
    plane = X.compress(tied, axis=1)
    inverse = np.linalg.pinv(plane @ plane.T, hermitian=True)
    residuals = y - (beta := inverse @ (plane @ y[tied])) @ X
    needed = -X @ np.where(tied, quantile - 0.5, quantile - (residuals < 0))
    duals = needed @ inverse @ plane
    exact = (
        abs(residuals[tied]).max() < 1e-12 * typical and abs(plane @ duals - needed).max() <= 1e-12 * abs(needed).max()
    )
    return beta if exact and abs(duals).max() <= 0.5 else None


def _nearest_vertex(X: Floats, y: Floats, beta: Floats, quantile: float, ordinary: int) -> Floats:
    """An optimum passes through as many rows as there are terms. Going through the nearest makes it exact.

    Among ties, the nearest few may not span the plane, so all that are close are tried as well.
    """
    residuals = y - beta @ X
    count, distances = min(ordinary, len(beta)), abs(residuals[:ordinary])
    nearest, close = np.argpartition(distances, count - 1)[:count], np.flatnonzero(distances < 1e-4 * distances.mean())
    changes = [np.linalg.lstsq(X[:, rows].T, residuals[rows])[0] for rows in (nearest, close) if len(rows) >= count]
    return beta + min([*changes, np.zeros_like(beta)], key=lambda change: check_loss(residuals - change @ X, quantile))
