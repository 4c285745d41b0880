"""A table with its target and weights, from which folds are cut."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ..errors import InputError
from ..features.numbering import GAP, ValueNumbers
from ..features.targets import TargetAndWeights, as_column
from ..tables.batch import Batch, filter_cells
from ..tables.cells import to_floats
from ..tables.holdout import Subset
from ..tables.table import Role, Table
from ..tables.types import ColumnLike


class LabelledTable(NamedTuple):
    table: Table
    y: ColumnLike
    sample_weight: ColumnLike | None

    def visible_columns(self, role: Role) -> list[int]:
        """All but those that an array was taken from. Part of an array could no longer be traced to its column."""
        targets = TargetAndWeights(self.table, self.y, self.sample_weight, role)
        origins = self.table.attempt(targets.origins_of_arrays)
        return [position for position in range(len(self.table.names)) if position not in origins]

    def part(self, is_chosen: np.ndarray, columns: list[int]) -> LabelledTable:
        def part_of(source: ColumnLike) -> ColumnLike:
            return source if isinstance(source, str) else filter_cells(as_column(source, "y"), is_chosen)

        weights = None if self.sample_weight is None else part_of(self.sample_weight)
        return LabelledTable(Subset(self.table, is_chosen, columns), part_of(self.y), weights)


def read_value_numbers(table: Table, source: ColumnLike, argument: str, allows_gaps: bool = False) -> Integers:
    """A whole column, with a number for each of its values."""

    def read() -> Integers:
        numbering = ValueNumbers()
        parts = []
        for batch in _batches_of(table, source, argument, Role.CATEGORY):
            parts.append(numbering.of(batch, 0))
            if not allows_gaps:
                _check_no_gap(batch, parts[-1] == GAP, argument)
        return np.concatenate(parts)

    return table.attempt(read)


def read_numbers(table: Table, source: ColumnLike, argument: str, allows_gaps: bool = False) -> Floats:
    """A whole column of numbers or dates."""

    def read() -> Floats:
        parts = []
        for batch in _batches_of(table, source, argument, Role.NUMBER):
            parts.append(to_floats(batch.numbers(0)))
            if not allows_gaps:
                _check_no_gap(batch, np.isnan(parts[-1]), argument)
        return np.concatenate(parts)

    return table.attempt(read)


def _batches_of(table: Table, source: ColumnLike, argument: str, role: Role) -> Iterator[Batch]:
    column = TargetAndWeights(table, source, None, role, argument)
    return (examples.answers for examples in column.read(table.request([], role)))


def _check_no_gap(batch: Batch, is_gap: np.ndarray, argument: str) -> None:
    if is_gap.any():
        raise InputError(
            f"The option {argument} needs a value in every row, and {batch.name_row(int(is_gap.argmax()))} has none."
        )
