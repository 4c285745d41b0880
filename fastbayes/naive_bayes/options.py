"""A naive Bayes model's arguments, checked."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ..errors import InputError, list_some, quote, suggest
from ..models.run import check_unseen_rule
from ..statistics.cuts import METHODS
from ..statistics.histogram import CELLS
from ..tables.cells import to_floats
from ..tables.matching import Matcher
from ..tables.states import States

CATEGORICAL, GAUSSIAN = "categorical", "gaussian"
KINDS = (*METHODS, GAUSSIAN, CATEGORICAL)
Kind = str | Floats  # one of KINDS, or cut points
_SUM_TOLERANCE = 1e-6


class Options(NamedTuple):
    continuous: str
    alpha: float
    priors: Any
    ignore: list[str | int]
    kinds: dict[str | int, Kind]
    bins: int
    m: float | None
    value_priors: dict[str | int, dict[Any, float]]
    ddof: int
    unseen: str

    def checked(self) -> "Options":
        """A copy in plain types, which later changes to the user's lists and dicts do not reach."""
        if not isinstance(self.bins, Integral) or not 2 <= self.bins <= CELLS:
            raise InputError(f"bins must be a whole number from 2 to {CELLS:,}, not {quote(self.bins)}.")
        if self.ddof not in (0, 1):
            raise InputError(f"ddof must be 0, for the variance over n, or 1, for n - 1; not {quote(self.ddof)}.")
        if self.value_priors and self.m is None:
            raise InputError("value_priors belong to the m-estimate: give m too.")
        ignore: Any = () if self.ignore is None else self.ignore
        return Options(
            _check_kind(self.continuous, "continuous"),
            _check_amount(self.alpha, "alpha"),
            self.priors if self.priors is None or _is(self.priors, "uniform") else _shares(self.priors, "priors"),
            [ignore] if isinstance(ignore, str) or not isinstance(ignore, Iterable) else list(ignore),
            {name: _kind_or_cuts(kind, name) for name, kind in _items(self.kinds, "kinds")},
            int(self.bins),
            None if self.m is None else _check_amount(self.m, "m"),
            {
                name: _shares(dict(_items(shares, "value_priors")), f"value_priors of {quote(name)}")
                for name, shares in _items(self.value_priors, "value_priors")
            },
            int(self.ddof),
            check_unseen_rule(self.unseen),
        )

    def kinds_by_name(self, inputs: Sequence[str], target: str | None) -> dict[str, Kind]:
        """Declaring the target categorical is allowed, and changes nothing."""
        kinds = {name: kind for name, kind in self.kinds.items() if name != target or not _is(kind, CATEGORICAL)}
        return by_name(kinds, inputs, "kinds") if kinds else {}

    def prior(self, classes: States, weights: Floats) -> Floats:
        if self.priors is None:
            return weights / weights.sum()
        if _is(self.priors, "uniform"):
            return np.full(len(classes), 1 / len(classes))
        if isinstance(self.priors, dict):
            return align(self.priors, classes, "priors", "class")
        if len(self.priors) != len(classes):
            raise InputError(f"There are {len(self.priors)} priors for the classes {list_some(classes.values)}.")
        return np.array(self.priors) / math.fsum(self.priors)


def align(shares: dict[Any, float], states: States, option: str, noun: str) -> Floats:
    """Probabilities given by value, in the order of the states."""
    aligned = np.full(len(states), np.nan)
    for value, share in shares.items():
        if (place := states.matcher.find(value)) is None:
            raise InputError(f"The {option} name {quote(value)}, which is no {noun}. {suggest(value, states.values)}")
        aligned[place] = share
    for absent in np.flatnonzero(np.isnan(aligned)).tolist():
        raise InputError(f"The {option} leave out the {noun} {quote(states.values[absent])}.")
    return aligned / aligned.sum()


def by_name(options: Mapping[str | int, Any], names: Sequence[str], option: str) -> dict[str, Any]:
    """Options keyed by a column's name or position, keyed by its name as the model spells it."""
    matcher, found = Matcher(names), {}
    for key, value in options.items():
        place = matcher.find(str(key))
        if place is None and isinstance(key, Integral) and -len(names) <= key < len(names):
            place = int(key)
        if place is None:
            raise InputError(f"There is no column {quote(key)} for the {option} option. {suggest(key, names)}")
        found[names[place]] = value
    return found


def _is(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _items(mapping: Any, option: str) -> Iterable[tuple[Any, Any]]:
    if mapping is not None and not hasattr(mapping, "items"):
        raise InputError(f"{option} must be a dict, not {quote(mapping)}.")
    return () if mapping is None else mapping.items()


def _check_amount(value: Any, option: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < 1e150:
        raise InputError(f"{option} must be a finite number, zero or more, not {quote(value)}.")
    return float(value)


def _check_kind(kind: Any, subject: str) -> str:
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"{subject} must be one of {list_some(KINDS)}, not {quote(kind)}.")
    return kind


def _kind_or_cuts(kind: Any, name: str | int) -> Kind:
    if isinstance(kind, str):
        return _check_kind(kind, f"The kind of {quote(name)}")
    try:
        cuts = to_floats(pa.array(list(kind))).copy()
    except (pa.ArrowException, TypeError, OverflowError):
        cuts = np.empty(0)
    if not (0 < len(cuts) < CELLS and np.isfinite(cuts).all() and (cuts[1:] > cuts[:-1]).all()):
        raise InputError(
            f"The cut points of {quote(name)} must be 1 to {CELLS - 1:,} finite numbers in rising order, "
            f"not {quote(kind)}."
        )
    return cuts


def _shares(given: Any, option: str) -> Any:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f'{option} must be a list or dict of probabilities, or "uniform"; not {quote(given)}.')
    keyed = dict(given.items()) if hasattr(given, "items") else None
    shares = [_check_amount(share, f"Each of the {option}") for share in (given if keyed is None else keyed.values())]
    if abs(math.fsum(shares) - 1) > _SUM_TOLERANCE:
        raise InputError(f"The {option} must sum to one, not to {math.fsum(shares):.9g}.")
    return shares if keyed is None else dict(zip(keyed, shares))
