"""MultinomialNB, ComplementNB and BernoulliNB. They take SciPy's sparse matrices as they are."""

from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastbayes_kernels.arrays import Floats

from ...arguments import check_amount
from ...base.model_files import Content
from ...base.summary_contents import summary_from_format_1
from ...errors import InputError
from ...features.choosing import choose_schema
from ...features.kinds import NUMBER, ColumnOptions
from ...features.training_table import TrainingTable
from ...tables.sparse import SparseTable
from ...tables.table import Table
from ...tables.types import TableLike
from .base import DiscreteNB, check_has_features, for_all_inputs
from .count_scorer import CountScorer, CountWeights
from .feature_counts import FeatureCounts, count_features

_COLUMNS = ColumnOptions(NUMBER, only_numbers=True)
_ROUNDING = 2.0**-53


class _Likelihood(NamedTuple):
    log_probabilities: Floats  # (classes, features), as scikit-learn shows them
    weights: Floats
    offsets: Floats


class CountNB(DiscreteNB[FeatureCounts, CountWeights]):
    """A subclass supplies `_likelihood`."""

    _statistics_class = FeatureCounts
    _input_tags = MappingProxyType({"sparse": True, "positive_only": True})
    _poor_on_blobs = True
    feature_count_: Floats
    feature_log_prob_: Floats
    class_log_prior_: Floats

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _threshold(self) -> float:
        return np.nan

    def _likelihood(self, counts: Floats, class_weights: Floats, alpha: Floats, log_prior: Floats) -> _Likelihood:
        raise NotImplementedError

    def _table(self, data: TableLike) -> Table:
        if not hasattr(data, "tocsr"):
            return super()._table(data)
        table = SparseTable(data)
        # Entries for one cell add up of themselves, but a threshold must see their sum.
        return table if np.isnan(self._threshold()) else table.without_duplicates()

    def _column_options(self) -> ColumnOptions:
        return _COLUMNS

    def _accumulate(self, rows: TrainingTable, guide: FeatureCounts | None) -> FeatureCounts:
        return count_features(rows, self._threshold(), type(self).__name__)

    def finalise(self, statistics: FeatureCounts) -> CountWeights:
        summary = statistics.summary
        schema = choose_schema(summary, _COLUMNS)
        check_has_features(schema)
        alpha = self._checked_alpha(len(schema.inputs))
        counts = statistics.counts
        if schema.left_out:
            is_used = [name in schema.features for name in schema.inputs]
            counts = counts[:, is_used]
            alpha = alpha[is_used] if alpha.ndim else alpha

        prior = self._prior(summary.class_weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_prior = np.log(prior)
            likelihood = self._likelihood(counts, summary.class_weights, alpha, log_prior)
        attributes = {
            "feature_count_": for_all_inputs(counts, schema),
            "feature_log_prob_": for_all_inputs(likelihood.log_probabilities, schema),
            "class_log_prior_": log_prior,
        }
        return CountWeights(schema, prior, likelihood.weights, likelihood.offsets, self._threshold(), attributes)

    def _make_scorer(self) -> CountScorer:
        return CountScorer(self._parameters(), type(self).__name__)

    @classmethod
    def _upgraded(cls, content: Content, version: int) -> Content:
        statistics = content["statistics"]
        statistics["inputs"] = statistics["inputs"] or statistics["counts"].shape[1]
        return content | {"summary": summary_from_format_1(statistics), "counts": statistics["counts"]}


def _log_shares(counts: Floats) -> Floats:
    """It overwrites the counts, which may take many megabytes. A class without any is uniform."""
    counts[~counts.any(axis=1)] = 1
    counts /= counts.sum(axis=1, keepdims=True)
    return np.log(counts, out=counts)


class MultinomialNB(CountNB):
    """scikit-learn's class, for counts such as those of words.

    Parameters
    ----------
    alpha : float or array of shape (columns,)
        The count that is added to each feature.
    force_alpha : bool
        Unless it is set, `alpha` is at least 1e-10.
    fit_prior : bool
        Whether the probabilities of the classes are their frequencies, or uniform.
    class_prior : array of shape (classes,), optional
        The probabilities of the classes, in place of those.

    Attributes
    ----------
    feature_count_, feature_log_prob_ : array of shape (classes, columns)
        The counts, and the logarithms of the probabilities.
    class_log_prior_ : array of shape (classes,)
        The logarithms of the probabilities of the classes.

    Examples
    --------
    >>> import fastbayes as fb
    >>> fb.MultinomialNB().fit([[3, 0], [0, 2]], ["ham", "spam"]).predict([[0, 5]]).tolist()
    ['spam']
    """

    def _likelihood(self, counts: Floats, class_weights: Floats, alpha: Floats, log_prior: Floats) -> _Likelihood:
        logs = _log_shares(counts + alpha)
        return _Likelihood(logs, logs, log_prior)


class ComplementNB(CountNB):
    """scikit-learn's class, for counts in unbalanced classes: a class is weighed by the counts of all the others.

    Parameters
    ----------
    alpha, force_alpha, fit_prior
        As in `MultinomialNB`.
    class_prior : None
        It is refused, since the scores have no prior.
    norm : bool
        Whether each class's weights are scaled to sum to one.

    Examples
    --------
    >>> import fastbayes as fb
    >>> fb.ComplementNB().fit([[3, 0], [0, 2]], ["ham", "spam"]).predict([[0, 5]]).tolist()
    ['spam']
    """

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        norm: bool = False,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.norm = norm

    @property
    def feature_all_(self) -> Floats:
        """The sum of each column over all classes."""
        self._learned()
        return self.feature_count_.sum(axis=0)

    def _likelihood(self, counts: Floats, class_weights: Floats, alpha: Floats, log_prior: Floats) -> _Likelihood:
        has_one_class = len(log_prior) == 1
        if self.class_prior is not None and not has_one_class:
            raise InputError(
                "ComplementNB cannot use class_prior: its scores have no prior. Use MultinomialNB, or costs."
            )
        weights = _log_shares(counts.sum(axis=0) + alpha - counts)
        if not alpha.all() and not np.isfinite(weights).all():
            raise InputError("ComplementNB needs alpha above zero here: some feature occurs in one class alone.")
        totals = weights.sum(axis=1, keepdims=True) if self.norm else -1.0
        weights /= np.where(totals, totals, 1.0)
        return _Likelihood(weights, weights, log_prior if has_one_class else np.zeros(len(log_prior)))


class BernoulliNB(CountNB):
    """scikit-learn's class, for flags. The absence of a feature is evidence too.

    Parameters
    ----------
    alpha, force_alpha
        As in `MultinomialNB`.
    binarize : float or None
        Values above it count as present. With None they must be 0 and 1 already.
    fit_prior, class_prior
        As in `MultinomialNB`.

    Examples
    --------
    >>> import fastbayes as fb
    >>> fb.BernoulliNB().fit([[1, 0], [0, 1]], ["ham", "spam"]).predict([[0, 1]]).tolist()
    ['spam']
    """

    _input_tags = MappingProxyType({"sparse": True})

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.binarize = binarize

    def _threshold(self) -> float:
        return np.nan if self.binarize is None else check_amount(self.binarize, "binarize")

    def _likelihood(self, counts: Floats, class_weights: Floats, alpha: Floats, log_prior: Floats) -> _Likelihood:
        shares = counts + alpha
        shares /= class_weights[:, None] + 2 * alpha
        if not alpha.all():  # a probability of exactly one would leave no finite weights
            shares = np.minimum(np.nan_to_num(shares, nan=0.5), np.where(shares <= 1, 1 - _ROUNDING, np.inf))
        if not shares.max() < 1 + 1e-12:
            raise InputError("BernoulliNB with binarize=None needs values from 0 to 1.")
        log_absent = np.log(np.maximum(1 - shares, _ROUNDING))
        offsets = log_prior + log_absent.sum(axis=1)
        log_present = np.log(shares, out=shares)
        return _Likelihood(log_present, np.subtract(log_present, log_absent, out=log_absent), offsets)
