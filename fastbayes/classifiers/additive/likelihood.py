"""Probabilities from odds. Arrays are (planes, rows); a single plane holds the odds of the second of two classes."""

import numpy as np

from fastbayes_kernels.additive.backfitting import OVERLAP
from fastbayes_kernels.arrays import Floats

_LARGEST_LOGIT = 600.0  # odds stay finite, and so do their sums


def odds_of(logits: Floats) -> Floats:
    return np.exp(logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT))


def total_odds(odds: Floats) -> Floats:
    """Of all classes, for each row."""
    return odds[0] + 1 if len(odds) == 1 else odds.sum(axis=0)


def expected_and_curvatures(odds: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each row's weight times p, and times p (1 - p)."""
    probabilities = odds / total_odds(odds)
    expected = probabilities * weights
    return expected, expected * (1 - probabilities)


def overlap_for(planes: int) -> float:
    """What each plane's curvature is multiplied by."""
    return 1.0 if planes == 1 else OVERLAP


def prior_loss(class_weights: Floats) -> float:
    """The summed log loss of predicting the classes' shares."""
    present = class_weights[class_weights > 0]
    return float(-present @ np.log(present / present.sum()))
