"""Isotonic regression, by pooling adjacent violators."""

from ..arrays import Floats, Integers
from ..compiling import kernel
from ..simd.memory import window


@kernel
def pool_violators(values: Floats, weights: Floats, ends: Integers) -> None:
    """Replace each line of values (lines, length) with the nearest, by weighted squares, that never falls.

    weights: like the values, and overwritten. ends: (length,), scratch.
    """
    lines, length = values.shape
    for line in range(lines):
        means = window(values, line * length, length)  # the first entries are those of the pools so far
        totals = window(weights, line * length, length)
        pools = 0
        for place in range(length):
            mean = means[place]
            total = totals[place]
            while pools and means[pools - 1] > mean:
                pools -= 1
                mean = (means[pools] * totals[pools] + mean * total) / (totals[pools] + total)
                total += totals[pools]
            means[pools] = mean
            totals[pools] = total
            ends[pools] = place + 1
            pools += 1
        for pool in range(pools - 1, -1, -1):  # backward, so that no pool's mean is overwritten before it is read
            mean = means[pool]
            for place in range(ends[pool - 1] if pool else 0, ends[pool]):
                means[place] = mean
