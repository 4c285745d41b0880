"""A table of one or more text files.

Rows are handed on as they are read, by the evidence so far. If a later block overturns a decision, the rest of the
file is surveyed and the job starts again, so the result never depends on where in the file an odd cell lies.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from ...errors import InputError, quote
from ...threads import ordered_map
from ..batch import Batch
from ..files import File, local_paths, refuse_absent_column
from ..markers import Markers
from ..matching import Matcher
from ..options import TextOptions
from ..partitions import Partitions
from ..spellings.spelling import CellSpelling
from ..streams import empty_batch
from ..table import ReadAgain, Request, Role, Table
from .blocks import Block
from .column import Column, TextColumn
from .deciding import read
from .evidence import ColumnEvidence
from .layout import FileLayout, Head
from .rows import FileRows
from .survey import NeedsAllColumns, Question, Survey, questions_of

MOST_HELD_BYTES = 2**29  # of text. Parsed, it takes about twice as much
_NUMERIC = (Role.ANY, Role.NUMBER)

Spellings = list[CellSpelling | None]


class _Piece(NamedTuple):
    """A block, with its file's place in the table and the columns that were parsed."""

    file: int
    block: Block
    columns: dict[int, Column]  # by position in the table


_Examined = tuple[_Piece, dict[Question, ColumnEvidence]]


