"""GaussianNB."""

from typing import Any

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...arguments import check_amount
from ...base.scorer import Scorer
from ...errors import InputError, quote
from ...statistics import moments
from ..naive_bayes.likelihoods import Gaussians, Likelihoods
from ..naive_bayes.statistics import Statistics
from .base import Face, check_priors, numeric_columns


class GaussianNB(Face):
    """A normal density for each column in each class. NaN is a missing value.

    priors: the classes' probabilities. var_smoothing: the share of the largest variance that is added to all.
    """

    _kind = "gaussian"
    theta_: Floats
    var_: Floats
    epsilon_: float

    def __init__(self, *, priors: Any = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def _estimate(self, statistics: Statistics) -> tuple[Scorer, dict[str, Any]]:
        numeric_columns(statistics, self, statistics.moments.names)
        fields, weights = statistics.moments._among(list(statistics.inputs)), statistics.class_weights
        prior = weights / weights.sum() if self.priors is None else check_priors(self.priors, len(weights))
        overall, (weight, mean, squares, _, _) = moments.pool(fields), fields
        pooled = overall[moments.SQUARES] / overall[moments.WEIGHT]
        epsilon = check_amount(self.var_smoothing, "var_smoothing") * pooled.max()
        if statistics.epsilon is not None:
            epsilon = statistics.epsilon
        absent = (weight == 0) & (weights[:, None] > 0)  # a class with only gaps here borrows the column's
        mean = np.where(absent, overall[moments.MEAN], mean)
        variance = np.where(absent, pooled, squares / np.where(weight > 0, weight, 1)) + epsilon
        if epsilon == 0 and pooled.any() and (flat := (variance == 0) & (weights[:, None] > 0)).any():
            name = statistics.inputs[int(flat.any(axis=0).argmax())]
            raise InputError(f"Column {quote(name)} has no spread in some class, so var_smoothing must be above zero.")
        gaussians = Gaussians(statistics.inputs, mean, np.where(variance > 0, variance, 1.0), overall[moments.LOW :])
        if not pooled.any():
            gaussians = gaussians._replace(mean=np.broadcast_to(overall[moments.MEAN], mean.shape))
        scorer = Likelihoods(statistics.classes, prior, statistics.inputs, statistics.target)
        return scorer.pack({}, gaussians=gaussians, dates=statistics.dates), {
            "theta_": mean,
            "var_": variance,
            "epsilon_": epsilon,
        }
