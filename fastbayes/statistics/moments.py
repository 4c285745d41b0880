"""The weight, mean and spread of numeric columns in each class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import Columns
from fastbayes_kernels.simd.vectors import LANES
from fastbayes_kernels.statistics import moments as kernel

from .labelling import Labelling

LARGEST_TO_SQUARE = 1e140  # sums of such squares stay finite
_NO_ROWS = np.array([0.0, 0.0, 0.0, np.inf, -np.inf])[:, None, None]


class Fields(NamedTuple):
    """Arrays of one shape."""

    weight: Floats
    mean: Floats
    squares: Floats  # of the deviations from the mean
    low: Floats
    high: Floats


class Moments(NamedTuple):
    """Many columns share one array, so that adding them costs no more Python than adding one."""

    names: Sequence[str]
    array: Floats  # (Fields, classes, columns)

    @classmethod
    def empty(cls, names: Sequence[str], classes: int) -> Moments:
        return cls(names, _NO_ROWS + np.zeros((classes, len(names))))

    @property
    def by_class(self) -> Fields:
        """As (classes, columns). They are views."""
        return Fields(*self.array)

    def overall(self) -> Fields:
        """As (columns,)."""
        return _pooled(self.by_class)

    def widened(self, places: Integers, classes: int) -> Moments:
        """The same among more classes, of which the present ones are at `places`."""
        wide = Moments.empty(self.names, classes)
        wide.array[:, places] = self.array
        return wide

    def reweighted(self, factor: float) -> Moments:
        factors = Fields(weight=factor, mean=1, squares=factor, low=1, high=1)  # type: ignore[arg-type]
        return Moments(self.names, self.array * np.array(factors)[:, None, None])

    def of_columns(self, names: Sequence[str]) -> Moments:
        """A column that it lacks has no rows."""
        if list(names) == list(self.names):
            return self
        places = dict(zip(self.names, range(len(self.names))))
        known = [place for place, name in enumerate(names) if name in places]
        chosen = Moments.empty(names, self.array.shape[1])
        chosen.array[:, :, known] = self.array[:, :, [places[names[place]] for place in known]]
        return chosen

    def plus(self, other: Moments) -> Moments:
        names = self.names if self.names == other.names else list(dict.fromkeys([*self.names, *other.names]))
        both = np.stack([self.of_columns(names).array, other.of_columns(names).array], axis=1)
        return Moments(names, np.array(_pooled(Fields(*both))))


def _pooled(parts: Fields) -> Fields:
    """Combine fields along their first axis, by Chan's formula."""
    weight = parts.weight.sum(axis=0)
    low = parts.low.min(axis=0)
    high = parts.high.max(axis=0)
    with np.errstate(all="ignore"):
        mean = (parts.weight / weight * parts.mean).sum(axis=0)
        constant = np.where(weight > 0, low, 0.0)
        mean = np.where(low < high, mean, constant)  # a constant's mean must not be rounded
        offsets = parts.mean - mean
        squares = (parts.squares + parts.weight * offsets * offsets).sum(axis=0)
    return Fields(weight, mean, squares, low, high)


def sum_moments(columns: Columns, names: Sequence[str], labelling: Labelling) -> Moments:
    labels, classes, weights = labelling
    panels = -(-len(columns) // LANES)
    sums = np.empty((panels, classes, len(kernel.START), LANES))
    sums[:] = kernel.START[:, None]
    kernel.sum_moments(columns, labels, weights, np.empty(classes, np.int64), sums)

    by_field = sums.transpose(2, 1, 0, 3).reshape(len(kernel.START), classes, -1)[:, :, : len(columns)]
    shift, weight, shifted_sum, shifted_squares, low, high = by_field
    present = weight > 0
    with np.errstate(all="ignore"):
        offset = np.where(present, shifted_sum / weight, 0.0)
        mean = np.where(present, shift + offset, 0.0)
        squares = np.maximum(shifted_squares - offset * shifted_sum, 0.0)
    return Moments(names, np.array([weight, mean, squares, low, high]))
