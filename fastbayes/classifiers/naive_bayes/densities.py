"""Kernel densities, tabulated on a grid so that scoring does not depend on the number of training rows.

The grid is even near its centre, and its cells double in width with each doubling of the distance, so it also spans
heavy tails. A number's cell is read off the bits of a float.
"""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.binning import GRID_BITS
from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from ...statistics.histogram import Histogram

_ONE = np.float64(1).view(np.int64)
_MOST_DOUBLINGS = 16


class Grid(NamedTuple):
    centre: float
    scale: float  # one over the width of its even part
    below: int  # cells on each side of the centre
    above: int
    low: float  # of the training rows
    high: float

    def cells(self, numbers: Floats) -> Integers:
        offsets = (numbers - self.centre) * self.scale
        steps = (abs(offsets) + 1).view(np.int64) - _ONE >> 52 - GRID_BITS
        return np.where(offsets < 0, self.below - 1 - steps, self.below + steps).clip(0, self.below + self.above - 1)

    def edges(self) -> Floats:
        steps = np.arange(-self.below, self.above + 1)
        return self.centre + np.sign(steps) * (((abs(steps) << 52 - GRID_BITS) + _ONE).view(float) - 1) / self.scale


def _spread(points: Floats, weights: Floats) -> tuple[float, float]:
    """The median; and the deviation, or the interquartile range over 1.34 if that is less but not zero."""
    shares = weights / weights.sum()
    lower, median, upper = points[shares.cumsum().searchsorted([0.25 - 1e-9, 0.5 - 1e-9, 0.75 - 1e-9])]
    deviation = float(np.sqrt(shares @ (points - shares @ points) ** 2)) if np.count_nonzero(weights) > 1 else 0.0
    return median, min(deviation, (upper - lower) / 1.34) or deviation


def estimate_density(histogram: Histogram, alpha: float) -> tuple[Grid, Floats] | None:
    """The log-densities as (cells, classes), with Gaussian kernels and Silverman's bandwidth. None for a constant.

    Each class also gets `alpha` rows' worth of the pooled density, so that one far value cannot rule it out.
    """
    cells = histogram.sorted_cells()
    points, counts = cells[:, LOW] / 2 + cells[:, HIGH] / 2, cells[:, COUNTS:]
    unit = abs(points).max() or 1.0
    centre, overall = _spread(points / unit, counts.sum(axis=1))
    if not overall * unit > 1e-290:
        return None
    totals = counts.sum(axis=0)
    spreads = np.array([(_spread(points / unit, own)[1] if own.any() else 0) or overall for own in counts.T])
    bandwidths, centre = 0.9 * spreads * unit * np.maximum(totals, 1) ** -0.2, centre * unit
    ends = np.array([cells[0, LOW], cells[-1, HIGH]]) + np.array([-4, 4]) * bandwidths.max()
    scale = 1 / max(2 * overall * unit, abs(ends - centre).max() / 2**_MOST_DOUBLINGS)
    below, above = (((abs(ends - centre) * scale + 1).view(np.int64) - _ONE >> 52 - GRID_BITS) + 1).tolist()
    grid = Grid(centre, scale, below, above, cells[0, LOW], cells[-1, HIGH])
    edges, logs = grid.edges(), np.full((below + above, len(totals)), -np.inf)
    middles, widths = edges[:-1] / 2 + edges[1:] / 2, np.diff(edges)
    for label in np.flatnonzero(totals).tolist():
        met = counts[:, label] > 0
        reach = np.maximum(np.maximum(bandwidths[label], widths / 2)[:, None], (cells[met, HIGH] - cells[met, LOW]) / 2)
        terms = (
            np.log(counts[met, label])
            - np.log(reach * np.sqrt(2 * np.pi))
            - np.minimum(abs(middles[:, None] - points[met]) / reach, 1e100) ** 2 / 2
        )
        top = terms.max(axis=1)
        logs[:, label] = top + np.log(np.exp(terms - top[:, None]).sum(axis=1))
    pooled, added = np.logaddexp.reduce(logs, axis=1) - np.log(totals.sum()), np.where(totals, alpha, 1.0)
    with np.errstate(divide="ignore"):
        return grid, np.logaddexp(logs, pooled[:, None] + np.log(added)) - np.log(totals + added)
