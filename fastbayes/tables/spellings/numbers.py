"""Numbers, with either decimal mark, thousands separators and currency signs."""

import pyarrow as pa
import pyarrow.compute as pc

from .spelling import CellSpelling, Pattern

CURRENCIES = "$€£¥₹"
_SPACES = " '\u2019\u00a0\u2009\u202f"  # all of these stand between thousands
_MINUS_SIGNS = "\u2212\u2013"  # as typesetters and word processors write it
_SIGN = f"[+{_MINUS_SIGNS}-]?"
_EXPONENT = rf"(?:e{_SIGN}\d+)?"
_NOT_FINITE = "inf|infinity|nan"
_CURRENCY = f"(?:[{_SPACES}]?[{CURRENCIES}][{_SPACES}]?)?"


def plain_numbers(text: pa.Array) -> pa.Array | None:
    """The cells as floats, if all are written as a program writes them."""
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def whole_numbers(text: pa.Array) -> pa.Array | None:
    """The cells as integers, if all would be printed again exactly as they are."""
    try:
        numbers = text.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    return numbers if numbers.cast(text.type).equals(text) else None


def _amount(decimal: str, thousands: str) -> str:
    bare = rf"(?:\d+[{decimal}]?\d*|[{decimal}]\d+){_EXPONENT}"
    western = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+"
    indian = r"[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else western
    digits = rf"(?:{bare}|(?:{western}|{indian})(?:[{decimal}]\d*)?|{_NOT_FINITE})"
    return f"(?:{_SIGN}{_CURRENCY}|[{CURRENCIES}][{_SPACES}]?{_SIGN}){digits}{_CURRENCY}"


def _without_ornaments(text: pa.Array, thousands: str) -> pa.Array:
    text = pc.replace_substring(text, thousands, "")
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.replace_substring_regex(text, f"[{_MINUS_SIGNS}]", "-")
    return pc.replace_substring_regex(text, f"[{CURRENCIES}{_SPACES}]", "")


def _as_floats(text: pa.Array) -> pa.Array:
    return text.cast(pa.float64())


def _with_point(text: pa.Array) -> pa.Array:
    return _without_ornaments(text, ",").cast(pa.float64())


def _with_comma(text: pa.Array) -> pa.Array:
    return pc.replace_substring(_without_ornaments(text, "."), ",", ".").cast(pa.float64())


POINT = CellSpelling(_amount(".", ","), _with_point, ".")
COMMA = CellSpelling(_amount(",", "."), _with_comma, ",")
NUMBERS = (POINT, COMMA)
PLAIN = CellSpelling(rf"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|{_NOT_FINITE})", _as_floats)

# These two lose nothing of a label: no two of their cells are one number.
INTEGER = CellSpelling(r"0|-?[1-9]\d*", lambda text: text.cast(pa.int64()))
SHORTEST = CellSpelling(r"-?(?:0|[1-9]\d{0,14})(?:\.0|\.\d{0,14}[1-9])?", _as_floats)

_DIGIT = "[0-9\uff10-\uff19\u0660-\u0669]"  # also full-width and Arabic ones
_FIGURE = rf"{_SIGN}{_CURRENCY}(?:{_DIGIT}+(?:[,{_SPACES}]\d{{2,3}})*(?:[.,]{_DIGIT}+)?|[\d.]+,\d+|\.\d+){_CURRENCY}"
_UNIT = r"\s?[%‰°]\w?|\s[a-zµ][a-z/²³.]{0,4}|k|[kcm]?m|[km]?g|ml|ms|km/h|lbs?|[kmg]b|bn"
NEARLY_NUMBER = Pattern(
    "|".join(
        [
            rf"{_FIGURE}(?:{_UNIT}|[*{_MINUS_SIGNS}-]+)?",  # 5 kg, 5%, 5* and 5-
            rf"(?:[<>~≈≤≥='+]=?\s?|[a-z]{{0,2}}\$\s?|(?:usd|eur|gbp|chf|jpy|ca|approx|about|rs|kr)\.?\s?){_FIGURE}",
            rf"\({_FIGURE}\)",  # an accountant's negative number
            r"[+-]?\d+[.,]\d+(?:[a-z*]{1,3}|d[+-]\d+)",  # 1.5x, and Fortran's 1.5D+03
        ]
    )
)
