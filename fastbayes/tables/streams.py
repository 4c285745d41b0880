"""Arrow streams: pyarrow's tables and readers, Polars, DuckDB, and anything else that exports one."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from ..errors import InputError
from .batch import IN_MEMORY, Batch, Place
from .table import Request, Table

BATCH_CELLS = 2**21


def regroup(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """Split batches longer than `rows`, and join those so short that Python's overhead would show."""
    waiting: list[pa.RecordBatch] = []
    waiting_rows = 0
    for batch in batches:
        for start in range(0, batch.num_rows, rows):
            waiting.append(batch.slice(start, rows))
            waiting_rows += waiting[-1].num_rows
            if waiting_rows >= rows // 4:
                yield from _joined(waiting)
                waiting, waiting_rows = [], 0
    yield from _joined(waiting)


def _joined(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    if len(batches) < 2 or not batches[0].num_columns:
        return batches
    try:
        return [pa.concat_batches(batches)]
    except pa.ArrowException:  # dictionaries whose union does not fit their index type, or that hold nulls
        return batches


def empty_batch(types: Iterable[pa.DataType], request: Request, origin: str) -> Batch:
    return Batch([pa.nulls(0, dtype) for dtype in types], request.names, 0, Place(origin, range(0)))


class StreamTable(Table):
    def __init__(self, data: Any) -> None:
        self.data, self.reader = data, pa.RecordBatchReader.from_stream(data)
        self.schema = self.reader.schema
        self.names = tuple(self.schema.names)
        self.rows = data.num_rows if isinstance(data, pa.Table | pa.RecordBatch) else getattr(data, "height", None)
        self.rows = self.rows if isinstance(self.rows, int) else None

    def _read(self, request: Request) -> Iterator[Batch]:
        if self.reader is None and isinstance(self.data, pa.RecordBatchReader):
            raise InputError("This stream has been read already. Open it again.")
        reader = self.reader if self.reader is not None else pa.RecordBatchReader.from_stream(self.data)
        self.reader, positions, start = None, request.positions.tolist(), 0
        cells = BATCH_CELLS if self.rows is None else 8 * BATCH_CELLS
        for batch in regroup((batch.select(positions) for batch in reader), request.batch_rows(cells)):
            end = start + batch.num_rows
            yield Batch(batch.columns, request.names, start, Place(IN_MEMORY, range(start + 1, end + 1)))
            start = end
        if not start:
            yield empty_batch([self.schema.types[position] for position in positions], request, IN_MEMORY)

    def rereadable(self) -> Table:
        """A stream that cannot start again is held in memory."""
        if self.rows is not None or type(self.data).__name__ == "DuckDBPyRelation":
            return self
        if self.reader is None:
            raise InputError("This stream has been read already. Open it again.")
        reader, self.reader = self.reader, None
        return StreamTable(reader.read_all())
