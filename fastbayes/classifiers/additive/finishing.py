"""Finish a fit on all rows, by a few passes of sums that add.

Each pass gives the exact gradient of every cell. The sample stands in for the Hessian: its own objective is tilted so
that it has that gradient, and is then minimised by sweeps. This is Shamir, Srebro and Zhang's DANE.
"""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.additive.backfitting import CellField, CoefficientField
from fastbayes_kernels.arrays import Floats

from .backfitting import Backfitter
from .design import TermDesign
from .examples import CodedExamples, PlacedExamples
from .likelihood import expected_and_curvatures, odds_of, overlap_for, prior_loss, total_odds
from .parts import CodedParts
from .state import FitState

_MOST_PASSES = 8
_SWEEPS_IN_PASS = 3
_SMALL_GAIN = 0.002  # in skill. A step that promises less is the last
_ROWS_IN_CACHE = 2**15
_MOST_ODDS = 2**20
_FIRST_CAUTION = 0.1  # the share of each cell's curvature that is added to it, once a step has gone too far


class GradientSums(NamedTuple):
    loss: float
    by_cell: Floats  # (2, planes, all cells): the log-likelihood's gradient, and its curvature

    def plus(self, other: GradientSums) -> GradientSums:
        return GradientSums(self.loss + other.loss, self.by_cell + other.by_cell)


class GradientMeasure(NamedTuple):
    """What a pass computes for each batch. It is sent to a cluster's workers."""

    design: TermDesign
    values: Floats
    classes: int
    weight_scale: float

    def sums_of(self, examples: CodedExamples) -> GradientSums:
        total = GradientSums(0.0, np.zeros((2, *self.values.shape)))
        for part in examples.reweighted(self.weight_scale).in_parts(
            min(_ROWS_IN_CACHE, _MOST_ODDS // len(self.values))
        ):
            rows = PlacedExamples(part, self.design.axes, self.classes)
            logits = rows.logits(self.design, self.values)
            odds = odds_of(logits)
            observed = rows.observed()
            expected, curvatures = expected_and_curvatures(odds, part.weights)
            loss = float(part.weights @ np.log(total_odds(odds)) - np.vdot(observed, logits))
            total = total.plus(GradientSums(loss, rows.sum_by_cell(self.design, observed - expected, curvatures)))
        return total


class _Checked(NamedTuple):
    """A model whose sums over all rows are known."""

    coefficients: Floats
    values: Floats
    sums: GradientSums


def finish(fitter: Backfitter, class_weights: Floats, weight_scale: float, all_rows: CodedParts) -> None:
    """The fitter's rows must be weighted to stand for all, whose weights are to be multiplied by `weight_scale`."""
    baseline = prior_loss(class_weights * weight_scale)
    state = fitter.state
    best: _Checked | None = None
    caution = 0.0
    for _ in range(_MOST_PASSES):
        values = state.values.copy()
        sums = all_rows.add_up(GradientMeasure(state.design, values, len(class_weights), weight_scale).sums_of)
        latest = _Checked(state.coefficients[CoefficientField.VALUE].copy(), values, sums)
        if best is None or _objective(state, latest) <= _objective(state, best):
            best = latest
        else:
            _return_to(state, best)
            caution = max(_FIRST_CAUTION, 4 * caution)

        fitter.stand_in(best.sums.loss, baseline)
        _tilt(state, best.sums, caution)
        fitter.sweep(_SWEEPS_IN_PASS)
        promised = np.vdot(best.sums.by_cell[0], state.values - best.values) / 2
        if abs(promised) < _SMALL_GAIN * baseline:
            return
    assert best is not None
    _return_to(state, best)  # the last step was large, and has not been checked


def _objective(state: FitState, model: _Checked) -> float:
    return model.sums.loss + state.penalty(model.coefficients)


def _return_to(state: FitState, model: _Checked) -> None:
    state.coefficients[CoefficientField.VALUE] = model.coefficients
    state.values[:] = model.values
    state.odds = odds_of(state.rows.logits(state.design, model.values))


def _tilt(state: FitState, sums: GradientSums, caution: float) -> None:
    """Give the sample's objective the gradient of all rows, and in each cell at least their curvature."""
    gradient, curvature = sums.by_cell
    by_row = expected_and_curvatures(state.odds, state.weights)
    expected, sample_curvature = state.rows.sum_by_cell(state.design, *by_row)
    damping = overlap_for(len(gradient)) * (np.maximum(curvature - sample_curvature, 0) + caution * curvature)
    state.cells[CellField.DAMPING] = damping
    state.cells[CellField.OBSERVED] = gradient + expected + damping * state.values
