"""The statistics and the scorer of the count models."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.encoding import copy_numbers
from fastbayes_kernels.columns.layout import Columns
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.scoring import feature_counts as kernel

from ...base.estimator import Training
from ...base.scorer import Output, Scorer, locate_inputs
from ...errors import InputError, quote
from ...features.classes import NO_CLASSES, Labelled, label, unite
from ...features.encoder import Encoder
from ...features.targets import TargetAndWeights, require_target
from ...statistics.categories import check_cells
from ...tables.batch import Batch, MatrixBatch
from ...tables.sparse import SparseBatch
from ...tables.states import States
from ...tables.table import Role, Table
from ...threads import ordered_map
from ..naive_bayes.likelihoods import padded_table

_BLOCK_CELLS, _CLASS_GROUPS = 2**17, 8


class FeatureCounts(NamedTuple):
    inputs: Sequence[str]
    target: str | None
    classes: States
    class_weights: Floats
    counts: Floats  # (classes, features)
    rows: int = 0
    unlabelled: int = 0

    def widened(self, classes: States, places: Integers) -> "FeatureCounts":
        """Always a copy."""
        check_cells(len(self.inputs), len(classes))
        weights, counts = np.zeros(len(classes)), np.zeros((len(classes), len(self.inputs)))
        weights[places], counts[places] = self.class_weights, self.counts
        return self._replace(classes=classes, class_weights=weights, counts=counts)

    def plus(self, other: "FeatureCounts") -> "FeatureCounts":
        if tuple(self.inputs) != tuple(other.inputs):
            raise InputError("The models were fitted on different columns.")
        classes, mine, theirs = unite(self.classes, other.classes)
        total = self.widened(classes, mine)
        total.class_weights[theirs] += other.class_weights
        total.counts[theirs] += other.counts
        return total._replace(rows=self.rows + other.rows, unlabelled=self.unlabelled + other.unlabelled)

    def training(self) -> Training:
        return Training(self.rows, self.unlabelled, {})


def _blocks(batch: Batch, features: int) -> Iterator[tuple[slice, Floats]]:
    """Dense rows as float64, a cache's worth at a time."""
    step = max(16, _BLOCK_CELLS // features & -16)
    if isinstance(batch, MatrixBatch) and np.array_equal(batch.chosen[:features], np.arange(batch.matrix.shape[1])):
        matrix = batch.matrix
    else:
        copy_numbers(batch.records(np.arange(features)), columns := np.empty((features, batch.rows)))
        matrix = columns.T
    for start in range(0, batch.rows, step):
        yield slice(start, start + step), np.require(matrix[start : start + step], float, ["C", "A", "W"])


def _refuse(batch: Batch, row: int, feature: int, value: float, model: str) -> InputError:
    if not 0 <= feature < len(batch.names):
        return InputError(f"The sparse matrix is damaged: {batch.name_row(row)} has the column index {feature}.")
    cell = f"{value} in column {quote(batch.names[feature])}, {batch.name_row(row)}"
    if np.isfinite(value):
        return InputError(f"Negative values in data passed to {model} (input X): {cell}.")
    return InputError(f"{model} takes no NaN or infinity, but there is {cell}. A count that is absent should be zero.")


def _check_sparse(batch: SparseBatch, flaw: int, model: str) -> None:
    if flaw >= 0:
        raise _refuse(
            batch, int(batch.starts.searchsorted(flaw, "right")) - 1, batch.indices[flaw], batch.values[flaw], model
        )


def _check_dense(batch: Batch, rows: slice, block: Floats, flaw: int, model: str) -> None:
    if flaw >= 0:
        raise _refuse(batch, rows.start + flaw // block.shape[1], flaw % block.shape[1], block.flat[flaw], model)


def gather(
    table: Table, y: Any, sample_weight: Any, known: FeatureCounts | None, threshold: float, model: str
) -> FeatureCounts:
    require_target(y)
    table.expect([name for name in (y, sample_weight) if isinstance(name, str)])
    supervision = TargetAndWeights(table, y, sample_weight, Role.CATEGORY)
    inputs = supervision.inputs if table.named else table.names
    start = known or FeatureCounts(inputs, supervision.target, NO_CLASSES, np.zeros(0), np.zeros((0, len(inputs))))
    if not start.inputs:
        raise InputError(f"There is no column in {table.origin} to learn from, besides the target.")
    request = table.request(locate_inputs(table, start.inputs, start.inputs), Role.NUMBER)

    def run() -> FeatureCounts:
        total = start
        for examples in supervision.read(request):
            labelled = label(examples)
            rows = len(labelled.labels) if labelled else 0
            if labelled:
                classes, old, places = unite(total.classes, labelled.classes)
                total = (
                    total.widened(classes, old) if total.counts is start.counts or len(classes) > len(old) else total
                )
                total.class_weights[places] += labelled.class_weights
                _add(
                    labelled._replace(labels=places.astype(np.uint32)[labelled.labels]), total.counts, threshold, model
                )
            total = total._replace(rows=total.rows + rows, unlabelled=total.unlabelled + examples.batch.rows - rows)
        return total

    return table.attempt(run)


def _add(labelled: Labelled, counts: Floats, threshold: float, model: str) -> None:
    (batch, _, weights), labels = labelled.examples, labelled.labels
    limits = threshold, 0.0 if threshold != threshold else kernel.LOWEST
    if not isinstance(batch, SparseBatch):
        for rows, block in _blocks(batch, counts.shape[1]):
            _check_dense(
                batch, rows, block, kernel.add_dense(block, labels[rows], weights[rows], *limits, counts), model
            )
        return
    order = labels.astype(np.uint16).argsort(kind="stable")
    groups = np.split(order, labels[order].searchsorted(np.arange(1, _CLASS_GROUPS) * len(counts) // _CLASS_GROUPS))
    matrix = batch.starts, batch.indices, batch.values
    for flaw in ordered_map(lambda rows: kernel.add_sparse(*matrix, rows, labels, weights, *limits, counts), groups):
        _check_sparse(batch, flaw, model)


class CountScorer(Scorer):
    """A row's joint log-likelihood is `offsets` plus its counts times `weights` (classes, features)."""

    has_zeros = False  # whether some weights may be minus infinity

    def __init__(
        self, statistics: FeatureCounts, prior: Floats, weights: Floats, offsets: Floats, threshold: float, model: str
    ) -> None:
        self.classes, self.inputs, self.target, self.prior = (
            statistics.classes,
            statistics.inputs,
            statistics.target,
            prior,
        )
        self.weights, self.offsets, self.threshold, self.model = weights, padded_table(offsets[None]), threshold, model
        self.used, self.encoder = self.inputs, Encoder([])
        self.encoder.roles = [Role.NUMBER] * len(self.inputs)
        self.table: Floats | None = None

    def score(self, batch: Batch, records: Columns, output: Output, place: int, tallies: Integers) -> int:
        if self.table is None:  # a finite floor, so that a count of zero times it is zero
            self.table = padded_table(np.maximum(self.weights, -1e200).T)
        sums = self.offsets.repeat(batch.rows, axis=0)
        if isinstance(batch, SparseBatch):
            _check_sparse(
                batch,
                kernel.weigh_sparse(batch.starts, batch.indices, batch.values, self.threshold, self.table, sums),
                self.model,
            )
        else:
            work = np.empty(16 * len(self.inputs))
            for rows, block in _blocks(batch, len(self.inputs)):
                _check_dense(
                    batch,
                    rows,
                    block,
                    kernel.weigh_dense(block, self.threshold, self.table, work, sums[rows]),
                    self.model,
                )
        if self.has_zeros:
            sums[sums < -1e150] = -np.inf
        return kernel.conclude(sums, output.form, place, np.zeros(sums.shape[1] * TILE), output.scores, output.best)
