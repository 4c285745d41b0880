"""What each column of a naive Bayes model tells of the class, in nats."""

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.statistics.histograms import COUNTS

from ...base.predictor import Reliance
from ...features.kinds import KDE
from ...features.summary import TableSummary
from ...statistics.histogram import Histogram
from ...statistics.information import information_in
from ..terms.parameters import SumOfTerms

_GROUPS = 10  # of a histogram's cells, of which there are too many to estimate information from


def information_by_column(model: SumOfTerms, summary: TableSummary) -> Reliance:
    features = model.schema.features
    information = {name: information_in(own.counts) for name, own in features.items() if own.counts is not None}
    information |= {name: _of_histogram(summary.histograms[name]) for name in features if features[name].kind == KDE}
    gaussians = model.gaussians
    information |= zip(gaussians.names, _of_gaussians(gaussians.mean, gaussians.variance, model.prior).tolist())
    return {(name,): nats for name, nats in information.items()}


def _of_histogram(histogram: Histogram) -> float:
    counts = histogram.sorted_cells()[:, COUNTS:]
    return information_in(np.array([group.sum(axis=0) for group in np.array_split(counts, _GROUPS)]))


def _of_gaussians(mean: Floats, variance: Floats, prior: Floats) -> Floats:
    """The mixture is taken as normal, which gives an upper bound. So does the entropy of the class."""
    total_variance = prior @ (variance + (mean - prior @ mean) ** 2)
    bound = (np.log(total_variance) - prior @ np.log(variance)) / 2
    return np.clip(np.nan_to_num(bound), 0, information_in(np.diag(prior)))
