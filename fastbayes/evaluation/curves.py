"""What becomes of one class's rows and the rest, as a threshold falls from one to zero."""

import math
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from ..statistics.histogram import Histogram

_DECILES = 10
_LEAST_GAP = 1e-12  # between two probabilities, as a share of the higher, for a threshold that rounding cannot cross


class Curve(NamedTuple):
    """The weight of the rows that are flagged, from none to all. Each step flags one more cell, whose rows are tied."""

    hits: Floats  # (cells + 1,): rows of the class
    false_alarms: Floats  # (cells + 1,): other rows
    lowest: Floats  # (cells,): the least log-odds in each cell
    highest: Floats

    @classmethod
    def of(cls, histogram: Histogram) -> Curve:
        """From a histogram of the class's log-odds, which counts the other rows first."""
        cells = histogram.sorted_cells()[::-1]
        cells = cells.compress(cells[:, COUNTS] + cells[:, COUNTS + 1] > 0, axis=0)
        others, members = cells[:, COUNTS:].T
        return cls(np.append(0.0, members.cumsum()), np.append(0.0, others.cumsum()), cells[:, LOW], cells[:, HIGH])

    @property
    def flagged(self) -> Floats:
        return self.hits + self.false_alarms

    @property
    def has_both_sides(self) -> bool:
        return bool(self.hits[-1] and self.false_alarms[-1])

    def roc_auc(self) -> float:
        return float(np.trapezoid(self.hits, self.false_alarms) / (self.hits[-1] * self.false_alarms[-1]))

    def average_precision(self) -> float:
        """The area under the curve of precision against recall, in steps. Straight lines would flatter it."""
        if not self.hits[-1]:
            return math.nan
        precision = self.hits[1:] / self.flagged[1:]
        return float(np.diff(self.hits) @ precision / self.hits[-1])

    def ks(self) -> float:
        """Kolmogorov and Smirnov's distance between the scores of the class and those of the rest."""
        if not self.has_both_sides:
            return math.nan
        return float(abs(self.hits / self.hits[-1] - self.false_alarms / self.false_alarms[-1]).max())

    def lift_by_decile(self) -> list[dict[str, float]]:
        """From the likeliest tenth of the rows down. Tied rows are shared out evenly."""
        if not self.hits[-1]:
            return []
        rows = self.flagged[-1]
        hits = np.interp(np.linspace(0, rows, _DECILES + 1), self.flagged, self.hits)
        recalls = hits / hits[-1]
        return [
            {
                "decile": decile,
                "frequency": float((hits[decile] - hits[decile - 1]) * _DECILES / rows),
                "lift": float((recalls[decile] - recalls[decile - 1]) * _DECILES),
                "recall": float(recalls[decile]),
            }
            for decile in range(1, _DECILES + 1)
        ]

    def thresholds(self) -> Floats:
        """(cells + 1,): a probability that flags just so many cells, or NaN where there is none.

        It lies halfway between two cells. Probabilities that round to one cannot be parted.
        """
        last_flagged = np.append(1.0, _probabilities(self.lowest))
        first_passed = np.append(_probabilities(self.highest), 0.0)
        is_parted = last_flagged - first_passed > _LEAST_GAP * last_flagged
        thresholds = np.where(is_parted, (last_flagged + first_passed) / 2, np.nan)
        thresholds[-1] = 0.0
        return thresholds


def _probabilities(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))
