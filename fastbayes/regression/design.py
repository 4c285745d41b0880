"""Rows of a design matrix, with each categorical column as its level's number."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.encoding import copy_numbers

from ..tables.batch import Batch
from ..tables.states import States
from .gathering import level_numbers


class Design(NamedTuple):
    """Its columns are a solution's terms."""

    numbers: Floats  # (constant and numbers, rows)
    levels: np.ndarray  # (categorical columns, rows), numbered as terms
    weights: Floats | None = None  # that multiply each row

    @classmethod
    def of(cls, batch: Batch, levels: dict[str, States]) -> tuple["Design", np.ndarray]:
        """From a batch with the categorical columns first. Also says which rows have no gap."""
        numbers, codes = np.ones((len(batch.names) - len(levels) + 1, batch.rows)), level_numbers(batch, levels)
        copy_numbers(batch.records(np.arange(len(levels), len(batch.names))), numbers[1:])
        return cls(numbers, codes + len(numbers)), ~np.isnan(numbers.sum(axis=0)) & (codes >= 0).all(axis=0)

    def take(self, rows: np.ndarray) -> "Design":
        return Design(self.numbers[:, rows], self.levels[:, rows], None if self.weights is None else self.weights[rows])

    def times(self, values: Floats) -> Floats:
        """By a vector over the terms, giving (rows,); or by a matrix (terms, k), giving (k, rows)."""
        product = values[: len(self.numbers)].T @ self.numbers
        for own in self.levels:
            product += values.take(own, axis=0).T
        return product if self.weights is None else product * self.weights

    def summed(self, chosen: np.ndarray, terms: int) -> Floats:
        """The sum of the chosen rows."""
        factors, total = chosen * (1.0 if self.weights is None else self.weights), np.zeros(terms)
        total[: len(self.numbers)] = self.numbers @ factors
        for own in self.levels:
            total += np.bincount(own, factors, terms)
        return total
