"""Choose cut points from a histogram. A value equal to a cut falls in the lower bin."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.statistics.discretising import X_LOG_X, split_by_description_length
from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from .histogram import Histogram

METHODS = ("bins", "quantile", "uniform")


class Binning(NamedTuple):
    cuts: Floats
    counts: Floats  # (len(cuts) + 1, classes)
    low: float
    high: float


def choose_bins(histogram: Histogram, method: str, bins: int) -> Binning:
    """No cut passes through a cell, so the counts are exactly those of the rows between the cuts."""
    cells = histogram.sorted_cells()
    if histogram.cuts is not None:
        return Binning(histogram.cuts, cells[:, COUNTS:], *histogram.extent()[:2])
    if method == "uniform":
        cuts, starts = _equal_widths(cells, bins)
        counts = np.zeros((len(cuts) + 1, cells.shape[1] - COUNTS))
        occupied = np.diff(starts, append=len(cells)) > 0
        counts[occupied] = np.add.reduceat(cells[:, COUNTS:], starts[occupied])
    else:
        starts = _by_description_length(cells) if method == "bins" else _equal_frequencies(cells, bins)
        cuts, counts = _between(cells, starts[1:]), np.add.reduceat(cells[:, COUNTS:], starts)
    return Binning(cuts, counts, cells[0, LOW], cells[-1, HIGH])


def _between(cells: Floats, starts: Integers) -> Floats:
    """The midpoint of the gap before each of these cells."""
    gaps = [(cells.item(start - 1, HIGH), cells.item(start, LOW)) for start in starts.tolist()]
    return np.array([middle if (middle := below / 2 + above / 2) < above else below for below, above in gaps])


def _by_description_length(cells: Floats) -> Integers:
    starts = np.zeros(len(cells) + 1, np.int64)
    running, sides = np.empty((2, cells.shape[1] - COUNTS)), np.empty((2, len(cells), 3))
    entries = np.empty((cells.size, 3), np.int64)
    return starts[: split_by_description_length(cells, X_LOG_X, running, sides, entries, starts[1:])]


def _equal_frequencies(cells: Floats, bins: int) -> Integers:
    below = np.concatenate([[0], cells[:, COUNTS:].sum(axis=1).cumsum()])
    wanted = below[-1] * np.arange(1, bins) / bins
    after = below.searchsorted(wanted)
    nearest = after - (wanted - below[after - 1] < below[after] - wanted)
    return np.unique(np.append(nearest.clip(1, len(cells) - 1), 0))


def _equal_widths(cells: Floats, bins: int) -> tuple[Floats, Integers]:
    """A cut that would pass through a cell moves to the nearer gap beside it."""
    if len(cells) == 1:
        return np.empty(0), np.zeros(1, np.int64)
    low, high = cells[0, LOW], cells[-1, HIGH]
    cuts = (low / 2 + np.arange(1, bins) * ((high / 2 - low / 2) / bins)) * 2
    cell = (cells[:, LOW].searchsorted(cuts, "right") - 1).clip(0)
    upper = cuts > cells[cell, LOW] / 2 + cells[cell, HIGH] / 2
    moved = _between(cells, (cell + upper).clip(1, len(cells) - 1))
    cuts = np.unique(np.where(cuts < cells[cell, HIGH], moved, cuts))
    return cuts, np.append(0, cells[:, HIGH].searchsorted(cuts, "right"))
