"""Bayes' rule for a few hypotheses."""

from collections.abc import Hashable, Mapping, Sequence
from typing import overload

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..errors import ImpossibleEvidenceError, InputError, quote

Several = Sequence[float] | Floats

_TOLERANCE = 1e-6


@overload
def bayes_rule(prior: float, likelihood: float, evidence: float | None = None) -> float: ...
@overload
def bayes_rule(prior: Several, likelihood: Several, evidence: float | None = None) -> Floats: ...
@overload
def bayes_rule[Hypothesis: Hashable](
    prior: Mapping[Hypothesis, float], likelihood: Mapping[Hypothesis, float], evidence: float | None = None
) -> dict[Hypothesis, float]: ...
def bayes_rule[Hypothesis: Hashable](
    prior: float | Several | Mapping[Hypothesis, float],
    likelihood: float | Several | Mapping[Hypothesis, float],
    evidence: float | None = None,
) -> float | Floats | dict[Hypothesis, float]:
    """The probability of a hypothesis, or of each of several, given an observation.

    Parameters
    ----------
    prior : float, array or dict
        The probability of each hypothesis before the observation.
    likelihood : float, array or dict
        The probability of the observation under each hypothesis.
    evidence : float, optional
        The probability of the observation. Without it, the priors must cover all hypotheses, and so sum to one.

    Returns
    -------
    float, array or dict
        In the form of the prior.

    Examples
    --------
    >>> import fastbayes as fb
    >>> fb.bayes_rule({"ill": 0.25, "well": 0.75}, {"ill": 0.75, "well": 0.25})
    {'ill': 0.5, 'well': 0.5}
    """
    if not isinstance(prior, Mapping):
        posterior = _posterior(_as_amounts(prior, "prior"), _as_amounts(likelihood, "likelihood"), evidence)
        return posterior if posterior.ndim else float(posterior)
    if not isinstance(likelihood, Mapping) or prior.keys() != likelihood.keys():
        raise InputError("The likelihood must be a dict with the same keys as the prior.")
    priors = _as_amounts(list(prior.values()), "prior")
    likelihoods = _as_amounts([likelihood[hypothesis] for hypothesis in prior], "likelihood")
    return dict(zip(prior, _posterior(priors, likelihoods, evidence).tolist()))


def _posterior(priors: Floats, likelihoods: Floats, evidence: float | None) -> Floats:
    if priors.shape != likelihoods.shape or priors.ndim > 1:
        raise InputError(f"The prior has the shape {priors.shape}, but the likelihood {likelihoods.shape}.")
    covered = priors.sum()
    if covered > 1 + _TOLERANCE or (evidence is None and covered < 1 - _TOLERANCE):
        raise InputError(f"The priors sum to {covered:.9g}. Give all the hypotheses, or else the evidence.")

    scale = likelihoods.max(initial=0) or 1.0  # so that tiny likelihoods do not underflow
    joint = priors * (likelihoods / scale)
    total = joint.sum() if evidence is None else float(_as_amounts(evidence, "evidence")) / scale
    if joint.sum() > total * (1 + _TOLERANCE):
        raise InputError(f"The evidence, {evidence}, is less than the prior times the likelihood.")
    if not total:
        raise ImpossibleEvidenceError("The observation has a probability of zero.")
    return joint / total


def _as_amounts(given: object, name: str) -> Floats:
    try:
        amounts = np.asarray(given, float)
    except TypeError, ValueError:
        amounts = np.array(np.nan)
    if not ((amounts >= 0) & (amounts < np.inf)).all():
        raise InputError(f"The {name} must hold finite numbers, zero or more, not {quote(given)}.")
    return amounts
