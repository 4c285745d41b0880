"""GaussianNB."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fastbayes_kernels.arrays import Floats

from ...arguments import check_amount
from ...base.mergeable import Statistics
from ...base.model_files import Content
from ...base.summary_contents import summary_from, summary_from_format_1
from ...errors import InputError, quote
from ...features.choosing import choose_schema
from ...features.kinds import GAUSSIAN, ColumnOptions
from ..terms.parameters import Gaussians, SumOfTerms
from ..terms.scorer import TermScorer
from .base import ScikitLearnNB, TermsAndAttributes, check_priors, for_all_inputs

_COLUMNS = ColumnOptions(GAUSSIAN)


@dataclass(frozen=True)
class GaussianStatistics(Statistics):
    epsilon: float | None = None  # the variance that a converted model adds, until it learns more

    def plus(self, other: Self) -> Self:
        return type(self)(self.summary.plus(other.summary))

    def to_content(self) -> Content:
        return super().to_content() | {"epsilon": self.epsilon}

    @classmethod
    def from_content(cls, content: Content) -> Self:
        epsilon = None if content["epsilon"] is None else check_amount(content["epsilon"], "epsilon")
        return cls(summary_from(content["summary"]), epsilon)


class GaussianNB(ScikitLearnNB[GaussianStatistics, TermsAndAttributes]):
    """scikit-learn's class: a normal density for each column in each class. NaN is a missing value.

    Parameters
    ----------
    priors : array of shape (classes,), optional
        The probabilities of the classes. By default they are the frequencies.
    var_smoothing : float
        The share of the largest variance that is added to every variance.

    Attributes
    ----------
    theta_, var_ : array of shape (classes, columns)
        The means and the variances.
    epsilon_ : float
        What was added to the variances.

    Examples
    --------
    >>> import fastbayes as fb
    >>> model = fb.GaussianNB().fit([[1.0], [2.0], [8.0], [9.0]], [0, 0, 1, 1])
    >>> model.theta_.tolist(), model.predict([[7.0]]).tolist()
    ([[1.5], [8.5]], [1])
    """

    _statistics_class = GaussianStatistics
    theta_: Floats
    var_: Floats
    epsilon_: float

    def __init__(self, *, priors: ArrayLike | None = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def _column_options(self) -> ColumnOptions:
        return _COLUMNS

    def finalise(self, statistics: GaussianStatistics) -> TermsAndAttributes:
        summary = statistics.summary
        schema = choose_schema(summary, _COLUMNS)
        names = list(schema.features)
        self._check_numeric(schema, schema.features.keys() - summary.categories.keys())
        class_weights = summary.class_weights
        prior = (
            class_weights / class_weights.sum()
            if self.priors is None
            else check_priors(self.priors, len(class_weights))
        )

        moments = summary.moments.of_columns(names)
        overall = moments.overall()
        overall_variance = overall.squares / overall.weight
        epsilon = check_amount(self.var_smoothing, "var_smoothing") * float(overall_variance.max())
        if statistics.epsilon is not None:
            epsilon = statistics.epsilon

        weight, mean, squares, _, _ = moments.by_class
        has_rows = class_weights[:, None] > 0
        borrows = has_rows & (weight == 0)  # the class has only missing values in the column
        mean = np.where(borrows, overall.mean, mean)
        variance = np.where(borrows, overall_variance, squares / np.where(weight > 0, weight, 1)) + epsilon
        if epsilon == 0 and overall_variance.any():
            for place in np.flatnonzero((has_rows & (variance == 0)).any(axis=0)).tolist():
                raise InputError(
                    f"Column {quote(names[place])} has no spread in some class, so var_smoothing must be above zero."
                )

        # Where all columns are constant, every class gets the same density, and the prior decides.
        used_mean = mean.copy() if overall_variance.any() else np.broadcast_to(overall.mean, mean.shape)
        gaussians = Gaussians(names, used_mean, np.where(variance > 0, variance, 1.0))
        attributes = {
            "theta_": for_all_inputs(mean, schema),
            "var_": for_all_inputs(variance, schema),
            "epsilon_": epsilon,
        }
        return TermsAndAttributes(SumOfTerms(schema, prior, {}, gaussians), attributes)

    def _make_scorer(self) -> TermScorer:
        return TermScorer(self._parameters().terms)

    @classmethod
    def _upgraded(cls, content: Content, version: int) -> Content:
        statistics = content["statistics"]
        return content | {"summary": summary_from_format_1(statistics), "epsilon": statistics["epsilon"]}
