"""Everything that a regression keeps of its training rows."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, Integers

from ..errors import InputError, TooLargeError, list_some, quote
from ..features.classes import unite
from ..tables.states import States

MOST_COEFFICIENTS = 5000


def check_size(numbers: int, levels: dict[str, States]) -> None:
    if (count := numbers + sum(map(len, levels.values()))) > MOST_COEFFICIENTS:
        widest = max(levels, key=lambda name: len(levels[name]), default=None)
        cause = f", {len(levels[widest]):,} of them for column {quote(widest)}" if widest else ""
        raise TooLargeError(
            f"The regression needs at least {count:,} coefficients{cause}; the limit is {MOST_COEFFICIENTS:,}. "
            "Ignore some columns, or group their values."
        )


def starts_of(levels: dict[str, States]) -> list[int]:
    return list(accumulate(map(len, levels.values()), initial=0))


@dataclass(frozen=True)
class Statistics:
    """The triangle's columns are a constant, the numbers and the target. Levels are in order, column by column."""

    inputs: tuple[str, ...]
    target: str | None
    left_out: dict[str, str]
    numbers: list[str]
    dates: frozenset[str]
    levels: dict[str, States]
    triangle: Floats  # R of the weighted rows
    sums: Floats  # (levels, triangle's columns)
    pairs: Floats  # (levels, levels): the weight of the rows with both, above the diagonal
    ranges: Floats  # (numbers, 2)
    rows: int
    incomplete: int  # further rows, left out for a gap in any column
    missing: Counter[str]  # by column; the target's are under ""

    def _among(self, places: Integers, count: int) -> tuple[Floats, Floats]:
        sums, pairs = np.zeros((count, len(self.triangle))), np.zeros((count, count))
        sums[places], pairs[np.ix_(places, places)] = self.sums, self.pairs
        return sums, pairs

    def plus(self, other: "Statistics") -> "Statistics":
        if (self.numbers, list(self.levels), self.dates) != (other.numbers, list(other.levels), other.dates):
            differing = (
                {*self.numbers} ^ {*other.numbers} | self.levels.keys() ^ other.levels.keys() | self.dates ^ other.dates
            )
            raise InputError(
                f"The fits differ in their columns' order or kinds: see {list_some(sorted(differing) or self.numbers)}."
            )
        if self.target and other.target and self.target != other.target:
            raise InputError(f"The models predict different columns: {quote(self.target)} and {quote(other.target)}.")
        levels, places, first = {}, ([np.empty(0, int)], [np.empty(0, int)]), 0
        for name, own in self.levels.items():
            levels[name], *found = unite(own, other.levels[name], f"Column {quote(name)}")
            for side, at in zip(places, found):
                side.append(first + at)
            first += len(levels[name])
        check_size(len(self.numbers), levels)
        (sums, pairs), (more_sums, more_pairs) = (
            own._among(np.concatenate(at), first) for own, at in zip((self, other), places)
        )
        return replace(
            self,
            target=self.target or other.target,
            levels=levels,
            triangle=np.asarray(np.linalg.qr(np.vstack([self.triangle, other.triangle]), "r")),
            sums=sums + more_sums,
            pairs=pairs + more_pairs,
            ranges=np.column_stack(
                [np.minimum(self.ranges, other.ranges)[:, 0], np.maximum(self.ranges, other.ranges)[:, 1]]
            ),
            rows=self.rows + other.rows,
            incomplete=self.incomplete + other.incomplete,
            missing=self.missing + other.missing,
        )


NO_LEVELS = States([], pa.null())
