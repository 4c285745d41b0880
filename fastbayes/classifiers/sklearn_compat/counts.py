"""MultinomialNB, ComplementNB and BernoulliNB. They take SciPy's sparse matrices as they are."""

from types import MappingProxyType
from typing import Any, Self

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...arguments import check_amount
from ...base.model_files import require
from ...base.scorer import Scorer
from ...errors import InputError
from ...tables.memory import positional_names
from ...tables.sparse import SparseTable
from ...tables.table import Table
from ..naive_bayes.saving import checked_states, checked_weights
from .base import DiscreteFace
from .feature_counts import CountScorer, FeatureCounts, gather


class _CountFace(DiscreteFace):
    _takes_gaps, _takes_sparse = False, True
    _threshold: Any = np.nan
    _poor_on_blobs, _input_tags = True, MappingProxyType({"positive_only": True})
    feature_count_: Floats
    feature_log_prob_: Floats
    class_log_prior_: Floats

    def __init__(
        self, *, alpha: Any = 1.0, force_alpha: bool = True, fit_prior: bool = True, class_prior: Any = None
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _table(self, data: Any) -> Table:
        return SparseTable(data) if hasattr(data, "tocsr") else super()._table(data)

    def _gather(self, table: Table, y: Any, sample_weight: Any, known: Any) -> Any:
        return gather(table, y, sample_weight, known, self._threshold, type(self).__name__)

    def _factors(
        self, statistics: FeatureCounts, alpha: Any, log_prior: Floats
    ) -> tuple[Floats, Floats, dict[str, Any]]:
        """The weights and offsets of the joint log-likelihood, and the fitted attributes."""
        raise NotImplementedError

    def _estimate(self, statistics: FeatureCounts) -> tuple[Scorer, dict[str, Any]]:
        alpha, prior = self._check_alpha(len(statistics.inputs)), self._prior(statistics.class_weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            weights, offsets, attributes = self._factors(statistics, alpha, log_prior := np.log(prior))
        scorer = CountScorer(statistics, prior, weights, offsets, self._threshold, type(self).__name__)
        scorer.has_zeros = not alpha.all()
        return scorer, attributes | {"feature_count_": statistics.counts, "class_log_prior_": log_prior}

    def _content(self) -> dict[str, Any]:
        own = self._learned()
        inputs = None if own.inputs == positional_names(len(own.inputs)) else own.inputs
        return {
            "options": self.get_params(),
            "statistics": own._asdict() | {"classes": own.classes.arrow, "inputs": inputs},
        }

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        saved = content["statistics"]
        classes, inputs = (
            checked_states(saved["classes"]),
            tuple(map(str, saved["inputs"] or positional_names(saved["counts"].shape[1]))),
        )
        weights, counts = (
            checked_weights(saved["class_weights"], (len(classes),)),
            checked_weights(saved["counts"], (len(classes), len(inputs))),
        )
        require(weights.any() and inputs and isinstance(saved["target"], str | None), "the target")
        return cls(**content["options"])._adopt(
            FeatureCounts(
                inputs, saved["target"], classes, weights, counts, int(saved["rows"]), int(saved["unlabelled"])
            )
        )


def _log_shares(counts: Floats) -> Floats:
    """It overwrites the counts. A class without any is uniform."""
    counts[~counts.any(axis=1)] = 1
    counts /= counts.sum(axis=1, keepdims=True)
    return np.log(counts, out=counts)


class MultinomialNB(_CountFace):
    """For counts, such as those of words.

    alpha, force_alpha: the count added to each feature, or one for each; unless forced, it is at least 1e-10.
    fit_prior, class_prior: whether to learn the classes' probabilities, or what they are.
    """

    def _factors(
        self, statistics: FeatureCounts, alpha: Any, log_prior: Floats
    ) -> tuple[Floats, Floats, dict[str, Any]]:
        return (logs := _log_shares(statistics.counts + alpha)), log_prior, {"feature_log_prob_": logs}


class ComplementNB(_CountFace):
    """For counts in unbalanced classes: a class is weighed by the counts of all the others. It cannot use a prior.

    norm: whether each class's weights are scaled to sum to one. The rest is as in MultinomialNB.
    """

    feature_all_: Floats

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        norm: bool = False,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.norm = norm

    def _factors(
        self, statistics: FeatureCounts, alpha: Any, log_prior: Floats
    ) -> tuple[Floats, Floats, dict[str, Any]]:
        if self.class_prior is not None and len(log_prior) > 1:
            raise InputError(
                "ComplementNB cannot use class_prior: its scores have no prior. Use MultinomialNB, or costs."
            )
        logs = _log_shares((everything := statistics.counts.sum(axis=0)) + alpha - statistics.counts)
        if not alpha.all() and not np.isfinite(logs).all():
            raise InputError("ComplementNB needs alpha above zero here: some feature occurs in one class alone.")
        totals = logs.sum(axis=1, keepdims=True) if self.norm else -1.0
        logs /= np.where(totals, totals, 1.0)
        return (
            logs,
            log_prior if len(log_prior) == 1 else np.zeros(len(log_prior)),
            {"feature_log_prob_": logs, "feature_all_": everything},
        )


class BernoulliNB(_CountFace):
    """For flags: a feature's absence is evidence too.

    binarize: values above it count as present; None if they are 0 and 1 already. The rest is as in MultinomialNB.
    """

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
    ) -> None:
        super().__init__(alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior)
        self.binarize = binarize

    _input_tags = MappingProxyType({})

    @property
    def _threshold(self) -> float:
        return np.nan if self.binarize is None else check_amount(self.binarize, "binarize")

    def _factors(
        self, statistics: FeatureCounts, alpha: Any, log_prior: Floats
    ) -> tuple[Floats, Floats, dict[str, Any]]:
        shares = statistics.counts + alpha
        shares /= statistics.class_weights[:, None] + 2 * alpha
        if not alpha.all():  # a probability of exactly one would leave no finite weights
            shares = np.minimum(np.nan_to_num(shares, nan=0.5), np.where(shares <= 1, 1 - 2.0**-53, np.inf))
        if not shares.max() < 1 + 1e-12:
            raise InputError("BernoulliNB with binarize=None needs values from 0 to 1.")
        absent, logs = np.log(np.maximum(1 - shares, 2.0**-53)), np.log(shares, out=shares)
        offsets = log_prior + absent.sum(axis=1)
        return np.subtract(logs, absent, out=absent), offsets, {"feature_log_prob_": logs}
