"""Dates and times, as people, spreadsheets and databases write them."""

import contextlib
import functools
import re

import pyarrow as pa

from ...errors import InputError, quote
from .calendar import TIMESTAMP, read_dates, read_durations
from .spelling import CellSpelling, Pattern

_YEAR = r"(?P<year>\d{4})"
_RECENT_YEAR = r"(?P<year>[12]\d{3})"  # beside a month alone, four other digits are likelier to be a code
_SHORT_YEAR = r"(?P<short_year>\d\d)"
_ANY_YEAR = rf"(?P<century>\d\d)?{_SHORT_YEAR}"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_PADDED_MONTH = r"(?P<month>1[0-2]|0[1-9])"
_MONTH_NAME = (
    "(?P<month_name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])"
_PADDED_DAY = r"(?P<day>3[01]|[12]\d|0[1-9])"
_ORDINAL_DAY = f"{_DAY}(?:st|nd|rd|th)?"
_WEEKDAY_NAME = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_WEEKDAY = f"(?:{_WEEKDAY_NAME},? )?"

_HOUR = r"(?P<hour>\d\d?)"
_MINUTE = r"(?P<minute>\d\d)"
_SECOND = r"(?P<second>\d\d)"
_FRACTION = r"(?P<fraction>\d+)"
_HALF = r"(?P<half>[ap]\.?m\.?)"
_OFFSET = r"(?P<zone_sign>[+-])(?P<zone_hours>\d\d?)(?::?(?P<zone_minutes>\d\d))?"
_ZONE = rf"(?: ?(?:z|utc|gmt))?(?: ?{_OFFSET}(?: utc|\[[\w/]+\]| \([\w ]+\))?| (?P<region>[a-z]+/[a-z_/]+))?"
_SPACE = "[ \u202f]"
_CLOCK = f"{_HOUR}(?:[:.]{_MINUTE}(?:[:.]{_SECOND}(?:[.,:]{_FRACTION})?)?)?(?:{_SPACE}?{_HALF})?{_ZONE}"
_TIME = f"(?:(?:,? +(?:at )?|[t:]){_CLOCK})?"

_YEAR_FIRST = f"{_YEAR}(?:[-/.年]|\\. ){_MONTH}(?:[-/.月]|\\. ){_DAY}[日.]?{_TIME}"
_COMPACT_DAY = f"{_RECENT_YEAR}{_PADDED_MONTH}{_PADDED_DAY}"
_COMPACT_CLOCK = rf"(?P<hour>\d\d){_MINUTE}{_SECOND}?(?:\.{_FRACTION})?{_ZONE}"
_ARROW_TYPES = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]


def _date(source: str, convention: str = "", usual: bool = True) -> CellSpelling:
    return CellSpelling(source, functools.partial(read_dates, source), convention, usual)


def _read_year_first(text: pa.Array) -> pa.Array:
    """Arrow reads strict ISO 8601 twenty times as fast. It is slow to fail, so one cell is tried first."""
    first = text.drop_null()[:1]
    for dtype in _ARROW_TYPES:
        with contextlib.suppress(pa.ArrowInvalid):
            first.cast(dtype)
            return text.cast(dtype).cast(TIMESTAMP, safe=False)
    return read_dates(_YEAR_FIRST, text)


_DURATION = (
    r"(?:(?P<days_sign>-)?(?P<days>\d{1,6}) days?,? ?)?"
    rf"(?:(?P<sign>[+-])?(?P<hour>\d{{1,6}}):(?P<minute>[0-5]\d)(?::{_SECOND}(?:\.{_FRACTION})?)?(?: ?{_HALF})?)?"
)

