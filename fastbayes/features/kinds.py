"""Kinds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ..arguments import check_choice, items_of
from ..errors import InputError, quote
from ..statistics.histogram import CELLS
from ..tables.cells import to_floats

CATEGORICAL = "categorical"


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
