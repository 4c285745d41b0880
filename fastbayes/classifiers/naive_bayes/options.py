"""A naive Bayes model's arguments, checked."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...arguments import check_amount, items_of
from ...base.decisions import ByLabel
from ...errors import InputError, list_some, quote, suggest
from ...features.kinds import ColumnOptions, CutPoints, is_kind
from ...statistics.histogram import CELLS
from ...tables.states import States
from ...tables.types import ByColumn, ColumnKey, Label

ContinuousKind = Literal["bins", "quantile", "uniform", "gaussian", "kde", "categorical"]
ColumnKind = Literal[ContinuousKind, "text", "number", "date"]
ColumnKinds = ByColumn[ColumnKind | CutPoints]
Priors = Sequence[float] | Floats | ByLabel | Literal["uniform"]

CONTINUOUS_KINDS = get_args(ContinuousKind)
COLUMN_KINDS = get_args(ColumnKind)
_SUM_TOLERANCE = 1e-6


class Smoothing(NamedTuple):
    alpha: float
    m: float | None  # the weight of an m-estimate, which replaces alpha
    value_priors: Mapping[ColumnKey, dict[Label, float]]

    def added_to_each(self, values: Any) -> Any:
        """The count that each of this many values gets, unless it has a prior of its own."""
        return self.alpha if self.m is None else self.m / values


class NaiveBayesOptions(NamedTuple):
    columns: ColumnOptions
    smoothing: Smoothing
    priors: list[float] | dict[Label, float] | Literal["uniform"] | None
    ddof: int
    informative_gaps: bool | list[ColumnKey]

    def prior(self, classes: States, weights: Floats) -> Floats:
        if self.priors is None:
            return weights / weights.sum()
        if isinstance(self.priors, str):
            return np.full(len(classes), 1 / len(classes))
        if isinstance(self.priors, dict):
            return align(self.priors, classes, "priors", "class")
        if len(self.priors) != len(classes):
            raise InputError(f"There are {len(self.priors)} priors for the classes {list_some(classes.values)}.")
        return np.array(self.priors) / math.fsum(self.priors)


def check_bins(bins: object) -> int:
    if not isinstance(bins, int | Integral) or not 2 <= int(bins) <= CELLS:
        raise InputError(f"bins must be a whole number from 2 to {CELLS:,}, not {quote(bins)}.")
    return int(bins)


def check_ddof(ddof: Any) -> int:
    if ddof not in (0, 1):
        raise InputError(f"ddof must be 0, for the variance over n, or 1, for n - 1; not {quote(ddof)}.")
    return int(ddof)


def check_smoothing(alpha: object, m: object, value_priors: object) -> Smoothing:
    if value_priors and m is None:
        raise InputError("value_priors belong to the m-estimate: give m too.")
    by_column = {
        name: _check_shares(dict(items_of(shares, "value_priors")), f"value_priors of {quote(name)}")
        for name, shares in items_of(value_priors, "value_priors")
    }
    return Smoothing(check_amount(alpha, "alpha"), None if m is None else check_amount(m, "m"), by_column)


def check_priors(priors: Any) -> Any:
    return priors if priors is None or is_kind(priors, "uniform") else _check_shares(priors, "priors")


def _check_shares(given: Any, option: str) -> Any:
    """A list or a dict of probabilities that sum to one."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f'{option} must be a list or dict of probabilities, or "uniform"; not {quote(given)}.')
    keyed = dict(given.items()) if hasattr(given, "items") else None
    shares = [check_amount(share, f"Each of the {option}") for share in (given if keyed is None else keyed.values())]
    if abs(math.fsum(shares) - 1) > _SUM_TOLERANCE:
        raise InputError(f"The {option} must sum to one, not to {math.fsum(shares):.9g}.")
    return shares if keyed is None else dict(zip(keyed, shares))


def align(shares: dict[Label, float], states: States, option: str, noun: str) -> Floats:
    """Probabilities given by value, in the order of the states."""
    aligned = np.full(len(states), np.nan)
    for value, share in shares.items():
        place = states.matcher.find(value)
        if place is None:
            raise InputError(f"The {option} name {quote(value)}, which is no {noun}. {suggest(value, states.values)}")
        aligned[place] = share
    for absent in np.flatnonzero(np.isnan(aligned)).tolist():
        raise InputError(f"The {option} leave out the {noun} {quote(states.values[absent])}.")
    return aligned / aligned.sum()
