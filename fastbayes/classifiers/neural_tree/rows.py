"""The rows that a tree learns from. A weight acts as that many copies of its row, and only this module knows how."""

from functools import cached_property

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE


class WeightedRows:
    """codes: (attributes + 1, rows), with the class last. weights: (rows,) and above zero, or None if all are one."""

    def __init__(self, codes: np.ndarray, weights: Floats | None) -> None:
        self.codes = codes
        self.weights = weights

    def __len__(self) -> int:
        return self.codes.shape[1]

    @property
    def total_weight(self) -> float:
        """The number of rows that these stand for."""
        return len(self) if self.weights is None else float(self._cumulative_weights[-1])

    @cached_property
    def _cumulative_weights(self) -> Floats:
        assert self.weights is not None
        return self.weights.cumsum()

    def take(self, positions: Integers) -> WeightedRows:
        weights = None if self.weights is None else self.weights[positions]
        return WeightedRows(self.codes.take(positions, axis=1), weights)

    def shuffled(self, generator: np.random.Generator) -> WeightedRows:
        return self.take(generator.permutation(len(self)))

    def code_counts(self, attribute: int, states: int) -> Floats:
        """The weight of each of an attribute's codes: those for gaps, and then its states."""
        return np.bincount(self.codes[attribute], self.weights, FIRST_CODE + states).astype(float)

    def class_counts(self, groups: np.ndarray, group_count: int, classes: int) -> Floats:
        """The weight of each class in each group, as (groups, classes). groups: (..., rows), those of each row."""
        cells = np.multiply(groups, classes, dtype=np.int64)
        cells += self.codes[-1] - FIRST_CODE
        weights = None if self.weights is None else np.broadcast_to(self.weights, cells.shape).ravel()
        counts = np.bincount(cells.ravel(), weights, group_count * classes)
        return counts.astype(float).reshape(group_count, classes)

    def sample(self, most: int) -> np.ndarray:
        """The codes of up to so many rows of equal weight, which stand for all. The rows must be in random order."""
        if self.weights is None:
            return self.codes[:, :most]
        # Systematic sampling. Whole weights that add up to no more than `most` give exactly the repeated rows.
        size = min(most, max(len(self), round(self.total_weight)))
        return self._codes_along_weight((np.arange(size) + 0.5) / size)

    def random_sample(self, most: int, generator: np.random.Generator) -> np.ndarray:
        """As `sample`, in a new random order."""
        if self.weights is None:  # only the chosen rows need to be copied
            return self.codes[:, generator.permutation(len(self))[:most]]
        return self.shuffled(generator).sample(most)

    def draw(self, size: int, generator: np.random.Generator) -> np.ndarray:
        """The codes of rows that are drawn with replacement, in proportion to their weights."""
        if self.weights is None:
            return self.codes[:, generator.integers(len(self), size=size)]
        return self._codes_along_weight(generator.random(size))

    def _codes_along_weight(self, shares: Floats) -> np.ndarray:
        """Those of the rows in which these shares of the total weight are reached."""
        return self.codes[:, self._cumulative_weights.searchsorted(shares * self.total_weight)]


def commonest(counts: np.ndarray, most: int) -> Integers:
    """The positions of the largest counts, in rising order. A tie goes to the first."""
    return np.sort(np.argsort(-counts, kind="stable")[:most])
