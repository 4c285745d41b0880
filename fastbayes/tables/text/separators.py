"""Find the dialect of a text file from its first lines."""

import re

lazy import clevercsv

from ..files import File, split_suffix
from ..options import SPACES, TextOptions
from ..spellings.recognising import is_date, is_number
from .chunks import Dialect
from .quoting import quoting_for

_SEPARATORS = ",;\t|"
_SNIFFED_LINES = 4  # the last ones, which are the likeliest to be rows and not titles
_SNIFFED_CHARACTERS = 2**13
_SPACED_LINES = 20
_ROW_OF_R = re.compile(r'"[^"]*" +"[^"]*"(?: +"[^"]*")*|"[^"]*"[\r\n]+"[^"]*" +\S.*')


def find_dialect(file: File, head: bytes, options: TextOptions) -> Dialect:
    """`head` holds the file's first lines."""
    separator = options.separator
    quote = options.quote
    if separator is None:
        separator, sniffed_quote = _sniff(file, head, options)
        if quote is None and sniffed_quote == "'" and not quoting_for(separator, "'").has_loose_quotes(head):
            quote = "'"
    if separator == " " and _is_aligned(head, quote or '"'):
        separator = SPACES
    if quote is None and (separator != "\t" or _has_quoted_header(head)):
        quote = '"'
    aligned = separator == SPACES
    return Dialect(file, options.encoding, " " if aligned else separator, aligned, quote)


def spaced_width(head: bytes, quote: str = '"') -> int:
    """How many cells each of the last lines has if spaces part them, or 0 if they differ."""
    lines = _last_lines(head, " ", quote)
    widths = {len(line.split()) for line in lines}
    if len(widths) > 1 or all(is_number(line) or is_date(line) for line in lines):
        return 0
    return max(widths, default=0)


def _is_aligned(head: bytes, quote: str) -> bool:
    padded = any("  " in line or line.startswith(" ") for line in _filled_lines(head, " ", quote))
    return padded and spaced_width(head, quote) > 1


def _filled_lines(head: bytes, separators: str, quote: str) -> list[str]:
    """Without what is quoted, where any separator may stand."""
    lines = quoting_for(separators, quote).hollowed(head).splitlines()
    return [line.decode(errors="replace") for line in lines if line.strip(b" " + _SEPARATORS.encode())]


def _last_lines(head: bytes, separators: str, quote: str) -> list[str]:
    lines = _filled_lines(head, separators, quote)
    return [line.strip() for line in lines[len(lines) // 2 :][-_SPACED_LINES:]]


def _sniff(file: File, head: bytes, options: TextOptions) -> tuple[str, str]:
    """The separator, and the quote character if one is seen."""

    first_lines = head.lstrip().splitlines(keepends=True)[:2]
    if any(_ROW_OF_R.fullmatch(b"".join(first_lines[:count]).strip().decode()) for count in (1, 2)):
        return " ", '"'
    lines = _filled_lines(_tail(head), _SEPARATORS, options.quote or '"')
    if _is_one_column(first_lines[0].decode(), lines[1:], options):
        return ";", ""  # any separator that numbers and dates do not hold
    # The first line is often the header, which tells the separator from the commas in a column of text.
    first = _filled_lines(first_lines[0], _SEPARATORS, options.quote or '"')
    sample = "".join(f"{line[:_SNIFFED_CHARACTERS]}\n" for line in [*first, *lines[-_SNIFFED_LINES:]])
    dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=list(_SEPARATORS))
    if dialect and dialect.delimiter:
        return dialect.delimiter, dialect.quotechar or ""
    for separator in _SEPARATORS:
        if separator in first_lines[0].decode():
            return separator, ""
    if _is_aligned(head, options.quote or '"'):
        return " ", ""
    return "\t" if split_suffix(file.path)[0] == ".tsv" else ",", ""


def _tail(head: bytes) -> bytes:
    """Enough of the last lines, from one that begins outside quotes."""
    lines = head.rstrip(b"\r\n " + _SEPARATORS.encode()).splitlines(keepends=True)
    kept = len(b"".join(lines[: -2 * _SNIFFED_LINES]))
    return head if head.count(b'"', 0, kept) % 2 else head[kept:]


def _is_one_column(first: str, others: list[str], options: TextOptions) -> bool:
    """Whether commas can only be those of numbers and dates, as in 12,5."""
    if isinstance(options.header, tuple):
        is_one_name = len(options.header) == 1
    else:
        is_one_name = not any(separator in first for separator in _SEPARATORS)
    cells = [line.strip() for line in others if line.strip().lower() not in options.markers]
    return is_one_name and any("," in cell for cell in cells) and all(is_number(c) or is_date(c) for c in cells)


def _has_quoted_header(head: bytes) -> bool:
    cells = [cell for cell in head.lstrip().splitlines()[0].strip().split(b"\t") if cell]
    return all(len(cell) > 1 and cell.startswith(b'"') and cell.endswith(b'"') for cell in cells)
