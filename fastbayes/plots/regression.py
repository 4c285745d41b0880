"""A regression's coefficients, and its fit and residuals on some rows."""

from typing import Any

import numpy as np

from ..atomic_write import PathLike
from ..base.scoring_pass import ScoringPass
from ..errors import InputError
from ..evaluation.regression import comparisons
from ..features.targets import TargetAndWeights
from ..randomness import generator_for
from ..regression.summary import Summary
from .figures import BLUE, GREY, ORANGE, drawing, short

_MOST_POINTS, _MOST_TERMS = 4000, 40


def draw_coefficients(summary: Summary, path: PathLike | None) -> Any:
    """The terms that stand out most from zero."""
    order = np.sort(np.argsort(-np.nan_to_num(abs(summary.t)), kind="stable")[:_MOST_TERMS])[::-1]
    with drawing(path, figsize=(7, 1.2 + 0.25 * len(order)), layout="constrained") as figure:
        axes = figure.add_subplot(title=f"Coefficients, with {summary.level:.0%} intervals")
        axes.axvline(0, color=GREY, lw=0.7)
        axes.errorbar(
            summary.coefficient[order],
            range(len(order)),
            xerr=(summary.upper - summary.coefficient)[order],
            fmt="o",
            ms=4,
            color=BLUE,
        )
        axes.set_yticks(range(len(order)), [short(summary.names[at], 36) for at in order])
    return figure


def draw_fit(run: ScoringPass, supervision: TargetAndWeights, path: PathLike | None) -> Any:
    """On a random sample of the rows."""
    generator, sample = generator_for(0), np.empty((3, 0))
    for rows in comparisons(run, supervision):
        sample = np.hstack([sample, np.vstack([rows.y, rows.predicted, generator.random(len(rows.y))])])
        sample = sample[:, sample[2].argsort()[:_MOST_POINTS]]
    if not sample.size:
        raise InputError(f"No row of {run.table.origin} has both a target and a prediction.")
    (y, predicted, _), name = sample, short(supervision.names[0], 30)
    style = {"s": 9, "color": BLUE, "alpha": min(0.9, 15 / len(y) ** 0.5), "lw": 0}
    with drawing(path, figsize=(11, 3.6), layout="constrained") as figure:
        fit, residuals, histogram = figure.subplots(1, 3)
        fit.scatter(predicted, y, **style)
        fit.axline((predicted[0], predicted[0]), slope=1, color=ORANGE, lw=1)
        fit.set(title="Fit", xlabel="prediction", ylabel=name)
        residuals.scatter(predicted, y - predicted, **style)
        residuals.axhline(0, color=ORANGE, lw=1)
        residuals.set(title="Residuals", xlabel="prediction", ylabel=f"{name} less prediction")
        histogram.hist(y - predicted, min(50, 3 + int(len(y) ** 0.5)), color=BLUE)
        histogram.set(title="Their distribution", xlabel="residual", ylabel="rows")
    return figure
