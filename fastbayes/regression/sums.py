"""What least squares needs of some rows: their columns' products, in a form that keeps its digits."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ..base.contents import checked_floats, checked_names, checked_sorted_states
from ..base.model_files import Content, require
from ..errors import quote
from ..features.classes import unite
from ..tables.states import States

_LARGEST_IN_TRIANGLE = 1e150  # its square is finite
_ROUNDING = 1e-13  # of a mean


def first_levels_of(columns: Iterable[Sized]) -> list[int]:
    """Where each column's levels begin among all of them, and at the end how many there are.

    A column has a level for each of its states, and a last one for its gaps.
    """
    return list(accumulate((len(states) + 1 for states in columns), initial=0))


def triangle_of(matrix: Floats) -> Floats:
    """R of its QR factorisation, which is square however few rows there are."""
    rows, columns = matrix.shape
    if rows < columns:
        matrix = np.vstack([matrix, np.zeros((columns - rows, columns))])
    return np.asarray(np.linalg.qr(matrix, "r"), float)


@dataclass(frozen=True)
class RowSums:
    """The triangle's columns are a constant, the numbers, an indicator for each number with gaps, and the target.

    A regression's terms are numbered in the same way, but with the levels, column by column, in the target's place.
    A gap was summed as its number's fill. With the indicator, any other fill can be put in its place later.
    """

    numbers: tuple[str, ...]
    fills: Mapping[str, float]  # of the numbers that have an indicator, in their order
    levels: Mapping[str, States]  # of each categorical column, in order
    triangle: Floats  # R of the rows, each times the root of its weight
    level_sums: Floats  # (levels, the triangle's columns): over the rows that have the level
    cross_tables: Sequence[Floats]  # for each categorical column, the weights of (its levels, those of later columns)
    offsets: Floats  # (levels,): what was taken off the target of each row that has the level
    rows: int

    @cached_property
    def first_levels(self) -> list[int]:
        return first_levels_of(self.levels.values())

    @property
    def first_level_term(self) -> int:
        return 1 + len(self.numbers) + len(self.fills)

    @property
    def number_terms(self) -> dict[str, int]:
        return {name: term for term, name in enumerate(self.numbers, 1)}

    @property
    def indicator_terms(self) -> dict[str, int]:
        return {name: term for term, name in enumerate(self.fills, 1 + len(self.numbers))}

    @property
    def term_count(self) -> int:
        return self.first_level_term + len(self.level_sums)

    @property
    def level_weights(self) -> Floats:
        return self.level_sums[:, 0]

    @property
    def total_weight(self) -> float:
        return float(self.triangle[0, 0] ** 2)

    def term_means(self) -> Floats:
        """Over the rows. That of a number is over those that have it."""
        means = self.triangle[0, :-1] / self.triangle[0, 0]
        number_terms = self.number_terms if self.fills else {}
        for name, indicator in self.indicator_terms.items():
            fill = self.fills[name]
            excess = means[number_terms[name]] - fill
            share = 1 - means[indicator]
            is_sound = share > _ROUNDING and abs(excess) > _ROUNDING * abs(fill)  # a constant must stay constant
            means[number_terms[name]] = fill + excess / share if is_sound else fill
        return np.append(means, self.level_weights / self.total_weight)

    def variances_of(self, terms: Integers) -> Floats:
        """For terms before the levels."""
        return (self.triangle[1:, terms] ** 2).sum(axis=0) / self.total_weight

    def target_squares(self, about_mean: bool) -> float:
        """The sum of the target's squares, measured from its mean or from zero."""
        return float((self.triangle[int(about_mean) :, -1] ** 2).sum())

    def present_levels(self) -> dict[str, list[int]]:
        """Of each column, among all levels. The others occurred in no row that counts."""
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

    def sum_by_level(self, effects: Floats) -> Floats:
        """(levels,): over the rows that have each level, the weighted sum of the effects of all their levels."""
        totals = self.level_weights * effects
        for table, (start, end) in zip(self.cross_tables, pairwise(self.first_levels)):
            totals[start:end] += table @ effects[end:]
            totals[end:] += effects[start:end] @ table
        return totals

    def levels_outside(self, names: Collection[str]) -> np.ndarray:
        """(levels,): whether each belongs to another column than these."""
        return np.array([name not in names for name in self.levels], bool).repeat(np.diff(self.first_levels))

    def plus(self, other: RowSums) -> RowSums:
        """Both must be aligned, and have the same offsets."""
        return replace(
            self,
            triangle=triangle_of(np.vstack([self.triangle, other.triangle])),
            level_sums=self.level_sums + other.level_sums,
            cross_tables=[one + another for one, another in zip(self.cross_tables, other.cross_tables)],
            rows=self.rows + other.rows,
        )

    def aligned_with(self, other: RowSums, order: Sequence[str]) -> tuple[RowSums, RowSums]:
        """Both, with the same terms and fills. A column that one of them lacks is a gap in all its rows."""
        one = self
        if one.numbers != other.numbers or one.fills != other.fills:
            numbers, fills = _unite_numbers(one, other, order)
            one = one.with_numbers(numbers, fills)
            other = other.with_numbers(numbers, fills)
        if list(one.levels) != list(other.levels):
            names = [name for name in order if name in one.levels or name in other.levels]
            one = one._with_categorical(names, other.levels)
            other = other._with_categorical(names, one.levels)

        united = {name: unite(one.levels[name], other.levels[name], f"Column {quote(name)}") for name in one.levels}
        levels = {name: both.states for name, both in united.items()}
        one = one._among(levels, [both.first for both in united.values()])
        return one, other._among(levels, [both.second for both in united.values()])

    def with_numbers(self, numbers: tuple[str, ...], fills: Mapping[str, float]) -> RowSums:
        """With these numbers and fills. A new number is a gap in every row; an old one gains no gaps."""
        if numbers == self.numbers and fills == self.fills:
            return self
        number_terms = self.number_terms
        indicators = self.indicator_terms
        columns = np.vstack([self.triangle, self.level_sums]).T
        constant = columns[0]
        zeros = np.zeros(len(constant))

        def gaps_of(name: str) -> Floats:
            if name in indicators:
                return columns[indicators[name]]
            return zeros if name in number_terms else constant

        def values_of(name: str) -> Floats:
            values = columns[number_terms[name]] if name in number_terms else zeros
            return values + (fills[name] - self.fills.get(name, 0.0)) * gaps_of(name) if name in fills else values

        matrix = np.array([constant, *map(values_of, numbers), *map(gaps_of, fills), columns[-1]]).T
        size = len(self.triangle)
        return replace(
            self, numbers=numbers, fills=fills, triangle=triangle_of(matrix[:size]), level_sums=matrix[size:]
        )

    def filled_with(self, term_means: Floats) -> RowSums:
        """With each number's mean in its gaps."""
        terms = self.number_terms
        return self.with_numbers(self.numbers, {name: float(term_means[terms[name]]) for name in self.fills})

    def without_unused_indicators(self) -> RowSums:
        """A number may have had gaps only in rows without a target."""
        if not self.fills:
            return self
        used = {name: self.fills[name] for name, term in self.indicator_terms.items() if self.triangle[:, term].any()}
        return self.with_numbers(self.numbers, used)

    def _with_categorical(self, names: Sequence[str], others: Mapping[str, States]) -> RowSums:
        """With these categorical columns. A new one has the type that it has among `others`, and only gaps."""
        spans = dict(zip(self.levels, pairwise(self.first_levels)))
        all_rows = len(self.level_sums)  # the place of a further level, which every row has
        sources = np.concatenate([np.arange(*spans.get(name, (all_rows, all_rows + 1))) for name in names])
        level_sums = np.vstack([self.level_sums, self.triangle[0, 0] * self.triangle[0]])
        pairs = np.pad(self.pair_weights(), (0, 1))
        pairs += pairs.T
        pairs[all_rows] = level_sums[:, 0]
        pairs[:, all_rows] = level_sums[:, 0]

        levels = {name: self.levels[name] if name in spans else States([], others[name].type) for name in names}
        bounds = pairwise(first_levels_of(levels.values()))
        tables = [pairs[np.ix_(sources[start:end], sources[end:])] for start, end in bounds]
        offsets = np.append(self.offsets, 0.0)[sources]
        return replace(self, levels=levels, level_sums=level_sums[sources], cross_tables=tables, offsets=offsets)

    def _among(self, levels: Mapping[str, States], places: Sequence[Integers]) -> RowSums:
        """Among more levels. In each column, the present states are at its `places`."""
        first_levels = first_levels_of(levels.values())
        count = first_levels[-1]
        if count == len(self.level_sums):
            return self
        places = [np.append(within, len(states)) for within, states in zip(places, levels.values())]
        among_all = np.concatenate([first + within for first, within in zip(first_levels, places)])
        level_sums = np.zeros((count, len(self.triangle)))
        level_sums[among_all] = self.level_sums
        offsets = np.zeros(count)
        offsets[among_all] = self.offsets

        cross_tables = []
        for column, present_end in enumerate(self.first_levels[1:]):
            start, end = first_levels[column : column + 2]
            table = np.zeros((end - start, count - end))
            table[np.ix_(places[column], among_all[present_end:] - end)] = self.cross_tables[column]
            cross_tables.append(table)
        return replace(self, levels=levels, level_sums=level_sums, cross_tables=cross_tables, offsets=offsets)

    def without(self, names: Collection[str]) -> RowSums:
        """Without these columns, whose offsets must be zero."""
        levels = {name: states for name, states in self.levels.items() if name not in names}
        is_kept = self.levels_outside(names)
        tables = [
            table[:, is_kept[end:]]
            for name, table, end in zip(self.levels, self.cross_tables, self.first_levels[1:])
            if name in levels
        ]
        narrowed = replace(
            self, levels=levels, level_sums=self.level_sums[is_kept], cross_tables=tables, offsets=self.offsets[is_kept]
        )
        numbers = tuple(name for name in self.numbers if name not in names)
        return narrowed.with_numbers(numbers, {name: fill for name, fill in self.fills.items() if name not in names})

    def to_content(self) -> Content:
        content = {field.name: getattr(self, field.name) for field in fields(self)}
        return content | {"levels": {name: states.arrow for name, states in self.levels.items()}}

    @classmethod
    def from_content(cls, content: Content) -> RowSums:
        numbers = checked_names(content["numbers"])
        levels = {name: checked_sorted_states(values) for name, values in content["levels"].items()}
        fills = {name: float(content["fills"][name]) for name in numbers if name in content["fills"]}
        require(all(abs(fill) < _LARGEST_IN_TRIANGLE for fill in fills.values()), "a number")
        size = len(numbers) + len(fills) + 2
        first_levels = first_levels_of(levels.values())
        count = first_levels[-1]

        triangle = checked_floats(content["triangle"], (size, size))
        require((abs(triangle) < _LARGEST_IN_TRIANGLE).all() and triangle[0, 0] ** 2 > 0, "an array")
        offsets = _checked_finite(content["offsets"], (count,))
        level_sums = _checked_finite(content["level_sums"], (count, size))
        cross_tables = [
            _checked_finite(table, (end - start, count - end))
            for table, (start, end) in zip(content["cross_tables"], pairwise(first_levels), strict=True)
        ]
        rows = int(content["rows"])
        require(rows > 0 and (level_sums[:, 0] >= 0).all(), "a count")
        return cls(numbers, fills, levels, triangle, level_sums, cross_tables, offsets, rows)


def _unite_numbers(one: RowSums, other: RowSums, order: Sequence[str]) -> tuple[tuple[str, ...], dict[str, float]]:
    """The numbers of both, and a fill for each that has a gap in either."""
    in_either = {*one.numbers, *other.numbers}
    numbers = tuple(name for name in order if name in in_either)
    fills: dict[str, float] = {}
    for name in set(one.numbers) ^ set(other.numbers):
        sums = one if name in one.numbers else other
        fills[name] = float(sums.triangle[0, 1 + sums.numbers.index(name)] / sums.triangle[0, 0])
    fills |= {**other.fills, **one.fills}
    return numbers, {name: fills[name] for name in numbers if name in fills}


def _checked_finite(array: np.ndarray, shape: tuple[int, ...]) -> Floats:
    require(np.isfinite(checked_floats(array, shape)).all(), "an array")
    return array
