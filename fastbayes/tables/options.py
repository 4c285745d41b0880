"""The options for reading text files."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import InputError, quote

_SPREADSHEET_ERRORS = (
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
)
MARKERS = ("", "?", "NA", "N/A", "NaN", "NULL", *_SPREADSHEET_ERRORS)


class TextOptions(NamedTuple):
    encoding: str
    separator: str | None
    markers: frozenset[str]  # in lower case
    conventions: frozenset[str]  # the decimal mark and the order of dates, where the user gave them


def text_options(
    encoding: str | None = None,
    separator: str | None = None,
    missing: Iterable[object] = (),
    not_missing: Iterable[object] = (),
    decimal: str | None = None,
    date_order: str | None = None,
) -> TextOptions:
    try:
        "".encode(encoding := codecs.lookup(encoding or "utf-8").name.removesuffix("-sig"))
    except LookupError:
        raise InputError(f"There is no text encoding called {quote(encoding)}.") from None
    separator = "\t" if separator in ("\\t", "tab") else separator
    if separator is not None and not (len(separator) == 1 and separator.isascii() and separator not in '"\r\n\0'):
        raise InputError(f"The separator must be one ASCII character, not {quote(separator)}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {quote(decimal)}.")
    if date_order not in (None, "day", "month"):
        raise InputError(f"The date order must be 'day' or 'month', whichever comes first, not {quote(date_order)}.")
    markers = (_lowered(MARKERS) | _lowered(missing)) - _lowered(not_missing)
    return TextOptions(encoding, separator, markers, frozenset(filter(None, (decimal, date_order))))


def _lowered(markers: Iterable[object]) -> frozenset[str]:
    return frozenset(str(marker).strip().lower() for marker in ([markers] if isinstance(markers, str) else markers))
