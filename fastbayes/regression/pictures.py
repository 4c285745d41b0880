"""What a regression's pictures show."""

import numpy as np
lazy from matplotlib.figure import Figure

from ..atomic_write import PathLike
from ..base.scoring_pass import ScoringPass
from ..evaluation.regression import comparisons, refuse_nothing_to_compare
from ..evaluation.segments import Segmenter
from ..features.targets import TargetAndWeights
from ..plots.regression import draw_coefficients, draw_fit
from ..randomness import generator_for
from .summary import Summary

_MOST_TERMS = 40
_MOST_POINTS = 4000


def plot_coefficients(summary: Summary, path: PathLike | None) -> Figure:
    """Those that stand out most from zero, in their own order."""
    strongest_first = np.argsort(-np.nan_to_num(abs(summary.t)), kind="stable")
    terms = np.sort(strongest_first[:_MOST_TERMS])
    names = [summary.names[term] for term in terms]
    margins = summary.upper - summary.coefficient
    return draw_coefficients(names, summary.coefficient[terms], margins[terms], summary.level, path)


def plot_fit(scoring: ScoringPass, targets: TargetAndWeights, path: PathLike | None) -> Figure:
    """On a random sample of the rows: those that draw the least numbers."""
    generator = generator_for(0)
    y = predicted = draws = np.empty(0)
    for comparison in comparisons(scoring, targets, Segmenter(scoring, None)):
        draws = np.append(draws, generator.random(len(comparison.y)))
        kept = draws.argsort()[:_MOST_POINTS]
        draws = draws[kept]
        y = np.append(y, comparison.y)[kept]
        predicted = np.append(predicted, comparison.predicted)[kept]
    if not len(y):
        raise refuse_nothing_to_compare(scoring)
    return draw_fit(y, predicted, targets.names[0], path)
