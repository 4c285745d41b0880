"""What the pictures of an additive classifier's terms have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from .figures import largest, short

DEVIATIONS_IN_BAND = 1.96  # a 95% interval


class DrawnAxis(Protocol):
    """Its labels are those of its bins, categories or words, and then any for missing and unseen values."""

    @property
    def column(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def cuts(self) -> Floats | None: ...
    @property
    def range(self) -> tuple[float, float] | None: ...


class DrawnTerm(Protocol):
    """Its arrays have an axis for each of its `axes`. Values and standard errors have one more, for the classes."""

    @property
    def axes(self) -> Sequence[DrawnAxis]: ...
    @property
    def values(self) -> Floats: ...
    @property
    def stderr(self) -> Floats | None: ...
    @property
    def shares(self) -> Floats: ...
    @property
    def importance(self) -> float: ...


class DrawnClasses(NamedTuple):
    places: Integers  # among all the classes
    names: list[str]

    @classmethod
    def among(cls, classes: Sequence[object], prior: Floats, most: int) -> DrawnClasses:
        """The commonest. Of two it is the second alone, whose values are the log-odds."""
        places = np.array([1]) if len(classes) == 2 else largest(prior, most)
        return cls(places, [short(classes[place], 20) for place in places])
