"""Gather a regression's statistics from a table, in one pass."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, aligned_zeros
from fastbayes_kernels.columns.layout import COLUMN, FIRST_CODE
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.regression.least_squares import SPARE_COLUMNS, accumulate
from fastbayes_kernels.simd.vectors import LANES

from ..arguments import as_list, check_choice, items_of
from ..errors import InputError, quote
from ..features.encoder import Encoder
from ..features.identifiers import is_mostly_unique
from ..features.kinds import CATEGORICAL
from ..features.locating import locate_inputs
from ..features.targets import Examples, TargetAndWeights, require_target
from ..statistics.categories import CategoryCounts
from ..statistics.counting import count_categories
from ..statistics.labelling import Labelling
from ..tables.batch import Batch
from ..tables.cells import is_date, is_text, type_of
from ..tables.forcing import FORCED_KINDS, is_forced, with_kinds
from ..tables.matching import by_name, warn_of_lookalikes
from ..tables.states import States
from ..tables.table import Role, Table
from ..threads import ordered_map
from .statistics import NO_LEVELS, Statistics, check_size, starts_of

_NUMBER = "number"
_LARGEST = 1e140
_POWER_STEPS = 8
_MANY_ROWS, _WORST_CONDITION, _LEAST_UNEXPLAINED = 4096, 1e3, 1e-4


def _factor(products: Floats) -> Floats | None:
    """Cholesky's triangle from the upper half of the products, if they lose no more than three or four digits."""
    if not (np.isfinite(products).all() and products.diagonal().min() > 1e-280):
        return None
    lengths = np.sqrt(products.diagonal())
    scaled = products / np.outer(lengths, lengths)
    inputs = np.triu(scaled[:-1, :-1]) + np.triu(scaled[:-1, :-1], 1).T
    leading = np.cos(np.arange(len(inputs)))
    for _ in range(_POWER_STEPS):
        leading = inputs @ (leading / np.linalg.norm(leading))
    inputs.flat[:: len(inputs) + 1] -= np.linalg.norm(leading) / _WORST_CONDITION
    with contextlib.suppress(np.linalg.LinAlgError):
        np.linalg.cholesky(inputs)  # fails unless the least eigenvalue is above that share of the greatest
        triangle = np.linalg.cholesky(scaled.T).T
        if triangle[-1, -1] ** 2 > _LEAST_UNEXPLAINED:
            return triangle * lengths
    return None


def _count(batch: Batch, positions: Sequence[int]) -> dict[int, CategoryCounts]:
    if not batch.rows or not positions:
        return {}
    return count_categories(batch, np.array(positions, np.int64), Labelling.one_class(batch.rows))


def level_numbers(batch: Batch, levels: dict[str, States]) -> np.ndarray:
    """For the batch's first columns, each cell's place among all levels; negative for a gap."""
    if not levels:
        return np.empty((0, batch.rows), np.int32)
    encoder = Encoder.of_states(levels)
    codes = encoder.codes(encoder.encode(batch)).view(np.int32)
    return np.where(codes < FIRST_CODE, -1, codes + np.array(starts_of(levels)[:-1], np.int32)[:, None] - FIRST_CODE)


