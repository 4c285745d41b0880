"""A naive Bayes model's arguments, checked."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...arguments import as_list, check_amount, check_choice, items_of
from ...base.scoring_pass import check_unseen_rule
from ...errors import InputError, list_some, quote, suggest
from ...features.kinds import CATEGORICAL, check_kinds
from ...statistics.cuts import METHODS
from ...statistics.histogram import CELLS
from ...tables.forcing import FORCED_KINDS, is_forced
from ...tables.matching import by_name
from ...tables.states import States

GAUSSIAN, KDE, TEXT = "gaussian", "kde", "text"
KINDS = (*METHODS, GAUSSIAN, KDE, CATEGORICAL)
Kind = str | Floats  # one of KINDS, or cut points
_SUM_TOLERANCE = 1e-6


class Options(NamedTuple):
    continuous: str
    alpha: float = 1.0
    priors: Any = None
    ignore: Sequence[str | int] = ()
    kinds: Mapping[str | int, Kind] = MappingProxyType({})
    bins: int = 10
    m: float | None = None
    value_priors: Mapping[str | int, dict[Any, float]] = MappingProxyType({})
    ddof: int = 0
    unseen: str = "warn"
    informative_gaps: bool | list[str | int] = False

    def checked(self) -> "Options":
        """A copy in plain types, which later changes to the user's lists and dicts do not reach."""
        if not isinstance(self.bins, Integral) or not 2 <= self.bins <= CELLS:
            raise InputError(f"bins must be a whole number from 2 to {CELLS:,}, not {quote(self.bins)}.")
        if self.ddof not in (0, 1):
            raise InputError(f"ddof must be 0, for the variance over n, or 1, for n - 1; not {quote(self.ddof)}.")
        if self.value_priors and self.m is None:
            raise InputError("value_priors belong to the m-estimate: give m too.")
        gaps = self.informative_gaps
        return Options(
            check_choice(self.continuous, "continuous", KINDS),
            check_amount(self.alpha, "alpha"),
            self.priors if self.priors is None or _is(self.priors, "uniform") else _shares(self.priors, "priors"),
            as_list(self.ignore),
            check_kinds(self.kinds, (*KINDS, TEXT, *FORCED_KINDS)),
            int(self.bins),
            None if self.m is None else check_amount(self.m, "m"),
            {
                name: _shares(dict(items_of(shares, "value_priors")), f"value_priors of {quote(name)}")
                for name, shares in items_of(self.value_priors, "value_priors")
            },
            int(self.ddof),
            check_unseen_rule(self.unseen),
            gaps if isinstance(gaps, bool) else as_list(gaps),
        )

    def kinds_by_name(self, inputs: Sequence[str], target: str | None) -> dict[str, Kind]:
        """Declaring the target categorical is allowed, and changes nothing."""
        kinds = {name: kind for name, kind in self.kinds.items() if name != target or not _is(kind, CATEGORICAL)}
        for_numbers = METHODS[0] if self.continuous == CATEGORICAL else self.continuous
        kinds = {name: for_numbers if is_forced(kind) else kind for name, kind in kinds.items()}
        return by_name(kinds, inputs, "kinds") if kinds else {}

    def forced_kinds(self, inputs: Sequence[str]) -> dict[str, Kind]:
        """The columns that are to be read as numbers or as dates."""
        forced = {name: kind for name, kind in self.kinds.items() if is_forced(kind)}
        return by_name(forced, inputs, "kinds") if forced else {}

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


def _is(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _shares(given: Any, option: str) -> Any:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f'{option} must be a list or dict of probabilities, or "uniform"; not {quote(given)}.')
    keyed = dict(given.items()) if hasattr(given, "items") else None
    shares = [check_amount(share, f"Each of the {option}") for share in (given if keyed is None else keyed.values())]
    if abs(math.fsum(shares) - 1) > _SUM_TOLERANCE:
        raise InputError(f"The {option} must sum to one, not to {math.fsum(shares):.9g}.")
    return shares if keyed is None else dict(zip(keyed, shares))
