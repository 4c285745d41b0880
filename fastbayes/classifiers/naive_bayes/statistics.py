"""Everything that a naive Bayes model keeps of its training rows."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ...base.estimator import Training
from ...errors import InputError, list_some, quote
from ...features.classes import unite
from ...statistics.categories import CategoryCounts
from ...statistics.histogram import Histogram
from ...statistics.moments import HIGH, LOW, Moments
from ...tables.states import States


@dataclass
class Statistics:
    """Never changed once made. A column that has had no value yet is in none of the stores."""

    inputs: tuple[str, ...]
    ignored: frozenset[str]
    target: str | None
    classes: States
    class_weights: Floats
    moments: Moments
    categories: dict[str, CategoryCounts] = field(default_factory=dict)
    histograms: dict[str, Histogram] = field(default_factory=dict)
    dates: frozenset[str] = frozenset()  # numeric columns that hold seconds since 1970
    rows: int = 0
    unlabelled: int = 0
    missing: Counter[str] = field(default_factory=Counter)
    words: dict[str, CategoryCounts] = field(default_factory=dict)
    epsilon: float | None = None  # the variance that a converted GaussianNB adds, until it learns more

    def training(self) -> Training:
        missing = {name: self.missing[name] for name in self.inputs if self.missing[name]}
        return Training(self.rows, self.unlabelled, missing)

    def widened(self, classes: States, places: Integers) -> "Statistics":
        if len(classes) == len(self.classes):
            return replace(self, classes=classes)
        weights = np.zeros(len(classes))
        weights[places] = self.class_weights
        return replace(
            self,
            classes=classes,
            class_weights=weights,
            moments=self.moments.widened(places, len(classes)),
            categories={name: part.widened(places, len(classes)) for name, part in self.categories.items()},
            words={name: part.widened(places, len(classes)) for name, part in self.words.items()},
            histograms={name: part.widened(places, len(classes)) for name, part in self.histograms.items()},
        )

    def plus(self, other: "Statistics") -> "Statistics":
        if self.inputs is not other.inputs or self.ignored != other.ignored:
            _check_same_columns(self, other)
        if self.dates != other.dates:
            for name in (self.dates ^ other.dates) & self._numeric() & other._numeric():
                raise InputError(f"Column {quote(name)} holds dates in some rows and numbers or text in others.")
        one = self
        if self.classes.values != other.classes.values or self.classes.type != other.classes.type:
            classes, mine, theirs = unite(self.classes, other.classes)
            one, other = self.widened(classes, mine), other.widened(classes, theirs)
        total = replace(
            one,
            target=one.target or other.target,
            class_weights=one.class_weights + other.class_weights,
            moments=one.moments.plus(other.moments) if other.moments.names else one.moments,
            categories=_add_by_name(one.categories, other.categories),
            histograms=_add_by_name(one.histograms, other.histograms),
            words=_add_by_name(one.words, other.words),
            epsilon=None,
            dates=one.dates | other.dates,
            rows=one.rows + other.rows,
            unlabelled=one.unlabelled + other.unlabelled,
            missing=one.missing + other.missing,
        )
        total.check_one_kind_each()
        return total

    def text_values(self) -> dict[str, Sequence[Any]]:
        used = {name: part.values for name, part in self.categories.items() if not part.is_identifier}
        return used | {self.target or "y": self.classes.values}

    def number_ranges(self) -> dict[str, tuple[float, float]]:
        ranges = {name: part.extent()[:2] for name, part in self.histograms.items()}
        lows = self.moments.fields[LOW].min(axis=0, initial=np.inf)
        highs = self.moments.fields[HIGH].max(axis=0, initial=-np.inf)
        return ranges | dict(zip(self.moments.names, zip(lows, highs)))

    def _numeric(self) -> set[str]:
        return {*self.histograms, *self.moments.names}

    def check_one_kind_each(self) -> None:
        stores: dict[str, Any] = {
            "categorical": self.categories,
            "text": self.words,
            "binned": self.histograms,
            "Gaussian": self.moments.names,
        }
        names = [name for store in stores.values() for name in store]
        if len(set(names)) < len(names):
            name = Counter(names).most_common(1)[0][0]
            kinds = " in some rows and ".join(kind for kind, store in stores.items() if name in store)
            raise InputError(f"Column {quote(name)} is {kinds} in others. Give it one kind with the kinds option.")

    def without_identifiers(self, declared: Container[str]) -> "Statistics":
        """For saving: identifiers are often personal. A column whose kind the user declared is never one."""
        kept = {
            name: part if name in declared else part.without_identifiers() for name, part in self.categories.items()
        }
        return replace(self, categories=kept)


def _check_same_columns(one: Statistics, other: Statistics) -> None:
    if unshared := sorted((set(one.inputs) - one.ignored) ^ (set(other.inputs) - other.ignored)):
        raise InputError(f"The models were fitted on different columns: only one has {list_some(unshared)}.")
    if one.target and other.target and one.target != other.target:
        raise InputError(f"The models predict different columns: {quote(one.target)} and {quote(other.target)}.")


def _add_by_name(one: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    return one | {name: one[name].plus(part, name) if name in one else part for name, part in other.items()}
