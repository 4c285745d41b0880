"""Gather a naive Bayes model's statistics from a table, in one pass."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import MISSING

from ...base.scorer import locate_inputs
from ...errors import InputError, quote
from ...features.classes import NO_CLASSES, Labelled, label
from ...features.kinds import CATEGORICAL
from ...features.targets import Examples, TargetAndWeights, require_target
from ...statistics import moments
from ...statistics.categories import check_cells
from ...statistics.counting import count, count_categories
from ...statistics.histogram import CELLS, count_bins, count_cells
from ...tables.batch import MatrixBatch
from ...tables.cells import is_date, type_of
from ...tables.forcing import with_kinds
from ...tables.matching import by_name, warn_of_lookalikes
from ...tables.table import Role, Table
from ...threads import ordered_map
from .options import GAUSSIAN, TEXT, Kind, Options
from .statistics import Statistics
from .words import count_words

_CATEGORIES, _HISTOGRAM, _MOMENTS, _WORDS, _BY_TYPE = range(5)  # which statistics a column gets
_LARGEST = 1e140  # for a Gaussian column


def gather(table: Table, y: Any, sample_weight: Any, options: Options, known: Statistics | None) -> Statistics:
    """The table's statistics, added to `known`."""
    require_target(y)
    named = [name for name in (y, sample_weight, *options.kinds, *options.ignore) if isinstance(name, str)]
    table.expect([*named, *(known.inputs if known else ())])
    supervision = TargetAndWeights(table, y, sample_weight, Role.CATEGORY)
    if options.kinds:
        supervision.table = with_kinds(table, options.forced_kinds(known.inputs if known else supervision.inputs))
    total = table.attempt(lambda: _Pass(supervision, options, known).run())
    before = known.text_values() if known else {}
    warn_of_lookalikes(own for own in total.text_values().items() if len(own[1]) > len(before.get(own[0], ())))
    return total


def check_learned(statistics: Any, table: Table, sample_weight: Any) -> Any:
    if not statistics.rows:
        lack = f"None of the rows of {table.origin} has a class" if statistics.unlabelled else None
        weighted = " of weight above zero" * (sample_weight is not None)
        raise InputError(f"{lack or f'There are no rows{weighted} in {table.origin}'}: nothing to learn from.")
    return statistics


def _store_for(kind: Kind) -> int:
    return {CATEGORICAL: _CATEGORIES, GAUSSIAN: _MOMENTS, TEXT: _WORDS}.get(
        kind if isinstance(kind, str) else "", _HISTOGRAM
    )


