"""Where a text file's rows begin, and what their fields are called."""

import csv
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from ...errors import InputError, list_some, quote
from ..files import File
from ..matching import fold
from ..memory import positional_names
from ..options import SPACES, TextOptions, name_option
from ..spellings.recognising import is_number
from .chunks import BYTE_ORDER_MARK, LONGEST_ROW, Chunk, Dialect, open_text, refuse_encoding
from .header import FirstRows, Row
from .quoting import Text, end_of_lines
from .separators import find_dialect, spaced_width

HEAD_LINES = 100
_FIRST_READ = 2**15
_ENOUGH_BYTES = 2**20  # where lines are long, a few of them will do
_FEWEST_LINES = 3
_MOST_NULS = 0.1  # as a share. More betray UTF-16, or a file that is not text
_FIELD_LIMIT = threading.Lock()  # the csv module has one limit for the whole process


class FileLayout(NamedTuple):
    dialect: Dialect
    fields: tuple[str | None, ...]  # the name of each; none for R's row names, and after a closing separator
    offset: int  # of the first row, in the text
    first_line: int  # that row's, from 1
    may_repeat: bool  # whether a later row with the same cells as the header is the header again
    doubt: InputError | None = None  # the refusal for a job that does not settle it

    def chunks(self) -> Iterator[Chunk]:
        return self.dialect.chunks(self.offset, self.first_line)

    @property
    def names(self) -> list[str]:
        return [name for name in self.fields if name is not None]


class Head:
    """The first lines of a file."""

    def __init__(self, file: File, options: TextOptions) -> None:
        self.file = file
        self.options = options
        with open_text(file, options.encoding) as stream:
            text = _read_lines(stream)
            self.mark_length = len(BYTE_ORDER_MARK) * text.startswith(BYTE_ORDER_MARK)
            self.text = text[self.mark_length :]
            if self.text.decode().count("\0") > _MOST_NULS * len(self.text):
                raise refuse_encoding(file, options.encoding)

    @property
    def is_empty(self) -> bool:
        return not self.text.strip()

    @cached_property
    def dialect(self) -> Dialect:
        return find_dialect(self.file, self.text, self.options)

    @cached_property
    def _first_rows(self) -> FirstRows:
        chunk, rest = self.dialect.cut(bytearray(self.text), True, 1)
        rows = _split(chunk.data, self.dialect.separator, self.dialect.quote if chunk.quoting else None)
        if not rows and rest:
            raise self.dialect.refuse_record(rest, chunk.lines + 1)
        if not rows:
            raise InputError(f"The file {self.file.name} is empty.")
        return FirstRows(rows, self.options.markers)

    def layout(self, wanted: Sequence[str] = ()) -> FileLayout:
        """The header is found from the file alone. Only if it has none of the `wanted` names do they find another."""
        if self.options.header is False or isinstance(self.options.header, tuple):
            return self._without_header(self.options.header or positional_names(self._first_rows.width))
        layout = self._own_layout
        if not wanted or (layout.doubt is None and shares_names(layout.names, wanted)):
            return layout
        header = self._first_rows.header_naming(wanted)
        return layout if header is None else self._below(header)

    @cached_property
    def _own_layout(self) -> FileLayout:
        rows = self._first_rows
        header = rows.header()
        if header is not None:
            layout = self._below(header)
            return layout._replace(doubt=layout.doubt or self._doubt_of_spaces(header) or self._doubt_of_titles(header))
        first = rows.first_like_data
        if self.options.header is True:
            return self._below(first)
        return self._below(first)._replace(doubt=refuse_headless(self.file.name, first))

    def _doubt_of_titles(self, header: Row) -> InputError | None:
        """What is skipped as a title must not be a row that was split in the wrong places."""
        for row in self._first_rows.rows[: self._first_rows.rows.index(header)]:
            words = " ".join(row.cells).split()
            if sum(map(is_number, words)) > max(2, len(words) / 2):
                return InputError(
                    f"Line {row.lines:,} of {self.file.name} looks like a row, but lies above what seems to be the "
                    f"header. If the separator is not {quote(self.dialect.separator)}, name it with "
                    f"{name_option('separator')}, which also takes '{SPACES}'. Otherwise remove the line."
                )
        return None

    def _doubt_of_spaces(self, header: Row) -> InputError | None:
        if self.options.separator or len(header.cells) > 1 or self.dialect.separator == " ":
            return None
        words = len(header.cells[0].split())
        if words < 2 or spaced_width(self.text) not in (words, words + 1):
            return None
        return InputError(
            f"{self.file.name} has one column, {quote(header.cells[0])}, unless spaces part its columns. Say which "
            f"with {name_option('separator')}: '{SPACES}' if they do, and ',' if not."
        )

    def _without_header(self, names: Sequence[str]) -> FileLayout:
        width = self._first_rows.width
        if len(names) != width:
            raise refuse_width(self.file.name, len(names), width)
        return FileLayout(self.dialect, tuple(names), self.mark_length, 1, may_repeat=self.options.header is not False)

    def _below(self, header: Row) -> FileLayout:
        first_rows = self._first_rows
        below = [row.cells for row in first_rows.full_rows if row.lines > header.lines]
        fields: list[str | None] = list(header.cells)
        while below and len(fields) > first_rows.width and not fields[-1]:
            fields.pop()
        doubt = None
        if below and len(fields) == first_rows.width - 1:
            if not any(cells[-1] for cells in below):
                fields.append(None)
            elif len({cells[0] for cells in below}) == len(below):
                fields.insert(0, None)
                doubt = self._doubt_of_row_names(below)
        offset = self.mark_length + sum(map(len, self.text.splitlines(keepends=True)[: header.lines]))
        return FileLayout(self.dialect, tuple(fields), offset, header.lines + 1, self._may_repeat(header), doubt)

    def _doubt_of_row_names(self, rows: list[list[str]]) -> InputError | None:
        """R quotes its names. Without that sign, the extra field may be a last one, or half of a number like 1,5."""
        if self.options.header is True or self.text.lstrip().startswith(b'"'):
            return None
        are_digits = [all(map(str.isdecimal, column)) for column in zip(*rows)][1:]
        may_split_numbers = self.dialect.separator == "," and any(map(all, pairwise(are_digits)))
        if all(cells[-1] for cells in rows) and not may_split_numbers:
            return None
        return InputError(
            f"The rows of {self.file.name} have one field more than the header. If the first holds row names, as R "
            f"writes them, say so with {name_option('header', 'true')}. Otherwise mend the header or the rows."
        )

    def _may_repeat(self, header: Row) -> bool:
        """Not if the names could be one row's values."""
        if len(header.cells) == 1 or all(is_number(cell) or not cell for cell in header.cells):
            return False
        rows = self._first_rows
        return len(header.cells) != rows.width or not all(rows.recurs(header, field) for field in range(rows.width))


