"""Sum up some columns of a batch, by the least-squares kernel."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import COLUMN
from fastbayes_kernels.regression.gap_products import GapProducts, all_products, empty_gap_products
from fastbayes_kernels.regression.least_squares import (
    UNEXPECTED_GAP,
    Accumulators,
    RegressionRows,
    accumulate,
    empty_accumulators,
    empty_tiles,
)

from ..features.encoder import Encoder
from ..features.summarising import refuse_large_numbers
from ..features.targets import Examples
from ..statistics.labelling import Labelling
from ..statistics.moments import LARGEST_TO_SQUARE, sum_moments
from ..tables.batch import Batch
from ..tables.cells import to_floats
from ..tables.states import States
from .design import level_numbers
from .large_effects import find_large_effects
from .normal_equations import choose_shifts, triangle_from_products
from .sums import RowSums, first_levels_of

_TARGET = np.zeros(1, np.int64)
_NO_SHIFTS = np.empty(0)
_NO_GAP_PRODUCTS = empty_gap_products(0, 0)
_FEWEST_AS_SETS = 8  # indicators. Fewer are multiplied out as quickly
_MOST_REFINEMENTS = 2  # of the offsets. Each gains up to seven digits


class DesignColumns(NamedTuple):
    """Columns of a batch, each in the order of its terms."""

    numeric: Mapping[str, int]  # their positions
    categorical: Mapping[str, int]
    levels: Mapping[str, States]  # of the categorical ones

    @property
    def numeric_positions(self) -> Integers:
        return np.array(list(self.numeric.values()), np.int64)

    def without(self, names: Collection[str]) -> DesignColumns:
        if not names:
            return self
        numeric = {name: position for name, position in self.numeric.items() if name not in names}
        categorical = {name: position for name, position in self.categorical.items() if name not in names}
        return DesignColumns(numeric, categorical, {name: self.levels[name] for name in categorical})

    def codes(self, batch: Batch) -> Codes:
        """(categorical columns, rows)."""
        if not self.categorical:
            return np.empty((0, batch.rows), np.uint32)
        encoder = Encoder.of_states(self.levels)
        return encoder.codes(encoder.encode(batch.select(list(self.categorical.values()))))


class SummedBatch(NamedTuple):
    """The last three are over all rows, and for the sums' numbers and then the target."""

    sums: RowSums  # of the rows that count, of which there may be none
    lows: Floats
    highs: Floats
    gaps: Integers


def with_target(examples: Examples, y: Floats) -> Examples:
    answers = examples.answers
    return examples._replace(answers=Batch([y], answers.names[:1], answers.start, answers.place))


def sum_batch(examples: Examples, columns: DesignColumns, drops_gaps: bool) -> SummedBatch:
    """The sums lack any number that has no value in these rows."""
    problem = _Problem(columns, columns.codes(examples.batch), drops_gaps, {}, np.empty(0))
    summed = problem.sum(examples)
    if summed is None or examples.batch.rows in summed.gaps[:-1].tolist():  # a survey first would slow down all others
        problem = problem.prepared_for_gaps(examples.batch)
        summed = problem.sum(examples)
        assert summed is not None

    return summed._replace(sums=_with_large_effects_off(summed.sums, problem, examples))


def _with_large_effects_off(sums: RowSums, problem: _Problem, examples: Examples) -> RowSums:
    for _ in range(_MOST_REFINEMENTS):
        offsets = find_large_effects(sums) if sums.rows else None
        if offsets is None:
            break
        effects = offsets[level_numbers(problem.codes, sums.first_levels)].sum(axis=0)
        rest = problem.sum(with_target(examples, to_floats(examples.answers.numbers(0)) - effects))
        assert rest is not None
        sums = replace(rest.sums, offsets=offsets)
    return sums


