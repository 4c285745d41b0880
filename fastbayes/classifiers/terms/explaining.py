"""Each term's contribution to a row's log-odds."""

import functools
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.scoring.normalising import Form, Output

from ...base.decisions import place_of
from ...base.scorer import Scored
from ...base.scoring_pass import ScoringPass
from ...errors import InputError
from ...tables.batch import Batch
from ...tables.cells import to_arrow
from ...tables.types import Label
from .scorer import TermScorer

_NO_CLASS = -1


class Contributions(NamedTuple):
    """Why each row favours one class over another.

    For each row, log P(label | row) - log P(against | row) is `prior` plus the sum of its `values`.

    Attributes
    ----------
    names : list of str
        The terms: the columns in use, and then any interactions, such as "age × hours".
    values : array of shape (rows, names)
        What each term adds to the log-odds.
    prior : array of shape (rows,)
        The log-odds before any term is added: those of the classes' priors, or an additive classifier's intercept.
    label, against : array of shape (rows,)
        The two classes that are compared.
    """

    names: list[str]
    values: Floats
    prior: Floats
    label: np.ndarray
    against: np.ndarray

    @property
    def log_odds(self) -> Floats:
        """Of `label` against the other class, for each row."""
        return self.prior + self.values.sum(axis=1)


class Explainer:
    """It scores each term alone with the model's own kernel, so that the parts add up to the model's answer."""

    def __init__(self, scorer: TermScorer) -> None:
        self.scorer = scorer
        terms = scorer.model.columns_by_term()
        self.names = list(terms)
        self._scorers = [TermScorer(scorer.model.only(columns)) for columns in terms.values()]
        position_of = {name: position for position, name in enumerate(scorer.used)}
        self._positions = [[position_of[name] for name in alone.used] for alone in self._scorers]

    def contributions(self, batch: Batch, one: Integers, other: Integers) -> Floats:
        """As (names, rows), for one class against another in each row."""
        values = np.empty((len(self.names), batch.rows))
        term = np.empty((self.scorer.width, batch.rows))
        output = Output(int(Form.JOINT_LOGS), term, np.empty(batch.rows, np.uint32), 0)
        rows = np.arange(batch.rows)
        places_of_one = one.astype(np.int64) * batch.rows + rows
        places_of_other = other * batch.rows + rows
        for index, (positions, scorer) in enumerate(zip(self._positions, self._scorers)):
            scorer.score_batch(batch.select(positions), output)
            with np.errstate(invalid="ignore"):  # both may be minus infinity
                values[index] = term.take(places_of_one) - term.take(places_of_other)
        return values

    def explain(self, scoring: ScoringPass, label: Label | None, against: Label | None) -> Contributions:
        """A class that is not given is each row's likeliest other."""
        classes = self.scorer.schema.classes
        if len(classes) < 2:
            raise InputError("The model has one class, so there are no odds to explain.")
        first = _NO_CLASS if label is None else place_of(classes, label)
        second = _NO_CLASS if against is None else place_of(classes, against)

        def explain_batch(batch: Batch) -> tuple[Scored, Integers, Integers, Floats]:
            scored = scoring.score(batch, Form.JOINT_LOGS)
            one = np.full(batch.rows, first)
            other = np.full(batch.rows, second)
            if label is None:
                one = _likeliest_other(scored.output.scores, other)
            if against is None:
                other = _likeliest_other(scored.output.scores, one)
            return scored, one, other, self.contributions(batch, one, other)

        parts = []
        for scored, *part in scoring.map(explain_batch, scoring.table.batches(scoring.request)):
            scoring.note(scored)
            parts.append(part)
        one, other, values = (np.hstack(arrays) for arrays in zip(*parts))
        baseline = self.scorer.model.baseline
        with np.errstate(invalid="ignore"):
            prior_odds = baseline[one] - baseline[other]
        return Contributions(list(self.names), values.T, prior_odds, classes.numpy[one], classes.numpy[other])

    def top_reasons(self, scored: Scored, chosen: np.ndarray, count: int) -> list[pa.Array]:
        """Pairs of columns: a name, and what it adds to the odds of the chosen class against the likeliest other."""
        is_possible = scored.output.best < self.scorer.width
        chosen = np.where(is_possible, chosen, 0)
        values = self.contributions(scored.batch, chosen, _likeliest_other(scored.output.scores, chosen))
        names = pa.array(self.names, pa.string())
        rows = np.arange(scored.batch.rows)
        columns = []
        for reasons in np.argsort(-values, axis=0, kind="stable")[:count]:
            helps = is_possible & (values[reasons, rows] > 0)
            columns.append(names.take(to_arrow(reasons, helps)))
            columns.append(to_arrow(values[reasons, rows], helps))
        return columns


@functools.lru_cache(maxsize=1)
def explainer_for(scorer: TermScorer) -> Explainer:
    """Making one takes far longer than explaining a row, and a service explains rows one by one."""
    return Explainer(scorer)


def _likeliest_other(scores: Floats, excluded: Integers) -> Integers:
    is_excluded = np.arange(len(scores))[:, None] == excluded
    return np.where(is_excluded, -np.inf, np.nan_to_num(scores, nan=-1e308)).argmax(axis=0)
