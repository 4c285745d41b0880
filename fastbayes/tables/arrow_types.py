"""Bring every type of Arrow to one that models know, or that a file can hold."""

import json
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, quote
from .cells import decoded
from .periods import period_starts
from .table import PASSED_ON, Role

_USUAL = [pa.null(), pa.bool_(), pa.float32(), pa.float64(), pa.string(), pa.large_string(), pa.string_view()]
_USUAL += [pa.date32(), pa.timestamp("s"), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint32()]
_USUAL_IDS = frozenset(dtype.id for dtype in _USUAL)
_NAME_KEY = b"ARROW:extension:name"
_METADATA_KEY = b"ARROW:extension:metadata"
_DAY = 86_400 * 10**6  # microseconds
_DAYS_IN_MONTH = 30  # as in SQL
_INTERVAL = np.dtype([("months", "<i4"), ("days", "<i4"), ("nanoseconds", "<i8")])
_UUID_LENGTH = 36  # characters: 32 digits and four hyphens
_HEX_PLACES = [place for place in range(_UUID_LENGTH) if place not in (8, 13, 18, 23)]


class _PandasType(pa.ExtensionType):
    """Stands in for one of pandas' types where pandas is not loaded, as on the command line."""

    NAME: str

    def __init__(self, storage: pa.DataType, settings: bytes) -> None:
        self.settings = settings
        super().__init__(storage, self.NAME)

    def __arrow_ext_serialize__(self) -> bytes:
        return self.settings

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, settings: bytes) -> Self:
        return cls(storage, settings)


class _Period(_PandasType):
    NAME = "pandas.period"


class _Interval(_PandasType):
    NAME = "pandas.interval"


def declared_type(field: pa.Field) -> pa.DataType:
    """Arrow gives an extension type that it does not know as its storage, and leaves the rest in the field."""
    metadata = field.metadata
    if not metadata:
        return field.type
    for stand_in in (_Period, _Interval):
        if metadata.get(_NAME_KEY) == stand_in.NAME.encode():
            return stand_in(field.type, metadata.get(_METADATA_KEY, b""))
    return field.type


def as_declared(cells: pa.Array, dtype: pa.DataType) -> pa.Array:
    """Cells that were read as an extension type's storage, with that type."""
    if isinstance(dtype, pa.BaseExtensionType) and not isinstance(cells.type, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(dtype, cells)
    return cells


def for_role(cells: pa.Array, role: Role, name: str) -> pa.Array:
    """The cells as they are if they are only passed on, and otherwise in a type for models."""
    return cells if role in PASSED_ON else for_models(cells, name)


def for_models(cells: pa.Array, name: str) -> pa.Array:
    """Numbers, booleans, text, bytes, dates or durations, perhaps in a dictionary. Nested types stay, to be refused."""
    dtype = cells.type
    if dtype.id in _USUAL_IDS:
        return cells
    if pa.types.is_dictionary(dtype):
        if dtype.value_type.id in _USUAL_IDS:
            return cells
        values = for_models(cells.dictionary, name)
        return pa.DictionaryArray.from_arrays(cells.indices, values, ordered=dtype.ordered, safe=False)
    if isinstance(dtype, pa.BaseExtensionType):
        return _from_extension(cells, name)
    if pa.types.is_run_end_encoded(dtype):
        return for_models(decoded(cells), name)
    if pa.types.is_float16(dtype):
        return cells.cast(pa.float32())
    if dtype == pa.month_day_nano_interval():
        parts = fixed_width_values(cells, _INTERVAL)
        return durations(cells, parts["months"], parts["days"], parts["nanoseconds"] // 1000)
    return widened_decimals(decoded(cells))


def widened_decimals(cells: pa.Array) -> pa.Array:
    """Decimals of under 128 bits are new to Arrow, and few of its functions take them."""
    dtype = cells.type
    is_narrow = pa.types.is_decimal(dtype) and dtype.bit_width < 128
    return cells.cast(pa.decimal128(dtype.precision, dtype.scale)) if is_narrow else cells


def _from_extension(cells: pa.Array, name: str) -> pa.Array:
    storage = cells.storage
    match cells.type.extension_name:
        case "arrow.uuid":
            return _uuids_as_text(storage)
        case "arrow.bool8":
            return storage.cast(pa.bool_())
        case _Period.NAME:
            frequency = _pandas_setting(cells.type, "freq")
            starts = period_starts(storage, frequency)
            if starts is None:
                raise InputError(f"Column {quote(name)} has periods of {quote(frequency)}. Convert them to timestamps.")
            return starts
        case _Interval.NAME:
            return _intervals_as_text(storage, _pandas_setting(cells.type, "closed"))
    return for_models(storage, name)


def _pandas_setting(dtype: Any, key: str) -> str:
    try:
        return str(json.loads(dtype.__arrow_ext_serialize__())[key])
    except ValueError, LookupError, TypeError:
        return ""


def fixed_width_values(cells: pa.Array, dtype: np.dtype) -> np.ndarray:
    """The bytes of each cell, seen as a type of the same width."""
    if not len(cells):
        return np.empty(0, dtype)
    return np.frombuffer(cells.buffers()[1], dtype, len(cells), cells.offset * dtype.itemsize)


def durations(cells: pa.Array, months: np.ndarray, days: np.ndarray, microseconds: np.ndarray) -> pa.Array:
    """Null where the cells are."""
    whole_days = months.astype(np.int64) * _DAYS_IN_MONTH + days
    return pa.array(whole_days * _DAY + microseconds, pa.duration("us"), mask=np.asarray(cells.is_null()))


def _uuids_as_text(cells: pa.Array) -> pa.Array:
    digits = fixed_width_values(cells, np.dtype("V16")).tobytes().hex().encode()
    characters = np.full((len(cells), _UUID_LENGTH), ord("-"), np.uint8)
    characters[:, _HEX_PLACES] = np.frombuffer(digits, np.uint8).reshape(-1, 32)
    text = pa.Array.from_buffers(pa.binary(_UUID_LENGTH), len(cells), [None, pa.py_buffer(characters)])
    return pc.if_else(cells.is_valid(), text.cast(pa.binary()).cast(pa.string()), pa.nulls(len(cells), pa.string()))


def _intervals_as_text(cells: pa.Array, closed: str) -> pa.Array:
    """As pandas prints them."""
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    text = [ends and f"{opening}{ends['left']}, {ends['right']}{closing}" for ends in cells.to_pylist()]
    return pa.array(text, pa.string())
