"""The base of classifiers. A model supplies a scorer, and inherits the rest."""

import warnings
from typing import Any

import numpy as np

from fastbayes_kernels.normalising import BEST_ONLY, LOG_PROBABILITIES, PROBABILITIES

from ..errors import FastBayesWarning, ImpossibleEvidenceError
from ..tables.opening import as_table
from ..tables.table import Table
from .estimator import Estimator
from .evaluation import evaluate
from .run import Run
from .scorer import Output, Scorer


class Classifier(Estimator):
    unseen: str

    def _scorer(self) -> Scorer:
        raise NotImplementedError

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of the columns of probabilities."""
        return self._scorer().classes.numpy

    @property
    def class_prior_(self) -> np.ndarray:
        return self._scorer().prior

    @property
    def target_(self) -> str | None:
        """The name of the column that held the class, unless the labels came as an array."""
        return self._scorer().target

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The training table's columns, other than the target and the weights."""
        return np.array(self._scorer().inputs, object)

    @property
    def n_features_in_(self) -> int:
        return len(self._scorer().inputs)

    def predict(self, data: Any) -> np.ndarray:
        """Each row's most probable class. A tie goes to the first."""
        return self.classes_.take(self._score(data, BEST_ONLY).best)

    def predict_proba(self, data: Any) -> np.ndarray:
        """Probabilities as (rows, classes), with NaN for a row that no class can produce."""
        return self._score(data, PROBABILITIES).scores.T

    def predict_log_proba(self, data: Any) -> np.ndarray:
        """Natural logarithms of the probabilities, exact even where those underflow."""
        return self._score(data, LOG_PROBABILITIES).scores.T

    def score(self, data: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on labelled rows. `fastbayes.evaluate` gives more."""
        return evaluate(self, data, y, sample_weight).accuracy

    def _score(self, data: Any, form: int) -> Output:
        scorer, table = self._scorer(), as_table(data)
        table.expect(scorer.used)
        run, output = table.attempt(lambda: _score_table(Run(scorer, table, self.unseen), table, form))
        if run.examples:
            warnings.warn(run.describe_unseen(), FastBayesWarning, stacklevel=3)
        return output


def _score_table(run: Run, table: Table, form: int) -> tuple[Run, Output]:
    """Where the number of rows is known, batches are scored straight into the result."""
    whole = None if table.rows is None else run.allocate(form, table.rows)

    def score(batch: Any) -> Any:
        if whole is None:
            return run.score(batch, run.allocate(form, batch.rows))
        if batch.start + batch.rows > len(whole.best):
            raise table.refuse_changed()
        return run.score(batch, whole, batch.start)

    parts = []
    for scored in run.map(score, table.batches(run.request)):
        batch, output, _, impossible = run.note(scored)
        if impossible and form == BEST_ONLY:
            row = int(output.best[0 if whole is None else batch.start :][: batch.rows].argmax())
            raise ImpossibleEvidenceError(
                f"Every class gives {batch.name_row(row)} a probability of zero, so it has no prediction. "
                "predict_proba gives NaN for such a row, and goes on."
            )
        parts.append(output)
    if whole is None:
        return run, Output(form, np.hstack([part.scores for part in parts]), np.hstack([part.best for part in parts]))
    if run.rows != table.rows:
        raise table.refuse_changed()
    return run, whole
