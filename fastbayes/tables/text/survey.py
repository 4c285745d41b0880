"""The evidence of a table's columns, gathered block by block."""

from collections.abc import Collection, Iterable, Mapping

from ..options import TextOptions
from ..spellings.numbers import INTEGER, POINT
from ..spellings.spelling import CellSpelling
from ..table import Request, Role
from .column import Column, TextColumn
from .deciding import Setting, candidates_for, decide, proven_conventions
from .evidence import ColumnEvidence, examine, find_spellings

Question = tuple[int, Role]  # a column's position, and what it is examined for

_EXAMINED_AS = {Role.NUMBER: Role.ANY, Role.VALUE: Role.ANY}
_AS_IT_IS = (Role.STATE, Role.VERBATIM)


class NeedsAllColumns(Exception):
    """A column could be read two ways, and the others may tell which."""


def questions_of(positions: Iterable[int], roles: Iterable[Role]) -> set[Question]:
    return {
        (position, _EXAMINED_AS.get(role, role)) for position, role in zip(positions, roles) if role not in _AS_IT_IS
    }


class Survey:
    """`stored` holds the positions of all the columns that the files hold as text, and `separator` is theirs."""

    def __init__(self, options: TextOptions, stored: Collection[int], separator: str) -> None:
        self.options = options
        self.stored = stored
        self.separator = separator
        self.found: dict[Question, ColumnEvidence] = {}

    def continued(self) -> Survey:
        """A copy, to which the evidence for further questions can be added."""
        survey = Survey(self.options, self.stored, self.separator)
        survey.found = dict(self.found)
        return survey

    def examine(self, columns: Mapping[int, Column], questions: Iterable[Question]) -> dict[Question, ColumnEvidence]:
        """One block's evidence. It may be called on any thread."""
        return {(position, role): self._examine(columns[position], position, role) for position, role in questions}

    def _examine(self, column: Column, position: int, role: Role) -> ColumnEvidence:
        if not isinstance(column, TextColumn):
            return ColumnEvidence((POINT,), present=len(column) - column.null_count, values=None)
        if role is Role.COPY:
            spellings = () if column.whole_numbers is None else (INTEGER,)
            return ColumnEvidence(spellings, present=len(column.cells) - column.cells.null_count)
        so_far = self.found.get((position, role))
        candidates = candidates_for(role, self.options) if so_far is None else so_far.spellings
        if role is Role.CATEGORY:
            return find_spellings(column, candidates)
        return examine(column, candidates, self.options.date_format)

    def shows_decimals(self, position: int) -> bool:
        evidence = self.found.get((position, Role.ANY))
        return evidence is not None and evidence.shows_decimals and self.options.date_format is None

    def add(self, block: Mapping[Question, ColumnEvidence]) -> None:
        for question, evidence in block.items():
            if question in self.found:
                self.found[question].add(evidence)
            else:
                self.found[question] = evidence

    def decide(self, request: Request) -> list[CellSpelling | None]:
        """How each requested column is read, if no rows follow those seen."""
        return [self._decide(request, place) for place in range(len(request.names))]

    def _decide(self, request: Request, place: int) -> CellSpelling | None:
        role = request.roles[place]
        evidence = self.found.get((int(request.positions[place]), _EXAMINED_AS.get(role, role)))
        if evidence is None:
            return None
        if role is Role.COPY:
            return INTEGER if evidence.spellings and evidence.present else None
        return decide(evidence, Setting(role, request.known_range(place), self.options, self.separator, self._proven))

    def _proven(self) -> set[str]:
        columns = [self.found.get((position, Role.ANY)) for position in self.stored]
        if None in columns:
            raise NeedsAllColumns
        return proven_conventions(filter(None, columns), self.separator)