YEAR_FIRST = CellSpelling(_YEAR_FIRST, _read_year_first)
DURATION = CellSpelling(_DURATION, functools.partial(read_durations, _DURATION))
UNAMBIGUOUS_DATES = (
    YEAR_FIRST,
    _date(rf"{_YEAR}-{_PADDED_MONTH}-{_PADDED_DAY}-{_HOUR}\.{_MINUTE}\.{_SECOND}(?:\.{_FRACTION})?"),  # Db2
    _date(f"{_COMPACT_DAY}t{_COMPACT_CLOCK}"),
    _date(rf"{_WEEKDAY}{_ORDINAL_DAY}[-/. ]{{0,2}}{_MONTH_NAME}[-/., ]{{0,2}}{_ANY_YEAR}{_TIME}"),
    _date(rf"{_WEEKDAY}{_MONTH_NAME}\.?[-/ ]+{_ORDINAL_DAY},?[-/ ]{_YEAR}{_TIME}"),
    _date(f"{_WEEKDAY_NAME} {_MONTH_NAME} +{_DAY} {_CLOCK} {_YEAR}"),  # C's ctime
    _date(f"{_RECENT_YEAR}[- ]{_MONTH_NAME}(?:[- ]{_DAY}{_TIME})?"),
    _date(rf"{_MONTH_NAME}\.?[-/ ]{_RECENT_YEAR}"),
    _date(f"{_RECENT_YEAR}[-/]{_PADDED_MONTH}"),
    _date(f"{_RECENT_YEAR}m{_MONTH}"),  # Stata
    _date(f"{_PADDED_MONTH}[-/]{_RECENT_YEAR}"),
    _date(f"{_RECENT_YEAR}[- ]?q(?P<quarter>[1-4])"),
)
DATES = (
    *UNAMBIGUOUS_DATES,
    _date(f"{_DAY}[-/.]{_MONTH}[-/.]{_ANY_YEAR}{_TIME}", "day"),
    _date(f"{_MONTH}[-/]{_DAY}[-/]{_ANY_YEAR}{_TIME}", "month"),
    _date(f"{_SHORT_YEAR}-{_PADDED_MONTH}-{_PADDED_DAY}{_TIME}", "year"),
    _date(rf"{_MONTH}\.{_DAY}\.{_ANY_YEAR}{_TIME}", "month", usual=False),
    _date(f"{_SHORT_YEAR}[/.]{_PADDED_MONTH}[/.]{_PADDED_DAY}{_TIME}", "year", usual=False),
)
DOTTED_MONTH = _date(rf"{_PADDED_MONTH}\.(?P<year>(?:19|20)\d\d)")  # 01.2024, which is also a number
COMPACT = _date(f"{_COMPACT_DAY}(?: ?{_COMPACT_CLOCK})?")  # 20240115 is a number, unless the column is known for dates

_NEARLY_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}",
        r"\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d",
        r"\d\d?\.?[- ](?:de )?[^\d\s,]{3,9}[- ](?:de )?(?:19|20)\d\d",  # with a month's name in another language
    ]
)
NEARLY_DATE = Pattern(
    rf"{_WEEKDAY}(?:{_NEARLY_DAY})(?:[,t_ ]+\d.{{0,40}}| ?[a-z]{{1,4}})?"
    rf"|(?:19|20)\d\d-?w\d\d(?:-\d)?|{_MONTH_NAME}[- ]'?\d\d|\d\d?-{_MONTH_NAME}|\d\d?:\d\d\.\d+"
)

_DIRECTIVES = {
    "Y": _YEAR,
    "y": _SHORT_YEAR,
    "m": _MONTH,
    "b": _MONTH_NAME,
    "B": _MONTH_NAME,
    "d": _DAY,
    "j": r"(?P<day_of_year>36[0-6]|3[0-5]\d|[0-2]?\d?\d)",
    "a": _WEEKDAY_NAME,
    "A": _WEEKDAY_NAME,
    "H": _HOUR,
    "I": _HOUR,
    "M": _MINUTE,
    "S": _SECOND,
    "f": _FRACTION,
    "p": _HALF,
    "z": f"(?:z|{_OFFSET})",
    "%": "%",
}
_FULL_WIDTH = {"m": _PADDED_MONTH, "d": _PADDED_DAY, "H": r"(?P<hour>\d\d)", "I": r"(?P<hour>\d\d)"}


@functools.lru_cache(maxsize=16)
def spelling_for(date_format: str) -> CellSpelling:
    """The spelling that a format of `strptime` describes."""
    # Where nothing parts the numbers, only their full width tells where each ends.
    directives = _DIRECTIVES | (_FULL_WIDTH if re.search("%[YymdHIMSj]%[YymdHIMSj]", date_format) else {})
    source = ""
    for directive, character in re.findall(r"%(.?)|(.)", date_format, re.DOTALL):
        if character:
            source += _escaped(character)
        elif directive in _DIRECTIVES:
            source += directives[directive]
        else:
            known = " ".join(f"%{letter}" for letter in _DIRECTIVES)
            raise InputError(f"The date format {quote(date_format)} has %{directive}. It may have {known}.")
    parts = re.findall(r"\?P<(\w+)>", source)
    if len(set(parts)) < len(parts) or not {"year", "short_year"}.intersection(parts):
        raise InputError(f"The date format {quote(date_format)} must give the year (%Y or %y), and no part twice.")
    return _date(source)


def _escaped(character: str) -> str:
    return f"\\x{ord(character):02x}" if character.isascii() else character
