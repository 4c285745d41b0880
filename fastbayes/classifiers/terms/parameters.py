"""The parameters of a sum of terms, as plain data."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN

from ...features.schema import Schema
from .grid import Grid

TIMES = " × "  # between the columns in an interaction's name


class Lookup(NamedTuple):
    """A term that is looked up: by the category, bin or word of its column's feature, or else by a grid."""

    values: Floats  # (states or cells, classes)
    if_missing: Floats | None = None  # (classes,); by default zero, which is also what an unseen value adds
    grid: Grid | None = None

    def by_code(self) -> Floats:
        """As (codes, classes): MISSING, UNKNOWN, and from FIRST_CODE on the values."""
        table = np.zeros((FIRST_CODE + len(self.values), self.values.shape[1]))
        table[FIRST_CODE:] = self.values
        if self.if_missing is not None:
            table[MISSING] = self.if_missing
        return table


class Gaussians(NamedTuple):
    """Terms that are the logarithms of normal densities. Arrays are (classes, columns)."""

    names: Sequence[str]
    mean: Floats
    variance: Floats
    if_present: Floats | None = None  # added to the density's logarithm
    if_missing: Floats | None = None

    @classmethod
    def none(cls, classes: int) -> Gaussians:
        return cls([], np.empty((classes, 0)), np.empty((classes, 0)))

    def only(self, name: str) -> Gaussians:
        kept = [place for place, other in enumerate(self.names) if other == name]
        if_present = None if self.if_present is None else self.if_present[:, kept]
        if_missing = None if self.if_missing is None else self.if_missing[:, kept]
        return Gaussians([name] if kept else [], self.mean[:, kept], self.variance[:, kept], if_present, if_missing)


class Interaction(NamedTuple):
    """A term that is looked up by two or three categorical or binned columns together.

    Each column's states are joined into groups. Its axis is laid out like its codes: MISSING, UNKNOWN, and from
    FIRST_CODE on the groups.
    """

    names: tuple[str, ...]  # in the order of the schema's features
    groups: tuple[Integers, ...]  # for each column, the group of each of its states
    values: Floats  # (an axis for each column, classes)

    @property
    def cells(self) -> int:
        return math.prod(self.values.shape[:-1])


def places_on_axis(groups: Sequence[int] | Integers) -> Integers:
    """For each code of a column, its place on an interaction's axis with these groups."""
    return np.append([MISSING, UNKNOWN], np.add(groups, FIRST_CODE, dtype=np.int64))


class SumOfTerms(NamedTuple):
    """Up to a constant, log P(class | row) is the intercept plus the sum of the terms over the `temperature`.

    Each of the schema's features has one term, and interactions add more. That of free text is the sum of its words'
    values.
    """

    schema: Schema
    prior: Floats
    lookups: Mapping[str, Lookup]
    gaussians: Gaussians
    temperature: float = 1.0
    interactions: Sequence[Interaction] = ()  # no two have the same columns
    intercept: Floats | None = None  # (classes,); by default the logarithm of the prior

    @property
    def baseline(self) -> Floats:
        """What each class has before any term is added."""
        if self.intercept is not None:
            return self.intercept
        with np.errstate(divide="ignore"):
            return np.log(self.prior)

    def columns_by_term(self) -> dict[str, tuple[str, ...]]:
        """By each term's name: first the single columns, and then the interactions."""
        terms: dict[str, tuple[str, ...]] = {name: (name,) for name in self.schema.features}
        for interaction in self.interactions:
            name = TIMES.join(interaction.names)
            while name in terms:  # a column may have that very name
                name = f"({name})"
            terms[name] = interaction.names
        return terms

    def interaction_of(self, columns: tuple[str, ...]) -> Interaction:
        return next(interaction for interaction in self.interactions if interaction.names == columns)

    def only(self, columns: tuple[str, ...]) -> SumOfTerms:
        """One term alone, with a baseline of zero."""
        classes = len(self.prior)
        intercept = None if self.intercept is None else np.zeros(classes)
        alone = self._replace(prior=np.ones(classes), intercept=intercept)
        if len(columns) == 1:
            lookups = {name: self.lookups[name] for name in columns if name in self.lookups}
            return alone._replace(lookups=lookups, gaussians=self.gaussians.only(columns[0]), interactions=())
        # An interaction's columns are binned by their own terms, which therefore stay, and add nothing.
        lookups = {name: Lookup(np.zeros_like(self.lookups[name].values)) for name in columns}
        interactions = [self.interaction_of(columns)]
        return alone._replace(lookups=lookups, gaussians=Gaussians.none(classes), interactions=interactions)
