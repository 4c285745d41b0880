"""pandas' periods, which are stored as their numbers counted from 1970."""

import re

import numpy as np
import pyarrow as pa

from .spellings.calendar import MONTHS

_FREQUENCY = re.compile(r"\d*([A-Za-z]+)(?:-([A-Z]{3}))?")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_UNITS = {"M": "M", "D": "D", "h": "h", "min": "m", "s": "s", "ms": "ms", "us": "us", "ns": "ns"}
_UNITS |= {"H": "h", "T": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}  # as pandas called them before 2.2


def period_starts(ordinals: pa.Array, frequency: str) -> pa.Array | None:
    """When each period begins. None for a frequency that is not known."""
    match = _FREQUENCY.fullmatch(frequency)
    if match is None or not pa.types.is_integer(ordinals.type):
        return None
    starts = _starts(ordinals.fill_null(0).to_numpy().astype(np.int64), match[1], match[2] or "")
    return None if starts is None else pa.array(starts.astype("datetime64[us]"), mask=np.asarray(ordinals.is_null()))


def _starts(ordinals: np.ndarray, unit: str, end: str) -> np.ndarray | None:
    """`end` names the last month of a year, or the last day of a week."""
    if unit in _UNITS:
        return ordinals.astype(f"datetime64[{_UNITS[unit]}]")
    if unit in ("Y", "A", "Q") and end.lower() in MONTHS:
        length = 3 if unit == "Q" else 12
        return (length * ordinals + MONTHS.index(end.lower()) - 11).astype("datetime64[M]")
    if unit == "W" and end in _WEEKDAYS:
        return (7 * ordinals + _WEEKDAYS.index(end) - 10).astype("datetime64[D]")
    if unit == "B":
        return np.busday_offset(np.datetime64("1970-01-01"), ordinals)
    return None
