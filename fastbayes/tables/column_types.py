"""Decide what each column of a text file holds, from the cells seen, and convert it."""

from collections import Counter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .batch import Batch
from .dictionaries import split_dictionary
from .spellings import (
    CODE,
    DATES,
    GROUPED,
    INTEGER,
    ISO_DATE,
    LONG,
    MEASURE,
    NUMBERS,
    NUMERIC,
    POINT,
    SHORTEST,
    Spelling,
)
from .table import Role

_MOST_MIXED_VALUES = 20
_STRAY_SHARE = 0.05
_CANDIDATES = {
    Role.ANY: (*NUMBERS, *DATES),
    Role.NUMBER: (*NUMBERS, *DATES),
    Role.CATEGORY: (INTEGER, SHORTEST),
    Role.COPY: (INTEGER, POINT, ISO_DATE),
    Role.STATE: (),
    Role.VERBATIM: (),
}
_OPTIONS = {
    frozenset(".,"): ("a decimal comma or a thousands separator", "decimal"),
    frozenset(["day", "month"]): ("day first or month first", "date_order"),
}


class Misfit(Exception):
    """Cells that do not fit the type chosen from earlier ones."""


def _tidy(text: pa.Array, markers: pa.Array) -> pa.Array:
    """Trimmed, with nulls for the markers of missing values."""
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(pc.utf8_lower(text), markers), pa.nulls(len(text), text.type), text)


def _any(flags: pa.Array) -> bool:
    return bool(pc.any(flags).as_py())


class ColumnType(NamedTuple):
    role: Role
    spelling: Spelling | None  # none for text
    markers: pa.Array
    repeats: bool  # whether it is cheaper to convert each distinct value once
    bare: bool = False  # whether the cells seen needed no tidying
    unmixed: bool = False  # whether it is text only for as long as no number turns up

    def convert(self, cells: pa.Array) -> pa.Array:
        if self.spelling is None and self.role not in (Role.ANY, Role.CATEGORY):
            return cells
        if self.spelling is not None and not self.repeats:
            return self._convert(cells)
        distinct, indices = split_dictionary(cells)
        values = self._convert(distinct)
        if self.spelling is None:
            return pa.DictionaryArray.from_arrays(indices, values, safe=False)
        return values.take(indices)

    def _convert(self, text: pa.Array) -> pa.Array:
        values = self._parse(text) if self.bare else None
        if values is None:
            text = _tidy(text, self.markers)
            values = text if self.spelling is None else self._parse(text)
        if values is None or (self.unmixed and _any(NUMERIC.matches(text))):
            raise Misfit
        return values

    def _parse(self, text: pa.Array) -> pa.Array | None:
        assert self.spelling is not None
        if self.spelling is not POINT:
            return self.spelling.read(text)
        try:  # Arrow's parser refuses what the pattern would, in a fraction of the time
            values = POINT.parse(text)
        except pa.ArrowInvalid:
            return None
        return None if _spoils_numbers(text.filter(pc.equal(values, pc.floor(values))), self.role) else values


def _spoils_numbers(text: pa.Array, role: Role) -> bool:
    """Whether some cell is a code, of which a number would lose something."""
    if role is Role.NUMBER:
        return False
    suspects = text.filter(pc.and_not(pc.starts_with(text, "0"), pc.starts_with(text, "0.")))
    return _any(CODE.matches(suspects)) or (role is Role.COPY and _any(LONG.matches(text)))


def _narrowed(candidates: list[Spelling], text: pa.Array) -> list[Spelling]:
    """The spellings that read all of the text. Plain numbers are also grouped ones, and are no dates."""
    if not len(text):
        return candidates

    def reads(spelling: Spelling) -> bool:
        return (len(text) <= 16 or spelling.read(text[:16]) is not None) and spelling.read(text) is not None

    if POINT in candidates and reads(POINT):
        return [own for own in candidates if own in (POINT, GROUPED) or (own not in DATES and reads(own))]
    if len(candidates) > 3 and not reads(NUMERIC):  # one pattern rules them all out for words
        return []
    return [own for own in candidates if own is not POINT and reads(own)]