class TextTable(Table):
    is_text = True

    def __init__(self, files: list[File], options: TextOptions, origin: str) -> None:
        self.options = options
        self.origin = origin
        self.markers = Markers(options.markers)
        self._all_files = files
        self._wanted: Sequence[str] = ()
        self._holds = False  # whether a job reads it twice
        self._open()

    def _open(self) -> None:
        self._versions = [file.version() for file in self._all_files]
        heads = [Head(file, self.options) for file in self._all_files]
        self._heads = [head for head in heads if not head.is_empty]
        if not self._heads:
            raise InputError(f"The file {self._all_files[0].name} is empty.")
        self.partitions = Partitions([head.file for head in self._heads])
        self._adopt(self._find_layouts())

    def _find_layouts(self) -> list[FileLayout]:
        first = self._heads[0].layout(self._wanted)
        names = self._wanted if first.doubt else first.names
        return [first, *(head.layout(names) for head in self._heads[1:])]

    def _adopt(self, layouts: list[FileLayout]) -> None:
        self._layouts = layouts
        self._rows = [FileRows(layout, self.options) for layout in layouts]
        stored = layouts[0].names
        self._fields = [_match_fields(layout, stored) for layout in layouts]  # by position, for each file
        self.names = (*stored, *(key for key in self.partitions.keys if key not in stored))
        separator = layouts[0].dialect.separator if len(layouts[0].fields) > 1 else ""
        self._survey = Survey(self.options, range(len(stored)), separator)  # of the whole table
        self._examines_all = False
        self._held: list[_Piece] | None = None

    def expect(self, names: Sequence[Any]) -> None:
        self._wanted = list(map(str, names)) or self._wanted
        if [file.version() for file in self._all_files] != self._versions:
            self._open()
        layouts = self._find_layouts()
        if layouts != self._layouts:
            self._adopt(layouts)
        for layout in layouts:
            if layout.doubt:
                raise InputError(*layout.doubt.args)

    def local_files(self) -> Sequence[str]:
        return local_paths(self._all_files)

    def rereadable(self) -> Table:
        self._holds = sum(size for size, _ in self._versions) <= MOST_HELD_BYTES
        return self

    def settle(self, request: Request) -> None:
        self.rereadable()
        while True:
            survey = self._survey.continued()
            for _, evidence in self._examined(request, survey):
                survey.add(evidence)
            self._survey = survey
            try:
                survey.decide(request)
                return
            except NeedsAllColumns:
                self._examines_all = True

    def _read(self, request: Request) -> Iterator[Batch]:
        start = 0
        for batch in ordered_map(partial(self._batch, request), self._decided(request)):
            batch.start = start
            start += batch.rows
            yield batch
        if not start:
            yield empty_batch([pa.string()] * len(request.names), request, self.origin)

    def _decided(self, request: Request) -> Iterator[tuple[_Piece, Spellings]]:
        """Each piece that has rows, with how to read it."""
        survey = self._survey.continued()
        decided = None
        is_overturned = False
        for piece, evidence in self._examined(request, survey):
            survey.add(evidence)
            if is_overturned or not piece.block.rows:
                continue
            spellings = self._decide(survey, request, is_final=not evidence)
            is_overturned = spellings is None or decided not in (None, spellings)
            if spellings is not None and not is_overturned:
                decided = spellings
                yield piece, spellings
        self._survey = survey
        if is_overturned:
            raise ReadAgain

    def _decide(self, survey: Survey, request: Request, is_final: bool) -> Spellings | None:
        """None for a refusal that later rows might yet lift."""
        try:
            return survey.decide(request)
        except NeedsAllColumns:
            self._examines_all = True
            raise ReadAgain from None
        except InputError:
            if is_final:
                raise
            return None

    def _examined(self, request: Request, survey: Survey) -> Iterator[_Examined]:
        """Each piece, with its evidence for those questions that the survey has no answer to."""
        stored = survey.stored
        positions = {position for position in request.positions.tolist() if position in stored}
        for fields, rows in zip(self._fields, self._rows):
            for position in positions - fields.keys():
                raise refuse_absent_column(self.names[position], rows.name)
        asked = questions_of(request.positions.tolist(), request.roles)
        questions = {(position, role) for position, role in asked if position in stored}
        if self._examines_all:
            questions |= {(position, Role.ANY) for position in stored}
        questions -= survey.found.keys()

        def examine(piece: _Piece) -> _Examined:
            return piece, survey.examine(piece.columns, questions)

        if self._held is not None:
            return ordered_map(examine, self._held)
        wanted = zip(request.positions.tolist(), request.roles)
        as_text = {position for position, role in wanted if role not in _NUMERIC}

        def is_decimal(position: int) -> bool:
            return not self._holds and position not in as_text and survey.shows_decimals(position)

        return self._parsed(sorted(stored if self._holds or self._examines_all else positions), is_decimal, examine)

    def _parsed(
        self, positions: list[int], is_decimal: Callable[[int], bool], examine: Callable[[_Piece], _Examined]
    ) -> Iterator[_Examined]:
        """Parse the files, and hold their pieces if a second reading is expected and they fit."""

        def decimals(file: int) -> set[int]:
            return {field for position, field in self._fields[file].items() if is_decimal(position)}

        def prepare(file: int, block: Block) -> _Examined:
            return examine(self._piece(file, positions, block))

        held: list[_Piece] | None = [] if self._holds else None
        held_bytes = 0
        self.blank_rows = 0
        for file, rows in enumerate(self._rows):
            fields = [self._fields[file][position] for position in positions if position in self._fields[file]]
            for piece, evidence in rows.blocks(fields, partial(decimals, file), partial(prepare, file)):
                self.blank_rows += piece.block.blank_rows
                held_bytes += piece.block.size
                if held is not None and held_bytes <= MOST_HELD_BYTES:
                    held.append(piece)
                else:
                    held = None
                yield piece, evidence
        self._held = held
        self._holds = held is not None

    def _piece(self, file: int, positions: list[int], block: Block) -> _Piece:
        columns: dict[int, Column] = {}
        for position in positions:
            field = self._fields[file].get(position)
            cells = pa.nulls(block.rows, pa.string()) if field is None else block.cells[field]
            name_cell = partial(_name_cell, block, cells, self.names[position])
            columns[position] = TextColumn(cells, self.markers, name_cell) if cells.type == pa.string() else cells
        return _Piece(file, block, columns)

    def _batch(self, request: Request, decided: tuple[_Piece, Spellings]) -> Batch:
        piece, spellings = decided
        columns = []
        for position, role, spelling in zip(request.positions.tolist(), request.roles, spellings):
            if position in self._survey.stored:
                columns.append(read(piece.columns[position], spelling, role))
            else:
                columns.append(self.partitions.repeated(self.names[position], role, piece.file, piece.block.rows))
        return Batch(columns, request.names, 0, piece.block.place(self.options.markers))


def _name_cell(block: Block, cells: pa.Array, name: str, row: int) -> str:
    return Batch([cells], [name], 0, block.place(frozenset())).name_cell(0, row)


def _match_fields(layout: FileLayout, stored: list[str]) -> dict[int, int]:
    """Which of a file's fields holds each of the table's columns. Those that are new are added to `stored`."""
    named = [field for field, name in enumerate(layout.fields) if name is not None]
    places = match_fields(layout.names, stored, layout.dialect.file.name)
    return {position: named[place] for position, place in places.items()}


def match_fields(names: list[str], stored: list[str], origin: str) -> dict[int, int]:
    """The place among a file's names of each of the table's columns. Those that are new are added to `stored`."""
    if not stored:
        stored += names
    if names == stored[: len(names)]:
        return {place: place for place in range(len(names))}
    matcher = Matcher(list(stored))
    fields: dict[int, int] = {}
    for field, name in enumerate(names):
        position = matcher.find(name)
        if position is None:
            position = len(stored)
            stored.append(name)
        if position in fields and name:
            raise InputError(f"More than one column of {origin} is called {quote(name)}. Rename one.")
        fields[position] = field
    return fields
