"""What a survey finds in a table's columns, and the states that their values become."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ...errors import TooLargeError, quote
from ...features.classes import unite
from ...statistics.categories import CategoryCounts
from ...statistics.histogram import Histogram
from ...tables.cells import is_number, is_text
from ...tables.states import States

MOST_STATES = 65_000
MOST_WHOLE_STATES = 20
_DIGITS = re.compile(r"((?:^-)?\d{1,30}(?:\.\d{1,30})?)", re.ASCII)


def in_natural_order(values: Sequence[Any]) -> list[Any]:
    """Numbers within text count as numbers, so that "9 years" comes before "10 years"."""

    def key(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return [float(part) if at % 2 else part.casefold() for at, part in enumerate(_DIGITS.split(value))], value

    return sorted(values, key=key)


class Findings(NamedTuple):
    """Of one batch or of many."""

    categories: dict[str, CategoryCounts]
    histograms: dict[str, Histogram]
    classes: States
    dates: set[str]
    orders: dict[str, list[Any]]  # of ordered dictionaries

    def plus(self, other: "Findings") -> "Findings":
        classes, *places = unite(self.classes, other.classes)
        categories = dict(self.categories)
        histograms: dict[str, Histogram] = {}
        for found, own in zip((self, other), places):
            for name, part in found.histograms.items():
                part = part.widened(own, len(classes)) if len(classes) > len(own) else part
                histograms[name] = histograms[name].plus(part, name) if name in histograms else part
        for name, counts in other.categories.items():
            categories[name] = categories[name].plus(counts, name) if name in categories else counts
        return Findings(categories, histograms, classes, self.dates | other.dates, other.orders | self.orders)


def few_whole(values: list[Any]) -> bool:
    return 0 < len(values) <= MOST_WHOLE_STATES and all(abs(value) < 2**63 and value % 1 == 0 for value in values)


def as_states(name: str, counts: CategoryCounts, order: list[Any] | None) -> States:
    if len(counts.values) > MOST_STATES:
        raise TooLargeError(
            f"Column {quote(name)} has {len(counts.values):,} values, past the limit of {MOST_STATES:,} states. "
            "Ignore it, or group them."
        )
    values = in_natural_order(counts.values)
    if order is not None:
        places = dict(zip(order, range(len(order))))
        values.sort(key=lambda value: places.get(value, len(places)))
    if is_number(counts.type) and all(abs(value) < 2**63 and value % 1 == 0 for value in values):
        return States(list(map(int, values)), pa.int64())
    return States(values, pa.string() if is_text(counts.type) else counts.type)
