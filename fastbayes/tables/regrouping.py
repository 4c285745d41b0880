"""Bring batches to a size that suits kernels and memory."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

BATCH_CELLS = 2**21
FEW_ROWS = 2**10  # so few are one batch, however long their cells
BATCH_BYTES = 2**24  # of the cells whose length varies, such as text
_VIEW_BYTES = 16  # which each cell has, whatever its length


def regroup(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """Split batches that are too long, in rows or bytes, and join those so short that Python's overhead would show."""
    batches = iter(batches)
    first = next(batches, None)
    if first is not None and 0 < first.num_rows <= FEW_ROWS:
        second = next(batches, None)
        if second is None:  # measuring it would take as long as scoring it
            yield first
            return
        batches = chain([second], batches)
    waiting: list[pa.RecordBatch] = []
    waiting_rows = waiting_bytes = 0
    for batch in chain([] if first is None else [first], batches):
        is_small = batch.get_total_buffer_size() <= BATCH_BYTES // 4
        varying = [] if is_small else varying_columns(batch.columns)
        for start, end in spans(varying, batch.num_rows, rows):
            waiting.append(batch.slice(start, end - start))
            waiting_rows += end - start
            waiting_bytes += batch.get_total_buffer_size() if is_small else _bytes(varying, start, end)
            if waiting_rows >= rows // 4 or waiting_bytes >= BATCH_BYTES // 2:
                yield from _joined(waiting)
                waiting = []
                waiting_rows = waiting_bytes = 0
    yield from _joined(waiting)


def varying_columns(columns: Iterable[Any]) -> list[pa.Array]:
    """Those whose cells may be of any length. A dictionary's cells are its indices."""
    arrays = [cells for cells in columns if isinstance(cells, pa.Array | pa.ChunkedArray)]
    return [
        cells for cells in arrays if not pa.types.is_primitive(cells.type) and not pa.types.is_dictionary(cells.type)
    ]


def spans(varying: list[pa.Array], total: int, rows: int) -> Iterator[tuple[int, int]]:
    """Runs of at most `rows` that cover a total, halved until these columns take no more bytes than a batch may."""
    start = 0
    while start < total:
        end = min(start + rows, total)
        while end - start > 1 and _bytes(varying, start, end) > BATCH_BYTES:
            end = (start + end) // 2
        yield start, end
        start = end


def _bytes(columns: list[pa.Array], start: int, end: int) -> int:
    return sum(_column_bytes(cells, start, end) for cells in columns)


def _column_bytes(cells: pa.Array, start: int, end: int) -> int:
    if _has_views(cells.type):  # Arrow cannot tell how much of their buffers a slice uses
        return max(0, cells.get_total_buffer_size() // len(cells) - _VIEW_BYTES) * (end - start)
    return cells[start:end].nbytes


def _has_views(dtype: pa.DataType) -> bool:
    return "_view" in str(dtype)


def _joined(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    if len(batches) < 2 or not batches[0].num_columns:
        return batches
    try:
        return [pa.concat_batches(batches)]
    except pa.ArrowException:  # dictionaries whose union does not fit their index type, or that hold nulls
        return batches
