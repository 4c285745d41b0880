"""Arguments that name one thing or several. Graphs use this too, so it imports no kernels."""

from collections.abc import Iterable
from typing import Any


def as_list(given: Any) -> list[Any]:
    """None, one name or position, or any collection of them."""
    return (
        [] if given is None else list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
