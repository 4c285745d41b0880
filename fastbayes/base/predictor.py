"""The base of models that give an answer for each row. A model supplies a scorer, and inherits the rest."""

import warnings
from collections.abc import Callable
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from fastbayes_kernels.scoring.normalising import BEST_ONLY

from ..errors import FastBayesWarning, ImpossibleEvidenceError, InputError
from ..features.encoder import role_for
from ..features.targets import TargetAndWeights
from ..tables.memory import positional_names
from ..tables.opening import as_table
from ..tables.table import Role, Table
from .estimator import Estimator
from .scorer import Output, Scorer
from .scoring_pass import Scored, ScoringPass, check_unseen_rule

Result = TypeVar("Result")


class Writer(NamedTuple):
    """The columns that a model adds to a file of scores."""

    names: list[str]
    columns: Callable[[Scored], list[pa.Array]]
    never_null: frozenset[str] = frozenset()


class Predictor(Estimator):
    unseen: str = "warn"
    _estimator_type: str
    _takes_gaps, _takes_sparse, _poor_on_blobs = True, False, False
    _input_tags: Any = MappingProxyType({"string": True})

    def _scorer(self) -> Scorer:
        raise NotImplementedError

    def _writer(self, to_file: bool) -> Writer:
        """Its further arguments are the options of `score_file` that this model takes."""
        raise NotImplementedError

    def _measure(self, run: ScoringPass, supervision: TargetAndWeights) -> Any:
        raise NotImplementedError

    def _target_role(self) -> Role:
        return role_for(self._scorer().classes)

    def _table(self, data: Any) -> Table:
        return as_table(data)

    def __getstate__(self) -> dict[str, Any]:
        """A scorer, kept as `_made`, holds addresses. It is made again when it is needed."""
        return {name: value for name, value in vars(self).items() if name != "_made"}

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is there to import."""
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        inputs = InputTags(allow_nan=self._takes_gaps, sparse=self._takes_sparse, **self._input_tags)
        own = (
            {"regressor_tags": RegressorTags()}
            if self._estimator_type == "regressor"
            else {"classifier_tags": ClassifierTags(self._poor_on_blobs)}
        )
        return Tags(self._estimator_type, TargetTags(required=True), input_tags=inputs, **own)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    @property
    def target_(self) -> str | None:
        """The name of the column that held the target, unless it came as an array."""
        return self._scorer().target

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The training table's columns, other than the target and the weights. An array has none."""
        if tuple(inputs := self._scorer().inputs) == positional_names(len(inputs)):
            raise AttributeError("The model was fitted on an array, whose columns have no names.")
        return np.array(inputs, object)

    @property
    def n_features_in_(self) -> int:
        return len(self._scorer().inputs)

    def _score(self, data: Any, form: int) -> Output:
        scorer, table = self._scorer(), self._table(data)
        table.expect(scorer.used)
        run, output = table.attempt(lambda: _score_table(ScoringPass(scorer, table, self.unseen), table, form))
        self._warn_of_unseen(run)
        return output

    def _warn_of_unseen(self, run: ScoringPass) -> None:
        if run.examples:
            warnings.warn(run.describe_unseen(), FastBayesWarning, stacklevel=4)

    def _on_labelled(
        self,
        data: Any,
        y: Any,
        sample_weight: Any,
        unseen: str | None,
        job: Callable[[ScoringPass, TargetAndWeights], Result],
    ) -> Result:
        scorer, table, rule = self._scorer(), self._table(data), check_unseen_rule(unseen or self.unseen)
        if y is None and (y := scorer.target) is None:
            raise InputError("The model was fitted on an array of labels, so name the column that holds the target.")
        table.expect([*scorer.used, *(name for name in (y, sample_weight) if isinstance(name, str))])
        return table.attempt(
            lambda: job(
                ScoringPass(scorer, table, rule), TargetAndWeights(table, y, sample_weight, self._target_role())
            )
        )

    def _evaluate(self, data: Any, y: Any, sample_weight: Any, unseen: str | None) -> Any:
        return self._on_labelled(data, y, sample_weight, unseen, self._measure)


def check_predictor(model: Any) -> Predictor:
    if not isinstance(model, Predictor):
        hint = (
            "Its method classifier gives one." if hasattr(model, "classifier") else "fastbayes.load opens a saved one."
        )
        raise InputError(f"Expected a fitted model, not {model!r:.80}. {hint}")
    return model


def _score_table(run: ScoringPass, table: Table, form: int) -> tuple[ScoringPass, Output]:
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
