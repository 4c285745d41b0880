"""Rows of a design matrix, in which a categorical column is the number of its level's term."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.encoding import copy_numbers
from fastbayes_kernels.columns.layout import FIRST_CODE, Columns

_CELLS_IN_CACHE = 2**18
_FEWEST_IN_BLOCK = 16  # rows


def blocks_of(rows: int, terms: int) -> Iterator[slice]:
    """Ranges of rows whose terms fit the cache."""
    step = max(_FEWEST_IN_BLOCK, _CELLS_IN_CACHE // terms)
    return (slice(start, start + step) for start in range(0, rows, step))


def level_numbers(codes: Codes, first_levels: Sequence[int]) -> Integers:
    """(categorical columns, rows): among all levels, of which each column's last is its gap."""
    firsts = np.array(first_levels, np.int32)[:, None]
    return np.where(codes < FIRST_CODE, firsts[1:] - 1, codes.view(np.int32) + (firsts[:-1] - FIRST_CODE))


class Design(NamedTuple):
    """Its terms are the constant, the numbers, the indicators of their gaps and then the levels, column by column."""

    numbers: Floats  # (the terms before the levels, rows)
    levels: np.ndarray  # (categorical columns, rows): terms
    weights: Floats | None = None  # that multiply each row

    @classmethod
    def of(cls, numeric: Columns, fills: Floats, levels: Integers) -> Design:
        """fills: (numeric columns,), with NaN for those that have no indicator. levels: counted from zero."""
        filled = np.flatnonzero(~np.isnan(fills))
        first_indicator = 1 + len(numeric)
        numbers = np.empty((first_indicator + len(filled), levels.shape[1]))
        numbers[0] = 1
        copy_numbers(numeric, numbers[1:first_indicator])
        for term, column in enumerate(filled.tolist(), first_indicator):
            is_gap = np.isnan(numbers[1 + column])
            numbers[term] = is_gap
            np.putmask(numbers[1 + column], is_gap, fills[column])
        return cls(numbers, levels + len(numbers))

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
