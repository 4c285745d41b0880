"""Fit one temperature, by which the evidence is divided, to minimise the log loss on held-out rows."""

import numpy as np

from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.scoring.normalising import JOINT

from ...base.scoring_pass import ScoringPass
from ...errors import InputError
from ...features.encoder import target_codes
from ...features.targets import TargetAndWeights
from ...randomness import generator_for

LEAST, GREATEST = 0.05, 1e4
_FEWEST_ROWS = 20
_MOST_NUMBERS = 2**22  # past this, rows are thinned at random


def fit_temperature(run: ScoringPass, supervision: TargetAndWeights) -> float:
    classes, possible, generator = run.scorer.classes, run.scorer.prior > 0, generator_for(0)
    log_prior, held = np.log(run.scorer.prior[possible])[:, None], np.empty((possible.sum() + 2, 0))
    for batch, answers, weights in supervision.read(run.request):
        joint = run.note(run.score(batch, run.allocate(JOINT, batch.rows))).output.scores
        codes = target_codes(answers, classes)
        truth = (codes.astype(np.int64) - FIRST_CODE).clip(0)
        kept = np.flatnonzero((codes >= FIRST_CODE) & (joint[truth, np.arange(batch.rows)] > -np.inf))
        own = joint[truth[kept], kept] - np.log(run.scorer.prior[truth[kept]])
        evidence = np.maximum(joint[possible][:, kept] - log_prior - own, -1e100)  # against the true class
        held = np.hstack(
            [
                held,
                np.vstack(
                    [evidence, weights[kept] if len(weights) else np.ones(len(kept)), generator.random(len(kept))]
                ),
            ]
        )
        if held.size > _MOST_NUMBERS:
            held = held[:, held[-1].argsort()[: _MOST_NUMBERS // len(held)]]
    run.finish()
    if held.shape[1] < _FEWEST_ROWS:
        raise InputError(
            f"Calibration needs {_FEWEST_ROWS} rows with a class that the model could give them, and "
            f"{run.table.origin} has {held.shape[1]}."
        )
    evidence, weights, low, high = held[:-2], held[-2], LEAST, GREATEST
    for _ in range(36):  # the loss is convex in 1 / temperature, so the sign of its slope says which way to go
        middle = (low * high) ** 0.5
        odds = log_prior + evidence / middle
        odds = np.exp(odds - odds.max(axis=0))
        slope = weights @ ((odds * evidence).sum(axis=0) / odds.sum(axis=0))
        if not slope:
            return 1.0 if not evidence.any() else middle
        low, high = (middle, high) if slope > 0 else (low, middle)
    return middle
