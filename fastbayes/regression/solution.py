"""From sums to coefficients, by least squares."""

import contextlib
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastbayes_kernels.arrays import Floats

from .factorising import Factorisation, factorise_numbers, solve_lower
from .large_effects import without_offsets
from .sums import RowSums

_ROUNDING = 1e-11  # of a level's squares, after many others are taken out
_COARSEST_TOLERANCE = 1e-3
_NEARLY_EXACT = 1e-4  # of the target's squares
_LEVEL_TOLERANCE = 1e-5  # a level is collinear if less than this share of its length is outside the earlier terms' span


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

    @property
    def error_variance(self) -> float:
        freedom = self.degrees_of_freedom
        return self.squared_error / freedom if freedom > 0 else math.nan

    def for_all_terms(self, values: Floats, otherwise: float = 0.0) -> Floats:
        """From values, or rows of them, for the kept terms."""
        widened = np.full((self.term_count, *values.shape[1:]), otherwise)
        widened[self.kept] = values
        return widened

    def squared_error_of(self, coefficients: Floats) -> float:
        """Of other coefficients, for all terms, where there is no penalty."""
        excess = self.triangle @ (coefficients[self.kept] - self.coefficients)
        return self.squared_error + float(excess @ excess)


def solve_least_squares(sums: RowSums, has_intercept: bool, ridge: float) -> Solution:
    plain = without_offsets(sums)
    levels, references = _choose_levels(sums, has_intercept, ridge)
    kept, triangle, rotated_target, unexplained = _factorise(plain, levels, has_intercept, ridge)
    total_squares = plain.target_squares(about_mean=has_intercept)
    if levels and not ridge and unexplained < _NEARLY_EXACT * total_squares:
        # Beside the levels, neither the offsets nor a constant change any residual, and with both it keeps its digits.
        unexplained = _factorise(sums, _choose_levels(sums, True, ridge)[0], True, ridge).unexplained
    coefficients = np.asarray(np.linalg.solve(triangle, rotated_target), float)
    penalty = ridge * coefficients**2 @ _is_penalised(kept)
    return Solution(
        kept=kept,
        references=[sums.first_level_term + level for level in references],
        triangle=triangle,
        coefficients=coefficients,
        squared_error=max(0.0, float(unexplained - penalty)),
        total_squares=total_squares,
        rows=sums.rows,
        term_count=sums.term_count,
        has_intercept=has_intercept,
        ridge=ridge,
    )


def _factorise(sums: RowSums, levels: list[int], has_intercept: bool, ridge: float) -> Factorisation:
    numbers = factorise_numbers(sums, has_intercept, ridge)
    return _with_levels(numbers, sums, levels, ridge) if levels else numbers


def _is_penalised(terms: list[int]) -> np.ndarray:
    return np.array(terms) > 0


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


def _with_levels(numbers: Factorisation, sums: RowSums, levels: list[int], ridge: float) -> Factorisation:
    """The triangle grows by the levels' parts along the numbers, and by Cholesky's factor of the rest."""
    level_sums = sums.level_sums[levels]
    weights = level_sums[:, 0] + ridge
    along_numbers = numbers.rotate(level_sums)
    gram = sums.pair_weights()[levels][:, levels] + np.diag(weights) - along_numbers.T @ along_numbers
    with_target = level_sums[:, -1] - numbers.rotated_target @ along_numbers
    least_share = _LEVEL_TOLERANCE**2 if ridge else _least_new_share(numbers)
    independent, factor, rotated_target = _factorise_gram(gram, with_target, least_share * weights)

    terms = numbers.terms + [sums.first_level_term + levels[place] for place in independent]
    count = len(numbers.terms)
    triangle = np.zeros((len(terms), len(terms)))
    triangle[:count, :count] = numbers.triangle
    triangle[:count, count:] = along_numbers[:, independent]
    triangle[count:, count:] = factor
    unexplained = numbers.unexplained - float(rotated_target @ rotated_target)
    return Factorisation(terms, triangle, np.append(numbers.rotated_target, rotated_target), unexplained)


def _least_new_share(numbers: Factorisation) -> float:
    """Of a level's squares. Beside ill-conditioned numbers, rounding could pass for a part that is new."""
    condition = (np.linalg.norm(numbers.triangle, axis=0) / abs(numbers.triangle.diagonal())).max(initial=1.0)
    return float(np.clip(_ROUNDING * condition, _LEVEL_TOLERANCE**2, _COARSEST_TOLERANCE**2))


def _factorise_gram(gram: Floats, with_target: Floats, floors: Floats) -> tuple[list[int], Floats, Floats]:
    """The independent columns, Cholesky's triangle of those, and the rotated target.

    Only the upper half of `gram` is read. A column is dependent if its pivot is not above its floor.
    """
    with contextlib.suppress(np.linalg.LinAlgError):  # usually none is, and LAPACK does it all
        lower = np.asarray(np.linalg.cholesky(gram.T), float)
        if (lower.diagonal() ** 2 > floors).all():
            return list(range(len(gram))), lower.T, solve_lower(lower, with_target)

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
