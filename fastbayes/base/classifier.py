"""The base of classifiers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN
from fastbayes_kernels.scoring.normalising import Form

from ..errors import InputError, list_some
from ..features.encoder import class_codes
from ..features.targets import Examples, TargetAndWeights
from ..statistics.information import information_in
from ..tables.cells import is_text, to_arrow
from ..tables.states import States
from ..tables.types import ColumnLike, TableLike
from .decisions import decision_rule
from .predictor import OutputOptions, Predictor, Reliance, Writer, on_labelled_rows
from .scikit_learn import accepts_x
from .scorer import Scored
from .scoring_pass import ScoringPass


class Truth(NamedTuple):
    """The true classes of a batch's rows."""

    labels: Integers  # the number of classes for a row that has none of the model's
    weights: Floats  # zero for a row without a class
    unlabelled: int
    unknown: int  # rows of a class that the model lacks

    @classmethod
    def of(cls, examples: Examples, classes: States) -> Truth:
        codes = class_codes(examples.answers, classes)
        labels = np.where(codes < FIRST_CODE, len(classes), codes.astype(np.int64) - FIRST_CODE)
        weights = np.where(codes == MISSING, 0.0, examples.weights if len(examples.weights) else 1.0)
        return cls(labels, weights, int(np.count_nonzero(codes == MISSING)), int(np.count_nonzero(codes == UNKNOWN)))


def refuse_no_known_class(scoring: ScoringPass) -> InputError:
    classes = list(scoring.scorer.schema.classes.values)
    return InputError(f"No row of {scoring.table.origin} has one of the model's classes: {list_some(classes)}.")


class Classifier(Predictor):
    """Any model that gives each row a probability for each class."""

    _estimator_type = "classifier"
    _output_options = frozenset({"threshold", "costs"})

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of the columns of probabilities."""
        return self._schema().classes.numpy.copy()

    @property
    def class_prior_(self) -> Floats:
        """The probability of each class, before a row is seen."""
        return self._scorer().prior.copy()

    @accepts_x
    def predict(self, data: TableLike) -> np.ndarray:
        """Each row's most probable class. A tie goes to the first.

        Parameters
        ----------
        data : table
            It must have every column that the model uses.

        Returns
        -------
        array of shape (rows,)

        Examples
        --------
        >>> import fastbayes as fb
        >>> model = fb.NaiveBayes().fit({"sky": ["sun", "sun", "rain"], "play": ["yes", "yes", "no"]}, "play")
        >>> model.predict({"sky": ["sun"]}).tolist()
        ['yes']
        """
        best = self._score(data, Form.BEST_ONLY).best
        return self._scorer().schema.classes.numpy.take(best)

    @accepts_x
    def predict_proba(self, data: TableLike) -> Floats:
        """Each row's probability of each class.

        Parameters
        ----------
        data : table
            It must have every column that the model uses.

        Returns
        -------
        array of shape (rows, classes)
            The columns follow `classes_`. A row that no class can produce gets NaN.

        Examples
        --------
        >>> import fastbayes as fb
        >>> model = fb.NaiveBayes().fit({"sky": ["sun", "sun", "rain"], "play": ["yes", "yes", "no"]}, "play")
        >>> model.predict_proba({"sky": ["sun"]}).round(2).tolist()
        [[0.18, 0.82]]
        """
        return self._score(data, Form.PROBABILITIES).scores.T

    @accepts_x
    def predict_log_proba(self, data: TableLike) -> Floats:
        """The natural logarithms of the probabilities, exact even where those underflow.

        Parameters
        ----------
        data : table
            It must have every column that the model uses.

        Returns
        -------
        array of shape (rows, classes)

        Examples
        --------
        >>> import fastbayes as fb
        >>> model = fb.NaiveBayes().fit({"sky": ["sun", "sun", "rain"], "play": ["yes", "yes", "no"]}, "play")
        >>> model.predict_log_proba({"sky": ["sun"]}).round(2).tolist()
        [[-1.7, -0.2]]
        """
        return self._score(data, Form.LOG_PROBABILITIES).scores.T

    @accepts_x
    def predict_joint_log_proba(self, data: TableLike) -> Floats:
        """For naive Bayes, log P(class, row). For other models, log P(class | row).

        Parameters
        ----------
        data : table
            It must have every column that the model uses.

        Returns
        -------
        array of shape (rows, classes)

        Examples
        --------
        >>> import fastbayes as fb
        >>> model = fb.NaiveBayes().fit({"sky": ["sun", "sun", "rain"], "play": ["yes", "yes", "no"]}, "play")
        >>> model.predict_joint_log_proba({"sky": ["sun"]}).round(2).tolist()
        [[-2.2, -0.69]]
        """
        return self._score(data, Form.JOINT_LOGS).scores.T

    @accepts_x
    def score(self, data: TableLike, y: ColumnLike | None = None, sample_weight: ColumnLike | None = None) -> float:
        """The accuracy on labelled rows. `fastbayes.evaluate` gives more.

        Parameters
        ----------
        data : table
            The rows.
        y : str or array, optional
            Their classes, or the column that holds them. By default it is the model's own target.
        sample_weight : str or array, optional
            Their weights, or the column that holds them.

        Returns
        -------
        float
            The share of the rows whose class is the predicted one.

        Examples
        --------
        >>> import fastbayes as fb
        >>> days = {"sky": ["sun", "sun", "rain", "rain"], "play": ["yes", "yes", "no", "no"]}
        >>> fb.NaiveBayes().fit(days, "play").score(days)
        1.0
        """
        return on_labelled_rows(self, data, y, sample_weight, _accuracy)

    def _reliance(self) -> Reliance:
        """What each column tells of the class, where the training rows' counts are known."""
        features = self._schema().features
        counts = {name: features[name].counts for name in self._scorer().used if name in features}
        known = {name: table for name, table in counts.items() if table is not None}
        if not known or len(known) < len(counts):
            return super()._reliance()
        return {(name,): information_in(table) for name, table in known.items()}

    def _writer(self, options: OutputOptions, to_file: bool) -> Writer:
        classes = self._schema().classes
        rule = decision_rule(classes, options.threshold, options.costs)
        names = [f"p_{label}" for label in classes.values]

        def columns(scored: Scored) -> list[pa.Array]:
            probabilities = scored.output.scores
            best = scored.output.best
            chosen = best.view(np.int32) if rule is None else rule(probabilities).astype(np.int32)
            indices = to_arrow(chosen, best < len(classes) if scored.impossible else None)
            if to_file and is_text(classes.type):
                prediction = pa.DictionaryArray.from_arrays(indices, classes.arrow, safe=False)
            else:
                prediction = classes.arrow.take(indices)
            return [prediction, *map(to_arrow, probabilities)]

        return Writer(["prediction", *names], columns, frozenset(names))


def _accuracy(scoring: ScoringPass, targets: TargetAndWeights) -> float:
    classes = scoring.scorer.schema.classes

    def compare(examples: Examples) -> tuple[Scored, Truth]:
        return scoring.score(examples.batch, Form.BEST_ONLY), Truth.of(examples, classes)

    right = known = total = 0.0
    for scored, truth in scoring.map(compare, targets.read(scoring.request)):
        scoring.note(scored)
        is_known = truth.labels < len(classes)
        right += truth.weights[is_known & (truth.labels == scored.output.best)].sum()
        known += truth.weights[is_known].sum()
        total += truth.weights.sum()
    if not known:
        raise refuse_no_known_class(scoring)
    scoring.finish()
    return float(right / total)
