"""Keep the log-odds monotone in some columns, whatever the other columns hold.

At each step along such a column, the least rises of all its terms must add up to zero or more. A term is smoothed by
its prior as any other, and then moved by isotonic regression to the nearest values that keep that sum.
"""

from collections.abc import Mapping

import numpy as np

from fastbayes_kernels.additive.backfitting import CellField, CoefficientField
from fastbayes_kernels.arrays import Floats

from ...statistics.isotonic import isotonic
from .design import TermKey
from .state import FitState

_MARGIN = 1e-9  # where terms offset each other, so that rounding cannot make their sum fall
_LEAST_WEIGHT = 1e-9
_STEP_LENGTHS = (1, 0.5, 0.2, 0)
_HARMLESS_RISE = 0.5  # nats


class MonotoneTerms:
    """For two classes. signs: 1 or -1, by column."""

    def __init__(self, state: FitState, signs: Mapping[int, int]) -> None:
        self._state = state
        self._signs = signs
        self._unconstrained: dict[TermKey, Floats] = {}  # the values that a term's coefficients give

    def holds(self, term: int) -> bool:
        design = self._state.design
        return not self._signs.keys().isdisjoint(design.axes.columns_of(design.keys[term]))

    def step(self, term: int) -> None:
        """It starts and ends at values that keep every sum, as does any mixture of the two."""
        state = self._state
        key = state.design.keys[term]
        before = self._table(term).copy()
        objective = self._objective()
        if key in self._unconstrained:
            state.set_values(term, self._unconstrained[key])
        state.step(term, term + 1)
        self._unconstrained[key] = state.values[:, state.design.cells_of(term)].copy()

        change = self._projected(term) - before
        for length in _STEP_LENGTHS:
            state.set_values(term, (before + length * change).reshape(1, -1))
            if self._objective() <= objective + _HARMLESS_RISE:
                break

    def _objective(self) -> float:
        state = self._state
        return state.loss(state.odds, state.values) + state.penalty(state.coefficients[CoefficientField.VALUE])

    def enforce(self) -> None:
        """After any other change. Each column's own term can always make up what its sums lack."""
        for column in self._signs:
            term = self._state.design.term_of_column(column)
            self._state.set_values(term, self._projected(term).reshape(1, -1))

    def _table(self, term: int, field: CellField = CellField.VALUE) -> Floats:
        design = self._state.design
        return self._state.cells[field, 0, design.cells_of(term)].reshape(design.axes.shape_of(design.keys[term]))

    def _lines(self, table: Floats, term: int, column: int) -> Floats:
        """A view, with the column's groups on the last axis. A gap has no place in their order."""
        design = self._state.design
        key = design.keys[term]
        position = design.axes.columns_of(key).index(column)
        return np.moveaxis(table, position, -1)[..., : design.axes[key[position]].group_count]

    def _rises_of_others(self, term: int, column: int) -> Floats:
        """For each step along a column, the sum of the least rises of its other terms."""
        design = self._state.design
        rises = np.zeros(design.axes[design.axes.full(column)].group_count - 1)
        for other in (design.term_of_column(column), *design.interactions):
            if other != term and column in design.axes.columns_of(design.keys[other]) and len(rises):
                steps = self._signs[column] * np.diff(self._lines(self._table(other), other, column))
                rises += steps.reshape(-1, len(rises)).min(axis=0)
        return rises

    def _projected(self, term: int) -> Floats:
        """Values near the term's own that keep the sum of each of its monotone columns."""
        design = self._state.design
        columns = [column for column in design.axes.columns_of(design.keys[term]) if column in self._signs]
        weights = self._table(term, CellField.CURVATURE) + _LEAST_WEIGHT
        # With what the other terms rise by added, the table must simply be monotone.
        offsets = np.zeros_like(weights)
        for column in columns:
            rises = self._rises_of_others(term, column)
            lines = self._lines(offsets, term, column)
            lines += self._signs[column] * np.append(0, np.cumsum(rises - _MARGIN * (rises != 0)))

        table = self._table(term) + offsets
        for column in columns:
            sign = self._signs[column]
            lines = self._lines(table, term, column)
            lines[:] = sign * isotonic(sign * lines, self._lines(weights, term, column))
        # A later column's regression may have undone an earlier one's. Running extremes mend it, and undo none.
        for column in columns[:-1]:
            sign = self._signs[column]
            lines = self._lines(table, term, column)
            from_below = np.maximum.accumulate(sign * lines, axis=-1)
            from_above = np.minimum.accumulate(sign * lines[..., ::-1], axis=-1)[..., ::-1]
            lines[:] = sign * (from_below + from_above) / 2
        return table - offsets
