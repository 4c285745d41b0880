"""Mutual information and the G-test, from a partition's counts."""

import math

import numpy as np

from ..arrays import Floats, Integers, Records
from ..compiling import kernel, subroutine
from ..simd.memory import window

STATISTIC, ROWS, P_VALUE = range(3)


@subroutine
def _upper_gamma(shape: float, x: float) -> float:
    """The regularised upper incomplete gamma function: by its series below the mode, and a continued fraction above."""
    if x <= 0 or shape <= 0 or x < shape - 40 * math.sqrt(shape):
        return 1.0
    front = math.exp(shape * math.log(x) - x - math.lgamma(shape))
    if x < shape + 1:
        term = total = 1 / shape
        while term > total * 1e-16:
            shape += 1
            term *= x / shape
            total += term
        return max(0.0, 1 - front * total)
    b = x + 1 - shape
    c, d, fraction = 1e300, 1 / b, 1 / b
    for step in range(1, 10**6):
        a, b = -step * (step - shape), b + 2
        c, d = b + a / c, 1 / (b + a * d)
        fraction *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    return front * fraction


@kernel
def chi_squared_tail(statistic: float, freedom: float) -> float:
    return _upper_gamma(freedom / 2, statistic / 2)


@kernel
def test_candidates(
    groups: Records, counts: Integers, sizes: Integers, freedom: float, margin: Integers, out: Floats
) -> None:
    """Test the partition's last variable against each candidate, given its others, into out (3, candidates).

    freedom: the degrees for each of a candidate's states but one. margin: scratch for the most states.
    """
    first = 0
    for candidate in range(len(sizes)):
        size, start, statistic, rows = sizes[candidate], 0, 0.0, 0
        while start < len(groups):
            end, stratum = start, 0
            for state in range(size):
                margin[state] = 0
            while end < len(groups) and groups[end].parent == groups[start].parent:
                for state in range(size):
                    margin[state] += counts[end, first + state]
                    stratum += counts[end, first + state]
                end += 1
            for group in range(start, end):
                own, total = window(counts, group * counts.shape[1] + first, size), 0
                for state in range(size):
                    total += own[state]
                for state in range(size):
                    if own[state]:
                        statistic += (
                            2
                            * own[state]
                            * math.log(np.float64(own[state]) * stratum / (np.float64(total) * margin[state]))
                        )
            start, rows = end, rows + stratum
        out[STATISTIC, candidate], out[ROWS, candidate] = max(statistic, 0.0), rows
        out[P_VALUE, candidate], first = _upper_gamma(freedom * (size - 1) / 2, statistic / 2), first + size
