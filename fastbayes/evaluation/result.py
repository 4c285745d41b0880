"""A classifier's results on labelled rows."""

from dataclasses import dataclass, field
from functools import cached_property

lazy from matplotlib.figure import Figure

from fastbayes_kernels.arrays import Floats

from ..atomic_write import PathLike
from ..base.scoring_pass import ScoreReport
from ..errors import InputError
from ..tables.types import Label
from .confusion import Confusion
from .curves import Curve
from .thresholds import ChosenThreshold, ThresholdChooser
lazy from ..plots.calibration import draw_calibration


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
    brier, prior_brier : float
        The mean squared error of the probabilities, and that of the class prior. Past two classes it is their sum.
    auc : float
        The area under the ROC curve: the mean over the classes of one against the rest.
    positive : class or None
        The class that `pr_auc`, `ks`, `lift`, `thresholds` and `calibration` are about.
    pr_auc, ks : float
        Its average precision, and the greatest difference between its recall and its false positive rate. Without a
        positive class, they are means over the classes.
    lift : list of dict
        For each tenth of the rows, from the likeliest down: the class's frequency, the ratio of that to its frequency
        in all rows, and the recall so far.
    precision, recall : array of shape (classes,)
        Of each class.
    unlabelled : int
        The rows without a class, which are left out.
    unknown_labels : int
        The rows of a class that the model lacks. They are wrong in the accuracy, and left out of the log loss.
    thresholds : list of dict
        The results of predicting the positive class from each probability on.
    calibration : list of dict
        For each band of probability, its rows, their mean probability, and how often it came true. It is the
        probability of the positive class, or without one that of the prediction.
    segments : list of dict
        With `by`, for each of that column's values: the `segment`, the weight of its `rows`, their `accuracy`,
        `log_loss` and `auc`, and the positive class's `frequency` and mean `probability`.
    scoring : ScoreReport
        What was missing or unseen.
    """

    classes: list[Label]
    accuracy: float
    log_loss: float
    prior_accuracy: float
    prior_log_loss: float
    brier: float
    prior_brier: float
    auc: float
    positive: Label | None
    pr_auc: float
    ks: float
    lift: list[dict[str, float]]
    precision: Floats
    recall: Floats
    unlabelled: int
    unknown_labels: int
    thresholds: list[dict[str, float]]
    calibration: list[dict[str, float]]
    segments: list[dict[str, object]]
    scoring: ScoreReport
    _confusion: Confusion = field(repr=False)
    _curve: Curve | None = field(repr=False)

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

    def choose_threshold(
        self,
        *,
        precision: float | None = None,
        recall: float | None = None,
        share: float | None = None,
        miss_cost: float | None = None,
    ) -> ChosenThreshold:
        """The threshold for the positive class that best meets one goal on these rows.

        Parameters
        ----------
        precision : float, optional
            Find as many of the class's rows as can be, with at least this precision.
        recall : float, optional
            Flag as few rows as can be, with at least this recall.
        share : float, optional
            Flag as many rows as can be, but no more than this share.
        miss_cost : float, optional
            Keep the total cost least, where a miss costs this many false alarms.

        Returns
        -------
        ChosenThreshold

        Examples
        --------
        >>> import fastbayes as fb
        >>> days = {"sky": ["sun", "sun", "fog", "fog", "rain"], "play": ["yes", "yes", "yes", "no", "no"]}
        >>> chosen = fb.evaluate(fb.NaiveBayes().fit(days, "play"), days).choose_threshold(recall=0.9)
        >>> chosen.positive, chosen.flagged, chosen.precision
        ('yes', 0.8, 0.75)
        """
        if sum(goal is not None for goal in (precision, recall, share, miss_cost)) != 1:
            raise InputError("Give one goal for the threshold: precision, recall, share or miss_cost.")
        if self._curve is None or self.positive is None:
            raise InputError("A threshold is for one class. Name it with the option positive, when evaluating.")
        chooser = ThresholdChooser(self._curve, self.positive)
        if precision is not None:
            return chooser.for_precision(precision)
        if recall is not None:
            return chooser.for_recall(recall)
        return chooser.for_cost(miss_cost) if share is None else chooser.for_share(share)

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
        return draw_calibration(self.calibration, self.positive, self.log_loss, path)
