"""Isotonic regression."""

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.statistics.isotonic import pool_violators


def isotonic(values: Floats, weights: Floats) -> Floats:
    """The values nearest to these, by weighted squares, that never fall along the last axis."""
    length = values.shape[-1]
    lines = np.array(values, float, order="C").reshape(-1, length)
    pool_violators(lines, np.array(weights, float, order="C").reshape(-1, length), np.empty(length, np.int64))
    return lines.reshape(values.shape)
