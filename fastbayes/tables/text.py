"""CSV and TSV files.

Types are chosen from the first block of rows. If a later block does not fit them, the whole file is
surveyed and the job starts again, so the result never depends on where in the file an odd cell lies.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import InputError, quote
from ..threads import ordered_map, read_ahead
from .batch import Batch, Place
from .column_types import ColumnType, Misfit, Survey
from .files import File, partition_columns
from .layout import Layout, find_layout, find_separator, refuse_encoding, sample_lines
from .options import TextOptions
from .streams import empty_batch
from .table import ReadAgain, Request, Role, Table

_BLOCK_BYTES = 2**22
_SURVEYED_ROWS = 2**12
_TOTALS = r"^\s*(?i:(grand |sub)?totals?|sum):?\s*$"


class TextTable(Table):
    def __init__(self, files: list[File], options: TextOptions, origin: str) -> None:
        self.files, self.options, self.origin = files, options, origin
        self.markers = pa.array(sorted(options.markers), pa.string())
        self.sample = sample_lines(files[0], options)
        self.separator = find_separator(files[0], self.sample, options)
        self.partitions = partition_columns(files)
        self.settled: dict[tuple[int, Role], ColumnType] = {}  # from a survey of the whole file
        self.all_columns = False  # needed to tell a blank row from one whose wanted cells are empty
        self.expect(())

    def expect(self, names: Sequence[Any]) -> None:
        self.layout = find_layout(self.files[0], self.sample, self.separator, names)
        stored = self.layout.names
        names = (*stored, *(key for key in self.partitions if key not in stored))
        if names != getattr(self, "names", None):
            self.names, self.settled = tuple(names), {}

    def settle(self, request: Request) -> None:
        self.all_columns = True
        if not all(key in self.settled for key in _keys(request)):
            self.settled |= zip(_keys(request), self._survey(request, self._read_raw(request), whole_file=True))

    def _survey(self, request: Request, batches: Iterator[Batch], whole_file: bool) -> list[ColumnType]:
        surveys = [Survey(role, self.markers) for role in request.roles]
        for batch in batches:
            for position, survey in enumerate(surveys):
                survey.add(batch, position)
        conventions = {survey.convention for survey in surveys}
        for sides in ({".", ","}, {"day", "month"}):
            if given := sides & self.options.conventions:
                conventions = conventions - sides | given
        return [survey.decide(conventions, whole_file) for survey in surveys]

    def _read(self, request: Request) -> Iterator[Batch]:
        try:
            if all(key in self.settled for key in _keys(request)):
                types = [self.settled[key] for key in _keys(request)]
            else:
                types = self._guess(request)
            yield from ordered_map(lambda batch: _convert(batch, types), read_ahead(self._read_raw(request)))
        except Misfit:
            if self.all_columns and all(key in self.settled for key in _keys(request)):
                raise self.refuse_changed() from None
            self.settle(request)
            raise ReadAgain from None

    def _guess(self, request: Request) -> list[ColumnType]:
        first, *more = islice(self._read_raw(request, _BLOCK_BYTES // 4), 2)
        whole_file = not more and first.rows <= _SURVEYED_ROWS
        sample = first if whole_file else first.filter(np.arange(first.rows) < _SURVEYED_ROWS)
        return self._survey(request, iter([sample]), whole_file)

    def _read_raw(self, request: Request, block: int = _BLOCK_BYTES) -> Iterator[Batch]:
        """The requested columns as text, without blank rows."""
        start = self.blank_rows = 0
        for index, file in enumerate(self.files):
            layout = self.layout
            if index:
                layout = find_layout(file, sample_lines(file, self.options), self.separator, layout.names)
            folders = {
                name: self.partitions[name][index].cast(pa.string()) for name in self.names[len(self.layout.names) :]
            }
            fields = {name: _field(file, layout, name) for name in request.names if name not in folders}
            edges = range(len(layout.names)) if self.all_columns else (0, len(layout.names) - 1)
            types = dict.fromkeys([*map(str, edges), *fields.values()], pa.string())
            done, last = 0, None
            for last in _parse(file, layout, self.options, types, block):
                columns = [
                    last.column(fields[name]) if name in fields else pa.repeat(folders[name].as_py() or "", len(last))
                    for name in request.names
                ]
                place = Place(file.name, range(done + 1, done + len(last) + 1), self.options.markers)
                batch, done = Batch(columns, request.names, start, place), done + len(last)
                if (blank := _blank_rows(last, layout)) is not None:
                    if last.num_columns < len(layout.names):
                        raise Misfit
                    batch, last = batch.filter(~blank), last.filter(~blank)
                    self.blank_rows += int(blank.sum())
                start += batch.rows
                yield batch
            if last is not None and len(last):
                _check_last_row(file, layout, last, done)
        if not start:
            yield empty_batch([pa.string()] * len(request.names), request, self.origin)


def _keys(request: Request) -> list[tuple[int, Role]]:
    return list(zip(request.positions.tolist(), request.roles))


def _convert(batch: Batch, types: list[ColumnType]) -> Batch:
    batch.columns = [dtype.convert(cells) for dtype, cells in zip(types, batch.columns)]
    return batch


def _field(file: File, layout: Layout, name: str) -> str:
    if name not in layout.names:
        raise InputError(f"There is no column {quote(name)} in {file.name}, though other files have it.")
    return str(layout.names.index(name))


def _parse(
    file: File, layout: Layout, options: TextOptions, types: dict[str, pa.DataType], block: int
) -> Iterator[pa.RecordBatch]:
    """The columns in `types`, which are named by their positions."""
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.replace(layout.separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    reading = pa.csv.ReadOptions(
        use_threads=False,
        block_size=block,
        skip_rows=layout.skipped_lines,
        column_names=[str(position) for position in range(len(layout.names))],
        encoding=options.encoding,
    )
    parsing = pa.csv.ParseOptions(
        delimiter=layout.separator,
        quote_char='"' if layout.quoted else False,
        newlines_in_values=layout.quoted,
        invalid_row_handler=skip_if_blank,
    )
    converting = pa.csv.ConvertOptions(column_types=types, include_columns=list(types))
    with file.reading("a table"), file.open_stream() as stream:
        try:
            yield from pa.csv.open_csv(stream, reading, parsing, converting)
        except (pa.ArrowInvalid, UnicodeError) as error:
            if ragged:
                raise InputError(
                    f"A row of {file.name} has {ragged[0].actual_columns} fields where the header has "
                    f"{len(layout.names)}: {quote(ragged[0].text)}, near line {ragged[0].number}. The file may be "
                    "cut off, or hold a note or an unquoted separator."
                ) from None
            if isinstance(error, UnicodeError) or "UTF8" in str(error):
                raise refuse_encoding(file, options) from None
            if not any(sign in str(error) for sign in ("Empty CSV file", "Could not skip")):  # a header alone
                raise


def _blank_rows(batch: pa.RecordBatch, layout: Layout) -> np.ndarray | None:
    """Which rows have only empty cells, if any has. With a single column, such a row is a missing value."""
    blank = np.ones(len(batch), bool)
    for text in batch.columns:
        empty = pc.or_(pc.utf8_is_space(text), pc.invert(pc.binary_length(text).cast(pa.bool_())))
        if not empty.true_count:
            return None
        blank &= empty.to_numpy(zero_copy_only=False)
    return blank if blank.any() and len(layout.names) > 1 else None


def _check_last_row(file: File, layout: Layout, batch: pa.RecordBatch, number: int) -> None:
    first, last = (batch.column(str(at))[-1].as_py() for at in (0, len(layout.names) - 1))
    if last.endswith(("\n", "\r")) and layout.separator in last:
        raise InputError(f"A quote in row {number:,} of {file.name} is never closed: {quote(last)}.")
    if pc.indices_nonzero(pc.match_substring_regex(batch.column("0"), _TOTALS)).to_pylist() == [len(batch) - 1]:
        raise InputError(
            f"The last row of {file.name} starts with {quote(first)}: it looks like a totals row. Remove it."
        )
