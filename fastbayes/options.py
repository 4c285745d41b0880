"""Check the arguments that several models share."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from .errors import InputError, list_some, quote, suggest
from .statistics.histogram import CELLS
from .tables.cells import to_floats
from .tables.matching import Matcher

CATEGORICAL = "categorical"


def check_count(value: Any, option: str, least: int, most: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{option} must be a whole number from {least:,} to {most:,}, not {quote(value)}.")
    return int(value)


def key_for(seed: Any) -> int:
    """The generator's key: the seed, or without one a fresh number."""
    return secrets.randbits(63) if seed is None else check_count(seed, "The seed", 0, 2**63 - 1)


def check_amount(value: Any, option: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < 1e150:
        raise InputError(f"{option} must be a finite number, zero or more, not {quote(value)}.")
    return float(value)


def check_share(value: Any, option: str, bound: float = 1) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < bound:
        raise InputError(f"{option} must be a number above 0 and below {bound:g}, not {quote(value)}.")
    return float(value)


def check_choice(value: Any, subject: str, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{subject} must be one of {list_some(choices, 12)}, not {quote(value)}.")
    return value


def items_of(mapping: Any, option: str) -> Iterable[tuple[Any, Any]]:
    if mapping is not None and not hasattr(mapping, "items"):
        raise InputError(f"{option} must be a dict, not {quote(mapping)}.")
    return () if mapping is None else mapping.items()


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


def check_kinds(kinds: Any, choices: Sequence[str]) -> dict[str | int, str | Floats]:
    """For each column, a kind or its cut points."""
    return {
        name: check_choice(kind, f"The kind of {quote(name)}", choices) if isinstance(kind, str) else _cuts(kind, name)
        for name, kind in items_of(kinds, "kinds")
    }


def _cuts(kind: Any, name: str | int) -> Floats:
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
