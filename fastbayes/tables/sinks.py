"""Write batches to Parquet, Arrow IPC or CSV."""

import base64
from collections.abc import Container, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, quote
from ..replacing import STANDARD_STREAM, PathLike, replacing
from .cells import decoded, is_text
from .files import ARROW, FORMATS, PARQUET, TEXT, split_suffix
from .spellings import NUMERIC

_FORMULA = r"^\s*[-=+@]\s*\S"


def sink_format(path: PathLike) -> str:
    suffix, codec = split_suffix(path)
    if path == STANDARD_STREAM or (not suffix and Path(path).exists()):
        return TEXT
    if suffix not in FORMATS or (codec and FORMATS[suffix] != TEXT):
        raise InputError(
            f"Cannot tell the format of {path}. End its name with .parquet, .arrow, .csv, .tsv or .csv.gz."
        )
    return FORMATS[suffix]


def write_batches(
    batches: Iterator[pa.RecordBatch], path: PathLike, raw: bool = False, plain: Container[str] = ()
) -> None:
    """Write one or more batches. Unless `raw`, CSV text that a spreadsheet would run gets an apostrophe.

    The columns named in `plain` may come as dictionaries, which are faster to write, and are read back as values.
    """
    kind = sink_format(path)
    if kind == TEXT:
        batches = (_for_text(batch, raw) for batch in batches)
    elif kind == ARROW:  # a file holds one dictionary for each column, but batches bring their own
        batches = (pa.RecordBatch.from_arrays(list(map(decoded, b.columns)), b.schema.names) for b in batches)
    with replacing(path) as temporary, ExitStack() as stack:
        first = next(batches)
        suffix, codec = split_suffix(path)
        stream = stack.enter_context(pa.output_stream(temporary, compression=codec))
        writer = stack.enter_context(_open_writer(stream, first.schema, kind, suffix, plain))
        for batch in chain([first], batches):
            writer.write_batch(batch if batch.schema == first.schema else batch.cast(first.schema))


def _open_writer(stream: pa.NativeFile, schema: pa.Schema, kind: str, suffix: str, plain: Container[str]) -> Any:
    if kind == PARQUET:
        import pyarrow.parquet as pq

        # Floats such as probabilities seldom repeat and hardly compress: trying to only costs time.
        floats = {field.name for field in schema if pa.types.is_floating(field.type)}
        codecs = {name: "none" if name in floats else "snappy" for name in schema.names}
        coded = list(codecs.keys() - floats)
        writer = pq.ParquetWriter(stream, schema, use_dictionary=coded, compression=codecs, store_schema=False)
        stored = pa.schema(f.with_type(getattr(f.type, "value_type", f.type)) if f.name in plain else f for f in schema)
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(stored.serialize())})
        return writer
    if kind == ARROW:
        return (pa.ipc.new_stream if suffix == ".arrows" else pa.ipc.new_file)(stream, schema)
    import pyarrow.csv as csv

    options = csv.WriteOptions(delimiter="," if suffix in ("", ".csv") else "\t", batch_size=2**14)
    return csv.CSVWriter(stream, schema, write_options=options)


def _for_text(batch: pa.RecordBatch, raw: bool) -> pa.RecordBatch:
    for field in batch.schema:
        if pa.types.is_nested(field.type):
            raise InputError(f"CSV cannot hold column {quote(field.name)}, of type {field.type}. Write Parquet.")
    if raw:
        return pa.RecordBatch.from_arrays(list(map(decoded, batch.columns)), batch.schema.names)
    names = _defuse(pa.array(batch.schema.names, pa.string())).to_pylist()
    return pa.RecordBatch.from_arrays([_defuse(cells) for cells in batch.columns], names)


def _defuse(cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return _defuse(cells.dictionary).take(cells.indices)
    if not is_text((cells := decoded(cells)).type):
        return cells
    risky = pc.match_substring_regex(cells, _FORMULA)
    if not risky.true_count:
        return cells
    risky = pc.and_not(risky, NUMERIC.matches(pc.utf8_trim_whitespace(cells)))
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
