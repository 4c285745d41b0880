"""Linear regression."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.scoring.normalising import Form

from ..arguments import check_amount, check_choice, check_share
from ..atomic_write import PathLike
from ..base.model_files import require
from ..base.predictor import OutputOptions, Predictor, Writer, on_labelled_rows
from ..base.scorer import Scored
from ..base.scoring_pass import check_unseen_rule
from ..errors import InputError, quote
from ..evaluation import regression as evaluation
from ..features.schema import Schema, Training
from ..tables.cells import to_arrow, to_floats
from ..tables.opening import as_table
from ..tables.table import Table
from . import saving
from .design import Design
from .gathering import Reader
from .quantiles import error_variance, fit_quantile
from .scorer import Fit, Quantile
from .solution import Solution
from .statistics import Statistics
from .student import critical_value
from .summary import Summary, summarise

_MOST_HELD_CELLS = 2**26  # past this, each pass of a quantile fit reads the table again


class _Settings(NamedTuple):
    quantile: float | None
    intercept: bool
    ridge: float


class LinearRegression(Predictor):
    """Predicts a number from numbers and categories. Rows with gaps are left out of a fit, and get no prediction.

    loss: "squared", or "absolute" for the median or another `quantile`.
    ridge: the penalty on the summed squares of all coefficients but the intercept.
    ignore: columns to leave out. kinds: {column: "categorical"}, for numeric codes.
    unseen: a category not met in training gives no prediction, with a warning ("warn") or without ("ignore"); or it
        is refused ("error").
    """

    _estimator_type = "regressor"
    _output_options = frozenset({"interval"})
    _fitted: tuple[Statistics, _Settings, Quantile | None] | None = None
    _cached_scorer: Fit | None = None

    def __init__(
        self,
        loss: str = "squared",
        *,
        quantile: float | None = None,
        fit_intercept: bool = True,
        ridge: float = 0.0,
        ignore: Any = None,
        kinds: Any = None,
        unseen: str = "warn",
    ) -> None:
        self.loss = loss
        self.quantile = quantile
        self.fit_intercept = fit_intercept
        self.ridge = ridge
        self.ignore = ignore
        self.kinds = kinds
        self.unseen = unseen

    def _settings(self) -> _Settings:
        squared = check_choice(self.loss, "The loss", ["squared", "absolute"]) == "squared"
        check_unseen_rule(self.unseen)
        if self.quantile is not None if squared else self.ridge:
            raise InputError("A quantile belongs to the loss 'absolute', and ridge to the loss 'squared'.")
        quantile = None if squared else check_share(0.5 if self.quantile is None else self.quantile, "The quantile")
        return _Settings(quantile, bool(self.fit_intercept), check_amount(self.ridge, "ridge"))

    def fit(self, data: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` and `sample_weight` are names of columns, or arrays. Squared error takes one pass."""
        settings, table, quantile = self._settings(), as_table(data), None
        reader = Reader(
            table.rereadable() if settings.quantile else table, y, sample_weight, self.ignore, self.kinds, None
        )
        _check_learned(statistics := reader.gather(2 if settings.quantile else 1), table, sample_weight)
        solution = Solution(statistics, *settings[1:])
        if settings.quantile:
            held = (
                list(_chunks(reader, statistics))
                if statistics.rows * len(statistics.inputs) <= _MOST_HELD_CELLS
                else None
            )
            problem = (lambda: held or _chunks(reader, statistics)), solution, settings.quantile
            quantile = Quantile(beta := fit_quantile(*problem), error_variance(*problem, beta))
        self._cached_scorer, self._fitted = Fit(solution, quantile), (statistics, settings, quantile)
        return self

    @property
    def partial_fit(self) -> Any:
        """`partial_fit(data, y, sample_weight=None)` learns from more rows. Only squared error has it."""
        if self.loss != "squared":
            raise AttributeError("partial_fit needs the loss 'squared': a quantile depends on all rows at once.")
        return self._add_rows

    def _add_rows(self, data: Any, y: Any, sample_weight: Any = None) -> Self:
        settings, known = self._settings(), self._additive() if self._fitted else None
        self._cached_scorer, self._fitted = (
            None,
            (self._gather(as_table(data), y, sample_weight, known), settings, None),
        )
        return self

    def _gather(self, table: Table, y: Any, sample_weight: Any, known: Statistics | None) -> Statistics:
        return Reader(table, y, sample_weight, self.ignore, self.kinds, known).gather()

    def _layout_of(self, statistics: Statistics) -> Statistics:
        """Statistics of no rows, which hold every part of a table to the same kinds of column."""
        blank = {name: np.zeros_like(getattr(statistics, name)) for name in ("triangle", "sums", "pairs")}
        return replace(statistics, rows=0, incomplete=0, missing=Counter(), **blank)

    def _adopt_all(self, statistics: Statistics, table: Table, sample_weight: Any) -> Self:
        _check_learned(statistics, table, sample_weight)
        self._cached_scorer, self._fitted = None, (statistics, self._settings(), None)
        return self

    def merge(self, other: "LinearRegression") -> Self:
        """A new model, as if fitted on the rows of both. It takes this one's arguments."""
        if not isinstance(other, LinearRegression):
            raise InputError(f"A LinearRegression merges with another, not with {quote(other)}.")
        merged = type(self)(**self.get_params())
        merged._fitted = self._additive().plus(other._additive()), self._settings(), None
        return merged

    def _additive(self) -> Statistics:
        if self._fitted is None:
            raise self._refuse_unfitted()
        if self._fitted[2] is not None:
            raise InputError("A quantile fit cannot be added to, since it depends on all rows at once. Fit again.")
        return self._fitted[0]

    def _scorer(self) -> Fit:
        if self._cached_scorer is None:
            if self._fitted is None or not self._fitted[0].rows:
                raise self._refuse_unfitted()
            self._cached_scorer = Fit(Solution(self._fitted[0], *self._fitted[1][1:]), self._fitted[2])
        return self._cached_scorer

    @property
    def coef_(self) -> Floats:
        """In the order of `coef_names_`: of the columns, with each level but a column's first."""
        return self._scorer().coefficients[self._scorer().listed]

    @property
    def coef_names_(self) -> list[str]:
        return [self._scorer().names[term] for term in self._scorer().listed]

    @property
    def intercept_(self) -> float:
        return float(self._scorer().coefficients[0])

    @property
    def left_out_(self) -> dict[str, str]:
        """Columns and levels without a coefficient: "ignored", "identifier", "constant" or "collinear"."""
        return dict(self._scorer().left_out)

    @property
    def training_(self) -> Training:
        """`unlabelled` counts all rows that were left out for a gap."""
        own = self._scorer().solution.statistics
        return Training(own.rows, own.incomplete, {name or own.target or "y": n for name, n in own.missing.items()})

    def summary(self, level: float = 0.95) -> Summary:
        return summarise(self._scorer(), check_share(level, "The level"))

    def predict(self, data: Any) -> Floats:
        """NaN for a row with a gap or an unseen category."""
        return self._score(data, Form.PROBABILITIES).scores[0]

    def predict_interval(self, data: Any, level: float = 0.95) -> Floats:
        """As (rows, 2): the bounds within which a new row's target falls with this probability."""
        from ..base.streaming import score_batches

        bounds = score_batches(self, data, interval=level).read_all()
        return np.column_stack([to_floats(bounds[name].combine_chunks()) for name in ("lower", "upper")])

    def score(self, data: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R² on rows with known targets. A row without a prediction counts as getting the training mean."""
        weight, *_, total = self._scorer().solution.statistics.triangle[0]
        measure = functools.partial(evaluation.measure_regression, fallback=total / weight)
        return on_labelled_rows(self, data, y, sample_weight, measure).r_squared

    def plot(self, path: PathLike | None = None, data: Any = None, y: Any = None) -> Any:
        """Draw the fit and the residuals on some data or, without any, the coefficients. Returns the figure."""
        from ..plots.regression import draw_coefficients, draw_fit

        return (
            draw_coefficients(self.summary(), path)
            if data is None
            else on_labelled_rows(self, data, y, None, lambda run, labelled: draw_fit(run, labelled, path))
        )

    def _schema(self) -> Schema:
        return self._scorer().schema

    def _writer(self, options: OutputOptions, to_file: bool) -> Writer:
        fit, interval = self._scorer(), options.interval
        if interval is not None and fit.quantile:
            raise InputError("Prediction intervals need squared error. Fit a low and a high quantile in their place.")
        reach = (
            None
            if interval is None
            else critical_value(check_share(interval, "The interval's level"), fit.solution.freedom)
        )

        def columns(scored: Scored) -> list[pa.Array]:
            found = [middle := scored.output.scores[0]]
            if reach is not None:
                found += [middle - (half := reach * fit.deviations(scored.batch)), middle + half]
            return [to_arrow(own, ~np.isnan(middle) if scored.impossible else None) for own in found]

        return Writer(["prediction", *["lower", "upper"] * (reach is not None)], columns)

    def _content(self) -> dict[str, Any]:
        fit = self._scorer()
        assert self._fitted is not None
        settings = dict(zip(("quantile", "fit_intercept", "ridge"), self._fitted[1])) | {
            "loss": "absolute" if fit.quantile else "squared"
        }
        return {
            "options": self.get_params() | settings,
            "statistics": saving.to_content(fit.solution.statistics),
            "quantile": fit.quantile,
        }

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        model, statistics, quantile = cls(**content["options"]), saving.from_content(content["statistics"]), None
        if model._settings().quantile:
            quantile = Quantile(content["quantile"][0].astype(float), float(content["quantile"][1]))
            require(
                quantile.coefficients.shape == (len(statistics.triangle) - 1 + len(statistics.sums),),
                "the coefficients",
            )
        model._fitted = statistics, model._settings(), quantile
        model._scorer()
        return model


def _check_learned(statistics: Statistics, table: Table, sample_weight: Any) -> None:
    if not statistics.rows:
        most = statistics.missing.most_common(1)
        worst = "".join(f" Column {quote(name or statistics.target or 'y')} has {n:,} gaps." for name, n in most)
        weighted = " and with a weight above zero" * (sample_weight is not None)
        raise InputError(f"There are no rows without gaps{weighted} in {table.origin}: nothing to learn from.{worst}")


def _chunks(reader: Reader, statistics: Statistics) -> Iterator[tuple[Design, Floats]]:
    """The rows without gaps, times their weights."""
    for batch, answers, weights in reader.read():
        (design, complete), y = Design.of(batch, statistics.levels), to_floats(answers.numbers(0))
        if len(weights):
            design, y = design._replace(weights=weights), y * weights
        if (complete := complete & ~np.isnan(y)).any():
            yield (design, y) if complete.all() else (design.take(complete), y[complete])
