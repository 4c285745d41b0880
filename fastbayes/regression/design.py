"""Rows of a design matrix, in which a categorical column is the number of its level's term."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.encoding import copy_numbers
from fastbayes_kernels.columns.layout import FIRST_CODE, Columns


class Design(NamedTuple):
    """Its terms are the constant, the numbers and then the levels, column by column."""

    numbers: Floats  # (the constant and the numbers, rows)
    levels: np.ndarray  # (categorical columns, rows): terms
    weights: Floats | None = None  # that multiply each row

    @classmethod
    def of(cls, numeric: Columns, codes: Codes, first_levels: Sequence[int]) -> Design:
        """A gap is NaN among the numbers, but passes for its column's first level among the categories."""
        numbers = np.empty((1 + len(numeric), codes.shape[1]))
        numbers[0] = 1
        copy_numbers(numeric, numbers[1:])
        offsets = np.array(first_levels[:-1], np.int32) + (len(numbers) - FIRST_CODE)
        return cls(numbers, np.maximum(codes.view(np.int32), FIRST_CODE) + offsets[:, None])

    def take(self, rows: np.ndarray | slice) -> Design:
        weights = None if self.weights is None else self.weights[rows]
        return Design(self.numbers[:, rows], self.levels[:, rows], weights)

    def times(self, values: Floats) -> Floats:
        """By a vector over the terms, giving (rows,); or by a matrix (terms, k), giving (k, rows)."""
        product = values[: len(self.numbers)].T @ self.numbers
        for terms in self.levels:
            product += values.take(terms, axis=0).T
        return product if self.weights is None else product * self.weights

    def sum_of_rows(self, is_chosen: np.ndarray, term_count: int) -> Floats:
        factors = is_chosen * (1.0 if self.weights is None else self.weights)
        total = np.zeros(term_count)
        total[: len(self.numbers)] = self.numbers @ factors
        for terms in self.levels:
            total += np.bincount(terms, factors, term_count)
        return total
