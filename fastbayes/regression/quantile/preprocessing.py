"""Quantile regression on any number of rows, by Portnoy and Koenker's preprocessing.

A fit to a sample tells on which side of the optimum most rows lie. Those rows enter only through two sums, and the rest
are solved exactly. The answer stands once a pass confirms every side; rows on the wrong one join the rest.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...errors import TooLargeError
from ...randomness import generator_for
from ..chunks import DesignChunk
from ..design import Design
from ..solution import Solution
from ..sums import RowSums
from .interior_point import QuantileProgram, minimise_pinball_loss, pinball_loss
from .ties import lowest_optimum

_MOST_CELLS = 2**27  # of the rows that are solved together
_TOLERANCE = 1e-11  # of the objective
_SAMPLE_TOLERANCE = 1e-5
_FEWEST_SAMPLED = 1000
_FEW_ROWS = 1000
_HALF_BAND = 0.6  # of the sample's size: the rows on each side of its fit that are solved exactly
_MOST_REPAIRS = 4
_TIED = 1e-7  # of a typical target
_EXACT_FIT = 1e-28  # of the target's squares
_ROWS_IN_CACHE = 4096
_TINY = 1e-300


class _RowSum(NamedTuple):
    """One row that stands for many on the same side."""

    terms: Floats
    y: float


class _ReducedProblem:
    """The rows near the optimum, and the sums of those below and above it."""

    def __init__(self, term_count: int) -> None:
        self.near: list[DesignChunk] = []
        self.sides: list[np.ndarray] = []  # for each chunk and row: -1 below, 1 above, or 0 near
        self._term_sums = np.zeros((2, term_count))
        self._target_sums = np.zeros(2)

    @property
    def row_sums(self) -> list[_RowSum]:
        return list(map(_RowSum, self._term_sums, self._target_sums))

    def add(self, chunk: DesignChunk, sides: np.ndarray) -> None:
        self.sides.append(sides)
        self._add_to_sums(chunk, sides, 1)
        self.near.append(chunk.take(np.flatnonzero(sides == 0)))

    def move_near(self, chunk: DesignChunk, sides: np.ndarray, rows: np.ndarray) -> None:
        """Take some rows of a chunk out of the sums. `sides` is that chunk's, and is changed."""
        moved = chunk.take(rows)
        self.near.append(moved)
        self._add_to_sums(moved, sides[rows], -1)
        sides[rows] = 0

    def _add_to_sums(self, chunk: DesignChunk, sides: np.ndarray, sign: int) -> None:
        for side, is_on_side in enumerate((sides < 0, sides > 0)):
            self._term_sums[side] += sign * chunk.design.sum_of_rows(is_on_side, self._term_sums.shape[1])
            self._target_sums[side] += sign * (chunk.y @ is_on_side)


class _SideCheck(NamedTuple):
    wrong_rows: int
    is_optimal: bool


