"""One column's cells, as a NumPy or an Arrow array, and how to show them to a kernel."""

import functools
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.columns.layout import TYPES

from .spellings.dates import DURATION, UNAMBIGUOUS_DATES
from .spellings.numbers import PLAIN
from .spellings.recognising import NOT_PLAINLY_A_WORD

Cells = Any  # a 1-D NumPy array of numbers, or an Arrow array
Record = tuple[int, ...]  # the fields of a kernel's COLUMN

NUMPY_TYPES = {dtype: position for position, dtype in enumerate(TYPES)}
_ARROW_TYPES = {pa.from_numpy_dtype(dtype).id: position for position, dtype in enumerate(TYPES)}  # a type hashes slowly
_BINARY_IDS = frozenset(dtype.id for dtype in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(1)))
_arrow_type = functools.cache(pa.from_numpy_dtype)
_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def is_text(dtype: pa.DataType) -> bool:
    return pa.types.is_string(dtype) or pa.types.is_large_string(dtype) or pa.types.is_string_view(dtype)


def is_binary(dtype: pa.DataType) -> bool:
    return dtype.id in _BINARY_IDS


def is_number(dtype: pa.DataType) -> bool:
    return pa.types.is_integer(dtype) or pa.types.is_floating(dtype) or pa.types.is_decimal(dtype)


def is_date(dtype: pa.DataType) -> bool:
    return pa.types.is_timestamp(dtype) or pa.types.is_date(dtype)


def is_plain(dtype: Any) -> bool:
    """Whether it is a NumPy type of numbers that Arrow has too."""
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu" and dtype.isnative and dtype.itemsize <= 8


def type_of(cells: Cells) -> pa.DataType:
    """Arrow's type for the cells, even if they are NumPy's."""
    return _arrow_type(cells.dtype) if isinstance(cells, np.ndarray) else cells.type


def is_continuous(cells: Cells) -> bool:
    """Whether they are numbers, dates or lengths of time."""
    return isinstance(cells, np.ndarray) or is_number(cells.type) or pa.types.is_temporal(cells.type)


def is_length_of_time(cells: Cells) -> bool:
    """Whether they are durations, or times of day."""
    return not isinstance(cells, np.ndarray) and (pa.types.is_duration(cells.type) or pa.types.is_time(cells.type))


def is_readable(cells: Cells) -> bool:
    """Whether a kernel can read these cells where they lie."""
    return cells.dtype in NUMPY_TYPES if isinstance(cells, np.ndarray) else cells.type.id in _ARROW_TYPES


def to_arrow(cells: Cells, present: np.ndarray | None = None) -> pa.Array:
    """The cells as an Arrow array, null where `present` is false. Contiguous numbers are not copied."""
    if not isinstance(cells, np.ndarray):
        return cells
    if cells.dtype == bool:
        return pa.Array.from_buffers(pa.bool_(), len(cells), [None, _bitmap(cells)])
    buffers = [None if present is None else _bitmap(present), pa.py_buffer(np.ascontiguousarray(cells))]
    return pa.Array.from_buffers(type_of(cells), len(cells), buffers)


def _bitmap(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def decoded(cells: pa.Array) -> pa.Array:
    """Plain values in place of a dictionary, runs or views, which few of Arrow's functions take."""
    if pa.types.is_dictionary(cells.type):
        return decoded(cells.dictionary).take(cells.indices)
    if pa.types.is_run_end_encoded(cells.type):
        rows = np.arange(cells.offset, cells.offset + len(cells))
        return decoded(cells.values).take(cells.run_ends.to_numpy().searchsorted(rows, side="right"))
    if pa.types.is_binary_view(cells.type):
        return cells.cast(pa.large_binary())
    return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells


def to_numbers(cells: Cells) -> Cells:
    """The cells in a type that kernels read. Dates become seconds; text is parsed, as numbers or dates."""
    if isinstance(cells, np.ndarray):
        if is_readable(cells):
            return cells
        return cells.astype(np.int32 if np.can_cast(cells.dtype, np.int32) else np.float64)
    if is_readable(cells):
        return cells
    cells = decoded(cells)
    if is_readable(cells):
        return cells
    if pa.types.is_temporal(cells.type):
        return _to_seconds(cells)
    if pa.types.is_decimal(cells.type):  # through text, the result is the nearest float
        cells = cells.cast(pa.string())
    if is_text(cells.type):
        cells = pc.utf8_trim_whitespace(cells)
        dates = written_dates(cells)
        if dates is not None:
            return to_numbers(dates)
    return cells.cast(pa.float64(), safe=False)


def _to_seconds(cells: pa.Array) -> pa.Array:
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    ticks = cells.view(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return pc.divide(ticks.cast(pa.float64(), safe=False), _PER_SECOND[cells.type.unit])


def written_dates(text: pa.Array) -> pa.Array | None:
    """The dates or times in trimmed text, if its first cell is one that can be read in only one way."""
    present = text.drop_null()
    first = present[0].as_py() if len(present) else ""
    if PLAIN.matches_cell(first) or not NOT_PLAINLY_A_WORD.matches_cell(first):
        return None
    for spelling in (*UNAMBIGUOUS_DATES, DURATION):
        if spelling.matches_cell(first):
            dates = spelling.parse(text.cast(pa.string()))
            if dates.null_count > text.null_count:
                raise pa.ArrowInvalid("not all are dates")
            return dates
    return None


def to_floats(cells: Cells) -> np.ndarray:
    """The cells as float64, with NaN for nulls."""
    cells = to_numbers(cells)
    numbers = cells if isinstance(cells, np.ndarray) else cells.to_numpy(zero_copy_only=False)
    return np.asarray(numbers, np.float64)


def record_of(cells: Cells, base: int = 0, span: int = 0, lookup: int = 0) -> Record:
    """Where readable cells lie. It holds addresses, so the cells must outlive its use."""
    if isinstance(cells, np.ndarray):
        return cells.ctypes.data, cells.strides[0], NUMPY_TYPES[cells.dtype], 0, 0, base, span, lookup
    validity, data = cells.buffers()
    dtype = _ARROW_TYPES[cells.type.id]
    stride = TYPES[dtype].itemsize
    offset = cells.offset
    address = data.address if data is not None else 0
    bitmap = validity.address if cells.null_count else 0
    return address + offset * stride, stride, dtype, bitmap, offset, base, span, lookup
