"""Tell records whose cells are all missing from the blank rows that a spreadsheet leaves.

A program writes such a record as bare separators, and a spreadsheet its empty rows in the same way. Between other
rows they are taken for records, since to lose one would put every later score beside the wrong row. Below the last
filled row they are taken for padding, unless every column has missing cells above. In a file with empty lines between
its rows, which no program writes, they are all skipped.
"""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .chunks import Chunk, count_lines
from .layout import FileLayout
from .parsing import parse


def are_empty(cells: pa.Array) -> np.ndarray:
    has_text = pc.and_not(pc.binary_length(cells).cast(pa.bool_()), pc.utf8_is_space(cells))
    return ~has_text.fill_null(False).to_numpy(zero_copy_only=False)


def _are_blank(columns: list[pa.Array]) -> np.ndarray:
    blank = np.ones(len(columns[0]), bool)
    for cells in columns:
        if blank.any():
            blank &= are_empty(cells)
    return blank


class _RowInChunk(NamedTuple):
    chunk: float  # its first line
    row: int


_FIRST = _RowInChunk(0, 0)
_NONE = _RowInChunk(np.inf, 0)


class BlankRows:
    """Those of one file. `rule` is the user's: "keep", "skip" or none."""

    def __init__(self, layout: FileLayout, rule: str | None) -> None:
        self.layout = layout
        self._skipped_from = {"keep": _NONE, "skip": _FIRST, None: None}[rule]
        self._lock = threading.Lock()

    def skipped(self, chunk: Chunk, columns: list[pa.Array]) -> np.ndarray:
        """Which rows of a chunk are no records. It may be called on any thread."""
        blank = _are_blank(columns)
        if not blank.any():
            return blank
        with self._lock:
            self._skipped_from = self._skipped_from or self._survey()
        if chunk.first_line <= self._skipped_from.chunk:
            blank[: self._skipped_from.row if chunk.first_line == self._skipped_from.chunk else None] = False
        return blank

    def _parsed(self) -> Iterator[tuple[Chunk, list[pa.Array]]]:
        for chunk in self.layout.chunks():
            yield chunk, list(parse(self.layout, chunk, range(len(self.layout.fields))).values())

    def _survey(self) -> _RowInChunk:
        """Where blank rows begin to be skipped."""
        padding = _NONE  # where no row is filled, there is no table to pad
        has_gap = np.zeros(len(self.layout.fields), bool)
        follows_blank_row = follows_empty_line = False
        for chunk, columns in self._parsed():
            filled = np.flatnonzero(~_are_blank(columns))
            rows = len(columns[0])
            if len(filled):
                if follows_empty_line or _has_empty_lines(chunk, columns):
                    return _FIRST
                padding = _RowInChunk(chunk.first_line, int(filled[-1]) + 1)
                has_gap |= [follows_blank_row or are_empty(cells[: padding.row]).any() for cells in columns]
            follows_blank_row |= rows > (filled[-1] + 1 if len(filled) else 0)
            follows_empty_line |= chunk.lines > _lines_of_rows(columns)
        return _NONE if has_gap.all() else padding


def _lines_of_rows(columns: list[pa.Array]) -> int:
    within_cells = sum(pc.sum(pc.count_substring(cells, "\n"), min_count=0).as_py() for cells in columns)
    return len(columns[0]) + within_cells


def _has_empty_lines(chunk: Chunk, columns: list[pa.Array]) -> bool:
    """Before the last row of a chunk."""
    return count_lines(chunk.data.rstrip(b" \r\n")) + 1 > _lines_of_rows(columns)
