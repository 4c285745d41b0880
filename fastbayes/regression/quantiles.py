"""Quantile regression on any number of rows, by Portnoy and Koenker's preprocessing.

A fit to a sample tells on which side of the optimum most rows lie. Those rows enter only through two sums, and the rest
are solved exactly. The answer stands once a pass confirms every side; rows on the wrong one join the rest.
"""

import math
from collections.abc import Callable, Iterable
from statistics import NormalDist

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..errors import TooLargeError
from ..randomness import generator_for
from .design import Design
from .interior import check_loss, solve
from .solution import Solution

Chunks = Callable[[], Iterable[tuple[Design, Floats]]]
_MOST_CELLS = 2**27  # of the rows that are solved together
_MOST_RESIDUALS = 2**21  # from which their density is estimated
_TOLERANCE = 1e-11


class _Problem:
    def __init__(self, chunks: Chunks, solution: Solution, quantile: float) -> None:
        self.chunks, self.quantile, self.rows = chunks, quantile, solution.statistics.rows
        self.whiten, self.numbers = solution.for_all_terms(solution.inverse), solution.first_level
        self.rarity = np.r_[np.zeros(self.numbers), 1 / np.maximum(solution.level_weights, 1e-300)]

    def solve(
        self, parts: list[tuple[Design, Floats]], start: Floats, sums: list[tuple[Floats, float]], tolerance: float
    ) -> Floats:
        """It solves for the change from `start`. `sums` stand for many rows each."""
        rows = sum(len(y) for _, y in parts)
        if rows * self.whiten.shape[1] > _MOST_CELLS:
            raise TooLargeError(
                f"This quantile fit must hold {rows:,} rows of {self.whiten.shape[1]:,} terms at once; the limit is "
                f"{_MOST_CELLS:,} numbers. Use fewer columns or categories, a sample of the rows, or squared error."
            )
        X = np.hstack(
            [design.times(self.whiten) for design, _ in parts] + [(row @ self.whiten)[:, None] for row, _ in sums]
        )
        y = np.hstack([y - design.times(start) for design, y in parts] + [y - row @ start for row, y in sums])
        return start + self.whiten @ solve(X, y, self.quantile, tolerance, rows)

    def distances(self, design: Design, y: Floats, beta: Floats) -> Floats:
        """Residuals, over how far the sample's error could move them."""
        plain = design._replace(weights=None)
        leverage = np.einsum(
            "ij,ij->j", own := self.whiten[: self.numbers, : self.numbers].T @ design.numbers, own
        ) + plain.times(self.rarity)
        residuals = y - design.times(beta)
        residuals[abs(residuals) <= 1e-7 * abs(y).mean()] = 0.0  # ties stay together
        return residuals / (np.sqrt(leverage) * (1.0 if design.weights is None else design.weights) + 1e-300)

    def attempt(self, size: int, start: Floats, generator: np.random.Generator) -> tuple[Floats, bool]:
        sample = []
        for design, y in self.chunks():
            chosen = np.flatnonzero(generator.random(len(y)) < size / self.rows)
            sample.append((design.take(chosen), y[chosen]))
        beta = self.solve(sample, start, [], 1e-5)
        found, half = np.concatenate([self.distances(*part, beta) for part in sample]), 0.6 * size / self.rows
        low, high = (
            np.quantile(found, at) if 0 < at < 1 else math.copysign(np.inf, at - 0.5)
            for at in (self.quantile - half, self.quantile + half)
        )
        kept, sides, terms = [], [], len(beta)
        totals, targets = np.zeros((2, terms)), np.zeros(2)

        def move(design: Design, y: Floats, side: np.ndarray, sign: int) -> None:
            for index, chosen in enumerate((side < 0, side > 0)):
                totals[index] += sign * design.summed(chosen, terms)
                targets[index] += sign * (y @ chosen)

        for design, y in self.chunks():
            distances = self.distances(design, y, beta)
            sides.append(side := (distances > high).astype(np.int8) - (distances < low))
            move(design, y, side, 1)
            kept.append((design.take(chosen := np.flatnonzero(side == 0)), y[chosen]))
        for _ in range(4):
            beta, wrong, excess, loss = self.solve(kept, beta, list(zip(totals, targets)), _TOLERANCE), 0, 0.0, 0.0
            for (design, y), side in zip(self.chunks(), sides):
                residuals = y - design.times(beta)
                chosen = np.flatnonzero(residuals * side < 0)
                wrong, excess, loss = (
                    wrong + len(chosen),
                    excess + abs(residuals[chosen]).sum(),
                    loss + check_loss(residuals, self.quantile),
                )
                if len(chosen) and wrong <= size:
                    kept.append((design.take(chosen), y[chosen]))
                    move(*kept[-1], side[chosen], -1)
                    side[chosen] = 0
            if excess <= _TOLERANCE * loss or wrong > size:
                break
        return beta, excess <= _TOLERANCE * loss


def fit_quantile(chunks: Chunks, solution: Solution, quantile: float) -> Floats:
    """The coefficients of all terms."""
    problem, beta = _Problem(chunks, solution, quantile), solution.for_all_terms(solution.coefficients)
    size, generator = max(1000, int((len(solution.kept) * problem.rows) ** (2 / 3))), generator_for(0)
    if not solution.kept or (
        solution.squared_error <= 1e-28 * solution.total_squares and not solution.statistics.levels
    ):
        return beta
    while 3 * size < problem.rows:
        beta, confirmed = problem.attempt(size, beta, generator)
        if confirmed:
            return beta
        size *= 2
    parts = list(chunks())
    return (
        problem.solve(parts, problem.solve(parts, beta, [], _TOLERANCE), [], _TOLERANCE)
        if problem.rows < 1000
        else problem.solve(parts, beta, [], _TOLERANCE)
    )


def error_variance(chunks: Chunks, solution: Solution, quantile: float, beta: Floats) -> float:
    """What stands in for the error's variance: q (1 - q) over the residuals' squared density at zero.

    The density takes Epanechnikov's kernel and Hall and Sheather's bandwidth.
    """
    rows, normal, triangle = solution.statistics.rows, NormalDist(), solution.statistics.triangle
    residuals = np.concatenate(
        [(y - design.times(beta))[:: -(-rows // _MOST_RESIDUALS)].copy() for design, y in chunks()]
    )
    z = normal.inv_cdf(quantile)
    reach = (normal.inv_cdf(0.975) ** 2 * 1.5 * normal.pdf(z) ** 2 / (2 * z * z + 1) / rows) ** (1 / 3)
    if not reach < quantile < 1 - reach:
        return math.nan
    scale = min(
        math.sqrt((triangle[1:, -1] ** 2).sum() / rows), np.diff(np.quantile(residuals, [0.25, 0.75]))[0] / 1.34
    )
    width = scale * (normal.inv_cdf(quantile + reach) - normal.inv_cdf(quantile - reach))
    near = residuals[abs(residuals) < width]
    if not len(near) or scale < 1e-12 * abs(residuals).mean():  # most rows lie on the fit, so there is no density
        return math.nan
    return quantile * (1 - quantile) / (0.75 * (1 - (near / width) ** 2).sum() / (len(residuals) * width)) ** 2
