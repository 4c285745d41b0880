"""Passes over a training table, which may lie on this machine or in a cluster's partitions."""

import functools
from collections.abc import Callable
from typing import Protocol

from ...features.kinds import ColumnOptions
from ...features.schema import Schema
from ...features.summary import TableSummary
from ...features.training_table import Addable, TrainingTable
from ...tables.table import Table
from ...tables.types import ColumnLike
from ...threads import ordered_map
from .examples import CodedExamples, ExampleBatches, ExampleCoder
from .weights import WeightSums


class TrainingParts(Protocol):
    is_local: bool

    def add_up[Total: Addable](self, measure: Callable[[TrainingTable], Total], guide: TableSummary | None) -> Total:
        """The sum of `measure` over the parts, each of which is opened with this guide."""


class LocalParts:
    """A table on this machine is one part."""

    is_local = True

    def __init__(self, table: Table, y: ColumnLike, sample_weight: ColumnLike | None, options: ColumnOptions) -> None:
        self._open = functools.partial(TrainingTable, table, y, sample_weight, options)
        self._without_guide = self._open()

    def add_up[Total: Addable](self, measure: Callable[[TrainingTable], Total], guide: TableSummary | None) -> Total:
        return measure(self._without_guide if guide is None else self._open(guide))


class CodedParts:
    """Passes over all rows, as codes."""

    def __init__(self, parts: TrainingParts, schema: Schema, weight_scale: float) -> None:
        self._parts = parts
        self._schema = schema
        self._weight_scale = weight_scale
        self._held: list[CodedExamples] | None = None

    def hold(self) -> None:
        """Keep them in memory from now on."""
        self._held = self.add_up(functools.partial(_as_batches, None)).batches

    def collect(self, choose: Callable[[CodedExamples], CodedExamples] | None = None) -> ExampleBatches:
        """All rows, or those that are chosen from each batch."""
        return self.add_up(functools.partial(_as_batches, choose))

    def add_up[Total: Addable](self, measure: Callable[[CodedExamples], Total]) -> Total:
        if self._held is not None:
            return functools.reduce(_plus, ordered_map(measure, self._held))
        return self._parts.add_up(functools.partial(_add_up_part, self._schema, self._weight_scale, measure), None)


def _plus[Total: Addable](one: Total, other: Total) -> Total:
    return one.plus(other)


def _as_batches(choose: Callable[[CodedExamples], CodedExamples] | None, examples: CodedExamples) -> ExampleBatches:
    return ExampleBatches([examples if choose is None else choose(examples)], WeightSums.of(examples.weights))


def _add_up_part[Total: Addable](
    schema: Schema, weight_scale: float, measure: Callable[[CodedExamples], Total], table: TrainingTable
) -> Total:
    coder = ExampleCoder(schema, weight_scale)

    def read() -> Total:
        return functools.reduce(_plus, ordered_map(lambda batch: measure(coder.encode(batch)), coder.read(table)))

    return table.table.attempt(read)
