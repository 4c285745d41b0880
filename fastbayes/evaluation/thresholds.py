"""Choose a threshold that meets a goal on labelled rows."""

from dataclasses import dataclass

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..arguments import check_amount, check_share_up_to_all
from ..errors import InputError
from ..tables.types import Label
from .curves import Curve

_ROUNDING = 1e-12  # of a share, so that 3 rows of 10 meet a goal of 0.3


@dataclass(frozen=True)
class ChosenThreshold:
    """A threshold, and its results on the rows that chose it. On new rows, a precision tends to be a little lower.

    Attributes
    ----------
    positive : class
        The class that is flagged.
    probability : float
        The probability of that class from which a row is flagged.
    flagged : float
        The share of the rows that are flagged.
    precision, recall : float
        The share of the flagged rows that have the class, and the share of the class's rows that are flagged.
    """

    positive: Label
    probability: float
    flagged: float
    precision: float
    recall: float

    @property
    def threshold(self) -> dict[Label, float]:
        """The class with its probability, as `score_file` takes them."""
        return {self.positive: self.probability}


class ThresholdChooser:
    """Each of its arrays has an entry for each threshold that can be told from the others, from the highest down."""

    def __init__(self, curve: Curve, positive: Label) -> None:
        if not curve.has_both_sides:
            raise InputError("A threshold is chosen on rows of which some have the positive class and some lack it.")
        thresholds = curve.thresholds()
        exists = ~np.isnan(thresholds)
        self._positive = positive
        self._thresholds = thresholds[exists]
        self._hits = curve.hits[exists]
        self._false_alarms = curve.false_alarms[exists]
        flagged = curve.flagged[exists]
        self._shares = flagged / flagged[-1]
        self._recalls = self._hits / self._hits[-1]
        with np.errstate(invalid="ignore"):  # the highest may flag no row
            self._precisions: Floats = self._hits / flagged

    def for_precision(self, precision: object) -> ChosenThreshold:
        """The greatest recall with at least this precision."""
        least = check_share_up_to_all(precision, "precision")
        is_precise = self._precisions >= least - _ROUNDING
        if not is_precise.any():
            best = np.nanmax(self._precisions)
            raise InputError(f"No threshold has a precision of {least:g} on these rows. The highest is {best:.4g}.")
        return self._at(np.where(is_precise, self._recalls, -1).argmax())

    def for_recall(self, recall: object) -> ChosenThreshold:
        """The fewest flagged rows with at least this recall."""
        return self._at((self._recalls >= check_share_up_to_all(recall, "recall") - _ROUNDING).argmax())

    def for_share(self, share: object) -> ChosenThreshold:
        """The most flagged rows within this share."""
        most = check_share_up_to_all(share, "share")
        within = np.flatnonzero((self._shares > 0) & (self._shares <= most + _ROUNDING))
        if not len(within):
            least = self._shares[self._shares > 0].min()
            raise InputError(f"No threshold flags as few as {most:g} of the rows: {least:.4g} of them tie at the top.")
        return self._at(within[-1])

    def for_cost(self, miss_cost: object) -> ChosenThreshold:
        """The least total cost, where a false alarm costs one."""
        misses = self._hits[-1] - self._hits
        return self._at((check_amount(miss_cost, "miss_cost") * misses + self._false_alarms).argmin())

    def _at(self, place: np.intp) -> ChosenThreshold:
        return ChosenThreshold(
            positive=self._positive,
            probability=float(self._thresholds[place]),
            flagged=float(self._shares[place]),
            precision=float(self._precisions[place]),
            recall=float(self._recalls[place]),
        )
