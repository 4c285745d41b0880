"""The naive Bayes classifier."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ...arguments import check_count, check_share
from ...atomic_write import PathLike
from ...base.classifier import Classifier
from ...base.decisions import decision_rule
from ...base.estimator import Training
from ...base.model_files import require
from ...base.predictor import Writer
from ...base.scoring_pass import Scored, ScoringPass
from ...errors import FastBayesWarning, InputError, quote
from ...features.classes import declare, unite
from ...tables.matching import by_name
from ...tables.opening import as_table
from ...tables.table import Table
from . import calibrating, explaining, saving
from .estimates import Attribute, Estimates
from .options import Options
from .statistics import Statistics
from .training import check_learned, gather


class NaiveBayes(Classifier):
    """Naive Bayes on any mix of numbers, categories and gaps.

    continuous: how numeric columns are modelled: "bins" chosen by description length, "quantile" or
        "uniform" bins, "gaussian", "kde" for kernel densities, or "categorical" for columns of codes.
    alpha: the count added to every category and bin in every class.
    priors: class probabilities, as a list in class order, a dict, or "uniform". By default, frequencies.
    ignore: columns to leave out.
    kinds: for single columns, one of the kinds above, "text" for word counts, or a list of cut points.
    bins: how many quantile or uniform bins.
    m: the weight of an m-estimate, which replaces `alpha`.
    value_priors: the m-estimate's probabilities, as {column: {value: probability}}. By default, uniform.
    ddof: 0 for a Gaussian's variance over n, or 1 for n - 1.
    unseen: a value not met in training is treated as missing, with a warning ("warn") or without
        ("ignore"); or it is refused ("error").
    informative_gaps: the columns in which a gap is a value of its own, or True for all.
    """

    _fitted: tuple[Statistics, Options] | None = None
    _made: tuple[Estimates, Estimates] | None = None  # as estimated, and with the temperature
    _temperature = 1.0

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
        informative_gaps: bool | Sequence[str | int] = False,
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
        self.informative_gaps = informative_gaps

    def _options(self) -> Options:
        return Options(*(getattr(self, name) for name in Options._fields)).checked()

    def fit(self, data: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table in one pass. `y` and `sample_weight` are names of its columns, or arrays."""
        return self._adopt_all(self._gather(table := as_table(data), y, sample_weight, None), table, sample_weight)

    def _gather(self, table: Table, y: Any, sample_weight: Any, known: Statistics | None) -> Statistics:
        return gather(table, y, sample_weight, self._options(), known)

    def _adopt_all(self, statistics: Statistics, table: Table, sample_weight: Any) -> Self:
        statistics, options = check_learned(statistics, table, sample_weight), self._options()
        self._made, self._fitted, self._temperature = (Estimates(statistics, options),) * 2, (statistics, options), 1.0
        if not self._scorer().used and (texts := [name for name, why in self.left_out_.items() if why == "identifier"]):
            message = f"No column is in use. If {quote(texts[0])} is free text, give it the kind 'text'."
            warnings.warn(message, FastBayesWarning, stacklevel=3)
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
        merged._fitted, merged._temperature = (mine.plus(theirs), options), self._temperature
        return merged

    def calibrate(self, data: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit `temperature_`, by which the evidence is divided, on rows that the model has not learned from."""
        (plain := copy.copy(self))._made = (estimates := self._estimates()[0],) * 2
        self._temperature = plain._on_labelled(data, y, sample_weight, None, calibrating.fit_temperature)
        self._made = estimates, estimates.tempered(self._temperature)
        return self

    def explain(self, data: Any, label: Any = None, against: Any = None) -> explaining.Contributions:
        """Each attribute's part in the log-odds of one class against another: by default, each row's two likeliest."""
        (table := as_table(data)).expect(self._scorer().used)
        run, found = table.attempt(
            lambda: (
                own := ScoringPass(self._scorer(), table, self.unseen),
                explaining.explain_table(own, label, against),
            )
        )
        self._warn_of_unseen(run)
        return found

    def plot(self, path: PathLike | None = None, columns: Sequence[str] = ()) -> Any:
        """Draw the distribution of each attribute, or of these, in each class. Returns the matplotlib figure."""
        from ...plots.attributes import draw_attributes

        chosen = by_name(dict.fromkeys(columns), list(self.attributes_), "columns") or self.attributes_
        return draw_attributes(
            {name: self.attributes_[name] for name in chosen}, self.classes_.tolist(), self.class_prior_, path
        )

    @property
    def temperature_(self) -> float:
        self._learned()
        return self._temperature

    @property
    def attributes_(self) -> dict[str, Attribute]:
        """What was learned of each column in use."""
        return self._estimates()[0].described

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
        return self._learned()[0].training()

    def _learned(self) -> tuple[Statistics, Options]:
        if self._fitted is None:
            raise self._refuse_unfitted()
        return self._fitted

    def _estimates(self) -> tuple[Estimates, Estimates]:
        if self._made is None:
            if not self._learned()[0].rows:
                raise self._refuse_unfitted()
            self._made = (plain := Estimates(*self._learned())), plain.tempered(self._temperature)
        return self._made

    def _scorer(self) -> Estimates:
        return self._estimates()[1]

    def _writer(self, to_file: bool, threshold: Any = None, costs: Any = None, explain: int | None = None) -> Writer:
        writer, scorer = super()._writer(to_file, threshold, costs), self._scorer()
        if not explain:
            return writer
        count = min(
            3 if explain is True else check_count(explain, "explain", 1, 10**6), len(explaining.names_of(scorer))
        )
        rule = decision_rule(scorer.classes, threshold, costs)

        def columns(scored: Scored) -> list[pa.Array]:
            chosen = scored.output.best if rule is None else rule(scored.output.scores)
            return writer.columns(scored) + explaining.top_reasons(scorer, scored, chosen, count)

        names = [f"{word}_{rank}" for rank in range(1, count + 1) for word in ("reason", "contribution")]
        return Writer(writer.names + names, columns, writer.never_null)

    def _without_identifiers(self) -> tuple[Statistics, Options]:
        statistics, options = self._learned()
        return statistics.without_identifiers(options.kinds_by_name(statistics.inputs, statistics.target)), options

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | {"_fitted": self._without_identifiers()} if self._fitted else state

    def _content(self) -> dict[str, Any]:
        self._scorer()  # a file is written only for a model that can score
        statistics, options = self._without_identifiers()
        return {
            "options": options._asdict(),
            "statistics": saving.to_content(statistics),
            "temperature": self._temperature,
        }

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        saved = content["options"]
        saved["kinds"] = {
            name: kind if isinstance(kind, str) else kind.tolist() for name, kind in saved["kinds"].items()
        }
        model = cls(**saved | {name: saved[name] or None for name in ("ignore", "kinds", "value_priors")})
        model._fitted = saving.from_content(content["statistics"]), model._options()
        model._temperature = check_share(content["temperature"], "The temperature", 2 * calibrating.GREATEST)
        require(model._temperature >= calibrating.LEAST, "the temperature")
        model._scorer()
        return model
