"""Kernel densities, tabulated on a grid so that scoring does not depend on the number of training rows."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from ...statistics.histogram import Histogram
from ..terms.grid import Grid
from ..terms.parameters import Lookup

_MOST_DOUBLINGS = 40
_DOUBLINGS_OF_STRETCHED = 16
_NORMAL_QUARTILES = 1.34  # the interquartile range of a normal distribution, in deviations
_TAIL = 4  # bandwidths beyond the outermost rows
_SHARES = np.array([0.01, 0.25, 0.5, 0.75, 0.99]) - 1e-9


class _Spread(NamedTuple):
    median: float
    deviation: float


def estimate_density(histogram: Histogram, alpha: float, stretched: bool) -> Lookup | None:
    """The log-densities by class, with Gaussian kernels and Silverman's bandwidth. None for a constant.

    Each class also gets `alpha` rows' worth of the pooled density, so that one far value cannot rule it out.
    A model of format 1 is `stretched`: its grid and bandwidths reach to its outliers, however coarse that makes them.
    """
    cells = histogram.sorted_cells()
    points = cells[:, LOW] / 2 + cells[:, HIGH] / 2
    counts = cells[:, COUNTS:]
    totals = counts.sum(axis=0)
    unit = abs(points).max() or 1.0  # squares in this unit cannot overflow
    overall = _spread(points / unit, counts.sum(axis=1), stretched)
    if not overall.deviation * unit > 1e-290:
        return None

    deviations = np.full(len(totals), overall.deviation)
    for label in np.flatnonzero(totals).tolist():
        deviations[label] = _spread(points / unit, counts[:, label], stretched).deviation or overall.deviation
    bandwidths = 0.9 * deviations * unit * np.maximum(totals, 1) ** -0.2

    centre = overall.median * unit
    low = cells[0, LOW] - _TAIL * bandwidths.max()
    high = cells[-1, HIGH] + _TAIL * bandwidths.max()
    even_width = 2 * overall.deviation * unit
    if stretched:
        even_width = max(even_width, max(centre - low, high - centre) / 2**_DOUBLINGS_OF_STRETCHED)
    grid = Grid.spanning(low, high, centre, 1 / even_width, _MOST_DOUBLINGS)

    logs = np.full((grid.below + grid.above, len(totals)), -np.inf)
    for label in np.flatnonzero(totals).tolist():
        logs[:, label] = _log_sum_of_kernels(grid, cells[counts[:, label] > 0], label, bandwidths[label])
    pooled = np.logaddexp.reduce(logs, axis=1) - np.log(totals.sum())
    added = np.where(totals, alpha, 1.0)
    with np.errstate(divide="ignore"):
        return Lookup(np.logaddexp(logs, pooled[:, None] + np.log(added)) - np.log(totals + added), grid=grid)


def _spread(points: Floats, weights: Floats, stretched: bool) -> _Spread:
    """The deviation is that of a normal distribution with the same quartiles, if that is less but not zero."""
    shares = weights / weights.sum()
    lowest, lower, median, upper, highest = points[shares.cumsum().searchsorted(_SHARES)]
    deviation = 0.0
    if np.count_nonzero(weights) > 1:
        deviation = float(np.sqrt(shares @ (points - shares @ points) ** 2))
    if upper > lower:
        deviation = min(deviation, (upper - lower) / _NORMAL_QUARTILES)
    elif highest > lowest and not stretched:  # most rows share one value, and outliers must still not count
        deviation = min(deviation, highest - lowest)
    return _Spread(median, deviation)


def _log_sum_of_kernels(grid: Grid, cells: Floats, label: int, bandwidth: float) -> Floats:
    """At the middle of each cell of the grid. No kernel is narrower than its cell, or than the grid is there."""
    points = cells[:, LOW] / 2 + cells[:, HIGH] / 2
    reach = np.maximum(bandwidth, np.diff(grid.edges()) / 2)[:, None]
    reach = np.maximum(reach, (cells[:, HIGH] - cells[:, LOW]) / 2)
    with np.errstate(over="ignore"):
        distances = np.minimum(abs(grid.middles()[:, None] - points) / reach, 1e100)
    terms = np.log(cells[:, COUNTS + label]) - np.log(reach * np.sqrt(2 * np.pi)) - distances**2 / 2
    top = terms.max(axis=1)
    return top + np.log(np.exp(terms - top[:, None]).sum(axis=1))
