"""A chunk of a text file as columns, without the rows that are no records."""

from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError, quote
from ..batch import Place
from ..matching import fold
from .blank_rows import BlankRows, are_empty
from .chunks import Chunk
from .layout import FileLayout
from .parsing import parse


class Block:
    """The rows of one chunk. `cells` has the columns that were asked for, and the first one, by field.

    They are text. Those of the fields in `decimals` are floats, unless some cell of theirs is no plain number.
    """

    earlier_rows = 0  # of its file; known once the blocks before it have been parsed

    def __init__(
        self,
        layout: FileLayout,
        chunk: Chunk,
        fields: Iterable[int],
        decimals: Collection[int],
        blanks: BlankRows,
    ) -> None:
        self.layout = layout
        self.size = len(chunk.data)
        self.cells = parse(layout, chunk, {0, *fields, *_closing_field(layout)}, decimals)
        self.parsed_rows = len(self.cells[0])
        self.blank_rows = 0  # that were skipped
        self._kept: np.ndarray | None = None
        for field in _closing_field(layout):
            self._check_empty(self.cells[field], chunk)
        if len(layout.fields) > 1 and _may_have_other_rows(self.cells[0], layout):
            self._drop_other_rows(chunk, blanks)

    @property
    def rows(self) -> int:
        return len(self.cells[0])

    def last_first_cell(self) -> str:
        """The last cell of the first column that is not null."""
        cells = self.cells[0].drop_null()
        return str(cells[-1].as_py()) if len(cells) else ""

    def place(self, markers: frozenset[str]) -> Place:
        first = self.earlier_rows + 1
        numbers = range(first, first + self.rows) if self._kept is None else np.flatnonzero(self._kept) + first
        return Place(self.layout.dialect.file.name, numbers, markers)

    def _check_empty(self, cells: pa.Array, chunk: Chunk) -> None:
        filled = cells.filter(pa.array(~are_empty(cells)))
        if len(filled):
            raise InputError(
                f"The rows of {self.layout.dialect.file.name} have one field more than the header, and after line "
                f"{chunk.first_line:,} one holds {quote(filled[0].as_py())}. Give that column a name."
            )

    def _drop_other_rows(self, chunk: Chunk, blanks: BlankRows) -> None:
        width = len(self.layout.fields)
        has_all_text = [cells.type for cells in self.cells.values()] == [pa.string()] * width
        every = self.cells if has_all_text else parse(self.layout, chunk, range(width))
        columns = [every[field] for field in range(width)]
        blank = blanks.skipped(chunk, columns)
        self.blank_rows = int(blank.sum())
        dropped = blank | _repeated_headers(columns, self.layout)
        if dropped.any():
            self._kept = ~dropped
            kept = pa.array(self._kept)
            self.cells = {field: cells.filter(kept) for field, cells in self.cells.items()}


def _closing_field(layout: FileLayout) -> list[int]:
    return [len(layout.fields) - 1] if layout.fields[-1] is None else []


def _as_in_a_header(names: Iterable[str]) -> pa.Array:
    cases = {case for name in names for case in (name, name.lower(), name.upper(), name.title())}
    return pa.array([*cases, *(f"{name} " for name in cases)], pa.string())


def _may_have_other_rows(first_cells: pa.Array, layout: FileLayout) -> bool:
    """Whether some row begins as a blank row or a header would. Only then are all columns needed."""
    if first_cells.null_count:
        return True
    if first_cells.type != pa.string():
        return False
    names = layout.names if layout.may_repeat else []
    if not any(map(str.isdecimal, names)) and pc.ascii_is_decimal(first_cells).false_count == 0:
        return False  # ids often come first, and this test takes a tenth as long as the next
    is_name_or_empty = pc.is_in(first_cells, _as_in_a_header(["", *names]))
    return pc.or_(is_name_or_empty, pc.utf8_is_space(first_cells)).true_count > 0


def _repeated_headers(columns: list[pa.Array], layout: FileLayout) -> np.ndarray:
    """Where files were joined, each brought its header."""
    is_header = np.zeros(len(columns[0]), bool)
    if not layout.may_repeat:
        return is_header
    names = [name or "" for name in layout.fields]
    spellings = _as_in_a_header(names)
    suspects = np.arange(len(is_header))
    for cells in columns:
        if len(suspects):
            among = pc.is_in(pc.utf8_trim_whitespace(cells.take(suspects)).fill_null(""), spellings)
            suspects = suspects[among.to_numpy(zero_copy_only=False)]
    header = list(map(fold, names))
    for row in suspects.tolist():
        cells = [fold(column[row].as_py() or "") for column in columns]
        is_header[row] = cells == header
        if cells != header and sorted(cells) == sorted(header):
            raise InputError(
                f"The header of {layout.dialect.file.name} comes again further down, with its columns in another "
                "order. If files were joined to make it, give their folder or a glob in its place."
            )
    return is_header
