"""Measure a regression on rows with known targets, in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.scoring.normalising import Form

from ..base.scorer import Scored
from ..base.scoring_pass import ScoreReport, ScoringPass
from ..errors import InputError
from ..features.targets import Examples, TargetAndWeights
from ..tables.cells import to_floats


@dataclass(frozen=True)
class RegressionEvaluation:
    """A regression's results on rows with known targets.

    Attributes
    ----------
    rmse, mae : float
        The root of the mean squared error, and the mean absolute error.
    r_squared : float
        The share of the target's variance that the predictions explain.
    target_sd : float
        The RMSE of always answering with these rows' mean.
    rows : int
        The rows that have both a target and a prediction.
    unlabelled : int
        The rows without a target.
    scoring : ScoreReport
        What was missing or unseen.
    """

    rmse: float
    mae: float
    r_squared: float
    target_sd: float
    rows: int
    unlabelled: int
    scoring: ScoreReport


class Comparison(NamedTuple):
    """A batch's rows that have both a target and a prediction."""

    y: Floats
    predicted: Floats
    weights: Floats
    unlabelled: int  # further rows, without a target


def comparisons(scoring: ScoringPass, targets: TargetAndWeights) -> Iterator[Comparison]:
    def compare(examples: Examples) -> tuple[Scored, Comparison]:
        scored = scoring.score(examples.batch, Form.PROBABILITIES)
        y = to_floats(examples.answers.numbers(0))
        if np.isinf(y).any():
            raise examples.answers.refuse_infinity(0)
        predicted = scored.output.scores[0]
        weights = examples.weights if len(examples.weights) else np.ones(len(y))
        has_both = ~np.isnan(y + predicted)
        return scored, Comparison(y[has_both], predicted[has_both], weights[has_both], int(np.isnan(y).sum()))

    for scored, comparison in scoring.map(compare, targets.read(scoring.request)):
        scoring.note(scored)
        yield comparison


def refuse_nothing_to_compare(scoring: ScoringPass) -> InputError:
    return InputError(f"No row of {scoring.table.origin} has both a target and a prediction.")


def measure_regression(scoring: ScoringPass, targets: TargetAndWeights) -> RegressionEvaluation:
    rows = unlabelled = 0
    total = mean = target_squares = squared_error = absolute_error = 0.0
    for y, predicted, weights, without_target in comparisons(scoring, targets):
        rows += len(y)
        unlabelled += without_target
        weight = weights.sum()
        if not weight:
            continue
        errors = abs(y - predicted)
        squared_error += float(weights @ errors**2)
        absolute_error += float(weights @ errors)

        # Chan's formula for the squares about the mean of all batches.
        batch_mean = float(weights @ y / weight)
        within = float(weights @ (y - batch_mean) ** 2)
        between = (batch_mean - mean) ** 2 * total * weight / (total + weight)
        target_squares += within + between
        total += weight
        mean += (batch_mean - mean) * weight / total

    report = scoring.finish()
    if not rows:
        raise refuse_nothing_to_compare(scoring)
    return RegressionEvaluation(
        rmse=float((squared_error / total) ** 0.5),
        mae=float(absolute_error / total),
        r_squared=float(1 - squared_error / target_squares) if target_squares else np.nan,
        target_sd=float((target_squares / total) ** 0.5),
        rows=rows,
        unlabelled=unlabelled,
        scoring=report,
    )
