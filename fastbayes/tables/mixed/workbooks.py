"""The table on a sheet of one or more workbooks."""

import re
from collections.abc import Sequence
from itertools import batched
from typing import Any, NamedTuple

from ...errors import InputError
from ..files import File, refuse_absent_column
from ..matching import fold
from ..memory import positional_names
from ..options import TextOptions
from ..spellings.spelling import CellSpelling
from ..table import Role
from ..text.header import FirstRows, Row
from ..text.layout import HEAD_LINES, refuse_headless, refuse_width, shares_names
from ..text.rows import TOTALS, refuse_totals
from ..text.table import match_fields
from .files import MixedFiles
from .sheets import Sheet, read_sheet
from .store import CellStore, StoredBlock, block_rows
from .table import ColumnReader

SheetRows = dict[int, list[Any]]  # by their number on the sheet


class _Header(NamedTuple):
    names: Sequence[str]  # for each column of the sheet
    row: int  # its number, or 0 if it is not on the sheet
    doubt: InputError | None = None  # the refusal for a job that does not settle it


class _SheetHead:
    """The first rows of a sheet, as text, among which the header is found as in a text file."""

    def __init__(self, sheet: Sheet, options: TextOptions) -> None:
        self.origin = sheet.origin
        self.option = options.header
        rows: list[Row] = []
        for number, cells in enumerate(sheet.rows, 1):
            if not _is_blank(cells):
                rows.append(Row(list(map(_text_of, cells)), number, number - len(rows) - 1))
            if len(rows) == HEAD_LINES:
                break
        if not rows:
            raise InputError(f"There are no cells in {self.origin}.")
        self.first_rows = FirstRows(rows, options.markers)
        self.used = [any(cell is not None for cell in column) for column in zip(*sheet.rows)]

    def header(self, wanted: Sequence[str]) -> _Header:
        """Only if the sheet's own header has none of the `wanted` names do they find another."""
        if self.option is False or isinstance(self.option, tuple):
            return self._given(self.option or positional_names(sum(self.used)))
        own = self._own()
        if not wanted or (own.doubt is None and shares_names(own.names, wanted)):
            return own
        row = self.first_rows.header_naming(wanted)
        return own if row is None else _Header(row.cells, row.lines)

    def _own(self) -> _Header:
        row = self.first_rows.header()
        if row is not None:
            return _Header(row.cells, row.lines)
        row = self.first_rows.first_like_data
        return _Header(row.cells, row.lines, None if self.option is True else refuse_headless(self.origin, row))

    def _given(self, names: Sequence[str]) -> _Header:
        if len(names) != sum(self.used):
            raise refuse_width(self.origin, len(names), sum(self.used))
        remaining = iter(names)
        return _Header([next(remaining) if is_used else "" for is_used in self.used], 0)


class WorkbookTable(MixedFiles):
    """One sheet of each file. Columns are matched by name from file to file."""

    def __init__(self, files: list[File], options: TextOptions, origin: str, sheet: str | None) -> None:
        super().__init__(files, options, origin)
        self.sheet = sheet
        self._wanted: Sequence[str] = ()
        self._load()

    def expect(self, names: Sequence[Any]) -> None:
        self._wanted = list(map(str, names)) or self._wanted
        if any(head.header(self._wanted)[:2] != header[:2] for head, header in self._headers):
            self._load()
        for head, _ in self._headers:
            doubt = head.header(self._wanted).doubt
            if doubt:
                raise doubt

    def _load(self) -> None:
        store = CellStore(self.options.markers)
        stored: list[str] = []
        headers = []
        file_positions = []
        blank_rows = 0
        for index, file in enumerate(self.files):
            sheet = read_sheet(file, self.sheet)
            head = _SheetHead(sheet, self.options)
            header = head.header(self._wanted)
            _fill_merged(sheet, header)
            body = sheet.rows[header.row :]
            fields = [field for field, name in enumerate(header.names) if name or _has_values(body, field)]
            rows = self._records(body, header.row + 1, len(fields))
            blank_rows += len(body) - len(rows)
            rows = _without_headers(rows, header)
            _check_last_row(rows, fields[0], sheet.origin)
            positions = match_fields([header.names[field] for field in fields], stored, sheet.origin)
            _store_rows(store, index, rows, {position: fields[place] for position, place in positions.items()})
            headers.append((head, header))
            file_positions.append(set(positions))
        self._headers = headers
        self._file_positions = file_positions
        self.blank_rows = blank_rows
        self._adopt(store, stored)

    def _records(self, body: list[list[Any]], first: int, width: int) -> SheetRows:
        """An empty row is like a text file's empty line: a record only in a single column."""
        rule = self.options.blank_rows or ("keep" if width == 1 else "skip")
        return {number: cells for number, cells in enumerate(body, first) if rule == "keep" or not _is_blank(cells)}

    def _origin_of(self, block: StoredBlock) -> str:
        return self._headers[block.file][0].origin

    def _reader_for(self, position: int, role: Role, spelling: CellSpelling | None) -> ColumnReader:
        for file, positions in zip(self.files, self._file_positions):
            if position in self._stored and position not in positions:
                raise refuse_absent_column(self.names[position], file.name)
        return super()._reader_for(position, role, spelling)


def _text_of(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _is_blank(cells: list[Any]) -> bool:
    return not any(map(_text_of, cells))


def _has_values(rows: list[list[Any]], field: int) -> bool:
    return any(_text_of(cells[field]) for cells in rows)


def _fill_merged(sheet: Sheet, header: _Header) -> None:
    """A cell that is merged over several rows is the value of each, though only the first stores it."""
    for (top, left), (bottom, _) in sheet.merged:
        if top >= header.row and left < len(header.names):
            for cells in sheet.rows[top + 1 : bottom + 1]:
                cells[left] = sheet.rows[top][left]


def _without_headers(rows: SheetRows, header: _Header) -> SheetRows:
    """Where tables were pasted one below another, each brought its header."""
    names = [(field, fold(name)) for field, name in enumerate(header.names) if name]
    if len(names) < 2:
        return rows

    def is_header(cells: list[Any]) -> bool:
        return all(isinstance(cells[field], str) and fold(cells[field]) == name for field, name in names)

    return {number: cells for number, cells in rows.items() if not is_header(cells)}


def _check_last_row(rows: SheetRows, field: int, origin: str) -> None:
    labels = [cells[field] for cells in rows.values() if cells[field] is not None]
    if labels and re.match(TOTALS, str(labels[-1])) and not any(re.match(TOTALS, str(label)) for label in labels[:-1]):
        raise refuse_totals(origin, labels[-1])


def _store_rows(store: CellStore, file: int, rows: SheetRows, fields: dict[int, int]) -> None:
    """`fields` gives the sheet's column for each position in the table."""
    for numbers in batched(rows, block_rows(len(fields)), strict=False):
        columns = list(zip(*(rows[number] for number in numbers)))
        store.add(file, numbers, {position: columns[field] for position, field in fields.items()})
