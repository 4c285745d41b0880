"""Have Arrow parse a chunk of a text file."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.csv

from ...errors import InputError, quote
from ..options import name_option
from .chunks import Chunk, refuse_encoding
from .layout import FileLayout
from .quoting import Text


def parse(
    layout: FileLayout, chunk: Chunk, fields: Collection[int], decimals: Collection[int] = ()
) -> dict[int, pa.Array]:
    """These fields of every row. A cell is null if nothing at all is written there."""
    dialect = layout.dialect
    ragged = []

    def skip_if_blank(row: Any) -> str:
        if not row.text.replace(dialect.separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(field) for field in range(len(layout.fields))]
    types = {names[field]: pa.float64() if field in decimals else pa.string() for field in fields}
    reading = pa.csv.ReadOptions(use_threads=False, block_size=len(chunk.data) + 1, column_names=names)
    parsing = pa.csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char=dialect.quote if chunk.quoting else False,
        newlines_in_values=chunk.quoting is not None,
        ignore_empty_lines=len(names) > 1,  # in a single column, an empty line is a missing value
        invalid_row_handler=skip_if_blank,
    )
    converting = pa.csv.ConvertOptions(
        check_utf8=not chunk.data.isascii(),
        column_types=types,
        include_columns=list(types),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    with dialect.file.reading("a table"):
        try:
            table = pa.csv.read_csv(pa.BufferReader(pa.py_buffer(chunk.data)), reading, parsing, converting)
        except (pa.ArrowInvalid, UnicodeError) as error:
            if ragged:
                raise _refuse_ragged(layout, chunk, ragged[0]) from None
            if decimals:
                return parse(layout, chunk, fields)
            if not _is_utf8(chunk.data):
                raise refuse_encoding(dialect.file, dialect.encoding) from error
            raise
    return {int(name): _in_one_piece(cells) for name, cells in zip(types, table.columns)}


def _in_one_piece(cells: pa.ChunkedArray) -> pa.Array:
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def _is_utf8(data: Text) -> bool:
    try:
        data.decode()
    except UnicodeError:
        return False
    return True


def _refuse_ragged(layout: FileLayout, chunk: Chunk, row: Any) -> InputError:
    before = chunk.data[: max(0, chunk.data.find(b"\n" + row.text.encode() + b"\n"))]
    line = chunk.first_line + (before.count(b"\n") + 1 if before else row.number - 1)
    return InputError(
        f"A row of {layout.dialect.file.name} has {row.actual_columns} fields where the header has "
        f"{len(layout.fields)}: {quote(row.text)}, near line {line:,}. The file may be cut off, or hold a note or an "
        f"unquoted separator. If its separator is not {quote(layout.dialect.separator)}, name it with "
        f"{name_option('separator')}; {name_option('quote')} names another quote character."
    )
