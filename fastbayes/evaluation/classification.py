"""Measure a classifier on labelled rows, in one pass and bounded memory."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import COLUMN, FIRST_CODE, MISSING, UNKNOWN
from fastbayes_kernels.scoring.normalising import LOG_PROBABILITIES
from fastbayes_kernels.statistics.histograms import COUNTS

from ..base.scoring_pass import Scored, ScoreReport, ScoringPass
from ..errors import InputError, list_some
from ..features.encoder import target_codes
from ..features.targets import Examples, TargetAndWeights
from ..statistics.histogram import CELLS, Histogram, count_cells
from ..tables.cells import record_of

_WORST_LOSS = -np.log(np.finfo(float).eps)  # of one row, so that a single zero does not hide all the rest
_ALL_RANKING_CELLS = 2**17
_BANDS = 20


@dataclass(frozen=True)
class Evaluation:
    """Figures by class follow `classes`. A figure that the rows cannot give is NaN."""

    classes: list[Any]
    accuracy: float
    log_loss: float
    prior_accuracy: float  # of always answering with the class prior
    prior_log_loss: float
    auc: float  # the mean over classes of one against the rest
    precision: Floats
    recall: Floats
    confusion: Floats  # (true class, predicted class)
    unlabelled: int  # rows without a class, left out
    unknown_labels: int  # rows of a class that the model lacks: wrong in the accuracy, left out of the log loss
    thresholds: list[dict[str, float]]  # for two classes: the results of predicting the second from each probability on
    calibration: list[
        dict[str, float]
    ]  # by band of probability: of the second of two classes, or else of the prediction
    scoring: ScoreReport

    def plot(self, path: Any = None) -> Any:
        """Draw the calibration. Returns the matplotlib figure."""
        from ..plots.calibration import draw_calibration

        return draw_calibration(self, path)


class _Sums(NamedTuple):
    confusion: Floats  # with a last row for unknown classes, and a last column for impossible rows
    loss: float
    unlabelled: int
    unknown: int
    bands: Floats  # (3, _BANDS): the rows, those in which the event came true, and their summed probability
    rankings: list[Histogram]  # of the log-odds of each class (of one, if there are two), for it and the rest

    def plus(self, other: "_Sums") -> "_Sums":
        rankings = [mine.plus(theirs, "") for mine, theirs in zip(self.rankings, other.rankings)]
        return _Sums(*(mine + theirs for mine, theirs in zip(self[:5], other[:5])), rankings)  # type: ignore


def measure(run: ScoringPass, supervision: TargetAndWeights) -> Evaluation:
    total = None
    for scored, sums in run.map(lambda part: _measure_batch(run, part), supervision.read(run.request)):
        run.note(scored)
        total = sums if total is None else total.plus(sums)
    assert total is not None
    return _conclude(run, total)


def _measure_batch(run: ScoringPass, examples: Examples) -> tuple[Scored, _Sums]:
    batch, answers, weights = examples
    classes = len(run.scorer.classes)
    scored = run.score(batch, output := run.allocate(LOG_PROBABILITIES, batch.rows))
    codes = target_codes(answers, run.scorer.classes)
    weights = np.where(codes == MISSING, 0.0, weights if len(weights) else 1.0)
    truth = np.where(codes < FIRST_CODE, classes, codes.astype(np.int64) - FIRST_CODE)
    confusion = np.bincount(truth * (classes + 1) + output.best, weights, (classes + 1) ** 2).astype(float)
    losses = np.fmin(-output.scores[truth.clip(0, classes - 1), np.arange(batch.rows)], _WORST_LOSS)
    limit, rankings = max(CELLS, _ALL_RANKING_CELLS // classes), []
    for label, odds in _log_odds(output.scores).items():
        column = np.array([record_of(odds)], COLUMN)
        rankings.append(count_cells(column, (truth == label).astype(np.uint32), 2, weights, limit=limit))
    chance, came_true = (
        (output.scores[1], truth == 1) if classes == 2 else (output.scores.max(axis=0), truth == output.best)
    )
    chance, counted = np.nan_to_num(np.exp(chance)), weights * (output.best < classes)
    band = np.minimum(chance * _BANDS, _BANDS - 1).astype(np.int64)
    bands = np.array(
        [np.bincount(band, own, _BANDS) for own in (counted, counted * came_true, counted * chance)], float
    )
    loss = float((losses * weights)[truth < classes].sum())
    unlabelled, unknown = (int(np.count_nonzero(codes == code)) for code in (MISSING, UNKNOWN))
    return scored, _Sums(confusion.reshape(classes + 1, -1), loss, unlabelled, unknown, bands, rankings)


def _log_odds(logs: Floats) -> dict[int, Floats]:
    """They keep the order of probabilities that round to one."""
    if len(logs) == 2:
        return {1: logs[1] - logs[0]}
    probabilities, top = np.exp(logs), logs > np.log(0.6)
    with np.errstate(divide="ignore"):
        rest = np.where(top, np.where(top, 0.0, probabilities).sum(axis=0), 1 - probabilities)
        return dict(enumerate(logs - np.log(rest)))


def _conclude(run: ScoringPass, sums: _Sums) -> Evaluation:
    classes, prior, confusion = run.scorer.classes.values, run.scorer.prior, sums.confusion
    support, right = confusion.sum(axis=1)[:-1], confusion.diagonal()[:-1]
    if not support.any():
        raise InputError(f"No row of {run.table.origin} has one of the model's classes: {list_some(list(classes))}.")
    areas = [area for ranking in sums.rankings if (area := _area(ranking)) is not None]
    with np.errstate(divide="ignore", invalid="ignore"):
        return Evaluation(
            classes=list(classes),
            accuracy=float(right.sum() / confusion.sum()),
            log_loss=float(sums.loss / support.sum()),
            prior_accuracy=float(support[prior.argmax()] / confusion.sum()),
            prior_log_loss=float(support @ np.minimum(-np.log(prior), _WORST_LOSS) / support.sum()),
            auc=float(np.mean(areas)) if areas else float("nan"),
            precision=right / confusion.sum(axis=0)[:-1],
            recall=right / support,
            confusion=confusion[:-1, :-1],
            unlabelled=sums.unlabelled,
            unknown_labels=sums.unknown,
            thresholds=_thresholds(sums.bands) if len(classes) == 2 else [],
            calibration=[
                {"rows": n, "probability": p / n, "frequency": hits / n} for n, hits, p in sums.bands.T.tolist() if n
            ],
            scoring=run.finish(),
        )


def _thresholds(bands: Floats) -> list[dict[str, float]]:
    flagged, hits, _ = bands[:, ::-1].cumsum(axis=1)[:, ::-1]
    rows, positive = flagged[0], hits[0]
    columns = {
        "threshold": np.arange(_BANDS) / _BANDS,
        "flagged": flagged / rows,
        "precision": hits / flagged,
        "recall": hits / positive,
        "false_positive_rate": (flagged - hits) / (rows - positive),
        "accuracy": (rows - positive - flagged + 2 * hits) / rows,
    }
    return [{name: float(own[band]) for name, own in columns.items()} for band in range(1, _BANDS)]


def _area(ranking: Histogram) -> float | None:
    """The chance that a row of the class outranks one of the rest. Rows in one cell count as tied."""
    others, own = ranking.sorted_cells()[:, COUNTS:].T
    pairs = own.sum() * others.sum()
    return float((own * (others.cumsum() - others / 2)).sum() / pairs) if pairs else None
