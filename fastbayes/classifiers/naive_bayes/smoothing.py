"""From counts to the logarithms of probabilities."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from fastbayes_kernels.arrays import Floats


def log_shares(smoothed: Floats, sizes: Sequence[int]) -> list[Floats]:
    """For several columns at once, which is far quicker than one by one.

    smoothed: (the values of each column in turn, classes), with any prior's counts added. A class without counts is
    uniform. Returns each column's part.
    """
    starts = list(accumulate(sizes, initial=0))
    repeats = np.array(sizes)
    totals = np.add.reduceat(smoothed, starts[:-1]).repeat(repeats, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(np.where(totals > 0, smoothed / totals, 1 / repeats.repeat(repeats)[:, None]))
    return [logs[start:end] for start, end in pairwise(starts)]
