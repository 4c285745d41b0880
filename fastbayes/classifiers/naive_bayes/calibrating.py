"""Fit one temperature, by which the evidence is divided, to minimise the log loss on held-out rows."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.scoring.normalising import Form

from ...base.classifier import Truth
from ...base.scoring_pass import ScoringPass
from ...errors import InputError
from ...features.targets import TargetAndWeights
from ...randomness import generator_for

LEAST_TEMPERATURE = 0.05
GREATEST_TEMPERATURE = 1e4
_FEWEST_ROWS = 20
_MOST_NUMBERS = 2**22  # past this, rows are thinned at random
_HALVINGS = 36


class _HeldRows(NamedTuple):
    evidence: Floats  # (possible classes, rows): the log-likelihood of each, less that of the true class
    weights: Floats
    draws: Floats  # a random number for each row; those with the least are kept

    def plus(self, other: _HeldRows) -> _HeldRows:
        both = _HeldRows(*map(np.hstack, zip(self, other)))
        most = _MOST_NUMBERS // (len(both.evidence) + 2)
        if len(both.draws) <= most:
            return both
        kept = both.draws.argsort()[:most]
        return _HeldRows(both.evidence[:, kept], both.weights[kept], both.draws[kept])


def fit_temperature(scoring: ScoringPass, targets: TargetAndWeights) -> float:
    prior = scoring.scorer.prior
    held = _hold_rows(scoring, targets)
    if len(held.weights) < _FEWEST_ROWS:
        raise InputError(
            f"Calibration needs {_FEWEST_ROWS} rows with a class that the model could give them, and "
            f"{scoring.table.origin} has {len(held.weights)}."
        )
    if not held.evidence.any():
        return 1.0

    # The loss is convex in 1 / temperature, so the sign of its slope says which way to go.
    log_prior = np.log(prior[prior > 0])[:, None]
    low = LEAST_TEMPERATURE
    high = GREATEST_TEMPERATURE
    for _ in range(_HALVINGS):
        middle = (low * high) ** 0.5
        joint = log_prior + held.evidence / middle
        odds = np.exp(joint - joint.max(axis=0))
        slope = held.weights @ ((odds * held.evidence).sum(axis=0) / odds.sum(axis=0))
        if slope == 0:
            break
        if slope > 0:
            low = middle
        else:
            high = middle
    return middle


def _hold_rows(scoring: ScoringPass, targets: TargetAndWeights) -> _HeldRows:
    """The rows whose class the model could give them."""
    classes = scoring.scorer.schema.classes
    prior = scoring.scorer.prior
    is_possible = prior > 0
    generator = generator_for(0)
    held = _HeldRows(np.empty((is_possible.sum(), 0)), np.empty(0), np.empty(0))
    for examples in targets.read(scoring.request):
        scored = scoring.score(examples.batch, Form.JOINT_LOGS)
        scoring.note(scored)
        joint = scored.output.scores
        truth = Truth.of(examples, classes)
        rows = np.flatnonzero(truth.labels < len(classes))
        rows = rows[joint[truth.labels[rows], rows] > -np.inf]

        labels = truth.labels[rows]
        of_true_class = joint[labels, rows] - np.log(prior[labels])
        likelihoods = joint[is_possible][:, rows] - np.log(prior[is_possible])[:, None]
        evidence = np.maximum(likelihoods - of_true_class, -1e100)
        held = held.plus(_HeldRows(evidence, truth.weights[rows], generator.random(len(rows))))
    scoring.finish()
    return held
