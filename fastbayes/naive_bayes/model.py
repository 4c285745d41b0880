"""The naive Bayes classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from ..errors import InputError, quote
from ..models.classifier import Classifier
from ..models.estimator import Training
from ..statistics.labels import declare, unite
from ..tables.opening import as_table
from . import saving
from .estimates import Attribute, Estimates
from .options import Options
from .statistics import Statistics
from .training import gather


class NaiveBayes(Classifier):
    """Naive Bayes on any mix of numbers, categories and gaps.

    continuous: how numeric columns are modelled: "bins" chosen by description length, "quantile" or
        "uniform" bins, "gaussian", or "categorical" for columns of codes.
    alpha: the count added to every category and bin in every class.
    priors: class probabilities, as a list in class order, a dict, or "uniform". By default, frequencies.
    ignore: columns to leave out.
    kinds: for single columns, one of the kinds above or a list of cut points.
    bins: how many quantile or uniform bins.
    m: the weight of an m-estimate, which replaces `alpha`.
    value_priors: the m-estimate's probabilities, as {column: {value: probability}}. By default, uniform.
    ddof: 0 for a Gaussian's variance over n, or 1 for n - 1.
    unseen: a value not met in training is treated as missing, with a warning ("warn") or without
        ("ignore"); or it is refused ("error").
    """

    _fitted: tuple[Statistics, Options] | None = None
    _made: Estimates | None = None

    def __init__(
        self,
        continuous: str = "bins",
        alpha: float = 1.0,
        priors: Sequence[float] | Mapping[Any, float] | str | None = None,
        ignore: Sequence[str | int] | None = None,
        kinds: Mapping[Any, str | Sequence[float]] | None = None,
        *,
        bins: int = 10,
        m: float | None = None,
        value_priors: Mapping[Any, Mapping[Any, float]] | None = None,
        ddof: int = 0,
        unseen: str = "warn",
    ) -> None:
        self.continuous = continuous
        self.alpha = alpha
        self.priors = priors
        self.ignore = ignore
        self.kinds = kinds
        self.bins = bins
        self.m = m
        self.value_priors = value_priors
        self.ddof = ddof
        self.unseen = unseen

    def _options(self) -> Options:
        return Options(*(getattr(self, name) for name in Options._fields)).checked()

    def fit(self, data: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table in one pass. `y` and `sample_weight` are names of its columns, or arrays."""
        options, table = self._options(), as_table(data)
        statistics = gather(table, y, sample_weight, options, None)
        if not statistics.rows:
            lack = f"None of the rows of {table.origin} has a class" if statistics.unlabelled else None
            weighted = " of weight above zero" * (sample_weight is not None)
            raise InputError(f"{lack or f'There are no rows{weighted} in {table.origin}'}: nothing to learn from.")
        self._made, self._fitted = Estimates(statistics, options), (statistics, options)
        return self

    def partial_fit(self, data: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. New classes and categories may come at any time; `classes` adds some early."""
        options = self._options()
        statistics = gather(as_table(data), y, sample_weight, options, self._fitted[0] if self._fitted else None)
        if classes is not None:
            united, places, _ = unite(statistics.classes, declare(classes, statistics.classes))
            statistics = statistics.widened(united, places)
        self._made, self._fitted = None, (statistics, options)
        return self

    def merge(self, other: "NaiveBayes") -> Self:
        """A new model, as if fitted on the rows of both. It takes this one's arguments."""
        if not isinstance(other, NaiveBayes):
            raise InputError(f"A NaiveBayes merges with another, not with {quote(other)}.")
        (mine, options), (theirs, _) = self._learned(), other._learned()
        merged = type(self)(**self.get_params())
        merged._fitted = mine.plus(theirs), options
        return merged

    @property
    def attributes_(self) -> dict[str, Attribute]:
        """What was learned of each column in use."""
        return self._scorer().described

    @property
    def left_out_(self) -> dict[str, str]:
        """The other columns, each with its reason: "ignored", "identifier", "constant" or "empty"."""
        estimates = self._scorer()
        used = set(estimates.used)
        return {name: estimates.left_out.get(name, "empty") for name in estimates.inputs if name not in used}

    @property
    def class_count_(self) -> np.ndarray:
        """The weight of each class's training rows."""
        return self._learned()[0].class_weights.copy()

    @property
    def training_(self) -> Training:
        statistics = self._learned()[0]
        missing = {name: statistics.missing[name] for name in statistics.inputs if statistics.missing[name]}
        return Training(statistics.rows, statistics.unlabelled, missing)

    def _learned(self) -> tuple[Statistics, Options]:
        if self._fitted is None:
            raise self._refuse_unfitted()
        return self._fitted

    def _scorer(self) -> Estimates:
        if self._made is None:
            if not self._learned()[0].rows:
                raise self._refuse_unfitted()
            self._made = Estimates(*self._learned())
        return self._made

    def _without_identifiers(self) -> tuple[Statistics, Options]:
        statistics, options = self._learned()
        return statistics.without_identifiers(options.kinds_by_name(statistics.inputs, statistics.target)), options

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | {"_fitted": self._without_identifiers()} if self._fitted else state

    def _content(self) -> dict[str, Any]:
        self._scorer()  # a file is written only for a model that can score
        statistics, options = self._without_identifiers()
        return {"options": options._asdict(), "statistics": saving.to_content(statistics)}

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        saved = content["options"]
        saved["kinds"] = {
            name: kind if isinstance(kind, str) else kind.tolist() for name, kind in saved["kinds"].items()
        }
        model = cls(**saved | {name: saved[name] or None for name in ("ignore", "kinds", "value_priors")})
        model._fitted = saving.from_content(content["statistics"]), model._options()
        model._scorer()
        return model
