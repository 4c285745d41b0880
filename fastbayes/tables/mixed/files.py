"""Files of typed cells, whose text is read by the rules for text files."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ..batch import Batch, Place
from ..cells import is_number
from ..files import File, local_paths
from ..options import TextOptions
from ..partitions import Partitions
from ..spellings.numbers import NUMBERS
from ..spellings.spelling import CellSpelling
from ..table import PASSED_ON, Request, Role
from ..text.column import TextColumn
from ..text.deciding import read
from ..text.survey import NeedsAllColumns, Question, Survey, questions_of
from .parts import NESTED, common_type, joined
from .store import CellStore, StoredBlock
from .table import ColumnReader, MixedTable

_SEPARATOR = ","  # a doubtful number is settled as in a plain CSV file


class MixedFiles(MixedTable):
    """A subclass reads its files into a store, and passes that to `_adopt`."""

    is_text = True

    def __init__(self, files: list[File], options: TextOptions, origin: str) -> None:
        self.files = files
        self.options = options
        self.origin = origin
        self.markers = options.markers
        self.partitions = Partitions(files)

    def _adopt(self, store: CellStore, stored: Sequence[str]) -> None:
        """The keys of folders follow the stored columns."""
        keys = [key for key in self.partitions.keys if key not in stored]
        super().__init__(store, [*stored, *keys], self.origin)
        self._stored = range(len(stored))
        self._survey = Survey(self.options, list(filter(self._is_worded, self._stored)), _SEPARATOR)

    def local_files(self) -> Sequence[str]:
        return local_paths(self.files)

    def _origin_of(self, block: StoredBlock) -> str:
        return self.files[block.file].name

    def _is_worded(self, position: int) -> bool:
        """Whether a column must be read from its text, since it has more than markers beside cells of one type."""
        types = self.store.types[position]
        return NESTED not in types.others and (types.has_words or common_type(types.others) is None)

    def _readers(self, request: Request) -> list[ColumnReader]:
        wanted = zip(request.positions.tolist(), request.roles, self._spellings(request))
        return [self._reader_for(position, role, spelling) for position, role, spelling in wanted]

    def _reader_for(self, position: int, role: Role, spelling: CellSpelling | None) -> ColumnReader:
        if position not in self._stored:
            return lambda block: self.partitions.repeated(self.names[position], role, block.file, block.rows)
        if role in PASSED_ON:
            return self._copier(position)
        self._check_flat(position)
        types = self.store.types[position]
        may_have_markers = types.has_text or self.store.markers.has_numbers
        if self._is_worded(position) or (role is Role.STATE and may_have_markers):  # a state wins over a marker
            return partial(self._from_text, position, role, spelling)
        return partial(self._without_markers, position, common_type(types.others))

    def _without_markers(self, position: int, dtype: pa.DataType, block: StoredBlock) -> pa.Array:
        parts = [part for part in self.store.parts(block, position) if part.type != pa.string()]
        cells = joined(parts, dtype, block.rows)
        if not self.store.markers.has_numbers or not is_number(dtype):
            return cells
        is_value = self.store.markers.tidy(cells.cast(pa.string())).is_valid()
        return pc.if_else(is_value, cells, pa.scalar(None, dtype))

    def _from_text(self, position: int, role: Role, spelling: CellSpelling | None, block: StoredBlock) -> pa.Array:
        cells = read(self._text(position, block), spelling, role)
        floats = [part for part in self.store.parts(block, position) if part.type == pa.float64()]
        if spelling not in NUMBERS or not floats:
            return cells
        # The point of a real number is a decimal one, whatever the text around it has.
        return pc.if_else(cells.is_valid(), pc.coalesce(*floats, cells), cells)

    def _text(self, position: int, block: StoredBlock) -> TextColumn:
        cells = self._cells(position, pa.string(), block)

        def name_cell(row: int) -> str:
            place = Place(self._origin_of(block), self.store.numbers(block))
            return Batch([cells], [self.names[position]], 0, place).name_cell(0, row)

        return TextColumn(cells, self.store.markers, name_cell)

    def _spellings(self, request: Request) -> list[CellSpelling | None]:
        """How each requested column's text is read, from all of its cells."""
        worded = self._survey.stored
        asked = questions_of(request.positions.tolist(), request.roles)
        self._examine({(position, role) for position, role in asked if position in worded and role is not Role.COPY})
        try:
            return self._survey.decide(request)
        except NeedsAllColumns:
            self._examine({(position, Role.ANY) for position in worded})
            return self._survey.decide(request)

    def _examine(self, questions: set[Question]) -> None:
        survey = self._survey.continued()
        questions = questions - survey.found.keys()
        for block in self.store.blocks:
            columns = {position: self._text(position, block) for position, _ in questions}
            survey.add(survey.examine(columns, questions))
        self._survey = survey