class Reader:
    """Its batches have the categorical columns first. The first rows settle each column's kind."""

    def __init__(
        self, table: Table, y: Any, sample_weight: Any, ignore: Any, kinds: Any, known: Statistics | None
    ) -> None:
        require_target(y)
        ignore, kinds = (
            as_list(ignore),
            dict(items_of(kinds, "kinds")),
        )
        table.expect(
            [
                name
                for name in (y, sample_weight, *ignore, *kinds, *(known.inputs if known else ()))
                if isinstance(name, str)
            ]
        )
        self.table, self.supervision, self.known = table, TargetAndWeights(table, y, sample_weight, Role.NUMBER), known
        if known is not None:
            self.inputs, self.ignored = known.inputs, known.left_out
            self.kinds = dict.fromkeys(known.levels, CATEGORICAL) | dict.fromkeys(known.numbers, _NUMBER)
        else:
            self.inputs = self.supervision.other_columns()
            self.ignored = by_name(dict.fromkeys(ignore, "ignored"), table.names, "ignore")
            self.kinds = by_name(kinds, self.inputs, "kinds")
        for name, kind in self.kinds.items():
            check_choice(kind, f"The kind of {quote(name)}", [CATEGORICAL, *FORCED_KINDS])
        if known is None:
            self.supervision.table = with_kinds(table, self.kinds)
            self.kinds = {name: _NUMBER if is_forced(kind) else kind for name, kind in self.kinds.items()}
        self.names = [name for name in self.inputs if name not in self.ignored]
        if not self.names:
            raise InputError(f"There is no column in {table.origin} to learn from, besides the target.")
        check_size(len(self.names), {})
        roles = [
            {CATEGORICAL: Role.CATEGORY, _NUMBER: Role.NUMBER}.get(self.kinds.get(name, ""), Role.ANY)
            for name in self.names
        ]
        self.request = table.request(
            locate_inputs(table, self.inputs, self.names, None) if known else table.locate(self.names), roles
        )
        if known is not None and table.is_text:
            self.request = self.request.knowing(dict(zip(known.numbers, map(tuple, known.ranges))), known.dates)

    def _settle(self, batch: Batch) -> None:
        continuous = dict(zip(self.names, batch.continuous(np.arange(len(self.names)))))
        words = [
            at
            for at, name in enumerate(self.names)
            if self.kinds.get(name, _NUMBER if continuous[name] else "") != _NUMBER
        ]
        doubtful = [at for at in words if self.names[at] not in self.kinds]
        found = _count(batch, doubtful)
        identifiers = [at for at, own in found.items() if is_mostly_unique(own)]
        self.left_out = self.ignored | {self.names[at]: "identifier" for at in identifiers}
        self.categorical = [at for at in words if at not in identifiers]
        self.numeric = sorted(set(range(len(self.names))) - set(words))
        self.dates = (
            self.known.dates
            if self.known
            else frozenset(self.names[at] for at in self.numeric if is_date(type_of(batch.columns[at])))
        )

    def read(self) -> Iterator[Examples]:
        examples = self.supervision.read(self.request)
        self._settle((first := next(examples)).batch)
        order = self.categorical + self.numeric
        return (own._replace(batch=own.batch.select(order)) for own in chain([first], examples))

    def gather(self, power: int = 1) -> Statistics:
        """The table's statistics, added to the known ones. The weights are raised to `power`."""

        def run() -> Statistics:
            total = self.known
            for part in ordered_map(lambda own: self._measure(own._replace(weights=own.weights**power)), self.read()):
                total = part if total is None else total.plus(part)
            assert total is not None
            return total

        total, before = self.table.attempt(run), self.known.levels if self.known else {}
        warn_of_lookalikes(
            (name, own.values) for name, own in total.levels.items() if len(own) > len(before.get(name, ()))
        )
        return total

    def _levels(self, batch: Batch) -> dict[str, States]:
        found = _count(batch, range(len(self.categorical)))
        levels = {self.names[at]: NO_LEVELS for at in self.categorical}
        for name, counts in ((self.names[self.categorical[at]], own) for at, own in found.items()):
            levels[name] = States(sorted(counts.values), pa.string() if is_text(counts.type) else counts.type)
        check_size(len(self.numeric), levels)
        return levels

    def _shifts(self, examples: Examples) -> Floats | None:
        """Rough means, if products look like they will do. That is tried on a few rows, unless they would be most."""
        (batch, answers, _), count = examples, len(self.numeric)
        if batch.rows < max(_MANY_ROWS, 2 * count):
            return None
        trial = batch.rows >= 16 * count
        numbers, rows = np.arange(len(self.categorical), len(batch.names)), max(256, 4 * count) if trial else 256
        head = np.column_stack([batch.head(numbers, rows).reshape(rows, -1), answers.head(np.zeros(1, int), rows)])
        if not len(head := head[(abs(head) < _LARGEST).all(axis=1)]):
            return None
        centred = np.column_stack([np.ones(len(head)), head - (means := head.mean(axis=0))])
        return None if trial and _factor(centred.T @ centred) is None else np.r_[0.0, means]

    def _measure(self, examples: Examples) -> Statistics:
        """By products where all the rows confirm that they are accurate, and otherwise by reflections."""
        if (shifts := self._shifts(examples)) is not None:
            part = self._accumulate(examples, shifts)
            if (triangle := _factor(part.triangle)) is not None:
                triangle[0] += triangle[0, 0] * shifts
                return replace(part, triangle=triangle)
        return self._accumulate(examples, np.empty(0))

    def _accumulate(self, examples: Examples, shifts: Floats) -> Statistics:
        (batch, answers, weights), first = examples, len(self.categorical)
        names, levels = [self.names[at] for at in self.numeric], self._levels(examples.batch)
        dates = {position for position, name in enumerate(names, first) if name in self.dates}
        batch.check_all_dates(range(first, first + len(names)), dates)
        if is_date(type_of(answers.columns[0])):
            raise InputError(f"The target {quote(answers.names[0])} holds dates. Convert it to a number, such as days.")
        columns = np.concatenate(
            [batch.records(np.arange(first, first + len(names))), answers.records(np.zeros(1, np.int64))], dtype=COLUMN
        )
        count, total, codes = len(columns) + 1, starts_of(levels)[-1], level_numbers(batch, levels)
        padded, ranges = -(-count // LANES) * LANES, np.empty((len(columns), 2, LANES))
        triangle, sums, pairs = (
            np.zeros((count, count + SPARE_COLUMNS)),
            np.zeros((total or 1, padded)),
            np.zeros((total or 1,) * 2),
        )
        ranges[:, 0], ranges[:, 1], gaps = np.inf, -np.inf, np.zeros(len(columns), np.int64)
        work = aligned_zeros(2 * (padded + SPARE_COLUMNS), TILE), np.zeros(-(-len(columns) // LANES) * TILE, np.int64)
        used = accumulate(columns, codes, weights, batch.rows, shifts, *work, triangle, sums, pairs, ranges, gaps)
        extent = np.column_stack([ranges[:, 0].min(axis=1), ranges[:, 1].max(axis=1)])
        for at in np.flatnonzero((extent[:, 0] < -_LARGEST) | (extent[:, 1] > _LARGEST)).tolist():
            owner, position = (batch, first + at) if at < len(names) else (answers, 0)
            if np.isinf(extent[at]).any():
                raise owner.refuse_infinity(position)
            raise InputError(
                f"Column {quote(owner.names[position])} has numbers beyond {_LARGEST:g}, too large to square."
            )
        missing = +Counter(dict(zip([*levels, *names, ""], [*(codes < 0).sum(axis=1).tolist(), *gaps.tolist()])))
        fields = (
            triangle[:, :count],
            sums[:total, :count],
            pairs[:total, :total],
            extent[:-1],
            used,
            batch.rows - used,
            missing,
        )
        return Statistics(self.inputs, self.supervision.target, self.left_out, names, self.dates, levels, *fields)
