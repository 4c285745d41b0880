"""How often each class is taken for each other."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

_SMALL_MATRIX = 2**16  # cells


class Confusion(NamedTuple):
    """The weight of the pairs of true and predicted class that occur. All pairs of 10,000 classes would take 800 MB.

    The number of classes stands for a true class that the model lacks, and for the prediction of an impossible row.
    """

    classes: int
    pairs: Integers  # true * (classes + 1) + predicted
    weights: Floats

    @classmethod
    def of(cls, classes: int, pairs: Integers, weights: Floats) -> Confusion:
        if (classes + 1) ** 2 <= _SMALL_MATRIX:
            totals = np.bincount(pairs, weights).astype(float)
            return cls(classes, np.arange(len(totals)), totals)
        distinct, places = np.unique(pairs, return_inverse=True)
        return cls(classes, distinct, np.bincount(places, weights).astype(float))

    def plus(self, other: Confusion) -> Confusion:
        return Confusion.of(self.classes, np.append(self.pairs, other.pairs), np.append(self.weights, other.weights))

    def totals(self) -> tuple[Floats, Floats, Floats]:
        """For each class, the weight of the rows that have it, of those predicted to, and of those that are both."""
        true, predicted = np.divmod(self.pairs, self.classes + 1)
        support = np.bincount(true, self.weights, self.classes + 1)
        flagged = np.bincount(predicted, self.weights, self.classes + 1)
        right = np.bincount(true, np.where(true == predicted, self.weights, 0.0), self.classes + 1)
        return support[:-1].astype(float), flagged[:-1].astype(float), right[:-1].astype(float)

    def matrix(self) -> Floats:
        matrix = np.zeros((self.classes + 1, self.classes + 1))
        matrix.flat[self.pairs] = self.weights
        return matrix[:-1, :-1]

    def nonzero_cells(self) -> list[tuple[int, int, float]]:
        """Of `matrix`, as (true, predicted, weight)."""
        true, predicted = np.divmod(self.pairs, self.classes + 1)
        kept = (true < self.classes) & (predicted < self.classes) & (self.weights != 0)
        return list(zip(true[kept].tolist(), predicted[kept].tolist(), self.weights[kept].tolist()))
