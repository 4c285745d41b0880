"""Check the arguments that several parts share. This module imports nothing heavy, so any other may use it."""

import secrets
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

from .errors import InputError, list_some, quote

_LARGEST_AMOUNT = 1e150  # its square is finite


def as_list(given: object) -> list[Any]:
    """None, one name or position, or any collection of them."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [given]


def items_of(mapping: Any, option: str) -> Iterable[tuple[Any, Any]]:
    if mapping is None:
        return ()
    if not hasattr(mapping, "items"):
        raise InputError(f"{option} must be a dict, not {quote(mapping)}.")
    return mapping.items()


def check_count(value: object, option: str, least: int, most: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, int | Integral) or not least <= int(value) <= most:
        raise InputError(f"{option} must be a whole number from {least:,} to {most:,}, not {quote(value)}.")
    return int(value)


def check_amount(value: object, option: str) -> float:
    if not isinstance(value, float | Real) or not 0 <= float(value) < _LARGEST_AMOUNT:
        raise InputError(f"{option} must be a finite number, zero or more, not {quote(value)}.")
    return float(value)


def check_share(value: object, option: str, bound: float = 1) -> float:
    if not isinstance(value, float | Real) or not 0 < float(value) < bound:
        raise InputError(f"{option} must be a number above 0 and below {bound:g}, not {quote(value)}.")
    return float(value)


def check_share_up_to_all(value: object, option: str) -> float:
    share = check_amount(value, option)
    if not 0 < share <= 1:
        raise InputError(f"{option} must be above 0 and at most 1, not {share:g}.")
    return share


def check_flag(value: object, option: str) -> bool:
    """Text is refused, since "no" would count as true."""
    if value not in (True, False):
        raise InputError(f"{option} must be True or False, not {quote(value)}.")
    return bool(value)


def check_choice[Choice: str](value: object, subject: str, choices: Sequence[Choice]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{subject} must be one of {list_some(choices, 12)}, not {quote(value)}.")
    return choices[choices.index(value)]


def key_for(seed: object) -> int:
    """The generator's key: the seed, or without one a fresh number."""
    if seed is None:
        return secrets.randbits(63)
    return check_count(seed, "The seed", 0, 2**63 - 1)
