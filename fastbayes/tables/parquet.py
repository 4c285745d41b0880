"""One Parquet file, in any of its encodings."""

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError, quote
from ..threads import thread_count
from .arrow_types import declared_type, durations, fixed_width_values
from .files import PARQUET, File
from .regrouping import BATCH_BYTES, FEW_ROWS

_READ_BUFFER = 2**18  # for each column, so that memory does not grow with the row group
_MEASURED_ROWS = 128
_MOST_CODED_BYTES = 4  # stored for each row. Text that takes more is not mostly indices into a dictionary
_INTERVAL = np.dtype([("months", "<u4"), ("days", "<u4"), ("milliseconds", "<u4")])
_FOOTER_END = 8  # bytes: the footer's length, and the signature


class _ReadPlan(NamedTuple):
    """How to read a run of row groups."""

    dictionaries: list[str]  # the columns to read as such
    batch_rows: int
    groups: list[int] | None  # None for all


class ParquetFile:
    """Its columns' names and types, and its batches on request."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._version = file.version()
        with file.reading(PARQUET), file.open() as source:
            self.metadata, self._has_unknown_type = _read_metadata(source)
            schema = self._open(source).schema_arrow
        self.rows = self.metadata.num_rows
        self.names = schema.names
        self.types = {field.name: declared_type(field) for field in schema}
        self._intervals: set[str] = set()
        for name, dtype in self.types.items():
            if pa.types.is_fixed_size_binary(dtype):
                self._read_annotation(name)

    def _open(self, source: pa.NativeFile, coded: list[str] | None = None) -> pq.ParquetFile:
        return pq.ParquetFile(
            source,
            metadata=self.metadata,
            read_dictionary=coded,
            buffer_size=_READ_BUFFER,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # Spark's timestamps reach beyond what nanoseconds can count
        )

    @cached_property
    def _leaves(self) -> dict[str, list[int]]:
        """The stored columns that make up each of the table's."""
        schema = self.metadata.schema
        leaves: dict[str, list[int]] = {}
        for leaf in range(len(schema)):
            path = schema.column(leaf).path
            leaves.setdefault(path if path in self.types else path.partition(".")[0], []).append(leaf)
        return leaves

    def _read_annotation(self, name: str) -> None:
        """Arrow gives these as bare bytes."""
        column = self.metadata.schema.column(self._leaves[name][0])
        if column.logical_type.type == "UUID":
            self.types[name] = pa.uuid()
        elif column.converted_type == "INTERVAL":
            self.types[name] = pa.duration("us")
            self._intervals.add(name)

    def batches(self, names: list[str], coded: Container[str], rows: int) -> Iterator[pa.RecordBatch]:
        """At most `rows` at a time, and fewer if they are long. The `coded` columns may come as dictionaries."""
        if self.file.version() != self._version:
            raise InputError(f"{self.file.name} changed after it was opened. Open it again.")
        for name in names:
            if self._has_unknown_type and self.types[name] == pa.binary(16):
                raise InputError(f"Column {quote(name)} of {self.file.name} has 128-bit integers. Ignore or cast it.")
        with self.file.open() as source:
            is_short = self.rows <= FEW_ROWS
            plans = [_ReadPlan([], rows, None)] if is_short else self._plan(source, names, coded, rows)
            for plan in plans:
                reader = self._open(source, plan.dictionaries)
                for batch in reader.iter_batches(plan.batch_rows, plan.groups, names, use_threads=thread_count() > 1):
                    yield self._with_durations(batch)

    def _plan(self, source: pa.NativeFile, names: list[str], coded: Container[str], rows: int) -> list[_ReadPlan]:
        """A plan for each run of row groups whose rows are about equally long."""
        varying = [name for name in names if not pa.types.is_primitive(self.types[name])]
        groups = [self.metadata.row_group(group) for group in range(self.metadata.num_row_groups)]
        dictionaries = [name for name in varying if name in coded and self._is_coded(name, groups)]
        plain = [name for name in varying if name not in dictionaries]
        if not plain:
            return [_ReadPlan(dictionaries, rows, None)]
        # Repeated text takes little room in the file, so the first rows are measured as well.
        first = next(self._open(source).iter_batches(_MEASURED_ROWS, columns=plain, use_threads=False))
        leaves = [leaf for name in plain for leaf in self._leaves.get(name, ())]

        def batch_rows(group: int) -> int:
            stored = sum(groups[group].column(leaf).total_uncompressed_size for leaf in leaves)
            row_bytes = max(stored / max(1, groups[group].num_rows), first.nbytes / len(first), 1)
            fitting = max(1, int(BATCH_BYTES / row_bytes))
            power_of_two = 1 << (fitting.bit_length() - 1)
            return min(rows, power_of_two)

        return [_ReadPlan(dictionaries, size, list(run)) for size, run in groupby(range(len(groups)), batch_rows)]

    def _is_coded(self, name: str, groups: list[pq.RowGroupMetaData]) -> bool:
        """Whether a column is mostly stored as indices. Arrow makes no dictionary of the delta encodings."""
        chunks = [group.column(self._leaves[name][0]) for group in groups]
        if any(encoding.startswith("DELTA") for chunk in chunks for encoding in chunk.encodings):
            return False
        return sum(chunk.total_uncompressed_size for chunk in chunks) <= _MOST_CODED_BYTES * self.rows

    def _with_durations(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if not self._intervals:
            return batch
        for name in self._intervals.intersection(batch.schema.names):
            parts = fixed_width_values(batch[name], _INTERVAL)
            lengths = durations(batch[name], parts["months"], parts["days"], 1000 * parts["milliseconds"].astype(int))
            batch = batch.set_column(batch.schema.get_field_index(name), name, lengths)
        return batch


def _read_metadata(source: pa.NativeFile) -> tuple[pq.FileMetaData, bool]:
    """The footer, and whether it names a type that Arrow lacks, such as Polars' Int128."""
    try:
        return pq.read_metadata(source), False
    except pa.ArrowNotImplementedError:
        # Without the Arrow schema that Polars stored, the other columns can be read by their Parquet types.
        size = source.size()
        length = int.from_bytes(source.read_at(4, size - _FOOTER_END), "little") + _FOOTER_END
        footer = source.read_at(length, size - length).replace(b"ARROW:schema", b"ARROW:unread")
        return pq.read_metadata(pa.BufferReader(footer)), True
