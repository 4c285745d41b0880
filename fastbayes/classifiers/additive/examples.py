"""Training rows as codes: reading them, drawing a sample of them, and summing over them by cell."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.additive.cells import PlacedRows, add_values, find_places, sum_by_cell, sums_size
from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE

from ...features.encoder import Encoder, class_codes
from ...features.kinds import TEXT
from ...features.schema import Schema
from ...features.targets import Examples
from ...features.training_table import TrainingTable
from ...statistics.words import find_words
from ...tables.batch import Batch
from ...tables.states import States
from .design import Axes, TermDesign
from .weights import WeightSums


class Tokens(NamedTuple):
    """Each use of a known word in one text column, in the order of the rows."""

    rows: Integers
    words: Integers

    def take(self, rows: Integers, count: int) -> Tokens:
        """Those in these rows, which rise, out of `count`."""
        new_rows = np.full(count, -1)
        new_rows[rows] = np.arange(len(rows))
        renumbered = new_rows[self.rows]
        return Tokens(renumbered[renumbered >= 0], self.words[renumbered >= 0])


class CodedExamples(NamedTuple):
    codes: Codes  # (categorical and binned columns, rows)
    tokens: Sequence[Tokens]  # for each text column
    labels: Integers
    weights: Floats

    def take(self, rows: Integers) -> CodedExamples:
        tokens = [column.take(rows, len(self.labels)) for column in self.tokens]
        return CodedExamples(self.codes.take(rows, axis=1), tokens, self.labels[rows], self.weights[rows])

    def reweighted(self, factors: float | Floats) -> CodedExamples:
        return self._replace(weights=self.weights * factors)

    def in_parts(self, most_rows: int) -> Iterator[CodedExamples]:
        """Views of neighbouring rows."""
        for start in range(0, len(self.labels), most_rows):
            rows = slice(start, start + most_rows)
            tokens = []
            for column in self.tokens:
                first, last = column.rows.searchsorted([rows.start, rows.stop])
                tokens.append(Tokens(column.rows[first:last] - start, column.words[first:last]))
            yield CodedExamples(self.codes[:, rows], tokens, self.labels[rows], self.weights[rows])


class ExampleBatches(NamedTuple):
    """They add by standing side by side."""

    batches: list[CodedExamples]
    weight_sums: WeightSums  # of all the rows from which they were chosen

    def plus(self, other: ExampleBatches) -> ExampleBatches:
        return ExampleBatches(self.batches + other.batches, self.weight_sums.plus(other.weight_sums))

    def joined(self) -> CodedExamples:
        if len(self.batches) == 1:
            return self.batches[0]
        codes, tokens, labels, weights = zip(*self.batches)
        starts = np.cumsum([0, *map(len, labels)])
        joined_tokens = []
        for parts in zip(*tokens):
            rows = np.concatenate([part.rows + start for part, start in zip(parts, starts)])
            joined_tokens.append(Tokens(rows, np.concatenate([part.words for part in parts])))
        return CodedExamples(np.hstack(codes), joined_tokens, np.concatenate(labels), np.concatenate(weights))


class ExampleCoder:
    """Reads the features of a schema that was chosen from these very rows. Weights are multiplied by `weight_scale`."""

    def __init__(self, schema: Schema, weight_scale: float) -> None:
        texts = {name: feature for name, feature in schema.features.items() if feature.kind == TEXT}
        coded = {name: feature for name, feature in schema.features.items() if name not in texts}
        self._encoder = Encoder(coded, raw=list(texts))
        self._vocabularies = [feature.states for feature in texts.values() if feature.states is not None]
        self._classes = schema.classes
        self._weight_scale = weight_scale

    def read(self, table: TrainingTable) -> Iterator[Examples]:
        """One reading. Call it inside `table.table.attempt`."""
        position_of = dict(zip(table.names, table.positions))
        positions = [position_of[name] for name in self._encoder.names]
        return table.targets.read(self._encoder.request(table.table, positions))

    def encode(self, examples: Examples) -> CodedExamples:
        """The rows that have a class."""
        labels = class_codes(examples.answers, self._classes).astype(np.int64) - FIRST_CODE
        if labels.min(initial=0) < 0:
            examples = examples.filter(labels >= 0)
            labels = labels[labels >= 0]
        batch = examples.batch
        coded_columns = len(self._encoder.states)
        codes = self._encoder.known_codes(batch) if coded_columns else np.empty((0, len(labels)), np.uint32)
        texts = enumerate(self._vocabularies, coded_columns)
        tokens = [_find_tokens(batch, position, vocabulary) for position, vocabulary in texts]
        weights = examples.weights * self._weight_scale if len(examples.weights) else np.ones(len(labels))
        return CodedExamples(codes, tokens, labels, weights)


def _find_tokens(batch: Batch, position: int, vocabulary: States) -> Tokens:
    starts, places = find_words(batch, position, vocabulary)
    rows = np.arange(batch.rows).repeat(np.diff(starts))
    return Tokens(rows[places >= 0], places[places >= 0])


class PlacedExamples:
    """Rows that know their places on each axis. Two classes share one plane, and more have one each."""

    def __init__(self, examples: CodedExamples, axes: Axes, classes: int) -> None:
        self.examples = examples
        self.count = len(examples.labels)
        self.planes = planes_for(classes)
        self._classes = classes
        self._axes = axes
        self._places: list[Codes] = [np.zeros(self.count, np.uint32)]  # the addresses keep nothing alive
        self._addresses = np.array([self._places[0].ctypes.data])

    def take(self, rows: Integers) -> PlacedExamples:
        return PlacedExamples(self.examples.take(rows), self._axes, self._classes)

    @property
    def placed(self) -> PlacedRows:
        """Also on the axes that were made since it was last asked."""
        if len(self._addresses) < len(self._axes):
            fresh = np.empty((len(self._axes) - len(self._addresses), self.count), np.uint32)
            for number, places in enumerate(fresh, len(self._addresses)):
                axis = self._axes[number]
                find_places(self.examples.codes[axis.column], axis.places_of_codes(), places)
            self._places.append(fresh)
            self._addresses = np.append(self._addresses, fresh.ctypes.data + np.arange(len(fresh)) * fresh[0].nbytes)
        return PlacedRows(self._addresses, self.count)

    def observed(self) -> Floats:
        """(planes, rows): each row's weight in the plane of its class."""
        labels_of_planes = np.arange(self.planes) + (self.planes == 1)
        return (self.examples.labels == labels_of_planes[:, None]) * self.examples.weights

    def sum_by_cell(self, design: TermDesign, first: Floats, second: Floats) -> Floats:
        """From two arrays (planes, rows) to their sums (2, planes, all cells)."""
        sums = np.empty((2, self.planes, design.table.first_cells[-1]))
        sum_by_cell(design.table, self.placed, first, second, np.empty(sums_size(self.planes, design.largest)), sums)
        for term, words in enumerate(design.vocabularies):
            tokens = self.examples.tokens[term]
            sums[0, :, design.cells_of(term)] = sum_by_word(tokens, first, words)
            sums[1, :, design.cells_of(term)] = sum_by_word(tokens, second, words)
        return sums

    def logits(self, design: TermDesign, values: Floats) -> Floats:
        """(planes, rows): the sum of each row's terms, from values (planes, all cells)."""
        logits = np.zeros((self.planes, self.count))
        add_values(design.table, self.placed, values, logits)
        for term in range(len(design.vocabularies)):
            logits += sum_by_row(self.examples.tokens[term], values[:, design.cells_of(term)], self.count)
        return logits


def planes_for(classes: int) -> int:
    return 1 if classes == 2 else classes


def sum_by_word(tokens: Tokens, by_row: Floats, words: int) -> Floats:
    """From (planes, rows) to (planes, words)."""
    return np.array([np.bincount(tokens.words, plane[tokens.rows], words) for plane in by_row], float)


def sum_by_row(tokens: Tokens, by_word: Floats, rows: int) -> Floats:
    """From (planes, words) to (planes, rows)."""
    return np.array([np.bincount(tokens.rows, plane[tokens.words], rows) for plane in by_word], float)
