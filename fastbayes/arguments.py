"""Check the arguments that several models share."""

import secrets
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

from .errors import InputError, list_some, quote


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


def as_list(given: Any) -> list[Any]:
    """None, one name or position, or any collection of them."""
    return (
        [] if given is None else list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
