"""From sums to coefficients, by least squares."""

import contextlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from .sums import RowSums, triangle_of

# A term is collinear if less than this share of its length lies outside the span of those before it.
_NUMBER_TOLERANCE = 1e-12
_LEVEL_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Solution:
    """Terms are numbered as in `RowSums`. Those that are not `kept` have no coefficient."""

    kept: list[int]
    references: list[int]  # the levels against which the others of their columns are measured
    triangle: Floats  # R of the kept terms, with the penalty
    coefficients: Floats  # of the kept terms
    squared_error: float
    total_squares: float  # of the target: about its mean, or without an intercept about zero
    rows: int
    term_count: int
    has_intercept: bool
    ridge: float

    @cached_property
    def inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.triangle), float)

    @cached_property
    def relative_variances(self) -> Floats:
        """Those of the coefficients, in units of the error's."""
        variances = (self.inverse**2).sum(axis=1)
        if self.ridge:
            variances -= self.ridge * (self.inverse @ self.inverse.T) ** 2 @ _is_penalised(self.kept)
        return variances

    @property
    def degrees_of_freedom(self) -> float:
        """Of the residuals. A coefficient that is shrunk uses up less than one."""
        freedom = self.rows - len(self.kept)
        if not self.ridge:
            return freedom
        return freedom + float(self.ridge * (self.inverse**2).sum(axis=1) @ _is_penalised(self.kept))

    def for_all_terms(self, values: Floats, otherwise: float = 0.0) -> Floats:
        """From values, or rows of them, for the kept terms."""
        widened = np.full((self.term_count, *values.shape[1:]), otherwise)
        widened[self.kept] = values
        return widened

    def squared_error_of(self, coefficients: Floats) -> float:
        """Of other coefficients, for all terms, where there is no penalty."""
        excess = self.triangle @ (coefficients[self.kept] - self.coefficients)
        return self.squared_error + float(excess @ excess)


class _Factorisation(NamedTuple):
    """QR of some terms."""

    terms: list[int]
    triangle: Floats  # R
    rotated_target: Floats  # Q'y
    unexplained: float  # the squares of the rest of y


def solve_least_squares(sums: RowSums, has_intercept: bool, ridge: float) -> Solution:
    factorisation = _factorise_numbers(sums, has_intercept, ridge)
    levels, references = _choose_levels(sums, has_intercept, ridge)
    if levels:
        factorisation = _with_levels(factorisation, sums, levels, ridge)
    kept, triangle, rotated_target, unexplained = factorisation
    coefficients = np.asarray(np.linalg.solve(triangle, rotated_target), float)
    penalty = ridge * coefficients**2 @ _is_penalised(kept)
    return Solution(
        kept=kept,
        references=[sums.first_level_term + level for level in references],
        triangle=triangle,
        coefficients=coefficients,
        squared_error=max(0.0, float(unexplained - penalty)),
        total_squares=sums.target_squares(about_mean=has_intercept),
        rows=sums.rows,
        term_count=sums.term_count,
        has_intercept=has_intercept,
        ridge=ridge,
    )


def _is_penalised(terms: list[int]) -> np.ndarray:
    return np.array(terms) > 0


def _factorise_numbers(sums: RowSums, has_intercept: bool, ridge: float) -> _Factorisation:
    """Of the constant and the numbers, without those that are collinear."""
    matrix = sums.triangle
    if ridge:  # the penalty acts as one further row for each number
        matrix = np.vstack([matrix, np.sqrt(ridge) * np.eye(len(matrix))[1:-1]])
    floors = _NUMBER_TOLERANCE * np.linalg.norm(matrix, axis=0)
    terms = list(range(0 if has_intercept else 1, sums.first_level_term))
    is_triangle_already = has_intercept and not ridge
    triangle = matrix if is_triangle_already else triangle_of(matrix[:, [*terms, -1]])

    checked = 0  # terms
    while True:
        weak = np.flatnonzero(abs(triangle.diagonal()[checked:-1]) <= floors[terms[checked:]])
        if not len(weak):
            return _Factorisation(terms, triangle[:-1, :-1], triangle[:-1, -1], triangle[-1, -1] ** 2)

        # All later terms that lie in the span of the sound ones go at once, which spares a factorisation for each.
        checked += int(weak[0])
        is_kept = np.ones(len(terms), bool)
        is_kept[checked:] = np.linalg.norm(triangle[checked:, checked:-1], axis=0) > floors[terms[checked:]]
        is_kept[checked] = False
        terms = [term for term, keep in zip(terms, is_kept) if keep]
        triangle = triangle_of(triangle[:, np.append(is_kept, True)])


def _choose_levels(sums: RowSums, has_intercept: bool, ridge: float) -> tuple[list[int], list[int]]:
    """Those that are to get a coefficient, and the references."""
    levels = []
    references = []
    for column, present in enumerate(sums.present_levels().values()):
        spans_constant = has_intercept or column > 0  # whether the terms before this column's do
        if spans_constant and not ridge:
            references += present[:1]
            levels += present[1:]
        else:
            levels += present
    return levels, references


def _with_levels(numbers: _Factorisation, sums: RowSums, levels: list[int], ridge: float) -> _Factorisation:
    """The triangle grows by the levels' parts along the numbers, and by Cholesky's factor of the rest."""
    level_sums = sums.level_sums[levels]
    weights = level_sums[:, 0] + ridge
    along_numbers = _solve_lower(numbers.triangle.T, level_sums[:, numbers.terms].T)
    gram = sums.pair_weights()[levels][:, levels] + np.diag(weights) - along_numbers.T @ along_numbers
    with_target = level_sums[:, -1] - numbers.rotated_target @ along_numbers
    independent, factor, rotated_target = _factorise_gram(gram, with_target, _LEVEL_TOLERANCE**2 * weights)

    terms = numbers.terms + [sums.first_level_term + levels[place] for place in independent]
    count = len(numbers.terms)
    triangle = np.zeros((len(terms), len(terms)))
    triangle[:count, :count] = numbers.triangle
    triangle[:count, count:] = along_numbers[:, independent]
    triangle[count:, count:] = factor
    unexplained = numbers.unexplained - float(rotated_target @ rotated_target)
    return _Factorisation(terms, triangle, np.append(numbers.rotated_target, rotated_target), unexplained)


def _factorise_gram(gram: Floats, with_target: Floats, floors: Floats) -> tuple[list[int], Floats, Floats]:
    """The independent columns, Cholesky's triangle of those, and the rotated target.

    Only the upper half of `gram` is read. A column is dependent if its pivot is not above its floor.
    """
    with contextlib.suppress(np.linalg.LinAlgError):  # usually none is, and LAPACK does it all
        lower = np.asarray(np.linalg.cholesky(gram.T), float)
        if (lower.diagonal() ** 2 > floors).all():
            return list(range(len(gram))), lower.T, _solve_lower(lower, with_target)

    augmented = np.column_stack([gram, with_target])
    factor = np.zeros(augmented.shape)
    independent: list[int] = []
    for column, floor in enumerate(floors):
        rank = len(independent)
        rest = augmented[column, column:] - factor[:rank, column] @ factor[:rank, column:]
        if rest[0] > floor:
            factor[rank, column:] = rest / np.sqrt(rest[0])
            independent.append(column)
    factor = factor[: len(independent)]
    return independent, factor[:, independent], factor[:, -1]


def _solve_lower(lower: Floats, right: Floats) -> Floats:
    """Turned about, the matrix is an upper triangle, for which LAPACK's solver swaps no rows."""
    return np.asarray(np.linalg.solve(lower[::-1, ::-1], right[::-1])[::-1], float)
