"""The base of classifiers."""

from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.scoring.normalising import BEST_ONLY, JOINT, LOG_PROBABILITIES, PROBABILITIES

from ..evaluation import classification as evaluation
from ..features.targets import TargetAndWeights
from ..tables.cells import is_text, to_arrow
from .decisions import decision_rule
from .predictor import Predictor, Writer
from .scoring_pass import Scored, ScoringPass


class Classifier(Predictor):
    _estimator_type = "classifier"

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of the columns of probabilities."""
        return self._scorer().classes.numpy

    @property
    def class_prior_(self) -> np.ndarray:
        return self._scorer().prior

    def predict(self, data: Any) -> np.ndarray:
        """Each row's most probable class. A tie goes to the first."""
        return self.classes_.take(self._score(data, BEST_ONLY).best)

    def predict_proba(self, data: Any) -> np.ndarray:
        """Probabilities as (rows, classes), with NaN for a row that no class can produce."""
        return self._score(data, PROBABILITIES).scores.T

    def predict_log_proba(self, data: Any) -> np.ndarray:
        """Natural logarithms of the probabilities, exact even where those underflow."""
        return self._score(data, LOG_PROBABILITIES).scores.T

    def predict_joint_log_proba(self, data: Any) -> np.ndarray:
        """Log-probabilities of each class and the row together, for naive Bayes; for other models, given the row."""
        return self._score(data, JOINT).scores.T

    def score(self, data: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on labelled rows. `fastbayes.evaluate` gives more."""
        return self._evaluate(data, y, sample_weight, None).accuracy

    def _measure(self, run: ScoringPass, supervision: TargetAndWeights) -> evaluation.Evaluation:
        return evaluation.measure(run, supervision)

    def _writer(self, to_file: bool, threshold: Any = None, costs: Any = None) -> Writer:
        classes = self._scorer().classes
        rule, names = decision_rule(classes, threshold, costs), [f"p_{label}" for label in classes.values]

        def columns(scored: Scored) -> list[pa.Array]:
            _, scores, best = scored.output
            chosen = best.view(np.int32) if rule is None else rule(scores).astype(np.int32)
            codes = to_arrow(chosen, best < len(classes) if scored.impossible else None)
            if to_file and is_text(classes.type):
                return [pa.DictionaryArray.from_arrays(codes, classes.arrow, safe=False), *map(to_arrow, scores)]
            return [classes.arrow.take(codes), *map(to_arrow, scores)]

        return Writer(["prediction", *names], columns, frozenset(names))
