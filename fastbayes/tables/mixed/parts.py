"""Python's values as Arrow arrays, one for each type among them, and the ways to join those parts again."""

import datetime
import decimal
import json
import math
from collections.abc import Collection, Sequence
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

Parts = list[pa.Array]  # of equal length. In each row, at most one of them is not null

NESTED = pa.json_()  # lists and objects, whose shapes may differ from row to row
LARGEST_EXACT = 2**53  # beyond it, floats skip whole numbers
_LONG_INTEGER = pa.decimal128(38, 0)
_SCALARS = (bool, str, bytes, bytearray, memoryview, decimal.Decimal, datetime.date, datetime.time, datetime.timedelta)


def split(values: Sequence[Any]) -> Parts:
    """No parts, if all values are None."""
    kinds = set(map(type, values)) - {NoneType}
    if len(kinds) == 1:
        return _convert(values, kinds.pop())
    parts = []
    for kind in kinds:
        parts += _convert([value if type(value) is kind else None for value in values], kind)
    return parts


def _convert(values: Sequence[Any], kind: type) -> Parts:
    if kind is int:
        return _integers(values)
    if issubclass(kind, list | tuple | dict):
        text = [None if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in values]
        return [pa.array(text, pa.string()).cast(NESTED)]
    if kind is decimal.Decimal and not all(value is None or value.is_finite() for value in values):
        finite = [value if value is not None and value.is_finite() else None for value in values]
        others = [None if value is None or math.isfinite(value) else float(value) for value in values]
        return split(finite) + split(others)
    if not issubclass(kind, (*_SCALARS, int, float)):  # such as a UUID or a network address
        return [_written(values)]
    cells = pa.array(values)
    has_zone = pa.types.is_timestamp(cells.type) and cells.type.tz
    return [cells.cast(pa.timestamp("us", "UTC")) if has_zone else cells]  # Arrow takes the first cell's zone


def _integers(values: Sequence[int | None]) -> Parts:
    try:
        return [pa.array(values, pa.int64())]
    except OverflowError:
        limit = 10**_LONG_INTEGER.precision
        fitting = [value if value is not None and abs(value) < limit else None for value in values]
        longer = [None if value is None or abs(value) < limit else value for value in values]
        parts = [pa.array(fitting, _LONG_INTEGER), _written(longer)]
        return [part for part in parts if part.null_count < len(part)]


def _written(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def may_round(part: pa.Array) -> bool:
    """Whether floats might not hold these numbers exactly."""
    if part.type != pa.int64():
        return pa.types.is_decimal(part.type)
    ends = pc.min_max(part).as_py()
    return max(ends["max"], -ends["min"]) > LARGEST_EXACT


def common_type(types: Collection[pa.DataType]) -> pa.DataType | None:
    """The type that holds the values of all of these, if there is one."""
    if any(map(pa.types.is_timestamp, types)):
        types = [dtype for dtype in types if not pa.types.is_date(dtype)]
    if _LONG_INTEGER in types:
        types = [dtype for dtype in types if dtype != pa.int64()]
    schemas = [pa.schema([("", dtype)]) for dtype in [pa.null(), *sorted(types, key=str)]]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return None


def joined(parts: Parts, dtype: pa.DataType, rows: int) -> pa.Array:
    """One column of a type that holds every part."""
    columns = [_cast(part, dtype) for part in parts] or [pa.nulls(rows, dtype)]
    return pc.coalesce(*columns) if len(columns) > 1 else columns[0]


def _cast(part: pa.Array, dtype: pa.DataType) -> pa.Array:
    if part.type == dtype:
        return part
    if part.type == NESTED:
        return part.storage
    if dtype == pa.string() and (pa.types.is_temporal(part.type) or pa.types.is_binary(part.type)):
        return _written(part.to_pylist())  # Arrow writes a duration without its unit, and pads the seconds of a time
    if pa.types.is_decimal(part.type) and pa.types.is_floating(dtype):  # through text, it is the nearest float
        part = part.cast(pa.string())
    return part.cast(dtype, safe=False)
