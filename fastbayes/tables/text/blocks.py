"""Parse a chunk of a text file into columns of text, without the rows that are no records."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError, quote
from ..batch import Place
from ..matching import fold
from ..options import name_option
from .chunks import Chunk, refuse_encoding
from .layout import Layout
from .quoting import Text


class Block:
    """The rows of one chunk. `cells` has the columns that were asked for, and the first one, by field.

    They are text. Those of the fields in `decimals` are floats, unless some cell of theirs is no plain number.
    """

    earlier_rows = 0  # of its file; known once the blocks before it have been parsed

    def __init__(
        self,
        layout: Layout,
        chunk: Chunk,
        fields: Iterable[int],
        decimals: Collection[int],
        keeps_blank_rows: Callable[[], bool],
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
            self._drop_other_rows(chunk, keeps_blank_rows)

    @property
    def rows(self) -> int:
        return len(self.cells[0])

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

    def _drop_other_rows(self, chunk: Chunk, keeps_blank_rows: Callable[[], bool]) -> None:
        width = len(self.layout.fields)
        has_all_text = [cells.type for cells in self.cells.values()] == [pa.string()] * width
        every = self.cells if has_all_text else parse(self.layout, chunk, range(width))
        columns = [every[field] for field in range(width)]
        dropped = _repeated_headers(columns, self.layout)
        blank = blank_rows(columns)
        if blank.any() and not keeps_blank_rows():
            self.blank_rows = int(blank.sum())
            dropped |= blank
        if dropped.any():
            self._kept = ~dropped
            kept = pa.array(self._kept)
            self.cells = {field: cells.filter(kept) for field, cells in self.cells.items()}


def _closing_field(layout: Layout) -> list[int]:
    return [len(layout.fields) - 1] if layout.fields[-1] is None else []


def parse(layout: Layout, chunk: Chunk, fields: Collection[int], decimals: Collection[int] = ()) -> dict[int, pa.Array]:
    """These fields of every row. A cell is null if nothing at all is written there."""
    dialect = layout.dialect
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.replace(dialect.separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(field) for field in range(len(layout.fields))]
    types = {names[field]: pa.float64() if field in decimals else pa.string() for field in fields}
    reading = pa.csv.ReadOptions(use_threads=False, block_size=len(chunk.data) + 1, column_names=names)
    parsing = pa.csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char=dialect.quote if chunk.quoting else False,
        newlines_in_values=chunk.quoting is not None,
        ignore_empty_lines=len(names) > 1,  # in a single column, an empty line is a missing value
        invalid_row_handler=skip_if_blank,
    )
    converting = pa.csv.ConvertOptions(
        check_utf8=not chunk.data.isascii(),
        column_types=types,
        include_columns=list(types),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    with dialect.file.reading("a table"):
        try:
            table = pa.csv.read_csv(pa.BufferReader(pa.py_buffer(chunk.data)), reading, parsing, converting)
        except (pa.ArrowInvalid, UnicodeError) as error:
            if ragged:
                raise _refuse_ragged(layout, chunk, ragged[0]) from None
            if decimals:
                return parse(layout, chunk, fields)
            if not _is_utf8(chunk.data):
                raise refuse_encoding(dialect.file, dialect.encoding) from error
            raise
    return {int(name): _in_one_piece(cells) for name, cells in zip(types, table.columns)}


def _in_one_piece(cells: pa.ChunkedArray) -> pa.Array:
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def _is_utf8(data: Text) -> bool:
    try:
        data.decode()
    except UnicodeError:
        return False
    return True


def _refuse_ragged(layout: Layout, chunk: Chunk, row: Any) -> InputError:
    before = chunk.data[: max(0, chunk.data.find(b"\n" + row.text.encode() + b"\n"))]
    line = chunk.first_line + (before.count(b"\n") + 1 if before else row.number - 1)
    return InputError(
        f"A row of {layout.dialect.file.name} has {row.actual_columns} fields where the header has "
        f"{len(layout.fields)}: {quote(row.text)}, near line {line:,}. The file may be cut off, or hold a note or an "
        f"unquoted separator. If its separator is not {quote(layout.dialect.separator)}, name it with "
        f"{name_option('separator')}; {name_option('quote')} names another quote character."
    )


def are_empty(cells: pa.Array) -> np.ndarray:
    has_text = pc.and_not(pc.binary_length(cells).cast(pa.bool_()), pc.utf8_is_space(cells))
    return ~has_text.fill_null(False).to_numpy(zero_copy_only=False)


def blank_rows(columns: list[pa.Array]) -> np.ndarray:
    blank = np.ones(len(columns[0]), bool)
    for cells in columns:
        if blank.any():
            blank &= are_empty(cells)
    return blank


def _as_in_a_header(names: Iterable[str]) -> pa.Array:
    cases = {own for name in names for own in (name, name.lower(), name.upper(), name.title())}
    return pa.array([*cases, *(f"{name} " for name in cases)], pa.string())


def _may_have_other_rows(first_cells: pa.Array, layout: Layout) -> bool:
    """Whether some row begins as a blank row or a header would. Only then are all columns needed."""
    if first_cells.type != pa.string():
        return first_cells.null_count > 0
    if first_cells.null_count or pc.utf8_is_space(first_cells).true_count:
        return True
    names = layout.names if layout.may_repeat else []
    return bool(pc.is_in(first_cells, _as_in_a_header(["", *names])).true_count)


def _repeated_headers(columns: list[pa.Array], layout: Layout) -> np.ndarray:
    """Where files were joined, each brought its header."""
    found = np.zeros(len(columns[0]), bool)
    if not layout.may_repeat:
        return found
    names = [name or "" for name in layout.fields]
    spellings = _as_in_a_header(names)
    suspects = np.arange(len(found))
    for cells in columns:
        if len(suspects):
            among = pc.is_in(pc.utf8_trim_whitespace(cells.take(suspects)).fill_null(""), spellings)
            suspects = suspects[among.to_numpy(zero_copy_only=False)]
    header = list(map(fold, names))
    for row in suspects.tolist():
        cells = [fold(column[row].as_py() or "") for column in columns]
        found[row] = cells == header
        if cells != header and sorted(cells) == sorted(header):
            raise InputError(
                f"The header of {layout.dialect.file.name} comes again further down, with its columns in another "
                "order. If files were joined to make it, give their folder or a glob in its place."
            )
    return found
