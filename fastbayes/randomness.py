"""Random numbers for splitting, sampling and searching."""

import numpy as np

_LIBRARY_SEED = int.from_bytes(b"fastbayes")


def generator_for(*seeds: int) -> np.random.Generator:
    """A generator for these seeds, apart from NumPy's own for the same seeds.

    Users' tables are often drawn from `default_rng(seed)` too. That stream would split them by their own labels.
    """
    return np.random.default_rng([_LIBRARY_SEED, *seeds])
