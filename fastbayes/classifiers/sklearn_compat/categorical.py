"""CategoricalNB."""

from types import MappingProxyType
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, Integers

from ...base.scorer import Scorer
from ...base.scoring_pass import ScoringPass
from ...errors import InputError, TooLargeError, quote
from ...statistics.categories import MOST_CATEGORIES, check_cells
from ...tables.cells import is_text
from ...tables.memory import MatrixTable
from ...tables.states import States
from ...tables.table import Table
from ..naive_bayes.likelihoods import Likelihoods
from ..naive_bayes.statistics import Statistics
from .base import DiscreteFace, as_numbers, numeric_columns

_NEGATIVE = "Negative values in data passed to CategoricalNB (input X)"


class CategoricalNB(DiscreteFace):
    """Each column holds codes 0, 1, 2 and so on. NaN, and with a warning a code past the known ones, is missing.

    alpha, force_alpha: the count added to each category; unless forced, it is at least 1e-10.
    fit_prior, class_prior: whether to learn the classes' probabilities, or what they are.
    min_categories: how many categories each column has at least.
    """

    _kind, _input_tags = "categorical", MappingProxyType({"categorical": True, "positive_only": True})
    category_count_: list[Floats]
    feature_log_prob_: list[Floats]
    class_log_prior_: Floats
    n_categories_: Integers

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.min_categories = min_categories

    def _table(self, data: Any) -> Table:
        table = super()._table(data)
        if (
            isinstance(table, MatrixTable)
            and table.matrix.dtype.kind == "f"
            and (np.modf(table.matrix[:64])[0] > 0).any()
        ):
            return MatrixTable(np.trunc(table.matrix))  # as scikit-learn does
        return table

    def _warn_of_unseen(self, run: ScoringPass) -> None:
        for position, value in run.examples.items():
            if isinstance(value, int | float) and value < 0:
                raise InputError(f"{_NEGATIVE}: {value} in column {quote(run.request.names[position])}.")
        super()._warn_of_unseen(run)

    def _estimate(self, statistics: Statistics) -> tuple[Scorer, dict[str, Any]]:
        found, classes = statistics.categories, len(statistics.classes)
        numeric_columns(statistics, self, [name for name, own in found.items() if not is_text(own.type)])
        codes = [as_numbers(found[name].values, f"Column {quote(name)}") for name in statistics.inputs]
        for name, own in zip(statistics.inputs, codes):
            if own.min() < 0:
                raise InputError(f"{_NEGATIVE}: {own.min():g} in column {quote(name)}.")
        sizes = np.maximum([own.max() // 1 + 1 for own in codes], self._least(len(codes)))
        if sizes.max() > MOST_CATEGORIES:
            raise TooLargeError(
                f"Column {quote(statistics.inputs[sizes.argmax()])} has codes past the limit of {MOST_CATEGORIES:,}."
            )
        sizes, alpha, prior = sizes.astype(np.int64), self._check_alpha(), self._prior(statistics.class_weights)
        check_cells(int(sizes.sum()), classes)
        counts, firsts = np.zeros((sizes.sum(), classes)), sizes.cumsum() - sizes
        places = np.concatenate([first + own.astype(np.int64) for first, own in zip(firsts, codes)])
        np.add.at(counts, places, np.concatenate([found[name].counts for name in statistics.inputs]))
        with np.errstate(divide="ignore", invalid="ignore"):
            totals = np.add.reduceat(counts + alpha, firsts).repeat(sizes, axis=0)
            logs, log_prior = (
                np.log(np.where(totals > 0, (counts + alpha) / totals, 1 / sizes.repeat(sizes)[:, None])),
                np.log(prior),
            )
        shared = {size: States(range(size), pa.int64()) for size in set(sizes.tolist())}
        states = {name: shared[size] for name, size in zip(statistics.inputs, sizes.tolist())}
        scorer = Likelihoods(statistics.classes, prior, statistics.inputs, statistics.target).pack(states, logs=logs)
        by_column = {
            name: np.split(own.T, firsts[1:], axis=1)
            for name, own in {"category_count_": counts, "feature_log_prob_": logs}.items()
        }
        return scorer, by_column | {"n_categories_": sizes, "class_log_prior_": log_prior}

    def _least(self, columns: int) -> Any:
        least = np.asarray(0 if self.min_categories is None else self.min_categories)
        if least.dtype.kind not in "iu":
            raise InputError(f"'min_categories' should have integral type, not {least.dtype}.")
        if least.ndim and least.shape != (columns,):
            raise InputError(f"'min_categories' should have shape ({columns},), not {least.shape}.")
        return least
