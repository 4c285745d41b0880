"""The rows of a quantile fit, which reads them several times."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE

from ...features.training_table import TrainingTable
from ...tables.cells import to_floats
from ..design import Design
from ..summing import DesignColumns
from ..sums import RowSums

_MOST_HELD_CELLS = 2**26  # past this, each pass reads the table again


class DesignChunk(NamedTuple):
    """Rows without gaps, each times its weight."""

    design: Design
    y: Floats

    def take(self, rows: np.ndarray) -> DesignChunk:
        return DesignChunk(self.design.take(rows), self.y[rows])

    def residuals(self, beta: Floats) -> Floats:
        return self.y - self.design.times(beta)


class _ChunkReader:
    """Each iteration over it reads the table."""

    def __init__(self, rows: TrainingTable, sums: RowSums) -> None:
        positions = {name: position for position, name in enumerate(rows.names)}
        numeric = {name: positions[name] for name in sums.numbers}
        categorical = {name: positions[name] for name in sums.levels}
        self.rows = rows
        self.columns = DesignColumns(numeric, categorical, sums.levels)
        self.first_levels = sums.first_levels

    def __iter__(self) -> Iterator[DesignChunk]:
        for batch, answers, weights in self.rows.examples():
            codes = self.columns.codes(batch)
            design = Design.of(batch.records(self.columns.numeric_positions), codes, self.first_levels)
            y = to_floats(answers.numbers(0))
            chunk = (
                DesignChunk(design._replace(weights=weights), y * weights) if len(weights) else DesignChunk(design, y)
            )
            is_complete = ~np.isnan(design.numbers.sum(axis=0) + y) & (codes >= FIRST_CODE).all(axis=0)
            if is_complete.any():
                yield chunk if is_complete.all() else chunk.take(is_complete)


def read_chunks(rows: TrainingTable, sums: RowSums) -> Iterable[DesignChunk]:
    """The rows behind these sums, for any number of iterations."""
    reader = _ChunkReader(rows, sums)
    return list(reader) if sums.rows * len(rows.inputs) <= _MOST_HELD_CELLS else reader
