"""Cut points as text. A printed cut must sort the rows as the cut itself does, so each is written exactly.

Cuts stay short all the same, since those that are chosen from data are moved to a round number. `dates` says that
the numbers count seconds since 1970.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise

_EPOCH = datetime(1970, 1, 1)
_EARLIEST = (datetime.min - _EPOCH).total_seconds()
_LATEST = (datetime.max - _EPOCH).total_seconds() - 1
_FORMATS = [f".{digits}g" for digits in range(7, 17)]
_NOISE = 1e-14  # as a share of a number: what arithmetic leaves in its last digits
_CENTS = 100


def write_number(value: float, dates: bool) -> str:
    """To seven digits or to the second, as befits a mean or the end of a range."""
    if _is_date(value, dates):
        return write_cut(round(value), dates)
    return format(value, _FORMATS[0])


def write_cut(cut: float, dates: bool) -> str:
    """The shortest text that reads back as this very number."""
    text = repr(float(cut))
    if not _is_date(cut, dates):
        return text.removesuffix(".0")
    seconds = math.floor(cut)
    moment = str(_EPOCH + timedelta(seconds=seconds))
    if cut == seconds:
        return moment.removesuffix(" 00:00:00")
    return moment + f"{Decimal(text) - seconds:f}".removeprefix("0")


def _is_date(value: float, dates: bool) -> bool:
    return dates and _EARLIEST <= value <= _LATEST


def _rounded(cut: float, dates: bool, finer: int = 0) -> float:
    """As `write_number` gives it, or with so many more digits."""
    return round(cut, finer) if dates else float(format(cut, _FORMATS[finer]))


def round_cuts(cuts: list[float], lows: list[float], highs: list[float], dates: bool) -> list[float]:
    """Round each cut as far as it stays well inside the empty space around it.

    lows: the greatest value up to each cut. highs: the least value above it.
    """
    rounded = [_rounded(cut, dates) for cut in cuts]
    is_distinct = len(set(rounded)) == len(cuts)
    if not (is_distinct or dates):  # their labels are written in full
        return cuts
    if is_distinct and all(map(_is_well_inside, cuts, rounded, lows, highs)):
        return rounded
    rounded = [_round_between(*numbers, dates) for numbers in zip(cuts, lows, highs)]
    return rounded if all(lower < upper for lower, upper in pairwise(rounded)) else cuts


def _is_well_inside(cut: float, rounded: float, low: float, high: float) -> bool:
    return low <= rounded < high and 4 * abs(rounded - cut) <= high - low


def _round_between(cut: float, low: float, high: float, dates: bool) -> float:
    if high - low == 1 and low.is_integer() and _rounded(cut, dates) == low:  # no whole number lies between them
        return low
    for finer in range(len(_FORMATS)):
        rounded = _rounded(cut, dates, finer)
        if _is_well_inside(cut, rounded, low, high):
            return rounded
    return cut


def abridge_cut(cut: float, dates: bool) -> float:
    """For a cut that cannot move: the round number that stands for it, unless a second or a cent lies between them."""
    rounded = _rounded(cut, dates)
    if not dates and math.isclose(rounded, cut, rel_tol=_NOISE):
        return rounded
    steps = 1 if dates else _CENTS
    return rounded if rounded * steps // 1 == cut * steps // 1 else cut


def bin_labels(cuts: Sequence[float], shown: Sequence[float], dates: bool) -> list[str]:
    """They name states, in saved evidence too, so they keep the form of `brief_labels` wherever that is right.

    shown: the number to write for each cut.
    """
    brief = [write_number(cut, dates) for cut in cuts]
    if not dates and len(set(brief)) < len(brief):
        return brief_labels(cuts, dates)
    edges = []
    for text, number in zip(brief, shown):
        edges.append(text if not dates and float(text) == number else write_cut(number, dates))
    return _labels_between(edges)


def brief_labels(cuts: Sequence[float], dates: bool) -> list[str]:
    """With cuts of seven digits, unless two would then read alike. Release 0.1 named all bins so."""
    edges = [write_number(cut, dates) for cut in cuts]
    return _labels_between(edges if len(set(edges)) == len(edges) else list(map(repr, cuts)))


def _labels_between(edges: list[str]) -> list[str]:
    if not edges:
        return ["any"]
    inner = [f"{low} to {high}" for low, high in pairwise(edges)]
    return [f"up to {edges[0]}", *inner, f"over {edges[-1]}"]
