"""What a model has to beat in a fold: the answer that the training rows' targets give alone."""

import math

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ..features.numbering import GAP
from .folds import Fold


def class_prior_figures(classes: Integers, weights: Floats, fold: Fold) -> dict[str, float]:
    """As for a model, a class that the training rows lack is wrong, and is left out of the log loss."""

    def class_weights(is_chosen: np.ndarray) -> Floats:
        counts = is_chosen & (classes != GAP)
        return np.bincount(classes[counts], weights[counts], classes.max() + 1).astype(float)

    prior = class_weights(fold.is_training)
    prior /= prior.sum()
    support = class_weights(fold.is_test)
    is_known = prior > 0
    return {
        "log_loss": float(-np.average(np.log(prior[is_known]), weights=support[is_known])),
        "auc": 0.5,
        "accuracy": float(support[prior.argmax()] / support.sum()),
    }


def mean_figures(y: Floats, weights: Floats, fold: Fold) -> dict[str, float]:
    is_training = fold.is_training & ~np.isnan(y)
    is_test = fold.is_test & ~np.isnan(y)
    errors = y[is_test] - np.average(y[is_training], weights=weights[is_training])

    def mean_of(values: Floats) -> float:
        return float(np.average(values, weights=weights[is_test]))

    variance = mean_of((errors - mean_of(errors)) ** 2)
    return {
        "rmse": math.sqrt(mean_of(errors**2)),
        "mae": mean_of(abs(errors)),
        "r_squared": 1 - mean_of(errors**2) / variance if variance else math.nan,
    }
