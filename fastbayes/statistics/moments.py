"""The weight, mean and spread of numeric columns in each class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import Columns
from fastbayes_kernels.simd.vectors import LANES
from fastbayes_kernels.statistics import moments as kernel

WEIGHT, MEAN, SQUARES, LOW, HIGH = range(5)  # SQUARES are of deviations from the mean
_NOTHING = np.array([0.0, 0.0, 0.0, np.inf, -np.inf])[:, None, None]


class Moments(NamedTuple):
    names: Sequence[str]
    fields: Floats  # (5, classes, columns)

    @classmethod
    def empty(cls, names: Sequence[str], classes: int) -> "Moments":
        return cls(names, _NOTHING + np.zeros((classes, len(names))))

    def widened(self, places: Integers, classes: int) -> "Moments":
        wide = Moments.empty(self.names, classes)
        wide.fields[:, places] = self.fields
        return wide

    def select(self, kept: np.ndarray) -> "Moments":
        return Moments([name for name, keep in zip(self.names, kept) if keep], self.fields[:, :, kept])

    def _among(self, names: Sequence[str]) -> Floats:
        if names == self.names:
            return self.fields
        fields, places = (
            Moments.empty(names, self.fields.shape[1]).fields,
            dict(zip(names, range(len(names)))),
        )
        fields[:, :, [places[name] for name in self.names]] = self.fields
        return fields

    def plus(self, other: "Moments") -> "Moments":
        names = self.names if self.names == other.names else list(dict.fromkeys([*self.names, *other.names]))
        return Moments(names, pool(np.stack([self._among(names), other._among(names)], axis=1)))


def pool(parts: Floats) -> Floats:
    """Combine fields along their second axis, by Chan's formula."""
    pooled = np.empty(parts.shape[:1] + parts.shape[2:])
    with np.errstate(all="ignore"):
        weight = parts[WEIGHT].sum(axis=0, out=pooled[WEIGHT])
        low, high = parts[LOW].min(axis=0, out=pooled[LOW]), parts[HIGH].max(axis=0, out=pooled[HIGH])
        mean = (parts[WEIGHT] / weight * parts[MEAN]).sum(axis=0)
        pooled[MEAN] = mean = np.where(low < high, mean, np.where(weight > 0, low, 0.0))
        (parts[SQUARES] + parts[WEIGHT] * (parts[MEAN] - mean) * (parts[MEAN] - mean)).sum(axis=0, out=pooled[SQUARES])
    return pooled


def sum_moments(columns: Columns, names: Sequence[str], labels: Codes, classes: int, weights: Floats) -> Moments:
    sums = np.empty((-(-len(columns) // LANES), classes, len(kernel.START), LANES))
    sums[:] = kernel.START[:, None]
    kernel.sum_moments(columns, labels, weights, np.empty(classes, np.int64), sums)
    sums = sums.transpose(2, 1, 0, 3).reshape(len(kernel.START), classes, -1)[:, :, : len(columns)]
    fields, present = (
        sums[kernel.WEIGHT :].copy(),
        sums[kernel.WEIGHT] > 0,
    )  # the kernel's last five, in our order
    with np.errstate(all="ignore"):
        offset = np.where(present, sums[kernel.SUM] / sums[kernel.WEIGHT], 0.0)
        fields[MEAN] = np.where(present, sums[kernel.SHIFT] + offset, 0.0)
        np.maximum(sums[kernel.SQUARES] - offset * sums[kernel.SUM], 0.0, out=fields[SQUARES])
    return Moments(names, fields)