def refuse_headless(origin: str, first: Row) -> InputError:
    return InputError(
        f"{origin} seems to have no header: its first row, {list_some(first.cells, 5)}, looks like the "
        "others. Give the header option False or a list of names (--no-header or --header A,B,C on the command "
        "line), or True if that row is the header (--header true)."
    )


def refuse_width(origin: str, names: int, width: int) -> InputError:
    return InputError(f"The header option gives {names:,} names, but {origin} has {width:,} columns.")


def shares_names(names: Sequence[str], wanted: Sequence[str]) -> bool:
    return not set(names).isdisjoint(wanted) or not set(map(fold, names)).isdisjoint(map(fold, wanted))


def _read_lines(stream: pa.NativeFile) -> bytes:
    text = b""
    while True:
        wanted = max(_FIRST_READ, 3 * len(text))
        more = stream.read(wanted)
        text += more
        complete = len(more) < wanted
        lines = (text if complete else text[: end_of_lines(text, len(text))]).splitlines(keepends=True)
        filled = [number for number, line in enumerate(lines[: 100 * HEAD_LINES], 1) if not line.isspace()]
        has_enough = len(filled) >= HEAD_LINES or (len(text) >= _ENOUGH_BYTES and len(filled) >= _FEWEST_LINES)
        if complete or has_enough or len(text) > LONGEST_ROW:
            return b"".join(lines[: filled[:HEAD_LINES][-1]] if filled else lines)


def _split(text: Text, separator: str, quote_character: str | None) -> list[Row]:
    lines = [line.decode() for line in text.splitlines(keepends=True)]
    reader = csv.reader(lines, delimiter=separator, quotechar=quote_character)
    rows = []
    paragraph = 0
    with _FIELD_LIMIT:
        limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
        try:
            for fields in reader:
                cells = list(map(str.strip, fields))
                if any(cells):
                    rows.append(Row(cells, reader.line_num, paragraph))
                else:
                    paragraph += 1
        finally:
            csv.field_size_limit(limit)
    return rows
