"""The signs by which a column is known to name its rows, and not to describe them."""

import functools
import re

import numpy as np
import pyarrow as pa

from fastbayes_kernels.statistics.histograms import HIGH, LOW

from ..statistics.categories import CategoryCounts
from ..statistics.histogram import CELLS, Histogram
from ..tables.cells import is_binary, is_number, is_text

FEWEST_ROWS = 20  # with fewer, all values may differ by chance
LONG_NUMBER = 100_000  # six digits or more, as customers' and telephone numbers have
VERY_LONG_NUMBER = 100_000_000  # nine digits or more, as few amounts have

_THINGS = "account|case|client|customer|employee|invoice|item|line|member|obs|order|patient|record|row|serial|user"
_ROW_NUMBER_NAME = re.compile(
    r"(.*[\W_])?(?i:u?id|pk|key)"  # id, user_id
    r"|.*[a-z\d](Id|ID)"  # PassengerId
    r"|(?i:id)[\W_].*"  # id_client
    rf"|(?i:({_THINGS})[\W_]?(id|no\.?|nr|num|number|names?|index))"  # caseid, rownames
    r"|(?i:#|index|idx|row|obs|serial|(s|sl|sr)?[\W_]*(no|nr)\.?)"
)


@functools.lru_cache(maxsize=16)
def named_like_row_numbers(names: tuple[str, ...]) -> list[int]:
    return [position for position, name in enumerate(names) if _ROW_NUMBER_NAME.fullmatch(name.strip())]


def is_mostly_unique(counts: CategoryCounts) -> bool:
    """Whether most rows hold text, bytes or a long whole number that no other row has."""
    if 2 * len(counts.occurrences) <= FEWEST_ROWS:
        return False
    rows = counts.rows
    if rows < FEWEST_ROWS or 2 * np.count_nonzero(counts.occurrences == 1) <= rows:
        return False
    if is_number(counts.type):
        return all(abs(value) >= LONG_NUMBER and value % 1 == 0 for value in counts.values)
    return is_text(counts.type) or is_binary(counts.type) or isinstance(counts.type, pa.BaseExtensionType)


def has_distinct_whole_numbers(histogram: Histogram, rows: int, least: int) -> bool:
    """Whether this many rows hold whole numbers from `least` up, which differ as identifiers do.

    Short numbers must all differ and nearly fill their range, as row numbers do; a few dozen amounts differ by chance.
    A histogram knows that only while each value has a cell. Long numbers count if they have the room to differ.
    """
    if histogram.cuts is not None or not histogram.cells.item(0, LOW).is_integer():
        return False
    lows = histogram.cells[:, LOW]
    highs = histogram.cells[:, HIGH]
    smallest = abs(lows).min()
    if smallest < least or (lows % 1).any() or (highs % 1).any():
        return False
    if smallest < LONG_NUMBER:
        all_differ = rows <= len(lows) <= CELLS and not histogram.shift
        return all_differ and bool(highs.max() - lows.min() < 2 * len(lows))
    room = 2 * np.minimum(highs / 2 - lows / 2, rows).sum() + len(lows)
    return bool(2 * room > rows)
