"""How well probabilities put a class's rows before the others, in bounded memory."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import COLUMN

from ..base.classifier import Truth
from ..statistics.histogram import CELLS, Histogram, add_cells, count_cells
from ..statistics.labelling import Labelling
from ..tables.cells import record_of
from .curves import Curve

_CELLS_OF_ALL = 2**17  # shared among the classes, while each gets at least CELLS
_MOST_CELLS_OF_ALL = 2**20
_DOMINANT = np.log(0.6)


def cells_for(classes: int) -> int:
    return min(max(CELLS, _CELLS_OF_ALL // classes), _MOST_CELLS_OF_ALL // classes)


class RankingFigures(NamedTuple):
    auc: float  # the mean over the classes
    pr_auc: float  # of the positive class, or without one the mean
    ks: float  # likewise
    curve: Curve | None  # of the positive class


class Rankings:
    """For each class, a histogram of its log-odds in its own rows and in the rest. Two classes need only one."""

    def __init__(self, histograms: list[Histogram], classes: int, cells: int) -> None:
        self.histograms = histograms
        self.classes = classes
        self.cells = cells  # the most in each histogram

    @classmethod
    def of(cls, logs: Floats, truth: Truth, positive: int | None, cells: int) -> Rankings:
        """logs: the log-probabilities, as (classes, rows). Of two classes, the positive one gets the histogram."""
        histograms = []
        for label, odds in _log_odds(logs, positive):
            labelling = Labelling((truth.labels == label).astype(np.uint32), 2, truth.weights)
            histograms.append(count_cells(np.array([record_of(odds)], COLUMN), labelling, limit=cells))
        return cls(histograms, len(logs), cells)

    def add(self, other: Rankings) -> None:
        """In place, so that there is never a third set of histograms."""
        for index, histogram in enumerate(other.histograms):
            self.histograms[index] = add_cells(self.histograms[index], histogram, self.cells)

    def figures(self, positive: int | None) -> RankingFigures:
        """Means are over the classes that some rows have and some lack. One curve is held at a time."""
        place = 0 if self.classes == 2 else positive
        of_positive = None
        areas = []
        precisions = []
        distances = []
        for index, curve in enumerate(map(Curve.of, self.histograms)):
            if curve.has_both_sides:
                areas.append(curve.roc_auc())
            if index == place:
                of_positive = curve
            if index == place or (place is None and curve.has_both_sides):
                precisions.append(curve.average_precision())
                distances.append(curve.ks())
        return RankingFigures(_mean(areas), _mean(precisions), _mean(distances), of_positive)


def _mean(figures: list[float]) -> float:
    return sum(figures) / len(figures) if figures else math.nan


def _log_odds(logs: Floats, positive: int | None) -> Iterator[tuple[int, Floats]]:
    """Of each class against the rest. They keep the order of probabilities that round to one."""
    if len(logs) == 2:
        assert positive is not None
        yield positive, logs[positive] - logs[1 - positive]
        return
    lesser = np.zeros(logs.shape[1])
    for of_class in logs:
        lesser += np.where(of_class > _DOMINANT, 0.0, np.exp(of_class))
    for label, of_class in enumerate(logs):
        rest = np.where(of_class > _DOMINANT, lesser, 1 - np.exp(of_class))
        with np.errstate(divide="ignore"):
            odds = of_class - np.log(rest)
        yield label, odds
