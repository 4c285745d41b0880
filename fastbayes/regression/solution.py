"""From statistics to coefficients, by least squares."""

import contextlib
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from fastbayes_kernels.arrays import Floats

from .statistics import Statistics, starts_of

# A column is collinear if less than this share of its length lies outside the span of those before it.
_NUMBER_TOLERANCE, _LEVEL_TOLERANCE = 1e-12, 1e-5


def _independent_numbers(matrix: Floats, columns: list[int]) -> tuple[list[int], Floats]:
    """The columns to keep, and the triangle of those and the last one."""
    floors, done = _NUMBER_TOLERANCE * np.linalg.norm(matrix, axis=0), 0
    whole = len(matrix) == len(columns) + 1 == matrix.shape[1]  # then it is a triangle already
    triangle: Any = matrix if whole else np.linalg.qr(matrix[:, [*columns, -1]], "r")
    while len(weak := np.flatnonzero(abs(triangle.diagonal()[done:-1]) <= floors[columns[done:]])):
        done += int(weak[0])
        kept = np.linalg.norm(triangle[done:, done:-1], axis=0) > floors[columns[done:]]
        kept[0] = False
        columns = columns[:done] + [column for column, keep in zip(columns[done:], kept) if keep]
        triangle = np.linalg.qr(triangle[:, np.r_[np.ones(done, bool), kept, True]], "r")
    return columns, triangle


def _independent_levels(gram: Floats, weights: Floats) -> tuple[list[int], Floats]:
    """Cholesky's factor of all but the last row and column, passing over dependent ones."""
    with contextlib.suppress(np.linalg.LinAlgError):  # usually there is none
        whole: Any = np.linalg.cholesky(gram[:, :-1].T)
        if (whole.diagonal() ** 2 > _LEVEL_TOLERANCE**2 * weights).all():
            return list(range(len(weights))), np.column_stack([whole.T, _forward(whole, gram[:, -1])])
    factor = np.zeros((len(weights), len(weights) + 1))
    kept: list[int] = []
    for level, weight in enumerate(weights):
        rest = gram[level, level:] - factor[: len(kept), level] @ factor[: len(kept), level:]
        if rest[0] > _LEVEL_TOLERANCE**2 * weight:
            factor[len(kept), level:] = rest / np.sqrt(rest[0])
            kept.append(level)
    return kept, factor[: len(kept)][:, [*kept, -1]]


class Solution:
    """Terms are numbered: the constant, the numbers, then all levels. Those that are not `kept` have no coefficient."""

    def __init__(self, statistics: Statistics, intercept: bool, ridge: float) -> None:
        self.statistics, self.intercept, self.ridge, count = statistics, intercept, ridge, len(statistics.triangle) - 1
        self.first_level, self.level_weights = count, statistics.sums[:, 0]
        matrix = (
            np.vstack([statistics.triangle, np.sqrt(ridge) * np.eye(count + 1)[1:-1]]) if ridge else statistics.triangle
        )
        numbers, triangle = _independent_numbers(matrix, list(range(not intercept, count)))
        free, self.references = [], []  # type: ignore[var-annotated]
        for start, end in pairwise(starts_of(statistics.levels)):
            present = (start + np.flatnonzero(self.level_weights[start:end])).tolist()
            skipped = not ridge and (intercept or start > 0)
            free, self.references = free + present[skipped:], self.references + [count + at for at in present[:skipped]]
        self.kept, unexplained = numbers, triangle[-1, -1] ** 2
        self.triangle, rotated = triangle[:-1, :-1], triangle[:-1, -1]
        if free:
            rotated = self._add_levels(free, rotated)
        self.coefficients = np.asarray(np.linalg.solve(self.triangle, rotated), float)
        self.penalised = np.array(self.kept) > 0
        penalty = ridge * (self.coefficients**2) @ self.penalised
        self.squared_error = max(0.0, float(unexplained - rotated[len(numbers) :] @ rotated[len(numbers) :] - penalty))
        self.total_squares = float((statistics.triangle[int(intercept) :, -1] ** 2).sum())

    def _add_levels(self, free: list[int], rotated: Floats) -> Floats:
        """Grow the triangle and the rotated target by the levels' parts along the numbers, and a factor of the rest."""
        sums, weights, numbers = self.statistics.sums[free], self.level_weights[free] + self.ridge, len(self.kept)
        along = _forward(self.triangle.T, sums[:, self.kept].T)
        gram = self.statistics.pairs[free][:, free] + np.diag(weights) - along.T @ along
        levels, factor = _independent_levels(np.column_stack([gram, sums[:, -1] - rotated @ along]), weights)
        self.kept = self.kept + [self.first_level + free[at] for at in levels]
        top, self.triangle = np.hstack([self.triangle, along[:, levels]]), np.zeros((len(self.kept),) * 2)
        self.triangle[:numbers], self.triangle[numbers:, numbers:] = top, factor[:, :-1]
        return np.append(rotated, factor[:, -1])

    @cached_property
    def inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.triangle), float)

    @cached_property
    def spread(self) -> Floats:
        """The coefficients' variances, in units of the error's."""
        plain: Any = (self.inverse**2).sum(axis=1)
        return plain - self.ridge * (self.inverse @ self.inverse.T) ** 2 @ self.penalised if self.ridge else plain

    @property
    def freedom(self) -> float:
        shrunk = self.ridge * (self.inverse**2).sum(axis=1) @ self.penalised if self.ridge else 0
        return self.statistics.rows - len(self.kept) + shrunk

    def for_all_terms(self, values: Floats, otherwise: float = 0.0) -> Floats:
        spread = np.full((self.first_level + len(self.level_weights), *values.shape[1:]), otherwise)
        spread[self.kept] = values
        return spread


def _forward(lower: Floats, right: Floats) -> Floats:
    """Turned about, the matrix is an upper triangle, for which LAPACK's solver swaps no rows."""
    return np.asarray(np.linalg.solve(lower[::-1, ::-1], right[::-1])[::-1], float)
