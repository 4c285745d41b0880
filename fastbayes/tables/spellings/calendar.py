"""Put the parts of written dates and times together. A pattern's named groups say which part is which."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
TIMESTAMP = pa.timestamp("us")

_MICROSECONDS = 10**6
_SECONDS_IN_DAY = 86_400
_LAST_SHORT_YEAR = 49  # 49 is 2049, and 50 is 1950
_WIDEST_OFFSET = 18  # hours


class _Parts:
    def __init__(self, text: pa.Array, source: str) -> None:
        groups = pc.extract_regex(text, f"^(?i:{source})$")
        self.rows = len(text)
        self.valid = groups.is_valid().to_numpy(zero_copy_only=False)
        self.groups = dict(zip((field.name for field in groups.type), groups.flatten()))

    def text(self, name: str) -> pa.Array | None:
        """A part in lower case, unless no cell has it."""
        group = self.groups.get(name)
        if group is None or not pc.max(pc.binary_length(group)).as_py():
            return None
        return pc.ascii_lower(group.fill_null(""))

    def number(self, name: str, default: int = 0) -> np.ndarray:
        digits = self.text(name)
        if digits is None:
            return np.full(self.rows, default)
        return pc.ascii_lpad(digits, 1, str(default)).cast(pa.int64()).to_numpy()

    def starts_with(self, name: str, start: str) -> np.ndarray:
        text = self.text(name)
        if text is None:
            return np.zeros(self.rows, bool)
        return pc.starts_with(text, start).to_numpy(zero_copy_only=False)


def read_dates(source: str, text: pa.Array) -> pa.Array:
    """Timestamps, in UTC where they have a zone. One that no calendar or clock has is null."""
    parts = _Parts(text, source)
    days = _days_since_1970(parts)
    parts.valid &= parts.number("hour") < 24
    clock = _microseconds(parts) - _offset_seconds(parts) * _MICROSECONDS
    moments = pa.array(days * _SECONDS_IN_DAY * _MICROSECONDS + clock, TIMESTAMP, mask=~parts.valid)
    regions = parts.groups.get("region")
    return moments if parts.text("region") is None else _from_regions(moments, regions)


def read_durations(source: str, text: pa.Array) -> pa.Array:
    """Lengths of time. A time of day is the time since midnight."""
    parts = _Parts(text, source)
    days = parts.number("days") * np.where(parts.starts_with("days_sign", "-"), -1, 1)
    clock = _microseconds(parts) * np.where(parts.starts_with("sign", "-"), -1, 1)
    return pa.array(days * _SECONDS_IN_DAY * _MICROSECONDS + clock, pa.duration("us"), mask=~parts.valid)


def _days_since_1970(parts: _Parts) -> np.ndarray:
    year = parts.number("year", 1)
    if "short_year" in parts.groups:
        short = parts.number("short_year")
        century = parts.number("century")
        implied = np.where(short <= _LAST_SHORT_YEAR, 20, 19)
        year = 100 * np.where(century > 0, century, implied) + short
    month = _month(parts)
    day = parts.number("day", 1)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    parts.valid &= (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return dates.astype(np.int64) + parts.number("day_of_year", 1) - 1


def _month(parts: _Parts) -> np.ndarray:
    names = parts.text("month_name")
    if names is not None:
        places = pc.index_in(pc.utf8_slice_codeunits(names, 0, 3), pa.array(MONTHS))
        return places.fill_null(0).to_numpy() + 1
    if "quarter" in parts.groups:
        return 3 * parts.number("quarter", 1) - 2
    return parts.number("month", 1)


def _microseconds(parts: _Parts) -> np.ndarray:
    hour = parts.number("hour")
    minute = parts.number("minute")
    second = parts.number("second")
    morning = parts.starts_with("half", "a")
    afternoon = parts.starts_with("half", "p")
    parts.valid &= (minute < 60) & (second <= 60) & ~(morning & (hour > 12))
    hour = hour - 12 * (morning & (hour == 12)) + 12 * (afternoon & (hour < 12))
    microseconds = (3600 * hour + 60 * minute + second) * _MICROSECONDS
    fraction = parts.text("fraction")
    if fraction is None:
        return microseconds
    digits = pc.ascii_rpad(pc.utf8_slice_codeunits(fraction, 0, 6), 6, "0")
    return microseconds + digits.cast(pa.int64()).to_numpy()


def _offset_seconds(parts: _Parts) -> np.ndarray:
    hours = parts.number("zone_hours")
    parts.valid &= hours <= _WIDEST_OFFSET
    seconds = 3600 * hours + 60 * parts.number("zone_minutes")
    return np.where(parts.starts_with("zone_sign", "-"), -seconds, seconds)


def _from_regions(moments: pa.Array, regions: pa.Array) -> pa.Array:
    """From the local time of regions such as Europe/Paris to UTC."""
    for region in filter(None, regions.unique().to_pylist()):
        try:
            in_utc = pc.assume_timezone(moments, region, ambiguous="earliest", nonexistent="latest").cast(TIMESTAMP)
        except pa.ArrowInvalid:  # there is no such region
            in_utc = pa.nulls(len(moments), TIMESTAMP)
        moments = pc.if_else(pc.equal(regions, region), in_utc, moments)
    return moments
