"""Isotonic regression."""

import numpy as np

from fastbayes_kernels.arrays import Floats


def isotonic(values: Floats, weights: Floats) -> Floats:
    """The values nearest to these, by weighted squares, that never fall. It pools adjacent violators."""
    means: list[float] = []
    totals: list[float] = []
    lengths: list[int] = []
    for mean, total in zip(values.tolist(), weights.tolist()):
        length = 1
        while means and means[-1] > mean:
            earlier_total = totals.pop()
            mean = (means.pop() * earlier_total + mean * total) / (earlier_total + total)
            total += earlier_total
            length += lengths.pop()
        means.append(mean)
        totals.append(total)
        lengths.append(length)
    return np.repeat(means, lengths)
