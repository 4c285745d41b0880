"""From statistics to coefficients, by least squares."""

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
    triangle: Any = np.linalg.qr(matrix[:, [*columns, -1]], "r")
    while len(weak := np.flatnonzero(abs(triangle.diagonal()[done:-1]) <= floors[columns[done:]])):
        done += int(weak[0])
        kept = np.linalg.norm(triangle[done:, done:-1], axis=0) > floors[columns[done:]]
        kept[0] = False
        columns = columns[:done] + [column for column, keep in zip(columns[done:], kept) if keep]
        triangle = np.linalg.qr(triangle[:, np.r_[np.ones(done, bool), kept, True]], "r")
    return columns, triangle


def _independent_levels(gram: Floats, weights: Floats) -> tuple[list[int], Floats]:
    """Cholesky's factor of all but the last row and column, passing over dependent ones."""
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
        top, rotated, unexplained = triangle[:-1, :-1], triangle[:-1, -1], triangle[-1, -1] ** 2
        # The triangle grows by the levels' columns: first their parts along the numbers, then a factor of the rest.
        along = _forward(top.T, statistics.sums[np.ix_(free, numbers)].T)
        gram = statistics.pairs[np.ix_(free, free)] + np.diag(self.level_weights[free] + ridge) - along.T @ along
        levels, factor = _independent_levels(
            np.column_stack([gram, statistics.sums[free, -1] - rotated @ along]), self.level_weights[free] + ridge
        )
        self.kept = numbers + [count + free[at] for at in levels]
        self.triangle = np.block([[top, along[:, levels]], [np.zeros((len(levels), len(numbers))), factor[:, :-1]]])
        self.coefficients = np.linalg.solve(self.triangle, np.r_[rotated, factor[:, -1]])
        self.penalised = np.array(self.kept) > 0
        penalty = ridge * (self.coefficients**2) @ self.penalised
        self.squared_error = max(0.0, float(unexplained - factor[:, -1] @ factor[:, -1] - penalty))
        self.total_squares = float((statistics.triangle[int(intercept) :, -1] ** 2).sum())

    @cached_property
    def inverse(self) -> Floats:
        return np.linalg.inv(self.triangle)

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
