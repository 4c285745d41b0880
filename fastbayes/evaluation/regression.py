"""Measure a regression on rows with known targets, in one pass."""

from dataclasses import dataclass

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.scoring.normalising import PROBABILITIES

from ..base.scoring_pass import Scored, ScoreReport, ScoringPass
from ..errors import InputError
from ..features.targets import Examples, TargetAndWeights
from ..tables.cells import to_floats


@dataclass(frozen=True)
class RegressionEvaluation:
    rmse: float
    mae: float
    r_squared: float
    target_sd: float  # the RMSE of always answering with these rows' mean
    rows: int  # that have both a target and a prediction
    unlabelled: int
    scoring: ScoreReport


def compare(run: ScoringPass, examples: Examples, fallback: float = np.nan) -> tuple[Scored, Floats, int]:
    """The target, prediction and weight of the rows that have them, as (3, rows); and how many have no target."""
    batch, answers, weights = examples
    scored, y = run.score(batch, output := run.allocate(PROBABILITIES, batch.rows)), to_floats(answers.numbers(0))
    if np.isinf(y).any():
        raise answers.refuse_infinity(0)
    output.scores[np.isnan(output.scores)] = fallback
    rows = np.array([y, output.scores[0], weights if len(weights) else np.ones(len(y))])
    return scored, rows[:, ~np.isnan(y + output.scores[0])], int(np.isnan(y).sum())


def measure(run: ScoringPass, supervision: TargetAndWeights, fallback: float = np.nan) -> RegressionEvaluation:
    """`fallback` stands in for an absent prediction. Without it, such a row is left out."""
    total = mean = spread = squares = absolute = 0.0
    rows = unlabelled = 0
    for scored, (y, predicted, weights), absent in run.map(
        lambda own: compare(run, own, fallback), supervision.read(run.request)
    ):
        run.note(scored)
        rows, unlabelled = rows + len(y), unlabelled + absent
        if weight := weights.sum():
            own_mean, errors = weights @ y / weight, abs(y - predicted)
            spread += weights @ (y - own_mean) ** 2 + (own_mean - mean) ** 2 * total * weight / (total + weight)
            total, squares, absolute = total + weight, squares + weights @ errors**2, absolute + weights @ errors
            mean += (own_mean - mean) * weight / total
    report = run.finish()
    if not rows:
        raise InputError(f"No row of {run.table.origin} has both a target and a prediction.")
    figures = (
        (squares / total) ** 0.5,
        absolute / total,
        1 - squares / spread if spread else np.nan,
        (spread / total) ** 0.5,
    )
    rmse, mae, r_squared, target_sd = map(float, figures)
    return RegressionEvaluation(rmse, mae, r_squared, target_sd, rows, unlabelled, report)
