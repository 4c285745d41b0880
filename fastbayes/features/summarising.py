"""Summarise the columns of one batch."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, Integers

from ..errors import InputError, quote
from ..statistics.categories import check_cells
from ..statistics.counting import count_categories, count_missing, count_whole_numbers
from ..statistics.detail import count_in_detail
from ..statistics.distinctness import ValueSample
from ..statistics.histogram import CELLS, Histogram, count_bins
from ..statistics.labelling import Labelling
from ..statistics.moments import LARGEST_TO_SQUARE, sum_moments
from ..statistics.words import count_words
from ..tables.batch import Batch, MatrixBatch
from ..tables.cells import is_date, is_number, to_floats, type_of
from .identifiers import named_like_row_numbers
from .kinds import CATEGORICAL, DISCRETE, GAUSSIAN, NUMBER, TEXT, ColumnOptions, Kind
from .summary import TableSummary

_FEW_VALUES = 256  # whole numbers in a range, or values in a dictionary


class Store(IntEnum):
    """Where in a summary a column goes."""

    CATEGORIES = 0
    HISTOGRAMS = 1
    MOMENTS = 2
    WORDS = 3
    RANGES = 4  # which the model's own kernel fills
    BY_TYPE = 5  # as numbers go, if it holds numbers; otherwise to the categories
    NOWHERE = 6


_STORES = {CATEGORICAL: Store.CATEGORIES, GAUSSIAN: Store.MOMENTS, TEXT: Store.WORDS, NUMBER: Store.RANGES}


def store_for(kind: Kind) -> Store:
    return _STORES.get(kind, Store.HISTOGRAMS) if isinstance(kind, str) else Store.HISTOGRAMS


class Summariser:
    """Fills the summaries of batches whose first columns are `names`. Any number of threads may use it."""

    def __init__(
        self, names: tuple[str, ...], stores: Integers, kinds: Mapping[str, Kind], options: ColumnOptions
    ) -> None:
        self.names = names
        self.stores = stores
        self.options = options
        self._cuts = {name: kind for name, kind in kinds.items() if not isinstance(kind, str)}

    def stores_in(self, batch: Batch) -> Integers:
        """With the columns of no fixed kind decided by their types."""
        stores = self.stores.copy()
        undecided = (stores == Store.BY_TYPE.value).nonzero()[0]
        for_numbers = store_for(self.options.numbers).value
        stores[undecided] = np.where(batch.continuous(undecided), for_numbers, Store.CATEGORIES.value)
        return stores

    def fill(self, summary: TableSummary, batch: Batch, labelling: Labelling, guide: TableSummary | None) -> None:
        """`guide` is the summary of other rows, to which this one will be added."""
        self._sample_row_numbers(summary, batch)
        if self.options.only_numbers:
            return
        stores = self.stores_in(batch)
        present = set(stores.tolist())
        if Store.CATEGORIES in present:
            self._add_categories(summary, batch, _positions(stores, Store.CATEGORIES), labelling, guide)
        if Store.HISTOGRAMS in present:
            self._add_histograms(summary, batch, _positions(stores, Store.HISTOGRAMS), labelling, guide)
        if Store.MOMENTS in present:
            self._add_moments(summary, batch, _positions(stores, Store.MOMENTS), labelling)
        if Store.WORDS in present:
            self._add_words(summary, batch, _positions(stores, Store.WORDS), labelling)
        if not isinstance(batch, MatrixBatch):
            others = np.flatnonzero(stores != Store.CATEGORIES.value).tolist()
            dated = [position for position in others if is_date(type_of(batch.columns[position]))]
            summary.dates = frozenset(self.names[position] for position in dated)

    def _sample_row_numbers(self, summary: TableSummary, batch: Batch) -> None:
        if not batch.columns:  # a sparse matrix, whose columns have no names
            return
        for position in named_like_row_numbers(self.names):
            name = self.names[position]
            is_wanted = name not in summary.declared and name not in summary.withheld
            if is_wanted and is_number(type_of(batch.columns[position])):
                summary.samples[name] = ValueSample.of(to_floats(batch.numbers(position)))

    def _add_categories(
        self, summary: TableSummary, batch: Batch, positions: Integers, labelling: Labelling, guide: TableSummary | None
    ) -> None:
        if self.options.numbers == DISCRETE:
            self._note_orders(summary, batch, positions)
        if self.options.values_only and guide is not None:
            may_be_new = [self._may_have_new_values(batch, position, guide) for position in positions.tolist()]
            positions = positions[may_be_new]

        found = count_categories(batch, positions, labelling)
        for position in positions.tolist():
            counts = found.get(position)
            present = 0
            if counts is not None:
                if pa.types.is_floating(counts.type) and np.isinf(counts.values).any():
                    raise batch.refuse_infinity(position)
                summary.categories[self.names[position]] = counts
                present = counts.rows
            if present < batch.rows:
                summary.missing[self.names[position]] = batch.rows - present

    def _note_orders(self, summary: TableSummary, batch: Batch, positions: Integers) -> None:
        for position in positions.tolist():
            dtype = type_of(batch.columns[position])
            if pa.types.is_dictionary(dtype) and dtype.ordered:
                summary.orders[self.names[position]] = batch.columns[position].dictionary.to_pylist()

    def _may_have_new_values(self, batch: Batch, position: int, guide: TableSummary) -> bool:
        cells = batch.columns[position]
        known = guide.categories.get(self.names[position])
        if known is None or not pa.types.is_dictionary(type_of(cells)) or len(cells.dictionary) > _FEW_VALUES:
            return True
        return not known.places.keys() >= set(cells.dictionary.to_pylist())

    def _add_histograms(
        self, summary: TableSummary, batch: Batch, positions: Integers, labelling: Labelling, guide: TableSummary | None
    ) -> None:
        check_cells(CELLS * len(positions) // 8, labelling.classes)
        if self.options.numbers == DISCRETE:
            positions = self._add_whole_numbers(summary, batch, positions, labelling)

        guides = {} if guide is None else guide.histograms
        weights = np.zeros(len(positions))
        for index, (position, column) in enumerate(zip(positions.tolist(), batch.each_record(positions))):
            name = self.names[position]
            if name in self._cuts:
                histogram = count_bins(column, labelling, self._cuts[name])
            else:
                histogram = count_in_detail(column, labelling, guides.get(name))
            extent = histogram.extent()
            if extent.low == -np.inf or extent.high == np.inf:
                raise batch.refuse_infinity(position)
            if extent.weight:
                summary.histograms[name] = histogram
                weights[index] = extent.weight
        self._note_missing(summary, batch, positions, labelling, weights)

    def _add_whole_numbers(
        self, summary: TableSummary, batch: Batch, positions: Integers, labelling: Labelling
    ) -> Integers:
        """Small whole numbers are counted several times faster by value. Returns the other positions."""
        is_free = np.array([self.names[position] not in self._cuts for position in positions.tolist()])
        found = count_whole_numbers(batch, positions[is_free & batch.continuous(positions)], labelling, _FEW_VALUES)
        for position, counts in found.items():
            summary.histograms[self.names[position]] = Histogram.of_values(counts)
            if counts.rows < batch.rows:
                summary.missing[self.names[position]] = batch.rows - counts.rows
        return positions[[position not in found for position in positions.tolist()]]

    def _add_moments(self, summary: TableSummary, batch: Batch, positions: Integers, labelling: Labelling) -> None:
        names: Sequence[str] = self.names
        if len(positions) < len(self.names):
            names = [self.names[position] for position in positions.tolist()]
        moments = sum_moments(batch.records(positions), names, labelling)
        fields = moments.by_class
        if fields.low.min() < -LARGEST_TO_SQUARE or fields.high.max() > LARGEST_TO_SQUARE:
            sizes = np.maximum(-fields.low, fields.high).max(axis=0)
            raise refuse_large_numbers(batch, int(positions[sizes.argmax()]), sizes.max())

        weights = fields.weight.sum(axis=0)
        if not weights.all():
            moments = moments.of_columns([name for name, weight in zip(names, weights) if weight])
        summary.moments = moments
        self._note_missing(summary, batch, positions, labelling, weights)

    def _add_words(self, summary: TableSummary, batch: Batch, positions: Integers, labelling: Labelling) -> None:
        for position in positions.tolist():
            counts = count_words(batch, position, labelling)
            if counts is not None:
                summary.words[self.names[position]] = counts

    def _note_missing(
        self, summary: TableSummary, batch: Batch, positions: Integers, labelling: Labelling, weights: Floats
    ) -> None:
        """`weights` are those of each numeric column's values. Without sample weights, they count its rows."""
        missing = np.array(count_missing(batch, positions)) if labelling.is_weighted else batch.rows - weights
        for index in missing.nonzero()[0].tolist():
            summary.missing[self.names[positions[index]]] = int(missing[index])


def _positions(stores: Integers, store: Store) -> Integers:
    return (stores == store.value).nonzero()[0]


def refuse_large_numbers(batch: Batch, position: int, size: float) -> InputError:
    """For a column whose numbers are to be squared, and reach this size."""
    if size == np.inf:
        return batch.refuse_infinity(position)
    return InputError(
        f"Column {quote(batch.names[position])} has numbers beyond {LARGEST_TO_SQUARE:g}, too large to square."
    )
