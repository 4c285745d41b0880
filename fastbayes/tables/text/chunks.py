"""Cut a text file into chunks of whole records, which can be parsed apart."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...errors import InputError, quote
from ..files import File
from ..options import name_option
from .quote_masks import in_slices
from .quoting import Quoting, Text, end_of_lines, quoting_for

CHUNK_BYTES = 2**22
LONGEST_ROW = 2**26
BYTE_ORDER_MARK = "\ufeff".encode()

_RUN_OF_SPACES = re.compile(rb"[ \t]+")


class Chunk(NamedTuple):
    data: Text
    first_line: int  # from 1
    lines: int
    quoting: Quoting | None = None  # none unless it has quoted cells
    is_strict: bool = True  # whether its quotes were all as RFC 4180 has them
    may_span_lines: bool = False  # whether a cell may have several lines


class SwallowedRows:
    """Two stray quotes make one cell of the rows between them, and break no rule of CSV.

    They are suspected if every cell of several lines looks like such rows. One that does not shows that the file's
    writer knows how to quote.
    """

    def __init__(self, fewest_separators: int) -> None:
        self.fewest_separators = fewest_separators  # for a cell to look like rows
        self.cleared = False
        self._line: int | None = None

    @property
    def line(self) -> int | None:
        """Where the first suspect begins."""
        return None if self.cleared else self._line

    def search(self, chunk: Chunk) -> None:
        if self.cleared or chunk.quoting is None or not chunk.may_span_lines:
            return
        for start, separators in chunk.quoting.cells_of_several_lines(chunk.data):
            if separators < self.fewest_separators:
                self.cleared = True
                return
            if self._line is None:
                self._line = chunk.first_line + count_lines(chunk.data[:start])


class BrokenRecord(InputError):
    """A quote that is not closed, or a row past the limit."""


def refuse_encoding(file: File, encoding: str) -> InputError:
    return InputError(
        f"The file {file.name} is not {encoding.upper()} text. Name its encoding, such as cp1252 or utf-16, with "
        f"{name_option('encoding')}."
    )


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[pa.NativeFile]:
    """The file's text as UTF-8."""
    with file.reading("a table"), file.open_stream() as stream:
        try:
            yield pa.transcoding_input_stream(stream, encoding, "utf-8")
        except UnicodeError:
            raise refuse_encoding(file, encoding) from None


class Dialect:
    """How one file marks off its cells. Without a given `quote`, the whole file decides whether `"` is one."""

    def __init__(self, file: File, encoding: str, separator: str, aligned: bool, quote: str | None) -> None:
        self.file = file
        self.encoding = encoding
        self.separator = separator
        self.aligned = aligned  # whether a run of spaces is one separator
        self._quote = quote

    @property
    def _quoting(self) -> Quoting:
        return quoting_for(" \t" if self.aligned else self.separator, self._quote or '"')

    @cached_property
    def quote(self) -> str:
        """Tab-separated text often has no quoting. It has, if every quote is where a writer would put it."""
        if self._quote is not None:
            return self._quote
        quoted = Dialect(self.file, self.encoding, self.separator, self.aligned, '"')
        swallowed = SwallowedRows(1)
        try:
            for chunk in quoted.chunks(0, 1, tidy=False):
                if chunk.quoting is None and b'"' in chunk.data:
                    return ""
                if not chunk.is_strict and self._quoting.has_loose_quotes(chunk.data):
                    return ""
                swallowed.search(chunk)
        except BrokenRecord:
            return ""
        return "" if swallowed.line else '"'

    def chunks(self, offset: int, first_line: int, tidy: bool = True) -> Iterator[Chunk]:
        """From an offset in the text, where that line begins."""
        with open_text(self.file, self.encoding) as stream:
            stream.read(offset)
            rest: Text = b""
            room = self.file.version()[0] + 1  # a small file needs no large buffer
            complete = False
            while not complete:
                data = bytearray(len(rest) + max(min(CHUNK_BYTES, room), len(rest)))
                data[: len(rest)] = rest
                length = len(rest) + stream.readinto(memoryview(data)[len(rest) :])
                complete = length < len(data)
                del data[length:]
                chunk, rest = self.cut(data, complete, first_line, tidy)
                if chunk.data:
                    yield chunk
                first_line += chunk.lines
                room = CHUNK_BYTES
                if (complete and rest) or len(rest) > LONGEST_ROW:
                    raise self.refuse_record(rest, first_line)

    def cut(self, data: bytearray, complete: bool, first_line: int, tidy: bool = True) -> tuple[Chunk, Text]:
        """Take the whole records from the start of some text, and give the rest. `complete` says that none follows."""
        data = _without_byte_order_marks(data)
        end = len(data) if complete else end_of_lines(data, len(data))
        quoting = None
        is_strict = True
        may_span_lines = False
        if self._quote != "" and self._quoting.may_open_cell(data) and self.quote:
            quoting = self._quoting
            masks = quoting.masks(data, end)
            is_strict = masks.are_strict and not (complete and masks.ends_in_quotes)
            may_span_lines = masks.has_quoted_line_end or not is_strict
            if not is_strict:
                end = quoting.lenient_end(data, end)
            elif masks.ends_in_quotes:
                end = masks.end_of_records()
        rest = data[end:]
        del data[end:]  # a slice would be a copy
        records = quoting.tidied(data) if quoting and tidy and not is_strict else data
        if self.aligned:
            records = _with_single_spaces(records, quoting)
        return Chunk(records, first_line, count_lines(records), quoting, is_strict, may_span_lines), rest

    def refuse_record(self, rest: Text, line: int) -> BrokenRecord:
        start = rest[:400].splitlines()[0].decode(errors="replace")
        if not self.quote or self.quote.encode() not in rest:
            return BrokenRecord(f"Line {line:,} of {self.file.name} is longer than {LONGEST_ROW >> 20} MiB, the limit.")
        return BrokenRecord(
            f"A quote in line {line:,} of {self.file.name} is never closed: {quote(start)}. Close it or, if quotes "
            f"are plain text here, say so with {name_option('quote', 'none')}."
        )


def count_lines(data: Text) -> int:
    line_end = b"\n" if b"\n" in data else b"\r"
    return sum(int(np.count_nonzero(part == ord(line_end))) for _, part in in_slices(np.frombuffer(data, np.uint8)))


def _without_byte_order_marks(data: bytearray) -> bytearray:
    """Where files were joined, each may have brought one."""
    if BYTE_ORDER_MARK[:1] not in data:  # the search for one byte is far faster
        return data
    return data.removeprefix(BYTE_ORDER_MARK).replace(b"\n" + BYTE_ORDER_MARK, b"\n")


def _with_single_spaces(data: Text, quoting: Quoting | None) -> bytes:
    pieces = [(data, b"")] if quoting is None else quoting.split_at_quoted_cells(data)
    joined = b"".join(_squeezed(outside) + cell for outside, cell in pieces)
    return joined.strip(b" ")


def _squeezed(text: Text) -> bytes:
    text = _RUN_OF_SPACES.sub(b" ", text)
    for line_end in (b"\n", b"\r"):
        text = text.replace(b" " + line_end, line_end).replace(line_end + b" ", line_end)
    return text
