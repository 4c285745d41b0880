"""The triangle of the constant and the numbers, and where the levels lie beside it."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from .sums import RowSums, triangle_of

_TOLERANCE = 1e-12  # a number is collinear if less than this share of its length lies outside the earlier ones' span


class Factorisation(NamedTuple):
    """QR of some terms."""

    terms: list[int]
    triangle: Floats  # R
    rotated_target: Floats  # Q'y
    unexplained: float  # the squares of the rest of y

    def rotate(self, level_sums: Floats) -> Floats:
        """(terms, levels): Q' times the levels' indicators."""
        return solve_lower(self.triangle.T, level_sums[:, self.terms].T)


def factorise_numbers(sums: RowSums, has_intercept: bool, ridge: float) -> Factorisation:
    """Of the constant and the numbers, without those that are collinear."""
    matrix = sums.triangle
    if ridge:  # the penalty acts as one further row for each number
        matrix = np.vstack([matrix, np.sqrt(ridge) * np.eye(len(matrix))[1:-1]])
    floors = _TOLERANCE * np.linalg.norm(matrix, axis=0)
    terms = list(range(0 if has_intercept else 1, sums.first_level_term))
    is_triangle_already = has_intercept and not ridge
    triangle = matrix if is_triangle_already else triangle_of(matrix[:, [*terms, -1]])

    checked = 0  # terms
    while True:
        weak = np.flatnonzero(abs(triangle.diagonal()[checked:-1]) <= floors[terms[checked:]])
        if not len(weak):
            return Factorisation(terms, triangle[:-1, :-1], triangle[:-1, -1], triangle[-1, -1] ** 2)

        # All later terms that lie in the span of the sound ones go at once, which spares a factorisation for each.
        checked += int(weak[0])
        is_kept = np.ones(len(terms), bool)
        is_kept[checked:] = np.linalg.norm(triangle[checked:, checked:-1], axis=0) > floors[terms[checked:]]
        is_kept[checked] = False
        terms = [term for term, keep in zip(terms, is_kept) if keep]
        triangle = triangle_of(triangle[:, np.append(is_kept, True)])


def solve_lower(lower: Floats, right: Floats) -> Floats:
    """Turned about, the matrix is an upper triangle, for which LAPACK's solver swaps no rows."""
    return np.asarray(np.linalg.solve(lower[::-1, ::-1], right[::-1])[::-1], float)
