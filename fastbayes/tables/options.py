"""The options for reading a table, checked."""

import codecs
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..errors import InputError, list_some, quote
from .spellings.dates import spelling_for
from .spellings.spelling import CellSpelling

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
MARKERS = ("", "?", "NA", "N/A", "NaN", "NULL", "\\N", *_SPREADSHEET_ERRORS)
_MOST_DECIMALS = 8
SPACES = "spaces"  # the separator of columns that are lined up by runs of spaces
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": SPACES, "\\s+": SPACES}


class TextOptions(NamedTuple):
    """None stands for what the file itself shows."""

    encoding: str
    separator: str | None
    quote: str | None  # empty if quotation marks are plain text
    header: bool | tuple[str, ...] | None
    blank_rows: str | None
    markers: frozenset[str]  # of missing values, in lower case
    decimal: str | None
    date_order: str | None
    date_format: CellSpelling | None


def name_option(option: str, example: str = "") -> str:
    """For a refusal: the option that settles it, in both interfaces."""
    name = "kind" if option == "kinds" else option.replace("_", "-")
    flag = f"--{name} {example}".strip()
    return f"the {option} option ({flag} on the command line)"


def check_encoding(encoding: str | None) -> str:
    try:
        name = codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")
        "".encode(name)  # some codecs are not for text
    except LookupError:
        raise InputError(f"There is no text encoding called {quote(encoding)}.") from None
    return name


def check_separator(separator: str | None) -> str | None:
    if separator is None:
        return None
    separator = _SEPARATOR_NAMES.get(separator, separator)
    if separator != SPACES and (not _is_character(separator) or separator == '"'):
        raise InputError(f"The separator must be one ASCII character, 'tab' or '{SPACES}', not {quote(separator)}.")
    return separator


def check_quote(mark: str | bool | None, separator: str | None) -> str | None:
    if mark is None:
        return None
    if mark in (False, "", "none"):
        return ""
    if not isinstance(mark, str) or not _is_character(mark) or mark.isalnum() or mark in (separator, " ", "\\"):
        raise InputError(f"The quote must be one ASCII sign other than the separator, or 'none'; not {quote(mark)}.")
    return mark


def _is_character(text: object) -> bool:
    return isinstance(text, str) and len(text) == 1 and text.isascii() and text not in "\r\n\0"


def check_header(header: bool | Sequence[str] | None) -> bool | tuple[str, ...] | None:
    if header is None or isinstance(header, bool):
        return header
    names = tuple(map(str, header)) if isinstance(header, Iterable) and not isinstance(header, str) else ()
    if not names or len(set(names)) < len(names):
        raise InputError(f"The header must be True, False or a list of different names, not {quote(header)}.")
    return names


def check_among(value: str | None, subject: str, choices: Sequence[str]) -> str | None:
    if value is not None and value not in choices:
        raise InputError(f"{subject} must be one of {list_some(choices)}, not {quote(value)}.")
    return value


def check_date_format(date_format: str | None) -> CellSpelling | None:
    return None if date_format is None else spelling_for(str(date_format))


def find_markers(missing: Iterable[object], not_missing: Iterable[object]) -> frozenset[str]:
    """The usual markers of a missing value, with the user's additions and exceptions, in lower case."""
    given = {spelled for marker in _lowered(missing) for spelled in _with_decimals(marker)}
    return (_lowered(MARKERS) | given) - _lowered(not_missing)


def _with_decimals(marker: str) -> set[str]:
    """In a column of decimals, -999 is written as -999.0 or -999,00."""
    match = re.fullmatch(r"(-?\d+)(?:[.,](\d*?)0*)?", marker)
    if match is None:
        return {marker}
    whole, decimals = match.groups("")
    widths = range(max(1, len(decimals)), _MOST_DECIMALS + 1)
    padded = {f"{whole}{mark}{decimals:0<{width}}" for mark in ".," for width in widths}
    return padded | {marker if decimals else whole, marker}


def _lowered(markers: Iterable[object]) -> frozenset[str]:
    listed = [markers] if isinstance(markers, str) else markers
    return frozenset(str(marker).strip().lower() for marker in listed)


DEFAULT_OPTIONS = TextOptions(
    encoding="utf-8",
    separator=None,
    quote=None,
    header=None,
    blank_rows=None,
    markers=_lowered(MARKERS),
    decimal=None,
    date_order=None,
    date_format=None,
)