class _Pass:
    def __init__(self, supervision: TargetAndWeights, options: Options, known: Statistics | None) -> None:
        self.supervision, self.known, table = supervision, known, supervision.table
        if known is None:
            positions = self._choose_columns(options)
        else:
            self.inputs, self.ignored = known.inputs, known.ignored
            self.names = [name for name in known.inputs if name not in known.ignored]
            positions = locate_inputs(table, known.inputs, self.names)
        kinds = options.kinds_by_name(self.inputs, supervision.target or (known.target if known else None))
        self.cuts = {name: kind for name, kind in kinds.items() if not isinstance(kind, str)}
        self.default = _store_for(options.continuous)
        stores = {} if known is None else dict.fromkeys(known.categories, _CATEGORIES)
        if known is not None:
            stores |= dict.fromkeys(known.histograms, _HISTOGRAM) | dict.fromkeys(known.moments.names, _MOMENTS)
            stores |= dict.fromkeys(known.words, _WORDS)
        stores |= {name: _store_for(kind) for name, kind in kinds.items()}
        roles = {_CATEGORIES: Role.CATEGORY, _HISTOGRAM: Role.NUMBER, _MOMENTS: Role.NUMBER, _WORDS: Role.STATE}
        roles[_BY_TYPE] = Role.CATEGORY if self.default == _CATEGORIES else Role.ANY
        listed = [stores.get(name, _BY_TYPE) for name in self.names] if stores else [_BY_TYPE] * len(self.names)
        self.stores = np.array(listed) if stores else np.full(len(listed), _BY_TYPE)
        self.request = table.request(positions, [roles[store] for store in listed] if stores else roles[_BY_TYPE])
        if known is not None and table.is_text:
            self.request = self.request.knowing(known.number_ranges(), known.dates)
        self.total = known

    def _choose_columns(self, options: Options) -> Any:
        table, answers = self.supervision.table, self.supervision.positions
        ignored = by_name(dict.fromkeys(options.ignore), table.names, "ignore") if options.ignore else {}
        positions: Any = range(len(table.names))
        self.inputs, self.ignored = table.names, frozenset(ignored)
        self.names = list(table.names)
        if answers or ignored or table.named:
            self.inputs = self.supervision.inputs
            self.ignored = frozenset(self.inputs).intersection(ignored)
            self.names = [name for name in self.inputs if name not in ignored]
            positions = table.locate(self.names)
        if not self.names:
            raise InputError(f"There is no column in {table.origin} to learn from, besides the target.")
        return positions

    def run(self) -> Statistics:
        examples = self.supervision.read(self.request)
        # Later batches start their histograms as coarse as the first one's, which saves most of the work.
        self.shifts: dict[str, int] = {}
        if self.known is not None:
            self.shifts = {name: histogram.shift for name, histogram in self.known.histograms.items()}
        first = [self._measure(next(examples))] if self.default == _HISTOGRAM else []
        self.shifts |= {name: histogram.shift for part in first for name, histogram in part.histograms.items()}
        for part in chain(first, ordered_map(self._measure, examples)):
            self.total = part if self.total is None else self.total.plus(part)
        assert self.total is not None
        return self.total

    def _measure(self, examples: Examples) -> Statistics:
        labelled = label(examples)
        classes, weights = (labelled.classes, labelled.class_weights) if labelled else (NO_CLASSES, np.zeros(0))
        nothing = moments.Moments([], np.empty((5, len(classes), 0)))
        part = Statistics(self.inputs, self.ignored, self.supervision.target, classes, weights, nothing)
        part.rows = len(labelled.labels) if labelled else 0
        part.unlabelled = examples.batch.rows - part.rows
        if labelled is None:
            return part
        batch, stores, open_ones = (
            labelled.examples.batch,
            self.stores.copy(),
            (self.stores == _BY_TYPE).nonzero()[0],
        )
        stores[open_ones] = np.where(batch.continuous(open_ones), self.default, _CATEGORIES)
        for store, add in enumerate((self._add_categories, self._add_histograms, self._add_moments, self._add_words)):
            if len(positions := (stores == store).nonzero()[0]):
                add(part, labelled, positions)
        if not isinstance(batch, MatrixBatch):
            numeric = np.flatnonzero(stores != _CATEGORIES).tolist()
            part.dates = frozenset(self.names[at] for at in numeric if is_date(type_of(batch.columns[at])))
        return part

    def _add_categories(self, part: Statistics, labelled: Labelled, positions: Integers) -> None:
        batch, _, weights = labelled.examples
        if self.total is not None and (dropped := {n for n, c in self.total.categories.items() if not len(c.counts)}):
            positions = positions[[self.names[position] not in dropped for position in positions]]
        found = count_categories(batch, positions, labelled.labels, len(part.classes), weights)
        for position in positions.tolist():
            if (counts := found.get(position)) is not None:
                if pa.types.is_floating(counts.type) and np.isinf(counts.values).any():
                    raise batch.refuse_infinity(position)
                part.categories[self.names[position]] = counts
            if gaps := batch.rows - (counts.rows if counts else 0):
                part.missing[self.names[position]] = gaps

    def _add_histograms(self, part: Statistics, labelled: Labelled, positions: Integers) -> None:
        batch, _, weights = labelled.examples
        check_cells(CELLS * len(positions) // 8, len(part.classes))
        present = np.zeros(len(positions))
        for index, (position, column) in enumerate(zip(positions.tolist(), batch.each_record(positions))):
            name, rows = self.names[position], (column, labelled.labels, len(part.classes), weights)
            histogram = (
                count_bins(*rows, self.cuts[name])
                if name in self.cuts
                else count_cells(*rows, self.shifts.get(name, 0))
            )
            low, high, present[index] = histogram.extent()
            if low == -np.inf or high == np.inf:
                raise batch.refuse_infinity(position)
            if present[index]:
                part.histograms[name] = histogram
        part.missing += self._gaps(labelled, positions, present)

    def _add_moments(self, part: Statistics, labelled: Labelled, positions: Integers) -> None:
        batch, _, weights = labelled.examples
        names = self.names if len(positions) == len(self.names) else [self.names[at] for at in positions.tolist()]
        sums = moments.sum_moments(batch.records(positions), names, labelled.labels, len(part.classes), weights)
        low, high = sums.fields[moments.LOW], sums.fields[moments.HIGH]
        if low.min() < -_LARGEST or high.max() > _LARGEST:
            index = int(np.maximum(-low, high).max(axis=0).argmax())
            if np.maximum(-low, high)[:, index].max() == np.inf:
                raise batch.refuse_infinity(positions[index])
            raise InputError(f"Column {quote(names[index])} has numbers beyond {_LARGEST:g}, too large to square.")
        present = sums.fields[moments.WEIGHT].sum(axis=0)
        part.moments = sums if present.all() else sums.select(present > 0)
        part.missing += self._gaps(labelled, positions, present)

    def _add_words(self, part: Statistics, labelled: Labelled, positions: Integers) -> None:
        batch, _, weights = labelled.examples
        for position in positions.tolist():
            if counts := count_words(batch, position, labelled.labels, len(part.classes), weights):
                part.words[self.names[position]] = counts

    def _gaps(self, labelled: Labelled, positions: Integers, present: Floats) -> Counter[str]:
        batch, _, weights = labelled.examples
        gaps = batch.rows - present
        if len(weights):  # `present` is then a weight, and the cells have to be counted
            codes = count(batch.records(positions), labelled.labels, len(labelled.classes), weights[:0])
            gaps = np.array([rows[MISSING] for rows, _ in codes])
        return Counter({self.names[positions[index]]: int(gaps[index]) for index in gaps.nonzero()[0]})
