"""The statistics of the count models: the sum of each column in each class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.encoding import copy_numbers
from fastbayes_kernels.scoring.feature_counts import DENSE_ROWS, NO_FLAW, Reading, SparseRows, add_dense, add_sparse

from ...base.contents import checked_weights
from ...base.mergeable import Statistics
from ...base.model_files import Content
from ...base.summary_contents import summary_from
from ...errors import InputError, quote
from ...features.classes import unite
from ...features.kinds import ColumnOptions
from ...features.summary import TableSummary
from ...features.training_table import TrainingTable
from ...statistics.categories import check_cells
from ...statistics.labelling import Labelling
from ...tables.batch import Batch, MatrixBatch
from ...tables.sparse import SparseBatch
from ...tables.states import States
from ...threads import ordered_map

ANY_FINITE = -float(np.finfo(float).max)
_BLOCK_CELLS = 2**17
_CLASS_GROUPS = 8


@dataclass(frozen=True)
class FeatureCounts(Statistics):
    counts: Floats  # (classes, the summary's names)

    def plus(self, other: Self) -> Self:
        summary = self.summary.plus(other.summary)
        if self.summary.names != other.summary.names:
            raise InputError("The models were fitted on columns in different orders.")
        united = unite(self.summary.classes, other.summary.classes)
        counts = _among_classes(self.counts, united.first, len(united.states))
        counts[united.second] += other.counts
        return type(self)(summary, counts)

    def widened(self, classes: States, places: Integers) -> Self:
        return type(self)(self.summary.widened(classes, places), _among_classes(self.counts, places, len(classes)))

    def without_identifiers(self, options: ColumnOptions) -> Self:
        private = super().without_identifiers(options)
        if not private.summary.withheld:
            return private
        is_withheld = [name in private.summary.withheld for name in private.summary.names]
        return replace(private, counts=np.where(is_withheld, 0.0, self.counts))

    def to_content(self) -> Content:
        return super().to_content() | {"counts": self.counts}

    @classmethod
    def from_content(cls, content: Content) -> Self:
        summary = summary_from(content["summary"])
        return cls(summary, checked_weights(content["counts"], (len(summary.classes), len(summary.names))))


def _among_classes(counts: Floats, places: Integers, classes: int) -> Floats:
    """A copy, in which the present classes are at `places`."""
    check_cells(counts.shape[1], classes)
    widened = np.zeros((classes, counts.shape[1]))
    widened[places] = counts
    return widened


def count_features(rows: TrainingTable, threshold: float, model: str) -> FeatureCounts:
    """The counts may take many megabytes, so every batch is added to the same array."""
    reading = Reading(threshold, 0.0 if np.isnan(threshold) else ANY_FINITE)

    def read() -> FeatureCounts:
        total: TableSummary | None = None
        counts = np.zeros((0, len(rows.names)))
        for examples in rows.examples():
            summary, labelled = rows.summarise_batch(examples, None)
            earlier = States([], summary.classes.type) if total is None else total.classes
            total = summary if total is None else total.plus(summary)
            if labelled is None:
                continue
            united = unite(earlier, labelled.classes)
            if len(united.states) > len(counts):
                counts = _among_classes(counts, united.first, len(united.states))
            labels = united.second.astype(np.uint32)[labelled.labelling.labels]
            labelling = Labelling(labels, len(counts), labelled.labelling.weights)
            _add_batch(labelled.examples.batch, labelling, reading, counts, model)
        assert total is not None
        return FeatureCounts(total, counts)

    return rows.table.attempt(read)


def _add_batch(batch: Batch, labelling: Labelling, reading: Reading, counts: Floats, model: str) -> None:
    labels, classes, weights = labelling
    if not isinstance(batch, SparseBatch):
        for rows, block in dense_blocks(batch, counts.shape[1]):
            check_dense(batch, rows, block, add_dense(block, labels[rows], weights[rows], reading, counts), model)
        return

    # Each thread takes some classes, so no two write to one place.
    order = labels.astype(np.uint16).argsort(kind="stable")
    first_classes = np.arange(1, _CLASS_GROUPS) * classes // _CLASS_GROUPS
    groups = np.split(order, labels[order].searchsorted(first_classes))
    matrix = SparseRows(batch.starts, batch.indices, batch.values)
    for flaw in ordered_map(lambda rows: add_sparse(matrix, rows, labels, weights, reading, counts), groups):
        check_sparse(batch, flaw, model)


def dense_blocks(batch: Batch, features: int) -> Iterator[tuple[slice, Floats]]:
    """The batch's first columns as rows of float64, a cache's worth at a time."""
    if isinstance(batch, MatrixBatch) and np.array_equal(batch.chosen[:features], np.arange(batch.matrix.shape[1])):
        matrix = batch.matrix
    else:
        columns = np.empty((features, batch.rows))
        copy_numbers(batch.records(np.arange(features)), columns)
        matrix = columns.T
    step = max(1, _BLOCK_CELLS // features // DENSE_ROWS) * DENSE_ROWS
    for start in range(0, batch.rows, step):
        rows = slice(start, start + step)
        yield rows, np.require(matrix[rows], float, ["C", "A", "W"])


def check_sparse(batch: SparseBatch, flaw: int, model: str) -> None:
    if flaw != NO_FLAW:
        row = int(batch.starts.searchsorted(flaw, "right")) - 1
        raise _refuse(batch, row, batch.indices[flaw], batch.values[flaw], model)


def check_dense(batch: Batch, rows: slice, block: Floats, flaw: int, model: str) -> None:
    if flaw != NO_FLAW:
        row, feature = divmod(flaw, block.shape[1])
        raise _refuse(batch, rows.start + row, feature, block.flat[flaw], model)


def _refuse(batch: Batch, row: int, feature: int, value: float, model: str) -> InputError:
    if not 0 <= feature < len(batch.names):
        return InputError(f"The sparse matrix is damaged: {batch.name_row(row)} has the column index {feature}.")
    cell = f"{value} in column {quote(batch.names[feature])}, {batch.name_row(row)}"
    if np.isfinite(value):
        return InputError(f"Negative values in data passed to {model} (input X): {cell}.")
    return InputError(f"{model} takes no NaN or infinity, but there is {cell}. A count that is absent should be zero.")
