"""Random numbers for splitting, sampling and searching."""

import numpy as np

_OURS = int.from_bytes(b"fastbayes")


def generator_for(*seeds: int) -> np.random.Generator:
    """Users' tables are often drawn from `default_rng(seed)` too. That stream would split them by their own labels."""
    return np.random.default_rng([_OURS, *seeds])
