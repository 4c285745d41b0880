"""SciPy's sparse matrices, for count models."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from .batch import IN_MEMORY, Batch, Place
from .memory import positional_names
from .table import Request, Table

_BATCH_ENTRIES, _BATCH_ROWS = 2**22, 2**17


class SparseBatch(Batch):
    """Row i has the entries from starts[i] up to starts[i + 1]."""

    def __init__(
        self, starts: np.ndarray, indices: np.ndarray, values: np.ndarray, names: Any, start: int, place: Place
    ) -> None:
        super().__init__([], names, start, place)
        self.starts, self.indices, self.values = starts, indices, values

    def filter(self, kept: np.ndarray) -> Batch:
        lengths, span = np.diff(self.starts), slice(self.starts[0], self.starts[-1])
        starts, entries = np.r_[0, lengths[kept].cumsum()].astype(self.starts.dtype), kept.repeat(lengths)
        return SparseBatch(
            starts, self.indices[span][entries], self.values[span][entries], self.names, self.start, self._at(kept)
        )


class SparseTable(Table):
    named = False
    rows: int

    def __init__(self, matrix: Any) -> None:
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise InputError(f"A sparse matrix needs two axes of real numbers, not {matrix.shape} of {matrix.dtype}.")
        self.matrix, self.rows, self.names = matrix.tocsr(), matrix.shape[0], positional_names(matrix.shape[1])
        starts, entries = self.matrix.indptr, min(len(self.matrix.indices), len(self.matrix.data))
        if len(starts) != self.rows + 1 or starts[0] < 0 or starts[-1] > entries or (starts[1:] < starts[:-1]).any():
            raise InputError("The sparse matrix is damaged: its row pointers are out of order or out of range.")

    def without_duplicates(self) -> "SparseTable":
        """With one entry for each cell. The user's matrix does not change."""
        if self.matrix.has_canonical_format:
            return self
        matrix = self.matrix.copy()
        matrix.sum_duplicates()
        return SparseTable(matrix)

    def _read(self, request: Request) -> Iterator[Batch]:
        if len(request.names) != len(self.names):
            raise InputError("No column of a sparse matrix can be kept, or be the target.")
        starts, indices = np.ascontiguousarray(self.matrix.indptr), np.ascontiguousarray(self.matrix.indices)
        values = self.matrix.data
        values, start = np.ascontiguousarray(values, values.dtype if values.dtype in ("f8", "f4", "i8") else float), 0
        while True:
            end = min(
                self.rows,
                start + _BATCH_ROWS,
                max(start + 1, int(starts.searchsorted(int(starts[start]) + _BATCH_ENTRIES))),
            )
            yield SparseBatch(
                starts[start : end + 1], indices, values, self.names, start, Place(IN_MEMORY, range(start + 1, end + 1))
            )
            if (start := end) == self.rows:
                return
