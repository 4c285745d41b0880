"""Measure any model."""

from functools import partial
from typing import overload

from ..base.classifier import Classifier
from ..base.predictor import Predictor, on_labelled_rows
from ..base.scoring_pass import UnseenRule
from ..errors import InputError
from ..tables.types import ColumnLike, Label, TableLike
from .classification import measure_classifier
from .regression import RegressionEvaluation, measure_regression
from .result import Evaluation


@overload
def evaluate(  # type: ignore[overload-overlap]
    model: Classifier,
    data: TableLike,
    y: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    *,
    unseen: UnseenRule | None = None,
    by: str | None = None,
    positive: Label | None = None,
) -> Evaluation: ...
@overload
def evaluate(
    model: Predictor,
    data: TableLike,
    y: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    *,
    unseen: UnseenRule | None = None,
    by: str | None = None,
) -> RegressionEvaluation: ...
def evaluate(
    model: Predictor,
    data: TableLike,
    y: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    *,
    unseen: UnseenRule | None = None,
    by: str | None = None,
    positive: Label | None = None,
) -> Evaluation | RegressionEvaluation:
    """Measure a model on rows with known targets, in one pass and bounded memory.

    Parameters
    ----------
    model : fitted model
        Any classifier, or a regression.
    data : table
        The rows.
    y : str or array, optional
        Their targets, or the column that holds them. By default it is the model's own target.
    sample_weight : str or array, optional
        Their weights, or the column that holds them.
    unseen : {"warn", "ignore", "error"}, optional
        What a value that the model has not seen leads to, in place of the model's own rule.
    by : str, optional
        A column of up to 1,000 values, for each of which the result has further figures in `segments`.
    positive : class, optional
        The class that the thresholds, lift and the like are about. By default it is that of the model's own threshold;
        or of two, the evident one (1, true or yes), or else the one that was rarer in training.

    Returns
    -------
    Evaluation or RegressionEvaluation
        The first for a classifier, and the second for a regression.

    Examples
    --------
    >>> import fastbayes as fb
    >>> days = {"sky": ["sun", "sun", "rain", "rain"], "play": ["yes", "yes", "no", "no"]}
    >>> result = fb.evaluate(fb.NaiveBayes().fit(days, "play"), days)
    >>> result.accuracy, round(result.log_loss, 3)
    (1.0, 0.288)
    """
    if isinstance(model, Classifier):
        if positive is None and model.threshold_ is not None:
            (positive,) = model.threshold_
        measure = partial(measure_classifier, label=positive, rule=model._decision_rule(), by=by)
        return on_labelled_rows(model, data, y, sample_weight, measure, unseen)
    if positive is not None:
        raise InputError("A regression has no positive class.")
    return on_labelled_rows(model, data, y, sample_weight, partial(measure_regression, by=by), unseen)
