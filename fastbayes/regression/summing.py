"""Sum up some columns of a batch, by the least-squares kernel."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import COLUMN
from fastbayes_kernels.regression.least_squares import (
    Accumulators,
    RegressionRows,
    accumulate,
    empty_accumulators,
    empty_tiles,
)

from ..features.encoder import Encoder
from ..features.summarising import refuse_large_numbers
from ..features.targets import Examples
from ..statistics.moments import LARGEST_TO_SQUARE
from ..tables.batch import Batch
from ..tables.states import States
from .normal_equations import choose_shifts, triangle_from_products
from .sums import RowSums, first_levels_of

_TARGET = np.zeros(1, np.int64)
_NO_SHIFTS = np.empty(0)


class DesignColumns(NamedTuple):
    """Columns of a batch, each in the order of its terms."""

    numeric: Mapping[str, int]  # their positions
    categorical: Mapping[str, int]
    levels: Mapping[str, States]  # of the categorical ones

    @property
    def numeric_positions(self) -> Integers:
        return np.array(list(self.numeric.values()), np.int64)

    def without(self, names: Collection[str]) -> DesignColumns:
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
    """The last three are over all rows, and for the numeric columns and then the target."""

    sums: RowSums  # of the rows without gaps, of which there may be none
    lows: Floats
    highs: Floats
    gaps: Integers


def sum_batch(examples: Examples, columns: DesignColumns) -> SummedBatch:
    """By products where all the rows confirm that they are accurate, and otherwise by reflections."""
    batch, answers, weights = examples
    numeric = columns.numeric_positions
    numbers = np.concatenate([batch.records(numeric), answers.records(_TARGET)], dtype=COLUMN)
    first_levels = first_levels_of(columns.levels.values())
    observations = RegressionRows(numbers, columns.codes(batch), np.array(first_levels, np.int64), weights)
    size = len(numbers) + 1

    triangle = None
    shifts = choose_shifts(examples, numeric)
    if shifts is not None:
        totals, rows = _run_kernel(observations, shifts)
        triangle = triangle_from_products(totals.triangle[:, :size], shifts)
    if triangle is None:
        totals, rows = _run_kernel(observations, _NO_SHIFTS)
        triangle = totals.triangle[:, :size]

    lows = totals.lows.min(axis=1)
    highs = totals.highs.max(axis=1)
    _check_magnitudes(examples, numeric, np.maximum(-lows, highs))
    cross_tables = _split_tables(totals.pairs, first_levels)
    sums = RowSums(tuple(columns.numeric), columns.levels, triangle, totals.level_sums[:, :size], cross_tables, rows)
    return SummedBatch(sums, lows, highs, totals.gaps)


def _run_kernel(observations: RegressionRows, shifts: Floats) -> tuple[Accumulators, int]:
    totals = empty_accumulators(observations)
    return totals, accumulate(observations, shifts, totals, empty_tiles(observations))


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
