"""Hold the cells of a source in a temporary file, column by column, and note the types that each column has."""

import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..markers import Markers
from .parts import Parts, may_round, split

BLOCK_CELLS = 2**18  # that are held as Python's objects at one time
_MOST_HELD_BYTES = 2**24  # a smaller store never reaches the disk


class _ByteRange(NamedTuple):
    offset: int
    size: int


class StoredBlock(NamedTuple):
    """Some rows of one file."""

    file: int  # its place in the table
    rows: int
    numbers: _ByteRange  # of the rows, as messages name them
    columns: dict[int, _ByteRange]  # by position. A column without values here has none


@dataclass
class ColumnTypes:
    """What a column's cells have been, in all blocks."""

    others: set[pa.DataType] = field(default_factory=set)  # than text
    has_text: bool = False
    has_words: bool = False  # text that is no marker of a missing value
    may_round: bool = False


class CellStore:
    def __init__(self, markers: frozenset[str]) -> None:
        self.markers = Markers(markers)
        self.blocks: list[StoredBlock] = []
        self.types: defaultdict[int, ColumnTypes] = defaultdict(ColumnTypes)
        self._file = tempfile.SpooledTemporaryFile(_MOST_HELD_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    @property
    def rows(self) -> int:
        return sum(block.rows for block in self.blocks)

    def add(self, file: int, numbers: Sequence[int], columns: Mapping[int, Sequence[Any]]) -> None:
        """Append a block: the numbers of its rows, and its columns by position. All come before the first reading."""
        extents = {}
        for position, values in columns.items():
            parts = split(values)
            for part in parts:
                self._note(self.types[position], part)
            if parts:
                extents[position] = self._write(parts)
        self.blocks.append(StoredBlock(file, len(numbers), self._write([pa.array(numbers, pa.int64())]), extents))

    def _note(self, types: ColumnTypes, part: pa.Array) -> None:
        if part.type == pa.string():
            types.has_text = True
            types.has_words = types.has_words or self.markers.tidy(part).null_count < len(part)
        else:
            types.others.add(part.type)
            types.may_round |= may_round(part)

    def parts(self, block: StoredBlock, position: int) -> Parts:
        return self._read(block.columns[position]) if position in block.columns else []

    def numbers(self, block: StoredBlock) -> np.ndarray:
        return self._read(block.numbers)[0].to_numpy()

    def _write(self, parts: Parts) -> _ByteRange:
        batch = pa.record_batch(parts, names=[""] * len(parts))
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        offset = self._file.tell()
        return _ByteRange(offset, self._file.write(sink.getvalue()))

    def _read(self, extent: _ByteRange) -> Parts:
        with self._lock:
            self._file.seek(extent.offset)
            content = self._file.read(extent.size)
        return pa.ipc.open_stream(content).read_next_batch().columns


def block_rows(width: int) -> int:
    """How many rows of this many cells make a block."""
    return max(1, BLOCK_CELLS // max(1, width))
