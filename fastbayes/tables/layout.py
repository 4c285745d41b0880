"""How a text file is laid out: its separator, and which row is its header."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from ..errors import InputError
from .files import File, split_suffix
from .matching import fold
from .options import TextOptions

_SAMPLE_BYTES = 2**20
_SAMPLE_LINES = 100
_CHECKED_CHARACTERS = 2**14  # for a NUL, which betrays another encoding
_SNIFFED_CHARACTERS, _FEWEST_SNIFFED_LINES = 2**12, 5


class Layout(NamedTuple):
    separator: str
    quoted: bool
    skipped_lines: int  # up to the end of the header
    names: list[str]


def refuse_encoding(file: File, options: TextOptions) -> InputError:
    return InputError(
        f"The file {file.name} is not {options.encoding.upper()} text. Name its encoding, such as cp1252 or "
        "utf-16, with the encoding option (--encoding on the command line)."
    )


def sample_lines(file: File, options: TextOptions) -> list[str]:
    with file.reading("text"), file.open_stream() as stream:
        head = stream.read(_SAMPLE_BYTES)
    complete = len(head) < _SAMPLE_BYTES
    try:
        text = codecs.getincrementaldecoder(options.encoding)().decode(head, complete).removeprefix("\ufeff")
    except UnicodeError:
        raise refuse_encoding(file, options) from None
    if "\0" in text[:_CHECKED_CHARACTERS]:
        raise refuse_encoding(file, options)
    if not text.strip():
        raise InputError(f"The file {file.name} is empty.")
    lines = list(islice(io.StringIO(text, newline=""), _SAMPLE_LINES + 1))
    return lines if complete or len(lines) == 1 else lines[:-1]


def find_separator(file: File, lines: list[str], options: TextOptions) -> str:
    if options.separator:
        return options.separator
    import clevercsv

    # The last lines are the likeliest to be rows, and not titles.
    sample = "".join(lines[-max(_FEWEST_SNIFFED_LINES, _SNIFFED_CHARACTERS // len(max(lines, key=len))) :])
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ("\t" if split_suffix(file.path)[0] == ".tsv" else ",")


def find_layout(file: File, lines: list[str], separator: str, wanted: Sequence[Any]) -> Layout:
    """The header is the full-width row that names most of the wanted columns or, failing that, the first full one."""
    reader = csv.reader(lines, delimiter=separator, quotechar=None if separator == "\t" else '"')
    try:
        rows = [([cell.strip() for cell in row], reader.line_num) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"Cannot read {file.name} as a table; a quote may be left open: {error}.") from None
    if not rows:
        raise InputError(f"The file {file.name} is empty.")
    width = Counter(len(cells) for cells, _ in reversed(rows)).most_common(1)[0][0]
    filled = max(sum(map(bool, cells)) for cells, _ in rows if len(cells) == width)
    names = set(map(fold, wanted))

    def rank(row: tuple[list[str], int]) -> tuple[int, bool]:
        cells = [cell.strip('"') for cell in row[0] if cell]
        full = len(cells) >= max(filled - 1, min(filled, 2))
        return len(names.intersection(map(fold, cells))) if names and (full or len(row[0]) == width) else 0, full

    cells, line = rows[0] if rank(rows[0]) == (len(names), True) else max(rows, key=rank)
    # Tab-separated text has no quoting, unless its writer shows otherwise by quoting the header.
    quoted = separator != "\t" or all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    if quoted and separator == "\t":
        cells = [cell[1:-1].replace('""', '"') for cell in cells]
    return Layout(separator, quoted, line, cells)
