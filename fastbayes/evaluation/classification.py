"""Measure a classifier on labelled rows, in one pass and bounded memory."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from matplotlib.figure import Figure

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.scoring.normalising import Form

from ..atomic_write import PathLike
from ..base.classifier import Truth, refuse_no_known_class
from ..base.scorer import Scored
from ..base.scoring_pass import ScoreReport, ScoringPass
from ..features.targets import Examples, TargetAndWeights
from ..tables.types import Label
from .ranking import Rankings
lazy from ..plots.calibration import draw_calibration

_WORST_LOSS = -np.log(np.finfo(float).eps)  # of one row, so that a single zero does not hide all the rest
_BANDS = 20
_MOST_CLASSES_ON_THREADS = 1000
_SMALL_MATRIX = 2**16  # cells


class Confusion(NamedTuple):
    """The weight of the pairs of true and predicted class that occur. All pairs of 10,000 classes would take 800 MB.

    The number of classes stands for a true class that the model lacks, and for the prediction of an impossible row.
    """

    classes: int
    pairs: Integers  # true * (classes + 1) + predicted
    weights: Floats

    @classmethod
    def of(cls, classes: int, pairs: Integers, weights: Floats) -> Confusion:
        if (classes + 1) ** 2 <= _SMALL_MATRIX:
            totals = np.bincount(pairs, weights).astype(float)
            return cls(classes, np.arange(len(totals)), totals)
        distinct, places = np.unique(pairs, return_inverse=True)
        return cls(classes, distinct, np.bincount(places, weights).astype(float))

    def plus(self, other: Confusion) -> Confusion:
        return Confusion.of(self.classes, np.append(self.pairs, other.pairs), np.append(self.weights, other.weights))

    def totals(self) -> tuple[Floats, Floats, Floats]:
        """For each class, the weight of the rows that have it, of those predicted to, and of those that are both."""
        true, predicted = np.divmod(self.pairs, self.classes + 1)
        support = np.bincount(true, self.weights, self.classes + 1)
        flagged = np.bincount(predicted, self.weights, self.classes + 1)
        right = np.bincount(true, np.where(true == predicted, self.weights, 0.0), self.classes + 1)
        return support[:-1].astype(float), flagged[:-1].astype(float), right[:-1].astype(float)

    def matrix(self) -> Floats:
        matrix = np.zeros((self.classes + 1, self.classes + 1))
        matrix.flat[self.pairs] = self.weights
        return matrix[:-1, :-1]

    def nonzero_cells(self) -> list[tuple[int, int, float]]:
        """Of `matrix`, as (true, predicted, weight)."""
        true, predicted = np.divmod(self.pairs, self.classes + 1)
        kept = (true < self.classes) & (predicted < self.classes) & (self.weights != 0)
        return list(zip(true[kept].tolist(), predicted[kept].tolist(), self.weights[kept].tolist()))


@dataclass(frozen=True)
class Evaluation:
    """A classifier's results on labelled rows. A figure that the rows cannot give is NaN.

    Attributes
    ----------
    classes : list
        The model's classes. The figures by class follow their order.
    accuracy, log_loss : float
        The share of right predictions, and the mean loss in nats.
    prior_accuracy, prior_log_loss : float
        The same for always answering with the class prior.
    auc : float
        The area under the ROC curve: the mean over the classes of one against the rest.
    precision, recall : array of shape (classes,)
        Of each class.
    unlabelled : int
        The rows without a class, which are left out.
    unknown_labels : int
        The rows of a class that the model lacks. They are wrong in the accuracy, and left out of the log loss.
    thresholds : list of dict
        For two classes, the results of predicting the second from each probability on.
    calibration : list of dict
        For each band of probability, its rows, their mean probability, and how often it came true. It is the
        probability of the second of two classes, or else that of the prediction.
    scoring : ScoreReport
        What was missing or unseen.
    """

    classes: list[Label]
    accuracy: float
    log_loss: float
    prior_accuracy: float
    prior_log_loss: float
    auc: float
    precision: Floats
    recall: Floats
    unlabelled: int
    unknown_labels: int
    thresholds: list[dict[str, float]]
    calibration: list[dict[str, float]]
    scoring: ScoreReport
    _confusion: Confusion = field(repr=False)

    @cached_property
    def confusion(self) -> Floats:
        """The weight of the rows, as (true class, predicted class)."""
        return self._confusion.matrix()

    def confusion_pairs(self) -> dict[tuple[Label, Label], float]:
        """The cells of `confusion` that are not zero. With thousands of classes, they take far less memory.

        Returns
        -------
        dict
            The weight of the rows, by (true class, predicted class).

        Examples
        --------
        >>> import fastbayes as fb
        >>> days = {"sky": ["sun", "sun", "sun", "rain"], "play": ["yes", "yes", "no", "no"]}
        >>> fb.evaluate(fb.NaiveBayes().fit(days, "play"), days).confusion_pairs()
        {('no', 'no'): 1.0, ('no', 'yes'): 1.0, ('yes', 'yes'): 2.0}
        """
        cells = self._confusion.nonzero_cells()
        return {(self.classes[true], self.classes[predicted]): weight for true, predicted, weight in cells}

    def plot(self, path: PathLike | None = None) -> Figure:
        """Draw the calibration.

        Parameters
        ----------
        path : str or path, optional
            Where to save the picture, as .svg, .png or .pdf.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import fastbayes as fb
        >>> days = {"sky": ["sun", "sun", "rain", "rain"], "play": ["yes", "yes", "no", "no"]}
        >>> figure = fb.evaluate(fb.NaiveBayes().fit(days, "play"), days).plot("calibration.svg")
        """

        return draw_calibration(self.calibration, self.classes, self.log_loss, path)


class _Bands(NamedTuple):
    """For each band of probability."""

    rows: Floats
    hits: Floats  # the rows in which the event came true
    probability: Floats  # summed over the rows


@dataclass
class _Sums:
    confusion: Confusion
    loss: float
    unlabelled: int
    unknown: int
    bands: Floats  # as _Bands
    rankings: Rankings

    def add(self, other: _Sums) -> None:
        self.confusion = self.confusion.plus(other.confusion)
        self.loss += other.loss
        self.unlabelled += other.unlabelled
        self.unknown += other.unknown
        self.bands += other.bands
        self.rankings.add(other.rankings)


def measure_classifier(scoring: ScoringPass, targets: TargetAndWeights) -> Evaluation:
    # With very many classes each batch takes much memory, and threads would mostly wait for Python's loop over them.
    map_batches = scoring.map if scoring.scorer.width <= _MOST_CLASSES_ON_THREADS else map
    total = None
    for scored, sums in map_batches(lambda examples: _measure_batch(scoring, examples), targets.read(scoring.request)):
        scoring.note(scored)
        if total is None:
            total = sums
        else:
            total.add(sums)
    assert total is not None
    return _conclude(scoring, total)


def _measure_batch(scoring: ScoringPass, examples: Examples) -> tuple[Scored, _Sums]:
    classes = scoring.scorer.width
    scored = scoring.score(examples.batch, Form.LOG_PROBABILITIES)
    truth = Truth.of(examples, scoring.scorer.schema.classes)
    logs = scored.output.scores
    best = scored.output.best

    confusion = Confusion.of(classes, truth.labels * (classes + 1) + best, truth.weights)
    losses = np.fmin(-logs[truth.labels.clip(0, classes - 1), np.arange(len(best))], _WORST_LOSS)
    loss = float((losses * truth.weights)[truth.labels < classes].sum())
    bands = np.array(_sum_bands(logs, best, truth), float)
    sums = _Sums(confusion, loss, truth.unlabelled, truth.unknown, bands, Rankings.of(logs, truth))
    without_scores = scored.output._replace(scores=np.empty((classes, 0)))  # they need not wait with the sums
    return scored._replace(output=without_scores), sums


def _sum_bands(logs: Floats, best: np.ndarray, truth: Truth) -> _Bands:
    if len(logs) == 2:
        probability = np.exp(logs[1])
        came_true = truth.labels == 1
    else:
        probability = np.exp(logs.max(axis=0))
        came_true = truth.labels == best
    probability = np.nan_to_num(probability)
    weights = np.where(best < len(logs), truth.weights, 0.0)
    band = np.minimum(probability * _BANDS, _BANDS - 1).astype(np.int64)

    def by_band(amounts: Floats) -> Floats:
        return np.bincount(band, amounts, _BANDS).astype(float)

    return _Bands(by_band(weights), by_band(np.where(came_true, weights, 0.0)), by_band(weights * probability))


def _conclude(scoring: ScoringPass, sums: _Sums) -> Evaluation:
    classes = list(scoring.scorer.schema.classes.values)
    prior = scoring.scorer.prior
    support, flagged, right = sums.confusion.totals()
    if not support.any():
        raise refuse_no_known_class(scoring)
    total = sums.confusion.weights.sum()
    bands = _Bands(*sums.bands)
    with np.errstate(divide="ignore", invalid="ignore"):
        return Evaluation(
            classes=classes,
            accuracy=float(right.sum() / total),
            log_loss=float(sums.loss / support.sum()),
            prior_accuracy=float(support[prior.argmax()] / total),
            prior_log_loss=float(support @ np.minimum(-np.log(prior), _WORST_LOSS) / support.sum()),
            auc=sums.rankings.mean_auc(),
            precision=right / flagged,
            recall=right / support,
            unlabelled=sums.unlabelled,
            unknown_labels=sums.unknown,
            thresholds=_thresholds(bands) if len(classes) == 2 else [],
            calibration=_calibration(bands),
            scoring=scoring.finish(),
            _confusion=sums.confusion,
        )


def _calibration(bands: _Bands) -> list[dict[str, float]]:
    return [
        {"rows": rows, "probability": probability / rows, "frequency": hits / rows}
        for rows, hits, probability in np.transpose(bands).tolist()
        if rows
    ]


def _thresholds(bands: _Bands) -> list[dict[str, float]]:
    flagged = bands.rows[::-1].cumsum()[::-1]
    hits = bands.hits[::-1].cumsum()[::-1]
    rows = flagged[0]
    positive = hits[0]
    columns = {
        "threshold": np.arange(_BANDS) / _BANDS,
        "flagged": flagged / rows,
        "precision": hits / flagged,
        "recall": hits / positive,
        "false_positive_rate": (flagged - hits) / (rows - positive),
        "accuracy": (rows - positive - flagged + 2 * hits) / rows,
    }
    return [{name: float(figures[band]) for name, figures in columns.items()} for band in range(1, _BANDS)]
