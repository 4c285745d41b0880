"""What the five classes share."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...base.classifier import Classifier
from ...base.estimator import Training
from ...base.scorer import Scorer
from ...errors import FastBayesWarning, InputError, quote
from ...features.classes import declare, unite
from ...tables.opening import as_table
from ...tables.table import Table
from ..naive_bayes import saving
from ..naive_bayes.options import Options
from ..naive_bayes.statistics import Statistics
from ..naive_bayes.training import check_learned, gather

_LEAST_ALPHA = 1e-10


def as_numbers(given: Any, name: str) -> Floats:
    try:
        numbers = np.array(given, float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must hold finite numbers, not {quote(given)}.")
    return numbers


def check_priors(given: Any, classes: int) -> Floats:
    if (priors := as_numbers(given, "The priors")).shape != (classes,):
        raise InputError(f"Number of priors must match number of classes: there are {priors.size} for {classes}.")
    if (priors < 0).any():
        raise InputError(f"Priors must be non-negative, not {quote(given)}.")
    if not np.isclose(priors.sum(), 1):
        raise InputError(f"The sum of the priors should be 1, not {priors.sum():.9g}.")
    return priors


class Face(Classifier):
    """A subclass says which statistics it keeps, and turns them into a scorer and fitted attributes."""

    _kind: str
    _statistics: Any = None
    _made: Scorer | None = None

    def _table(self, data: Any) -> Table:
        return as_table(np.asarray(data) if _is_rectangle(data) else data)

    def _gather(self, table: Table, y: Any, sample_weight: Any, known: Any) -> Any:
        return gather(table, y, sample_weight, Options(self._kind), known)

    def _estimate(self, statistics: Any) -> tuple[Scorer, dict[str, Any]]:
        raise NotImplementedError

    def _adopt(self, statistics: Any) -> Self:
        scorer, attributes = self._estimate(statistics)
        vars(self).update(
            attributes, class_count_=statistics.class_weights.copy(), _statistics=statistics, _made=scorer
        )
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`X` is an array or any other table. `y` and `sample_weight` are arrays, or names of its columns."""
        table = self._table(X)
        return self._adopt_all(self._gather(table, y, sample_weight, None), table, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. `classes` is optional: new ones may come at any time."""
        statistics = self._gather(table := self._table(X), y, sample_weight, self._statistics)
        if classes is not None:
            statistics = statistics.widened(*unite(statistics.classes, declare(classes, statistics.classes))[:2])
        return self._adopt_all(statistics, table, sample_weight)

    def _adopt_all(self, statistics: Any, table: Table, sample_weight: Any) -> Self:
        return self._adopt(check_learned(statistics, table, sample_weight))

    def merge(self, other: Self) -> Self:
        """A new model, as if fitted on the rows of both. It takes this one's arguments."""
        if type(other) is not type(self):
            raise InputError(f"A {type(self).__name__} merges with another, not with {quote(other)}.")
        return type(self)(**self.get_params())._adopt(self._learned().plus(other._learned()))

    def _learned(self) -> Any:
        if self._statistics is None:
            raise self._refuse_unfitted()
        return self._statistics

    def _scorer(self) -> Scorer:
        if self._made is None:
            self._made = self._estimate(self._learned())[0]
        return self._made

    @property
    def training_(self) -> Training:
        return self._learned().training()

    def _content(self) -> dict[str, Any]:
        return {"options": self.get_params(), "statistics": saving.to_content(self._learned())}

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        return cls(**content["options"])._adopt(saving.from_content(content["statistics"]))


class DiscreteFace(Face):
    alpha: Any
    force_alpha: bool
    fit_prior: bool
    class_prior: Any

    def _check_alpha(self, features: int | None = None) -> Any:
        """It may be an array only if `features` is given."""
        alpha = as_numbers(self.alpha, "alpha")
        if alpha.ndim and alpha.shape != (features,):
            raise InputError(
                "When alpha is an array, it should contains `n_features`" if features else "alpha must be a number."
            )
        if (alpha < 0).any():
            raise InputError(f"All values in alpha must be greater than 0. It is {quote(self.alpha)}.")
        if alpha.min() < _LEAST_ALPHA and not self.force_alpha:
            message = f"alpha too small will result in numeric errors, setting alpha = {_LEAST_ALPHA:.1e}."
            warnings.warn(message, FastBayesWarning, stacklevel=5)
            return np.maximum(alpha, _LEAST_ALPHA)
        return alpha

    def _prior(self, weights: Floats) -> Floats:
        if self.class_prior is not None:
            return check_priors(self.class_prior, len(weights))
        return weights / weights.sum() if self.fit_prior else np.full(len(weights), 1 / len(weights))


def numeric_columns(statistics: Statistics, model: Face, stored: Sequence[str]) -> None:
    if len(stored) < len(statistics.inputs):
        name = next(name for name in statistics.inputs if name not in stored)
        raise InputError(f"{type(model).__name__} needs numbers in column {quote(name)}. NaiveBayes takes any column.")


def _is_rectangle(data: Any) -> bool:
    """A list of rows of numbers."""
    rows = isinstance(data, list | tuple) and data and all(isinstance(row, list | tuple | np.ndarray) for row in data)
    return bool(rows) and len(set(map(len, data))) == 1 and np.asarray(data).dtype.kind in "biuf"
