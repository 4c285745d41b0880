"""Bayes' rule for a few hypotheses."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import ImpossibleEvidenceError, InputError, quote

_TOLERANCE = 1e-6


def bayes_rule(prior: Any, likelihood: Any, evidence: float | None = None) -> Any:
    """P(hypothesis | observation), as a number, an array or a dict, like the prior.

    prior, likelihood: P(hypothesis) and P(observation | hypothesis), for one hypothesis or several.
    evidence: P(observation). Without it, the priors must cover all hypotheses, and so sum to one.
    """
    if isinstance(prior, Mapping):
        if not isinstance(likelihood, Mapping) or prior.keys() != likelihood.keys():
            raise InputError("The likelihood must be a dict with the same keys as the prior.")
        posterior = bayes_rule(list(prior.values()), [likelihood[key] for key in prior], evidence)
        return dict(zip(prior, posterior.tolist()))
    priors, likelihoods = _amounts(prior, "prior"), _amounts(likelihood, "likelihood")
    if priors.shape != likelihoods.shape or priors.ndim > 1:
        raise InputError(f"The prior has the shape {priors.shape}, but the likelihood {likelihoods.shape}.")
    if priors.sum() > 1 + _TOLERANCE or (evidence is None and priors.sum() < 1 - _TOLERANCE):
        raise InputError(f"The priors sum to {priors.sum():.9g}. Give all the hypotheses, or else the evidence.")
    scale = likelihoods.max(initial=0) or 1.0
    joint = priors * (likelihoods / scale)
    total = joint.sum() if evidence is None else float(_amounts(evidence, "evidence")) / scale
    if joint.sum() > total * (1 + _TOLERANCE):
        raise InputError(f"The evidence, {evidence}, is less than the prior times the likelihood.")
    if not total:
        raise ImpossibleEvidenceError("The observation has a probability of zero.")
    return joint / total if priors.ndim else float(joint / total)


def _amounts(given: Any, name: str) -> np.ndarray:
    try:
        amounts = np.asarray(given, float)
    except (TypeError, ValueError):
        amounts = np.array(np.nan)
    if not ((amounts >= 0) & (amounts < np.inf)).all():
        raise InputError(f"The {name} must hold finite numbers, zero or more, not {quote(given)}.")
    return amounts
