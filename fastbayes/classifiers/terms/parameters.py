"""The parameters of a sum of terms, as plain data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ...features.schema import Schema
from .grid import Grid


class Lookup(NamedTuple):
    """A term that is looked up: by the category, bin or word of its column's feature, or else by a grid."""

    values: Floats  # (states or cells, classes)
    if_missing: Floats | None = None  # (classes,); by default zero, which is also what an unseen value adds
    grid: Grid | None = None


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


class SumOfTerms(NamedTuple):
    """Up to a constant, log P(class | row) is the intercept plus the sum of the terms over the `temperature`.

    Each of the schema's features has one term. That of free text is the sum of its words' values.
    """

    schema: Schema
    prior: Floats
    lookups: Mapping[str, Lookup]
    gaussians: Gaussians
    temperature: float = 1.0
    interactions: Sequence[Interaction] = ()  # no two have the same columns
    intercept: Floats | None = None  # (classes,); by default the logarithm of the prior

    def only(self, name: str) -> SumOfTerms:
        """One term alone, without the prior."""
        lookups = {name: self.lookups[name]} if name in self.lookups else {}
        return self._replace(prior=np.ones(len(self.prior)), lookups=lookups, gaussians=self.gaussians.only(name))
