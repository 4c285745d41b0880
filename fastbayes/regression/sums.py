"""What least squares needs of some rows without gaps: their columns' products, in a form that keeps its digits."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ..base.contents import checked_floats, checked_names, checked_sorted_states
from ..base.model_files import Content, require
from ..errors import InputError, quote
from ..features.classes import unite
from ..tables.states import States

_LARGEST_IN_TRIANGLE = 1e150  # its square is finite


def first_levels_of(columns: Iterable[Sized]) -> list[int]:
    """Where each column's levels begin among all of them, and at the end how many there are."""
    return list(accumulate(map(len, columns), initial=0))


def triangle_of(matrix: Floats) -> Floats:
    """R of its QR factorisation."""
    return np.asarray(np.linalg.qr(matrix, "r"), float)


@dataclass(frozen=True)
class RowSums:
    """The triangle's columns are a constant, the numbers and the target.

    A regression's terms are numbered in the same way, but with the levels, column by column, in the target's place.
    """

    numbers: tuple[str, ...]
    levels: Mapping[str, States]  # of each categorical column, in order
    triangle: Floats  # R of the rows, each times the root of its weight
    level_sums: Floats  # (levels, the triangle's columns): over the rows that have the level
    cross_tables: Sequence[Floats]  # for each categorical column, the weights of (its levels, those of later columns)
    rows: int

    @property
    def first_levels(self) -> list[int]:
        return first_levels_of(self.levels.values())

    @property
    def first_level_term(self) -> int:
        return 1 + len(self.numbers)

    @property
    def term_count(self) -> int:
        return self.first_level_term + len(self.level_sums)

    @property
    def level_weights(self) -> Floats:
        return self.level_sums[:, 0]

    @property
    def target_mean(self) -> float:
        return float(self.triangle[0, -1] / self.triangle[0, 0])

    def target_squares(self, about_mean: bool) -> float:
        """The sum of the target's squares, measured from its mean or from zero."""
        return float((self.triangle[int(about_mean) :, -1] ** 2).sum())

    def present_levels(self) -> dict[str, list[int]]:
        """Of each column, among all levels. The others occurred only in rows with gaps."""
        return {
            name: (start + np.flatnonzero(self.level_weights[start:end])).tolist()
            for name, (start, end) in zip(self.levels, pairwise(self.first_levels))
        }

    def pair_weights(self) -> Floats:
        """(levels, levels): above the diagonal, the weight of the rows that have both."""
        weights = np.zeros((len(self.level_sums), len(self.level_sums)))
        for table, (start, end) in zip(self.cross_tables, pairwise(self.first_levels)):
            weights[start:end, end:] = table
        return weights

    def plus(self, other: RowSums) -> RowSums:
        if self.numbers != other.numbers or list(self.levels) != list(other.levels):
            raise InputError("The models were fitted on columns in different orders.")
        united = {name: unite(self.levels[name], other.levels[name], f"Column {quote(name)}") for name in self.levels}
        levels = {name: both.states for name, both in united.items()}
        first = self._among(levels, [both.first for both in united.values()])
        second = other._among(levels, [both.second for both in united.values()])
        return RowSums(
            self.numbers,
            levels,
            triangle_of(np.vstack([self.triangle, other.triangle])),
            first.level_sums + second.level_sums,
            [one + another for one, another in zip(first.cross_tables, second.cross_tables)],
            self.rows + other.rows,
        )

    def _among(self, levels: Mapping[str, States], places: Sequence[Integers]) -> RowSums:
        """Among more levels. In each column, the present ones are at its `places`."""
        first_levels = first_levels_of(levels.values())
        count = first_levels[-1]
        if count == len(self.level_sums):
            return self
        among_all = np.concatenate([first + within for first, within in zip(first_levels, places)])
        level_sums = np.zeros((count, len(self.triangle)))
        level_sums[among_all] = self.level_sums

        cross_tables = []
        for column, present_end in enumerate(self.first_levels[1:]):
            start, end = first_levels[column : column + 2]
            table = np.zeros((end - start, count - end))
            table[np.ix_(places[column], among_all[present_end:] - end)] = self.cross_tables[column]
            cross_tables.append(table)
        return RowSums(self.numbers, levels, self.triangle, level_sums, cross_tables, self.rows)

    def without(self, names: Collection[str]) -> RowSums:
        """As if the rows had not had these columns. No trace of them is left."""
        if not names:
            return self
        numbers = tuple(name for name in self.numbers if name not in names)
        levels = {name: states for name, states in self.levels.items() if name not in names}
        keeps_column = np.array([True, *(name not in names for name in self.numbers), True])
        keeps_level = np.array([name in levels for name in self.levels], bool).repeat(np.diff(self.first_levels))
        triangle = self.triangle if keeps_column.all() else triangle_of(self.triangle[:, keeps_column])
        cross_tables = [
            table[:, keeps_level[end:]]
            for name, table, end in zip(self.levels, self.cross_tables, self.first_levels[1:])
            if name in levels
        ]
        level_sums = self.level_sums[np.ix_(keeps_level, keeps_column)]
        return RowSums(numbers, levels, triangle, level_sums, cross_tables, self.rows)

    def to_content(self) -> Content:
        return vars(self) | {"levels": {name: states.arrow for name, states in self.levels.items()}}

    @classmethod
    def from_content(cls, content: Content) -> RowSums:
        numbers = checked_names(content["numbers"])
        levels = {name: checked_sorted_states(values) for name, values in content["levels"].items()}
        size = len(numbers) + 2
        first_levels = first_levels_of(levels.values())
        count = first_levels[-1]

        triangle = checked_floats(content["triangle"], (size, size))
        require((abs(triangle) < _LARGEST_IN_TRIANGLE).all(), "an array")
        level_sums = _checked_finite(content["level_sums"], (count, size))
        cross_tables = [
            _checked_finite(table, (end - start, count - end))
            for table, (start, end) in zip(content["cross_tables"], pairwise(first_levels), strict=True)
        ]
        rows = int(content["rows"])
        require(rows > 0 and (level_sums[:, 0] >= 0).all(), "a count")
        return cls(numbers, levels, triangle, level_sums, cross_tables, rows)


def _checked_finite(array: np.ndarray, shape: tuple[int, ...]) -> Floats:
    require(np.isfinite(checked_floats(array, shape)).all(), "an array")
    return array
