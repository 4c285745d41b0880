"""Each attribute's contribution to a row's log-odds."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.scoring.normalising import JOINT

from ...base.decisions import place_of
from ...base.scoring_pass import Scored, ScoringPass
from ...errors import InputError
from ...features.encoder import codes_of
from ...statistics.cuts import Binning
from ...tables.batch import Batch
from ...tables.cells import to_arrow, to_floats
from .likelihoods import Likelihoods


class Contributions(NamedTuple):
    """For each row, log P(label | row) - log P(against | row) = `prior` + the sum of its `values`."""

    names: list[str]
    values: Floats  # (rows, names)
    prior: Floats
    label: np.ndarray
    against: np.ndarray

    @property
    def log_odds(self) -> Floats:
        return self.prior + self.values.sum(axis=1)


def names_of(scorer: Likelihoods) -> list[str]:
    used = set(scorer.used)
    return [name for name in scorer.inputs if name in used]


def _runner_up(scores: Floats, first: np.ndarray) -> np.ndarray:
    others = np.where(np.arange(len(scores))[:, None] == first, -np.inf, np.nan_to_num(scores, nan=-1e308))
    return others.argmax(axis=0)


def contributions(scorer: Likelihoods, batch: Batch, one: np.ndarray, other: np.ndarray) -> Floats:
    """As (names, rows), for one class against another in each row."""
    places, categorical = {name: at for at, name in enumerate(names_of(scorer))}, len(scorer.encoder.states)
    values, records, padded = np.zeros((len(places), batch.rows)), scorer.encoder.records(batch), len(scorer.log_prior)
    with np.errstate(invalid="ignore"):
        for position, name in enumerate(scorer.used):
            if position >= len(records):
                scorer.add_words(batch, position - len(records), table := np.zeros((batch.rows, padded)))
                rows = np.arange(batch.rows)
            elif position < categorical:
                table, rows = (
                    scorer.table,
                    scorer.attributes[position]["start"] + codes_of(records[position : position + 1], batch.rows)[0],
                )
            elif position < scorer.discrete:
                x, own = to_floats(batch.numbers(position)), scorer.cells[position - categorical]
                cells = own.cuts.searchsorted(x) if isinstance(own, Binning) else own.cells(x)
                table, rows = (
                    scorer.table,
                    scorer.attributes[position]["start"] + np.where(x == x, FIRST_CODE + cells, MISSING),
                )
            else:
                x, (mean, scale, peak) = (
                    to_floats(batch.numbers(position)),
                    scorer.densities[position - scorer.discrete].T,
                )
                found = (
                    peak[one]
                    - ((x - mean[one]) * scale[one]) ** 2
                    - (peak[other] - ((x - mean[other]) * scale[other]) ** 2)
                )
                values[places[name]] += np.where(x == x, found, 0.0)
                continue
            values[places[name]] += table.take(rows * padded + one) - table.take(rows * padded + other)
    return values


def explain_table(run: ScoringPass, label: Any, against: Any) -> Contributions:
    scorer = run.scorer
    assert isinstance(scorer, Likelihoods)
    if len(scorer.classes) < 2:
        raise InputError("The model has one class, so there are no odds to explain.")
    fixed = [None if own is None else place_of(scorer.classes, own) for own in (label, against)]

    def explain(batch: Batch) -> tuple[Scored, np.ndarray, Floats]:
        scored = run.score(batch, run.allocate(JOINT, batch.rows))
        joint, (one, other) = scored.output.scores, (np.full(batch.rows, -1 if own is None else own) for own in fixed)
        one = _runner_up(joint, other) if label is None else one
        other = _runner_up(joint, one) if against is None else other
        return scored, np.array([one, other]), contributions(scorer, batch, one, other)

    parts = [
        (run.note(scored) and pair, values) for scored, pair, values in run.map(explain, run.table.batches(run.request))
    ]
    (one, other), values = (np.hstack(own) for own in zip(*parts))
    return Contributions(
        names_of(scorer), values.T, scorer.log_prior[one] - scorer.log_prior[other], *scorer.classes.numpy[[one, other]]
    )


def top_reasons(scorer: Likelihoods, scored: Scored, chosen: np.ndarray, count: int) -> list[pa.Array]:
    """Pairs of columns: an attribute, and what it adds to the odds of the chosen class against the likeliest other."""
    possible = scored.output.best < len(scorer.classes)
    chosen = np.where(possible, chosen, 0)
    values, names = (
        contributions(scorer, scored.batch, chosen, _runner_up(scored.output.scores, chosen)),
        pa.array(names_of(scorer), pa.string()),
    )
    columns, rows = [], np.arange(scored.batch.rows)
    for order in np.argsort(-values, axis=0, kind="stable")[:count]:
        helps = possible & (values[order, rows] > 0)
        columns += [names.take(to_arrow(order, helps)), to_arrow(values[order, rows], helps)]
    return columns