class _Problem(NamedTuple):
    """How the kernel is to read a batch."""

    columns: DesignColumns
    codes: Codes
    drops_gaps: bool
    fills: Mapping[str, float]  # of the numbers that get an indicator
    gap_shares: Floats  # of those numbers

    def prepared_for_gaps(self, batch: Batch) -> _Problem:
        names = list(self.columns.numeric)
        moments = sum_moments(batch.records(self.columns.numeric_positions), names, Labelling.one_class(batch.rows))
        counts = moments.by_class.weight[0]
        columns = self.columns.without({name for name, count in zip(names, counts) if not count})
        if self.drops_gaps:
            return self._replace(columns=columns)
        filled = np.flatnonzero((counts > 0) & (counts < batch.rows))
        means = np.nan_to_num(moments.by_class.mean[0], posinf=0, neginf=0)  # infinities are refused later
        fills = {names[column]: float(means[column]) for column in filled}
        return self._replace(columns=columns, fills=fills, gap_shares=1 - counts[filled] / batch.rows)

    def sum(self, examples: Examples) -> SummedBatch | None:
        """None at a gap that needs a fill."""
        numeric = self.columns.numeric_positions
        records = np.concatenate([examples.batch.records(numeric), examples.answers.records(_TARGET)], dtype=COLUMN)
        first_levels = first_levels_of(self.columns.levels.values())
        fills = np.full(len(records), np.nan)
        if self.fills:
            fills[:-1] = [self.fills.get(name, np.nan) for name in self.columns.numeric]
        observations = RegressionRows(
            records, self.codes, np.array(first_levels, np.int64), examples.weights, fills, self.drops_gaps
        )
        totals, rows = self._accumulate(observations, choose_shifts(examples, numeric, fills, self.drops_gaps))
        if rows == UNEXPECTED_GAP:
            return None

        lows = totals.lows.min(axis=1)
        highs = totals.highs.max(axis=1)
        _check_magnitudes(examples, numeric, np.maximum(-lows, highs))
        size = len(totals.triangle)
        sums = RowSums(
            numbers=tuple(self.columns.numeric),
            fills=self.fills,
            levels=self.columns.levels,
            triangle=totals.triangle[:, :size],
            level_sums=totals.level_sums[:, :size],
            cross_tables=_split_tables(totals.pairs, first_levels),
            offsets=np.zeros(first_levels[-1]),
            rows=rows,
        )
        return SummedBatch(sums, lows, highs, totals.gaps)

    def _accumulate(self, observations: RegressionRows, means: Floats | None) -> tuple[Accumulators, int]:
        """By products where all the rows confirm that they are accurate, and otherwise by reflections."""
        if means is not None:
            shifts = np.concatenate([[0.0], means[:-1], self.gap_shares, means[-1:]])
            totals, rows = self._multiply(observations, means, shifts)
            if rows == UNEXPECTED_GAP:
                return totals, rows
            indicators = slice(len(means), len(shifts) - 1)
            triangle = triangle_from_products(totals.triangle[:, : len(shifts)], shifts, indicators)
            if triangle is not None:
                return totals._replace(triangle=triangle), rows
        return _run_kernel(observations, _NO_SHIFTS)

    def _multiply(self, observations: RegressionRows, means: Floats, shifts: Floats) -> tuple[Accumulators, int]:
        """The triangle's place has the products of the shifted columns."""
        if len(self.fills) < _FEWEST_AS_SETS or len(observations.weights):
            return _run_kernel(observations, shifts)
        parts = empty_gap_products(1 + len(means), len(self.fills))
        totals, rows = _run_kernel(observations, np.append(0.0, means), parts)
        return totals._replace(triangle=all_products(parts, self.gap_shares)), rows


def _run_kernel(
    observations: RegressionRows, shifts: Floats, by_gaps: GapProducts = _NO_GAP_PRODUCTS
) -> tuple[Accumulators, int]:
    totals = empty_accumulators(observations)
    return totals, accumulate(observations, shifts, totals, empty_tiles(observations), by_gaps)


def _check_magnitudes(examples: Examples, numeric: Integers, magnitudes: Floats) -> None:
    for column in np.flatnonzero(magnitudes > LARGEST_TO_SQUARE).tolist():
        if column == len(numeric):
            raise refuse_large_numbers(examples.answers, 0, magnitudes[column])
        raise refuse_large_numbers(examples.batch, int(numeric[column]), magnitudes[column])


def _split_tables(pairs: Floats, first_levels: list[int]) -> list[Floats]:
    tables = []
    for start, end in pairwise(first_levels):
        levels = end - start
        later_levels = first_levels[-1] - end
        tables.append(pairs[: levels * later_levels].reshape(levels, later_levels))
        pairs = pairs[levels * later_levels :]
    return tables