class Survey:
    """What has been seen of one column."""

    def __init__(self, role: Role, markers: pa.Array) -> None:
        self.role, self.markers, self.candidates = role, markers, list(_CANDIDATES[role])
        self.cells = self.distinct = self.present = self.words = self.measures = 0
        self.bare, self.codes = True, False
        self.values: Counter[str] = Counter()  # a few more than _MOST_MIXED_VALUES at most
        self.word_values: Counter[str] = Counter()
        self.first_word = self.first_misfit = self.first_doubt = ""

    def add(self, batch: Batch, position: int) -> None:
        cells = batch.columns[position]
        counted = pc.value_counts(cells)
        raw, counts = counted.field(0), counted.field(1)
        self.cells, self.distinct = self.cells + len(cells), self.distinct + len(raw)
        if not _CANDIDATES[self.role]:
            return
        text = _tidy(raw, self.markers)
        self.bare &= text.equals(raw)
        raw, counts, text = raw.filter(text.is_valid()), counts.filter(text.is_valid()), text.drop_null()
        self.present += pc.sum(counts, min_count=0).as_py()
        _tally(self.values, text, counts)

        def name_first(flags: pa.Array) -> str:
            row = pc.indices_nonzero(pc.is_in(cells, raw.filter(flags)))[:1].to_pylist()
            return batch.name_cell(position, row[0]) if row else ""

        before, self.codes = self.candidates, self.codes or _spoils_numbers(text, self.role)
        self.candidates = _narrowed(before, text)
        if self.role not in (Role.ANY, Role.NUMBER):
            return
        if len({spelling.convention for spelling in self.candidates}) > 1 and len(text) and not self.first_doubt:
            one, other = self.candidates[0].parse(text), self.candidates[-1].parse(text)
            self.first_doubt = name_first(pc.not_equal(one, other)) if not one.equals(other) else ""
        if not self.candidates:
            words = pc.invert(NUMERIC.matches(text))
            self.words += pc.sum(counts.filter(words), min_count=0).as_py()
            self.measures += pc.sum(counts.filter(MEASURE.matches(text)), min_count=0).as_py()
            _tally(self.word_values, text.filter(words), counts.filter(words))
            self.first_word = self.first_word or name_first(words)
            if before and not self.first_word:
                likeliest = max(before, key=lambda spelling: spelling.matches(text).true_count)
                self.first_misfit = name_first(pc.invert(likeliest.matches(text))) or name_first(text.is_valid())

    @property
    def convention(self) -> str:
        """The decimal mark or date order that this column proves the file to have, if any."""
        conventions = {spelling.convention for spelling in self.candidates}
        return conventions.pop() if len(conventions) == 1 and self.role is not Role.COPY else ""

    def decide(self, conventions: set[str], whole_file: bool) -> ColumnType:
        """Choose the type. Raises Misfit if that takes the whole file and only its start has been seen."""
        repeats = self.distinct * 8 <= self.cells
        if self.candidates and not (self.codes and self.candidates[0] in NUMBERS):
            return ColumnType(self.role, self._choose(conventions, whole_file), self.markers, repeats, self.bare)
        numbers = self.present - self.words + self.measures * (len(self.values) > _MOST_MIXED_VALUES)
        if self.role is Role.NUMBER or (self.role is Role.ANY and numbers and not self.codes):
            if not whole_file:
                raise Misfit
            if self.role is Role.NUMBER or self._has_strays():
                raise self._refuse()
        unmixed = self.role is Role.ANY and not numbers and not whole_file
        return ColumnType(self.role, None, self.markers, repeats, unmixed=unmixed)

    def _choose(self, conventions: set[str], whole_file: bool) -> Spelling:
        sides = frozenset(spelling.convention for spelling in self.candidates)
        if not self.first_doubt or sides not in _OPTIONS:
            return self.candidates[0]
        if len(proven := sides & conventions) == 1:
            return next(spelling for spelling in self.candidates if spelling.convention in proven)
        if self.candidates[0] is POINT and not proven:
            return POINT
        if not whole_file:
            raise Misfit
        readings, option = _OPTIONS[sides]
        raise InputError(
            f"The value {self.first_doubt} is ambiguous: {readings}? Say which with the {option} option "
            f"(--{option.replace('_', '-')} on the command line)."
        )

    def _has_strays(self) -> bool:
        if len(self.values) <= _MOST_MIXED_VALUES:
            repeating = self.present >= 2 * len(self.values) and min(self.word_values.values(), default=0) > 1
            return not repeating and self.words * 2 <= self.present
        few_words = len(self.word_values) <= _MOST_MIXED_VALUES and self.words * 2 <= self.present
        return few_words or self.words - self.measures <= _STRAY_SHARE * self.present

    def _refuse(self) -> InputError:
        way_out = "Write it as a plain number" if self.measures else "Correct it"
        if self.first_word:
            way_out += ", or name it as a missing value (--missing on the command line)"
        if self.role is Role.ANY:
            way_out += ", or declare the column categorical"
        fault = "is not a number or a date" if self.first_word else "is not spelled like the rest of its column"
        return InputError(f"The value {self.first_word or self.first_misfit} {fault}. {way_out}.")


def _tally(values: Counter[str], text: pa.Array, counts: pa.Array) -> None:
    """Count values until there are clearly too many to be a column's categories."""
    if len(values) <= _MOST_MIXED_VALUES:
        most = 4 * _MOST_MIXED_VALUES
        for value, count in zip(text[:most].to_pylist(), counts[:most].to_pylist()):
            values[value] += count
