"""What a column's cells show of how to read it. It adds up over blocks, in any order and however they are cut."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..spellings.numbers import COMMA, CURRENCIES, NUMBERS, POINT
from ..spellings.recognising import DATE, NEARLY, NOT_PLAINLY_A_WORD, NUMBER
from ..spellings.spelling import CellSpelling
from ..table import Range
from .column import MOST_FEW_VALUES, TextColumn


@dataclass
class ColumnEvidence:
    """Counts are of cells. To name a cell in a refusal, it keeps the first column of a block that showed each thing."""

    spellings: tuple[CellSpelling, ...]  # those that fit every cell
    present: int = 0
    words: int = 0  # neither numbers nor dates
    nearly: int = 0  # of those, the ones that nearly are, such as 5 kg
    formatted: int = 0  # that fit the user's date format
    values: set[str] | None = field(default_factory=set)  # none once there are more than a few
    word_values: set[str] | None = field(default_factory=set)  # likewise

    digits: int = 0  # nothing but digits
    padded: int = 0  # of those, the ones with a leading zero
    widths: set[int] = field(default_factory=set)  # of those, the least and the greatest in each block
    plain: bool = True  # whether all are numbers as a program writes them

    doubtful_sizes: dict[str, Range] = field(default_factory=dict)  # of the likes of 1.234, by mark, as decimals
    spans: dict[CellSpelling, Range] = field(default_factory=dict)  # of dates that could be read several ways
    differences: dict[frozenset[CellSpelling], TextColumn] = field(default_factory=dict)
    misfits: dict[CellSpelling, TextColumn] = field(default_factory=dict)
    with_words: TextColumn | None = None
    bare: bool = True  # and whether they need no tidying either
    has_point: bool = False  # of numbers that are not plain
    currencies: dict[str, TextColumn] = field(default_factory=dict)

    @property
    def shows_decimals(self) -> bool:
        """Whether further plain numbers could tell nothing new, so that Arrow may as well parse them at once."""
        return self.spellings == (POINT,) and self.bare and self.values is None

    def disagreeing(self, rivals: Sequence[CellSpelling]) -> list[tuple[CellSpelling, CellSpelling]]:
        """The pairs of these that give some cell different values."""
        return [pair for pair in combinations(rivals, 2) if frozenset(pair) in self.differences]

    def add(self, later: ColumnEvidence) -> None:
        self.spellings = tuple(spelling for spelling in self.spellings if spelling in later.spellings)
        self.present += later.present
        self.words += later.words
        self.nearly += later.nearly
        self.formatted += later.formatted
        self.digits += later.digits
        self.padded += later.padded
        self.widths |= later.widths
        self.plain &= later.plain
        self.bare &= later.bare
        self.has_point |= later.has_point
        self.values = _united(self.values, later.values)
        self.word_values = _united(self.word_values, later.word_values)
        _widen(self.doubtful_sizes, later.doubtful_sizes)
        _widen(self.spans, later.spans)
        self.differences = _first_of_each(self.differences, later.differences)
        self.misfits = _first_of_each(self.misfits, later.misfits)
        self.currencies = _first_of_each(self.currencies, later.currencies)
        self.with_words = self.with_words or later.with_words


def _united(known: set[str] | None, later: set[str] | None) -> set[str] | None:
    if known is None or later is None:
        return None
    return known | later if len(known | later) <= MOST_FEW_VALUES else None


def _few_values(text: pa.Array) -> set[str] | None:
    values = set(text[: 2 * MOST_FEW_VALUES].to_pylist())
    if len(values) <= MOST_FEW_VALUES and len(text) > 2 * MOST_FEW_VALUES:
        values = set(text.unique()[: MOST_FEW_VALUES + 1].to_pylist())
    return values if len(values) <= MOST_FEW_VALUES else None


def _first_of_each[Key](known: dict[Key, TextColumn], later: dict[Key, TextColumn]) -> dict[Key, TextColumn]:
    return known | {key: column for key, column in later.items() if key not in known}


def _widen[Key](ranges: dict[Key, Range], more: dict[Key, Range]) -> None:
    for key, (low, high) in more.items():
        known_low, known_high = ranges.get(key, (low, high))
        ranges[key] = min(low, known_low), max(high, known_high)


def find_spellings(column: TextColumn, candidates: Sequence[CellSpelling]) -> ColumnEvidence:
    """Only which of the candidates fit a column."""
    return ColumnEvidence(tuple(filter(column.fits, candidates)), present=column.count)


def examine(column: TextColumn, candidates: Sequence[CellSpelling], date_format: CellSpelling | None) -> ColumnEvidence:
    """Which of the candidates fit a column and all else that tells its kind."""
    evidence = find_spellings(column, candidates)
    evidence.bare = column.bare_numbers is not None
    if not evidence.present:
        return evidence
    evidence.values = None if len(column.first_values) > MOST_FEW_VALUES else _few_values(column.present)
    evidence.plain = column.plain_numbers is not None
    evidence.misfits = {spelling: column for spelling in candidates if spelling not in evidence.spellings}
    if date_format is not None:
        evidence.formatted = int(column.weights[date_format.matches(column.present)].sum())
    if not evidence.spellings:
        _count_words(evidence, column, date_format)
    if column.are_digits or (not evidence.spellings and evidence.words < evidence.present):
        _count_digits(evidence, column)
    numbers = [spelling for spelling in evidence.spellings if spelling in NUMBERS]
    if numbers and not evidence.plain:
        evidence.has_point = pc.match_substring(column.text, ".").true_count > 0
        evidence.currencies = {sign: column for sign in CURRENCIES if pc.match_substring(column.text, sign).true_count}
    if len(numbers) > 1 and not column.are_digits:
        _compare_decimal_marks(evidence, column)
    _compare_dates(evidence, column)
    return evidence


def are_words(text: pa.Array, date_format: CellSpelling | None) -> np.ndarray:
    """Which cells are neither numbers nor dates."""
    words = ~NOT_PLAINLY_A_WORD.matches(text)
    suspects = np.flatnonzero(~words)
    for pattern in (NUMBER, DATE):
        if len(suspects):
            suspects = suspects[~pattern.matches(text.take(suspects))]
    words[suspects] = True
    return words if date_format is None else words & ~date_format.matches(text)


def _count_words(evidence: ColumnEvidence, column: TextColumn, date_format: CellSpelling | None) -> None:
    text = column.present
    if date_format is None and not NOT_PLAINLY_A_WORD.matches(text).any():
        evidence.words = evidence.present
        evidence.word_values = evidence.values
    else:
        flags = are_words(text, date_format)
        words = text.filter(pa.array(flags))
        evidence.words = int(column.weights[flags].sum())
        evidence.nearly = int(column.weights[flags][NEARLY.matches(words)].sum())
        evidence.word_values = _few_values(words)
    if evidence.words:
        evidence.with_words = column


def _count_digits(evidence: ColumnEvidence, column: TextColumn) -> None:
    text = column.present
    are_digits = column.digit_flags
    if not are_digits.any():
        return
    widths = pc.binary_length(text).to_numpy()
    evidence.digits = evidence.present if column.are_digits else int(column.weights[are_digits].sum())
    digit_widths = widths if column.are_digits else widths[are_digits]
    evidence.widths = {int(digit_widths.min()), int(digit_widths.max())}
    starts_with_zero = pc.starts_with(text, "0").to_numpy(zero_copy_only=False)
    suspects = np.flatnonzero(are_digits & starts_with_zero & (widths > 1))
    if len(suspects):  # 00 is a way to write nothing, and no sign of a code
        has_more = pc.binary_length(pc.ascii_ltrim(text.take(suspects), "0")).to_numpy() > 0
        evidence.padded = int(column.weights[suspects[has_more]].sum())


def _compare_decimal_marks(evidence: ColumnEvidence, column: TextColumn) -> None:
    """Where both spellings fit, every point and comma could be either the decimal mark or between thousands."""
    for spelling in NUMBERS:
        if evidence.plain and spelling is COMMA:
            continue
        has_mark = pc.match_substring(column.text, spelling.convention)
        if has_mark.true_count:
            sizes = abs(column.values(spelling).filter(has_mark).to_numpy())
            evidence.doubtful_sizes[spelling.convention] = sizes.min(), sizes.max()
            evidence.differences[frozenset([POINT, COMMA])] = column


def _compare_dates(evidence: ColumnEvidence, column: TextColumn) -> None:
    rivals = [spelling for spelling in evidence.spellings if spelling.convention and spelling not in NUMBERS]
    if len(rivals) < 2:
        return
    for spelling in rivals:
        ends = pc.min_max(column.values(spelling).cast(pa.int64())).as_py()
        if ends["min"] is not None:
            evidence.spans[spelling] = ends["min"], ends["max"]
    for one, other in combinations(rivals, 2):
        if not column.values(one).equals(column.values(other)):
            evidence.differences[frozenset([one, other])] = column
