"""The limit on a regression's coefficients."""

from collections.abc import Collection

from ..errors import TooLargeError, quote
from ..features.identifiers import is_mostly_unique
from ..features.summary import TableSummary

MOST_COEFFICIENTS = 5000


def count_levels(summary: TableSummary, left_out: Collection[str]) -> dict[str, int]:
    """Of each of the other categorical columns."""
    return {name: len(counts) for name, counts in summary.categories.items() if name not in left_out}


def check_size(numbers: int, levels: dict[str, int]) -> None:
    count = numbers + sum(levels.values())
    if count <= MOST_COEFFICIENTS:
        return
    cause = ""
    if levels:
        widest = max(levels, key=levels.__getitem__)
        cause = f", {levels[widest]:,} of them for column {quote(widest)}"
    raise TooLargeError(
        f"The regression needs at least {count:,} coefficients{cause}; the limit is {MOST_COEFFICIENTS:,}. "
        "Ignore some columns, or group their values."
    )


def columns_not_to_sum(summary: TableSummary, numbers: int, unsummed: frozenset[str]) -> frozenset[str]:
    """Those that are `unsummed` already, and as many more as keep the sums within the limit.

    Too many levels are no fault while further rows may show their column to be an identifier.
    """
    unsummed |= summary.withheld
    levels = count_levels(summary, unsummed)
    while numbers + sum(levels.values()) > MOST_COEFFICIENTS and levels.keys() - summary.declared:
        candidates = [name for name in levels if name not in summary.declared]
        likeliest = max(candidates, key=lambda name: (is_mostly_unique(summary.categories[name]), levels[name]))
        unsummed |= {likeliest}
        del levels[likeliest]
    check_size(numbers, levels)
    return unsummed
