"""What the classes of some rows say for a leaf, and what it costs to name a split. All are in nats."""

import math

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

# A choice among n costs a share of log n, since neighbouring choices make nearly the same split.
_ATTRIBUTE_SHARE = 0.5
_THRESHOLD_SHARE = 0.7
_SLIVER_COST = 4.0
_AMPLE_ROWS = 30
_AMPLE_SHARE = 0.05
_TINY = 1e-300  # keeps quotients and logarithms finite

_log_gamma = np.vectorize(math.lgamma, otypes=[float])


def total_entropy(counts: Floats) -> Floats:
    """The entropy of the classes, times the weight of the rows. counts: (..., classes)."""
    totals = counts @ np.ones(counts.shape[-1])
    shares = counts / np.maximum(totals, _TINY)[..., None]
    return -np.einsum("...k,...k", counts, np.log(np.maximum(shares, _TINY)))


def log_evidence(counts: Floats, prior: Floats) -> Floats:
    """The log marginal likelihood of each leaf's counts (leaves, classes), under a Dirichlet prior (classes,)."""
    prior = np.maximum(prior, _TINY)
    by_class = _log_gamma(counts + prior) - _log_gamma(prior)
    return by_class.sum(axis=1) - _log_gamma(counts.sum(axis=1) + prior.sum()) + math.lgamma(prior.sum())


def attribute_cost(attributes: int) -> float:
    """Of choosing one of so many for a split."""
    return _ATTRIBUTE_SHARE * math.log(max(attributes, 3))


def threshold_costs(values: Integers) -> Floats:
    """Of one threshold among so many ordered values."""
    return _THRESHOLD_SHARE * np.log(np.maximum(values - 1, 1))


def subset_costs(values: Integers, taken: Integers) -> Floats:
    """Of taking some of so many categories. Two can be parted in only one way."""
    log_factorials = np.log(np.maximum(np.arange(values.max() + 1), 1)).cumsum()
    subsets = log_factorials[values] - log_factorials[taken] - log_factorials[values - taken]
    return np.where(values > 2, subsets, 0.0)


def sliver_costs(weights: Floats, total_weight: float) -> Floats:
    """Of a branch that has so few of the table's rows. It takes strong evidence to make a rule for a handful."""
    ample = min(_AMPLE_ROWS, _AMPLE_SHARE * total_weight)
    return _SLIVER_COST * np.maximum(1 - weights / ample, 0)


def grouping_cost(values: int, groups: int) -> float:
    """Of sharing out categories among branches. The networks choose, not the counts, so one choice is free."""
    return max(values - groups - 1, 0) * math.log(groups)
