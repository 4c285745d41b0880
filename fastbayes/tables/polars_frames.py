"""Polars' DataFrames and LazyFrames."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
lazy import polars as pl

from ..errors import InputError, quote
from .streams import ArrowTable, files_named_in
from .table import Table

_NOT_IN_ARROW = ("Int128", "UInt128", "Object")
_MOST_DIGITS = 38


class PolarsTable(ArrowTable):
    """Only the columns needed are exported, since Arrow lacks some of Polars' types."""

    def __init__(self, frame: Any) -> None:
        self.is_lazy = not hasattr(type(frame), "height")
        self.frame = frame
        self.names = tuple(frame.collect_schema() if self.is_lazy else frame.columns)
        self.rows = None if self.is_lazy else frame.height

    def local_files(self) -> Sequence[str]:
        return files_named_in(self.frame.explain(optimized=False)) if self.is_lazy else ()

    def row(self, index: int) -> Sequence[object]:
        return () if self.is_lazy else self.frame.select(self.names).row(index)

    def rereadable(self) -> Table:
        """A query may give other rows, or another order, each time that it runs."""
        return PolarsTable(self.frame.collect()) if self.is_lazy else self

    def _open(self, positions: list[int]) -> tuple[Sequence[pa.Field], Iterable[pa.RecordBatch]]:
        frame = self.frame
        if not self.is_lazy and tuple(frame.columns) != self.names:  # its owner has added or moved columns since
            frame = frame.select(self.names)
        types = frame.collect_schema().dtypes() if self.is_lazy else frame.dtypes
        if self.is_lazy or any(type(dtype).__name__ in _NOT_IN_ARROW for dtype in types):
            chosen = list(dict.fromkeys(positions))
            frame = frame.select([self._exportable(frame, position, types[position]) for position in chosen])
            positions = [chosen.index(position) for position in positions]
        reader = pa.RecordBatchReader.from_stream(frame.collect_batches() if self.is_lazy else frame)
        schema = reader.schema
        return [schema.field(position) for position in positions], (batch.select(positions) for batch in reader)

    def _exportable(self, frame: Any, position: int, dtype: Any) -> Any:

        column = pl.nth(position)
        kind = type(dtype).__name__
        if kind not in _NOT_IN_ARROW:
            return column
        if kind != "Object":
            digits = column.cast(pl.String).str.strip_prefix("-").str.len_bytes().max()
            if (frame.lazy().select(digits).collect().item() or 0) <= _MOST_DIGITS:
                return column.cast(pl.Decimal(_MOST_DIGITS, 0))
        name = quote(self.names[position])
        raise InputError(f"Column {name} has values of the type {kind} that Arrow cannot hold. Ignore it, or cast it.")
