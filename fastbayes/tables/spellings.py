"""The ways in which text files spell numbers and dates."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc


class Spelling(NamedTuple):
    pattern: str
    parse: Callable[[pa.Array], pa.Array]  # may raise ArrowInvalid
    convention: str = ""  # which side of an ambiguity it takes: a decimal mark, or the order of a date

    def matches(self, text: pa.Array) -> pa.Array:
        return pc.match_substring_regex(text, f"^(?i:{self.pattern})$")

    def read(self, text: pa.Array) -> pa.Array | None:
        """The values, unless some cell is spelled otherwise."""
        try:
            return self.parse(text) if pc.all(self.matches(text), min_count=0).as_py() else None
        except pa.ArrowInvalid:
            return None


def _floats(text: pa.Array) -> pa.Array:
    return text.cast(pa.float64())


def _without_currency(text: pa.Array) -> pa.Array:
    if sum(pc.match_substring(text, sign).true_count > 0 for sign in _CURRENCIES) > 1:
        raise pa.ArrowInvalid("more than one currency")
    return pc.replace_substring_regex(text, f"[{_CURRENCIES}{_SPACES}]", "")


def _amount(digits: str) -> str:
    currency = f"([{_SPACES}]?[{_CURRENCIES}][{_SPACES}]?)?"
    return f"[+-]?{currency}({digits}){currency}"


def _grouped(text: pa.Array) -> pa.Array:
    return _floats(pc.replace_substring(_without_currency(text), ",", ""))


def _with_comma(text: pa.Array) -> pa.Array:
    return _floats(pc.replace_substring(pc.replace_substring(_without_currency(text), ".", ""), ",", "."))


def _iso(text: pa.Array) -> pa.Array:
    zoned = pc.any(pc.match_substring_regex(text, f":.*{_ZONE}$")).as_py()
    text = pc.replace_substring_regex(text, r"(\.\d{6})\d+", r"\1")
    return text.cast(pa.timestamp("us", "UTC" if zoned else None))


def _dates(day_format: str, text: pa.Array) -> pa.Array:
    """Whatever separates a date's parts becomes a space, so one format serves for slashes, dots and dashes."""
    text = pc.replace_substring_regex(text, "[-/., ]+", " ")
    text = (
        pc.replace_substring_regex(text, r"^(\w+ \w+) ([0-4]\d)( |$)", r"\1 20\2\3") if day_format[-1] == "Y" else text
    )
    text = pc.replace_substring_regex(text, r"^(\w+ \w+) (\d\d)( |$)", r"\1 19\2\3") if day_format[-1] == "Y" else text
    times = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
    dates = pc.coalesce(*(pc.strptime(text, day_format + time, "us", error_is_null=True) for time in times))
    if dates.null_count > text.null_count:
        raise pa.ArrowInvalid("not dates")
    return dates


_SPACES = " '\u00a0\u202f"
_CURRENCIES = "$€£¥₹"
_EXPONENT = r"(e[+-]?\d+)?"
_ZONE = r"(Z|[+-]\d\d(:?\d\d)?)"
_TIME = r"(,? \d\d?:\d\d(:\d\d)?( [ap]m)?)?"
_DAY, _MONTH, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])", r"(\d\d|\d{4})"
_MONTH_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"

INTEGER = Spelling(r"0|-?[1-9]\d*", lambda text: text.cast(pa.int64()))
SHORTEST = Spelling(r"-?(0|[1-9]\d{0,14})(\.0|\.\d{0,14}[1-9])?", _floats)  # no two of these are one number
POINT = Spelling(rf"[+-]?((\d+\.?\d*|\.\d+){_EXPONENT}|inf|infinity)", _floats, ".")
GROUPED = Spelling(_amount(rf"{POINT.pattern}|[1-9]\d{{0,2}}([,{_SPACES}]\d{{3}})+(\.\d*)?"), _grouped, ".")
COMMA = Spelling(
    _amount(rf"-?(\d+,?\d*|,\d+){_EXPONENT}|inf|[1-9]\d{{0,2}}([.{_SPACES}]\d{{3}})+(,\d*)?"), _with_comma, ","
)
NUMBERS = (POINT, GROUPED, COMMA)
ISO_DATE = Spelling(rf"\d{{4}}-\d\d-\d\d([ T]\d\d(:\d\d(:\d\d(\.\d+)?)?)?{_ZONE}?)?", _iso)
DATES = (
    ISO_DATE,
    Spelling(rf"\d{{4}}[-/.]{_MONTH}[-/.]{_DAY}{_TIME}", partial(_dates, "%Y %m %d")),
    Spelling(rf"{_DAY}([-/]{_MONTH}[-/]{_YEAR}|\.{_MONTH}\.\d{{4}}){_TIME}", partial(_dates, "%d %m %Y"), "day"),
    Spelling(rf"{_MONTH}[-/]{_DAY}[-/]{_YEAR}{_TIME}", partial(_dates, "%m %d %Y"), "month"),
    Spelling(rf"{_DAY}[- ]{_MONTH_NAME}[- ]{_YEAR}{_TIME}", partial(_dates, "%d %b %Y")),
    Spelling(rf"{_MONTH_NAME}\.? {_DAY},? \d{{4}}{_TIME}", partial(_dates, "%b %d %Y")),
)
CODE = Spelling(r"0\d+", lambda text: text)  # its leading zero would be lost as a number
LONG = Spelling(r"[+-]?\d{16,}", lambda text: text)  # it would be rounded as a float
NUMERIC = Spelling("|".join(spelling.pattern for spelling in (GROUPED, COMMA, *DATES)), lambda text: text)
MEASURE = Spelling(r"[+-]?\d[\d.,]*(\s?%|\s[a-z°]{1,3})|\([$€£]?[\d.,]+\)", lambda text: text)  # 5%, 5 kg or (5)
