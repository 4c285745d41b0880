"""Turn a fitted scikit-learn model into ours."""

import inspect
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import InputError
from ...statistics.categories import CategoryCounts
from ...statistics.moments import Moments
from ...tables.memory import positional_names
from ...tables.states import States
from ..naive_bayes.statistics import Statistics
from .base import Face
from .categorical import CategoricalNB
from .counts import BernoulliNB, ComplementNB, MultinomialNB
from .feature_counts import FeatureCounts
from .gaussian import GaussianNB

_FACES = {face.__name__: face for face in (GaussianNB, CategoricalNB, MultinomialNB, BernoulliNB, ComplementNB)}


def from_sklearn(fitted: Any) -> Face:
    """The same model, with the same parameters and counts. It can score files, be saved, and go on learning."""
    face: Any = _FACES.get(type(fitted).__name__)
    if face is None or not hasattr(fitted, "class_count_"):
        raise InputError(f"Expected a fitted one of scikit-learn's {', '.join(_FACES)}, not {fitted!r:.80}.")
    model = face(**{name: getattr(fitted, name) for name in inspect.signature(face).parameters})
    inputs = tuple(map(str, getattr(fitted, "feature_names_in_", positional_names(fitted.n_features_in_))))
    classes, weights = States.from_arrow(pa.array(fitted.classes_)), np.array(fitted.class_count_, float)
    rows = int(np.ceil(weights.sum()))
    if face not in (GaussianNB, CategoricalNB):
        return model._adopt(
            FeatureCounts(inputs, None, classes, weights, np.array(fitted.feature_count_, float, order="C"), rows)
        )
    statistics = Statistics(inputs, frozenset(), None, classes, weights, Moments.empty([], len(classes)), rows=rows)
    if face is CategoricalNB:
        for name, counts in zip(inputs, fitted.category_count_):
            statistics.categories[name] = CategoryCounts(
                list(range(counts.shape[1])), pa.int64(), np.array(counts.T, float), rows
            )
    else:  # it kept no range of values
        weight, statistics.epsilon = np.broadcast_to(weights[:, None], fitted.theta_.shape), float(fitted.epsilon_)
        squares, limit = (
            np.maximum(np.asarray(fitted.var_, float) - statistics.epsilon, 0) * weight,
            np.full(weight.shape, 1e140),
        )
        statistics.moments = Moments(list(inputs), np.array([weight, fitted.theta_, squares, -limit, limit], float))
    return model._adopt(statistics)
