"""A model while it is fitted on rows in memory."""

import numpy as np

from fastbayes_kernels.additive import backfitting as kernel
from fastbayes_kernels.additive.backfitting import CellField, CoefficientField, Fit, ScratchLine
from fastbayes_kernels.additive.cells import sums_size
from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.simd.vectors import LANES

from .design import TermDesign, TermKey
from .examples import PlacedExamples
from .likelihood import odds_of, overlap_for, total_odds
from .priors import Priors


def scratch_for(planes: int, most_cells: int) -> tuple[Floats, Floats]:
    """The sums and the lines that the kernels need."""
    return np.empty(sums_size(planes, most_cells)), np.zeros((ScratchLine.FACTORS + planes, most_cells + LANES))


def _no_coefficients(planes: int, design: TermDesign) -> Floats:
    fields = np.zeros((len(CoefficientField), planes, design.table.first_coefficients[-1]))
    fields[CoefficientField.OVERLAP] = overlap_for(planes)
    return fields


class FitState:
    """Its `odds` always follow from its cells' values. Those follow from its coefficients, but for monotone terms."""

    def __init__(self, design: TermDesign, rows: PlacedExamples, class_weights: Floats) -> None:
        """It starts at the classes' shares."""
        self.design = design
        self.priors = Priors.at_start(design)
        self.cells = np.zeros((len(CellField), rows.planes, design.table.first_cells[-1]))
        self.coefficients = _no_coefficients(rows.planes, design)
        self.odds = np.ones((rows.planes, rows.count))
        self.variances = self.priors.variances(design)
        self._scratch = scratch_for(rows.planes, design.largest)
        self.use_rows(rows)
        self.shift_intercept(np.log(class_weights))

    @property
    def values(self) -> Floats:
        """(planes, all cells)."""
        return self.cells[CellField.VALUE]

    @property
    def weights(self) -> Floats:
        return self.rows.examples.weights

    def use_rows(self, rows: PlacedExamples) -> None:
        """The same rows as before, if there were any, but perhaps with other weights."""
        self.rows = rows
        self.observed_rows = rows.observed()
        self.cells[CellField.OBSERVED] = self._observed_in(self.design)

    def _observed_in(self, design: TermDesign) -> Floats:
        return self.rows.sum_by_cell(design, self.observed_rows, self.observed_rows)[0]

    def shift_intercept(self, by_class: Floats) -> None:
        by_plane = by_class[1:] - by_class[0] if self.rows.planes == 1 else by_class - by_class.mean()
        term = self.design.intercept
        self.values[:, self.design.cells_of(term)] += by_plane[:, None]
        self.coefficients[CoefficientField.VALUE, :, self.design.coefficients_of(term)] += by_plane[:, None]
        self.odds *= np.exp(by_plane)[:, None]

    def set_values(self, term: int, values: Floats) -> None:
        """Of one term that has axes, as (planes, its cells). Its coefficients stay as they are."""
        cells = self.design.cells_of(term)
        alone = self.design.with_keys([self.design.keys[term]], with_words=False)
        self.odds *= odds_of(self.rows.logits(alone, values - self.values[:, cells]))
        self.values[:, cells] = values

    def set_priors(self, priors: Priors) -> None:
        self.priors = priors
        self.variances = priors.variances(self.design)

    def add_term(self, key: TermKey, scales: Floats) -> None:
        """It starts at zero."""
        alone = self.design.with_keys([key], with_words=False)
        cells = np.zeros((*self.cells.shape[:2], alone.table.first_cells[-1]))
        cells[CellField.OBSERVED] = self._observed_in(alone)
        coefficients = _no_coefficients(self.rows.planes, alone)

        self.design = self.design.with_keys([*self.design.keys[self.design.intercept :], key])
        self.cells = np.concatenate([self.cells, cells], axis=2)
        self.coefficients = np.concatenate([self.coefficients, coefficients], axis=2)
        self.set_priors(self.priors.with_last_term(self.design, scales))
        if alone.largest == self.design.largest:
            self._scratch = scratch_for(self.rows.planes, alone.largest)

    def step(self, first: int, last: int) -> None:
        """A Newton step for each term that has axes, from `first` up to `last`."""
        fit = Fit(self.cells, self.coefficients, self.variances, self.odds, self.weights)
        kernel.sweep(self.design.table, first, last, self.rows.placed, fit, *self._scratch)

    def gains(self) -> Floats:
        """What each term adds to the log of the marginal likelihood, given the others."""
        table = self.design.table
        costs = self._log_determinants() - self.coefficients[CoefficientField.VALUE] ** 2 / self.variances
        fits = self.cells[CellField.CURVATURE] * self.values**2
        by_cells = np.add.reduceat(fits.sum(axis=0), table.first_cells[:-1])
        return (by_cells - np.add.reduceat(costs.sum(axis=0), table.first_coefficients[:-1])) / 2

    def _log_determinants(self) -> Floats:
        """Twice what each coefficient's freedom costs in the log of the marginal likelihood."""
        _, curvatures, overlaps = self.coefficients
        return np.log1p(self.variances * curvatures * overlaps) / overlaps

    def complexity(self) -> float:
        """The loss plus this is minus the log of the marginal likelihood, by Laplace's method."""
        costs = self._log_determinants()
        costs[:, self.design.coefficients_of(self.design.intercept)] = 0  # the class prior has one too
        return float(costs.sum()) / 2 + self.penalty(self.coefficients[CoefficientField.VALUE])

    def loss(self, odds: Floats, values: Floats) -> float:
        """The rows' summed log loss at these odds, which follow from these values."""
        linear = self.cells[CellField.OBSERVED] - self.cells[CellField.DAMPING] * values / 2
        return float(self.weights @ np.log(total_odds(odds)) - np.vdot(linear, values))

    def penalty(self, coefficients: Floats) -> float:
        """Minus the log of the prior, up to a constant."""
        return float(np.vdot(coefficients / self.variances, coefficients)) / 2