class _QuantileProblem:
    def __init__(self, chunks: Iterable[DesignChunk], sums: RowSums, solution: Solution, quantile: float) -> None:
        self.chunks = chunks
        self.quantile = quantile
        self.rows = sums.rows
        self.whitening = solution.for_all_terms(solution.inverse)  # it makes the kept terms orthonormal
        numbers = sums.first_level_term
        self.number_whitening = self.whitening[:numbers, :numbers].T
        self.level_leverages = np.append(np.zeros(numbers), 1 / np.maximum(sums.level_weights, _TINY))

    def solve(self, chunks: Sequence[DesignChunk], start: Floats, row_sums: Sequence[_RowSum] = ()) -> Floats:
        """The optimum over these rows."""
        program = self._program(chunks, start, row_sums, _TOLERANCE)
        return start + self.whitening @ lowest_optimum(program, minimise_pinball_loss(program), self.rows)

    def _solve_roughly(self, chunks: Sequence[DesignChunk], start: Floats) -> Floats:
        program = self._program(chunks, start, (), _SAMPLE_TOLERANCE)
        return start + self.whitening @ minimise_pinball_loss(program).beta

    def _program(
        self, chunks: Sequence[DesignChunk], start: Floats, row_sums: Sequence[_RowSum], tolerance: float
    ) -> QuantileProgram:
        """It is for the whitened change from `start`, which keeps the numbers small."""
        rows = sum(len(chunk.y) for chunk in chunks)
        _check_cells(rows, self.whitening.shape[1])
        single_rows = [chunk.design.times(self.whitening) for chunk in chunks]
        X = np.hstack(single_rows + [(row.terms @ self.whitening)[:, None] for row in row_sums])
        y = np.hstack([chunk.residuals(start) for chunk in chunks] + [row.y - row.terms @ start for row in row_sums])
        return QuantileProgram(X, y, self.quantile, rows, tolerance)

    def attempt(self, size: int, start: Floats, generator: np.random.Generator) -> tuple[Floats, bool]:
        """From a sample of about this size. Also says whether the coefficients proved optimal."""
        share = size / self.rows
        sample = [chunk.take(np.flatnonzero(generator.random(len(chunk.y)) < share)) for chunk in self.chunks]
        beta = self._solve_roughly(sample, start)
        reduced = self._reduce(beta, *self._band(sample, beta, _HALF_BAND * share))
        for _ in range(_MOST_REPAIRS):
            beta = self.solve(reduced.near, beta, reduced.row_sums)
            wrong_rows, is_optimal = self._repair_sides(reduced, beta, most_wrong=size)
            if is_optimal or wrong_rows > size:
                break
        return beta, is_optimal

    def _distances(self, chunk: DesignChunk, beta: Floats) -> Floats:
        """Residuals, over how far the sample's error could move them."""
        design = chunk.design
        leverages = self._leverages(design)
        residuals = chunk.residuals(beta)
        residuals[abs(residuals) <= _TIED * abs(chunk.y).mean()] = 0.0  # ties stay together
        weights = 1.0 if design.weights is None else design.weights
        return residuals / (np.sqrt(leverages) * weights + _TINY)

    def _leverages(self, design: Design) -> Floats:
        leverages = np.empty(design.numbers.shape[1])
        for first in range(0, len(leverages), _ROWS_IN_CACHE):
            rows = slice(first, first + _ROWS_IN_CACHE)
            whitened = self.number_whitening @ design.numbers[:, rows]
            leverages[rows] = np.einsum("ij,ij->j", whitened, whitened)
        for terms in design.levels:
            leverages += self.level_leverages.take(terms)
        return leverages

    def _band(self, sample: Sequence[DesignChunk], beta: Floats, share: float) -> tuple[float, float]:
        """The distances between which this share of the rows lies on either side of the quantile."""
        distances = np.concatenate([self._distances(chunk, beta) for chunk in sample if len(chunk.y)])
        low = np.quantile(distances, self.quantile - share) if self.quantile - share > 0 else -np.inf
        high = np.quantile(distances, self.quantile + share) if self.quantile + share < 1 else np.inf
        return float(low), float(high)

    def _reduce(self, beta: Floats, low: float, high: float) -> _ReducedProblem:
        reduced = _ReducedProblem(len(beta))
        for chunk in self.chunks:
            distances = self._distances(chunk, beta)
            reduced.add(chunk, (distances > high).astype(np.int8) - (distances < low))
        return reduced

    def _repair_sides(self, reduced: _ReducedProblem, beta: Floats, most_wrong: int) -> _SideCheck:
        """Find the rows on the wrong side, and move them out of the sums unless there are too many."""
        wrong_rows = 0
        excess = 0.0  # what they add to the objective
        objective = 0.0
        for chunk, sides in zip(self.chunks, reduced.sides):
            residuals = chunk.residuals(beta)
            wrong = np.flatnonzero(residuals * sides < 0)
            wrong_rows += len(wrong)
            excess += abs(residuals[wrong]).sum()
            objective += pinball_loss(residuals, self.quantile)
            if len(wrong) and wrong_rows <= most_wrong:
                reduced.move_near(chunk, sides, wrong)
        return _SideCheck(wrong_rows, excess <= _TOLERANCE * objective)


def _check_cells(rows: int, terms: int) -> None:
    if rows * terms > _MOST_CELLS:
        raise TooLargeError(
            f"This quantile fit must hold {rows:,} rows of {terms:,} terms at once; the limit is "
            f"{_MOST_CELLS:,} numbers. Use fewer columns or categories, a sample of the rows, or squared error."
        )


def solve_quantile(chunks: Iterable[DesignChunk], sums: RowSums, solution: Solution, quantile: float) -> Floats:
    """The coefficients of all terms. It starts from the solution by least squares."""
    beta = solution.for_all_terms(solution.coefficients)
    # With levels, the squared error is a difference, and so too rough to prove a fit exact.
    is_exact = solution.squared_error <= _EXACT_FIT * solution.total_squares and not sums.levels
    if is_exact or not solution.kept:
        return beta

    problem = _QuantileProblem(chunks, sums, solution, quantile)
    generator = generator_for(0)
    size = max(_FEWEST_SAMPLED, int((len(solution.kept) * sums.rows) ** (2 / 3)))
    while 3 * size < sums.rows:  # a larger sample would save nothing
        beta, is_optimal = problem.attempt(size, beta, generator)
        if is_optimal:
            return beta
        size *= 2

    all_rows = list(chunks)
    beta = problem.solve(all_rows, beta)
    if sums.rows < _FEW_ROWS:  # an outlier may have pulled the start far off, and cost digits
        beta = problem.solve(all_rows, beta)
    return beta
