"""Open any source of rows."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError
from .cells import is_plain
from .frames import FrameTable
from .memory import MatrixTable, open_array, open_mapping
from .streams import StreamTable
from .table import Table


def open_table(
    data: Any,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    missing: Iterable[object] = (),
    not_missing: Iterable[object] = (),
    decimal: str | None = None,
    date_order: str | None = None,
    filesystem: Any = None,
) -> Table:
    """Open a source with options. Every function that takes data opens a bare source for itself.

    data: the path, folder, glob or URI of Parquet, Arrow IPC, CSV or TSV files ("-" for standard input);
        a DataFrame or other Arrow stream; a dict of columns; or a 2-D array.
    encoding: of text files, UTF-8 by default.
    separator: of text files, detected by default.
    missing: text that marks a missing value, besides the usual markers.
    not_missing: usual markers that are real values here, such as "NA" for Namibia.
    decimal: "." or ",", for numbers such as 1,234 that could be read either way.
    date_order: "day" or "month", whichever comes first in dates such as 01/02/2024.
    filesystem: a pyarrow file system on which to find the path.
    """
    if not isinstance(data, str | os.PathLike):
        return as_table(data)
    from .columnar import ColumnarTable
    from .files import TEXT, list_files
    from .options import text_options
    from .text import TextTable

    options = text_options(encoding, separator, missing, not_missing, decimal, date_order)
    files = list_files(os.fspath(data), filesystem)
    origin = files[0].name if len(files) == 1 else os.fspath(data)
    formats = {file.format(): file.name for file in files}
    if len(formats) > 1:
        listed = " and ".join(f"{name} is {kind}" for kind, name in formats.items())
        raise InputError(f"The files of {origin} are in different formats: {listed}.")
    (kind,) = formats
    table = TextTable(files, options, origin) if kind == TEXT else ColumnarTable(files, kind, origin)
    table.paths = [file.path for file in files if file.filesystem.type_name == "local"]
    return table


def as_table(data: Any) -> Table:
    if type(data) is np.ndarray and data.ndim == 2 and is_plain(data.dtype):
        return MatrixTable(data)
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return open_table(data)
    library = type(data).__module__.partition(".")[0]
    if library == "scipy":
        raise InputError("This model does not take sparse matrices. Convert the data with toarray().")
    if hasattr(type(data), "iloc") and getattr(data, "ndim", 0) == 2:
        return FrameTable(data) if hasattr(type(data), "to_numpy") else open_mapping(data)
    if isinstance(data, Mapping):
        return open_mapping(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return open_mapping({name: data[name] for name in data.dtype.names})
    if library == "polars" and hasattr(data, "collect_batches"):
        data = data.collect_batches()
    elif library == "pyarrow" and hasattr(data, "scanner"):
        data = data.scanner().to_reader()
    if hasattr(type(data), "__arrow_c_stream__"):
        try:
            return StreamTable(data)
        except pa.ArrowInvalid:
            raise InputError(f"Data must be a table, but this {type(data).__name__} is a single column.") from None
    return open_array(data)
