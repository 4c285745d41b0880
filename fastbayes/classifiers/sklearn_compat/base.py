"""What the five classes share."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastbayes_kernels.arrays import Floats

from ...base.mergeable import HasSchema, MergeableClassifier, Statistics
from ...errors import FastBayesWarning, InputError, quote
from ...features.schema import Schema
from ...tables.opening import as_table
from ...tables.table import Table
from ...tables.types import TableLike
from ..terms.parameters import SumOfTerms

_LEAST_ALPHA = 1e-10


class TermsAndAttributes(NamedTuple):
    terms: SumOfTerms
    attributes: Mapping[str, object]  # the fitted ones, by scikit-learn's names

    @property
    def schema(self) -> Schema:
        return self.terms.schema


class ScikitLearnNB[StatisticsT: Statistics, ParametersT: HasSchema](MergeableClassifier[StatisticsT, ParametersT]):
    """As in scikit-learn, every call that learns sets the fitted attributes. Its parameters carry them."""

    _finalises_at_once = True

    def _table(self, data: TableLike) -> Table:
        return as_table(np.asarray(data) if _is_rectangle(data) else data)

    def _adopt(self, twin: Self, statistics: StatisticsT, finalise: bool) -> Self:
        super()._adopt(twin, statistics, finalise)
        parameters: Any = self._parameters()
        vars(self).update(parameters.attributes)
        return self

    def _check_numeric(self, schema: Schema, numeric: Collection[str]) -> None:
        """Every column must be among the numeric ones, unless it is an identifier."""
        if len(numeric) == len(schema.inputs):
            return
        for name in schema.inputs:
            if name not in numeric and schema.left_out.get(name) != "identifier":
                raise InputError(
                    f"{type(self).__name__} needs numbers in column {quote(name)}. NaiveBayes takes any column."
                )
        check_has_features(schema)


class DiscreteNB[StatisticsT: Statistics, ParametersT: HasSchema](ScikitLearnNB[StatisticsT, ParametersT]):
    alpha: float | ArrayLike
    force_alpha: bool
    fit_prior: bool
    class_prior: ArrayLike | None

    def _checked_alpha(self, features: int | None = None) -> Floats:
        """It may be an array only if `features` is given. The messages are those that scikit-learn's users know."""
        alpha = as_numbers(self.alpha, "alpha")
        if alpha.ndim and alpha.shape != (features,):
            raise InputError(
                "When alpha is an array, it should contains `n_features`" if features else "alpha must be a number."
            )
        if (alpha < 0).any():
            raise InputError(f"All values in alpha must be greater than 0. It is {quote(self.alpha)}.")
        if alpha.min() < _LEAST_ALPHA and not self.force_alpha:
            message = f"alpha too small will result in numeric errors, setting alpha = {_LEAST_ALPHA:.1e}."
            warnings.warn(message, FastBayesWarning, stacklevel=7)
            return np.maximum(alpha, _LEAST_ALPHA)
        return alpha

    def _prior(self, weights: Floats) -> Floats:
        if self.class_prior is not None:
            return check_priors(self.class_prior, len(weights))
        return weights / weights.sum() if self.fit_prior else np.full(len(weights), 1 / len(weights))


def as_numbers(given: object, name: str) -> Floats:
    try:
        numbers = np.array(given, float)
    except TypeError, ValueError:
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must hold finite numbers, not {quote(given)}.")
    return numbers


def check_priors(given: object, classes: int) -> Floats:
    priors = as_numbers(given, "The priors")
    if priors.shape != (classes,):
        raise InputError(f"Number of priors must match number of classes: there are {priors.size} for {classes}.")
    if (priors < 0).any():
        raise InputError(f"Priors must be non-negative, not {quote(given)}.")
    if not np.isclose(priors.sum(), 1):
        raise InputError(f"The sum of the priors should be 1, not {priors.sum():.9g}.")
    return priors


def check_has_features(schema: Schema) -> None:
    if not schema.features:
        raise InputError(f"There is no column to learn from: {quote(schema.inputs[0])} is an identifier.")


def for_all_inputs(values: Floats, schema: Schema) -> Floats:
    """From a last axis of the features to one of all inputs, with NaN for those left out."""
    if not schema.left_out:
        return values
    widened = np.full((*values.shape[:-1], len(schema.inputs)), np.nan)
    widened[..., [name in schema.features for name in schema.inputs]] = values
    return widened


def _is_rectangle(data: Any) -> bool:
    """Whether it is a list of rows of numbers."""
    if not isinstance(data, list | tuple) or not all(isinstance(row, list | tuple | np.ndarray) for row in data):
        return False
    return len(set(map(len, data))) == 1 and np.asarray(data).dtype.kind in "biuf"
