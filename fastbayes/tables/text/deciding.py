"""Decide how a column of text is read, from the evidence of the whole file and what a model knows of it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...errors import InputError
from ..options import TextOptions, name_option
from ..spellings.dates import COMPACT, DATES, DOTTED_MONTH
from ..spellings.numbers import COMMA, INTEGER, NUMBERS, POINT, SHORTEST
from ..spellings.recognising import SPELLINGS
from ..spellings.spelling import CellSpelling
from ..table import Range, Role
from .column import Column, TextColumn
from .evidence import ColumnEvidence
from .refusals import refuse_currencies, refuse_doubt, refuse_order, refuse_stray, refuse_unformatted

_CODED_SHARE = 0.05  # of cells with leading zeros, from which they are no slips
_MOST_MARKERS = 5  # different words among many different numbers, which likely stand for missing values
_HALFWAY = 1000**0.5  # between a number and a thousand times it


def candidates_for(role: Role, options: TextOptions) -> tuple[CellSpelling, ...]:
    """The spellings to try, in order of preference."""
    given = (options.date_format,) if options.date_format else ()
    match role:
        case Role.ANY | Role.NUMBER | Role.VALUE:
            return *given, DOTTED_MONTH, *SPELLINGS
        case Role.DATE:
            return *given, *DATES, COMPACT, DOTTED_MONTH
        case Role.CATEGORY:
            return INTEGER, SHORTEST, COMMA
    return ()


def proven_conventions(columns: Iterable[ColumnEvidence], separator: str) -> set[str]:
    """The decimal marks and orders of dates that some column can only be read with."""
    proven = set()
    for evidence in columns:
        spellings = _likely_spellings(evidence)
        if len(spellings) == 1:
            proven.add(spellings[0].convention)
        if evidence.spellings == (COMMA,) and separator == "," and not evidence.has_point:
            proven.add(POINT.convention)  # between commas, "1,2" may as well be a list, so it only raises a doubt
    return proven


class Setting(NamedTuple):
    """What bears on a column, besides its cells."""

    role: Role
    known_range: Range | None  # of the numbers that a model learned it from
    options: TextOptions
    separator: str  # empty if the file has one column
    proven: Callable[[], set[str]]  # the conventions of the whole file, which cost reading its other columns


def decide(evidence: ColumnEvidence, setting: Setting) -> CellSpelling | None:
    """None stands for text."""
    role = setting.role
    if role is Role.CATEGORY:
        return _spelling_of_labels(evidence)
    if not evidence.spellings:
        if role is not Role.VALUE and _should_be_spelled(evidence, role):
            raise refuse_stray(evidence, role, setting.options)
        return None
    if not evidence.present:
        return None if role is Role.VALUE else POINT
    numbers = [spelling for spelling in evidence.spellings if spelling in NUMBERS]
    if not numbers or (role is Role.ANY and evidence.spellings[0] not in NUMBERS):
        return _spelling_of_dates(evidence, setting)
    if role is Role.ANY and 2 * evidence.formatted > evidence.present:
        raise refuse_unformatted(evidence, setting.options)
    if role in (Role.ANY, Role.VALUE) and _are_codes(evidence):
        return None
    if len(evidence.currencies) > 1:
        raise refuse_currencies(evidence)
    spelling = _spelling_of_numbers(evidence, setting) if len(numbers) > 1 else numbers[0]
    # A model's states match plain numbers as text, which keeps every digit and lets a state win over a marker.
    return None if role is Role.VALUE and spelling is POINT and evidence.plain else spelling


def _spelling_of_labels(evidence: ColumnEvidence) -> CellSpelling | None:
    """Labels become numbers only if no two could become one, and none could be another number, as 1.234 could."""
    if INTEGER in evidence.spellings:
        return INTEGER
    return SHORTEST if evidence.spellings == (SHORTEST,) else None


def _are_codes(evidence: ColumnEvidence) -> bool:
    """Whether leading zeros mean something, as in postcodes."""
    if not evidence.padded or evidence.digits + evidence.words < evidence.present:
        return False
    return len(evidence.widths) == 1 or evidence.padded >= _CODED_SHARE * evidence.digits


def _should_be_spelled(evidence: ColumnEvidence, role: Role) -> bool:
    """Whether a column that no spelling fits is one of numbers or dates with faults, and not one of text."""
    spelled = evidence.present - evidence.words
    if role is not Role.ANY:
        return spelled > 0  # words alone may be the names of a model's bins
    if _are_codes(evidence):
        return False
    is_mostly_spelled = 2 * (spelled + evidence.nearly) >= evidence.present
    has_only_markers = evidence.word_values is not None and len(evidence.word_values) <= _MOST_MARKERS
    if evidence.values is None or evidence.word_values is None:
        return is_mostly_spelled or has_only_markers
    if not spelled:
        return is_mostly_spelled and evidence.present == len(evidence.values)  # 5% and 9% are categories if they repeat
    numbers = len(evidence.values) - len(evidence.word_values)
    numbers_repeat = spelled >= 2 * numbers
    words_repeat = 0 < 2 * len(evidence.word_values) <= evidence.words
    if is_mostly_spelled:
        return not (numbers_repeat and words_repeat)  # as 2, 3 and 5more do
    return has_only_markers and numbers > _MOST_MARKERS and not numbers_repeat


def _spelling_of_numbers(evidence: ColumnEvidence, setting: Setting) -> CellSpelling:
    if not evidence.doubtful_sizes:
        return POINT
    mark = setting.options.decimal or _decimal_mark(evidence, setting)
    if mark is None:
        raise refuse_doubt(evidence, NUMBERS, "is its mark the decimal one, or between thousands", "decimal")
    return POINT if mark == POINT.convention else COMMA


def _decimal_mark(evidence: ColumnEvidence, setting: Setting) -> str | None:
    """For a column with the likes of 1.234 or 1,234, and nothing that tells which they are."""
    proven = setting.proven() & {POINT.convention, COMMA.convention}
    if len(proven) == 1:
        return proven.pop()
    is_price = evidence.currencies and setting.separator != ","  # which seldom has three decimals
    if proven or is_price or len(evidence.doubtful_sizes) > 1:
        return None
    ((mark, (least, greatest)),) = evidence.doubtful_sizes.items()
    if setting.known_range is None:  # a semicolon is the separator of those who write decimal commas
        return mark if mark == POINT.convention and setting.separator != ";" else None
    # A model can rule out thousands, but not decimals: a number far below those that it has met is no surprise.
    low, high = setting.known_range
    if greatest * _HALFWAY >= max(abs(low), abs(high)):
        return mark
    is_in_range = least >= max(low, -high)
    return mark if mark == POINT.convention and setting.separator == "," and is_in_range else None


def _spelling_of_dates(evidence: ColumnEvidence, setting: Setting) -> CellSpelling:
    rivals = evidence.spellings
    order = setting.options.date_order
    if not rivals[0].convention:
        return rivals[0]
    for spelling in rivals:
        if spelling.convention == order:
            return spelling
    if {order, rivals[0].convention} == {"day", "month"}:
        raise refuse_order(evidence, order)
    likely = _likely_spellings(evidence)
    if not evidence.disagreeing(likely):
        return likely[0]
    conventions = setting.proven()
    proven = [spelling for spelling in likely if spelling.convention in conventions]
    if len(proven) == 1:
        return proven[0]
    orders = " or ".join(f"{spelling.convention} first" for spelling in likely)
    raise refuse_doubt(evidence, likely, orders, "date_order")


def _likely_spellings(evidence: ColumnEvidence) -> Sequence[CellSpelling]:
    rivals = evidence.spellings
    return [spelling for spelling in rivals if spelling.usual or _is_far_denser(evidence, spelling)] or rivals


def _is_far_denser(evidence: ColumnEvidence, spelling: CellSpelling) -> bool:
    """Read with the day first, 24/01/15 and 23/12/31 lie sixteen years apart. With the year first, two weeks."""
    lengths = {rival: high - low for rival, (low, high) in evidence.spans.items() if rival in evidence.spellings}
    if spelling.convention != "year" or spelling not in lengths:
        return False
    return all(2 * lengths[spelling] < length for rival, length in lengths.items() if rival.usual)


def read(column: Column, spelling: CellSpelling | None, role: Role) -> pa.Array:
    """A column's cells, as they were decided."""
    if not isinstance(column, TextColumn):
        return column
    if role in (Role.COPY, Role.VERBATIM):
        return column.cells if spelling is None else column.whole_numbers
    if spelling is None:
        return column.filled if role in (Role.STATE, Role.VALUE) else column.as_dictionary()
    values = column.values(spelling)
    if values.null_count > column.text.null_count:
        cell = column.name_first(np.asarray(values.is_null()))
        raise InputError(
            f"The value {cell} is no real date or time. Correct it, or name it as a missing value with "
            f"{name_option('missing')}."
        )
    return column.for_each_cell(values)
