"""The additive classifier."""

from collections.abc import Callable
from typing import Self

from ...base.classifier import Classifier
from ...base.mergeable import Provenance
from ...base.scikit_learn import accepts_x
from ...base.scoring_pass import UnseenRule, check_unseen_rule
from ...features.kinds import ColumnKeys
from ...features.schema import Schema
from ...features.targets import require_target
from ...tables.types import ColumnLike, TableLike
from ..terms.scorer import TermScorer
from .options import AdditiveKinds, AdditiveOptions, Interactions, Monotone, read_options
from .parameters import AdditiveParameters
lazy from ...features.kinds import ColumnOptions
lazy from .fitting import fit_additive
lazy from .parts import LocalParts, TrainingParts


class AdditiveClassifier(Classifier):
    """Log-odds as a sum of looked-up terms: one for each column, and for the pairs and triples that the data earn.

    The terms are fitted together, so related columns are not counted twice. Each term's smoothness is learned from the
    training rows, so it needs no tuning and no held-out rows.

    Parameters
    ----------
    interactions : "auto", "none" or list of tuples
        Let the fit find them, have none, or have just these pairs and triples of columns.
    monotone : dict, optional
        For some numeric columns, 1 or -1: the probability of the second of two classes never falls, or never rises, as
        that column grows.
    ignore : list of str or int, optional
        Columns to leave out, by name or position.
    kinds : dict, optional
        For single columns: "categorical" for numeric codes, "text" for free text, "number" or "date" to read the column
        as such, or a list of cut points.
    seed : int
        For the sample on which the terms of a large table are chosen. A table of up to 200,000 rows needs none.
    unseen : {"warn", "ignore", "error"}
        A value not met in training adds nothing, with a warning or without; or it is refused.

    Examples
    --------
    >>> import fastbayes as fb
    >>> switches = {"up": [0, 0, 1, 1] * 20, "down": [0, 1, 0, 1] * 20, "light": ["off", "on", "on", "off"] * 20}
    >>> fb.AdditiveClassifier().fit(switches, "light").predict({"up": 1, "down": 0}).tolist()
    ['on']
    """

    _fitted_parameters: AdditiveParameters | None = None

    def __init__(
        self,
        interactions: Interactions = "auto",
        monotone: Monotone | None = None,
        ignore: ColumnKeys | None = None,
        kinds: AdditiveKinds | None = None,
        *,
        seed: int = 0,
        unseen: UnseenRule = "warn",
    ) -> None:
        self.interactions = interactions
        self.monotone = monotone
        self.ignore = ignore
        self.kinds = kinds
        self.seed = seed
        self.unseen = unseen

    def _options(self) -> AdditiveOptions:
        check_unseen_rule(self.unseen)
        return read_options(self.interactions, self.monotone, self.ignore, self.kinds, self.seed)

    @accepts_x
    def fit(self, data: TableLike, y: ColumnLike, sample_weight: ColumnLike | None = None) -> Self:
        """Learn from a table, which may be larger than memory. Rows without a class are left out.

        Parameters
        ----------
        data : table
            A file, a folder, a DataFrame, an Arrow stream, a dict of columns or a 2-D array.
        y : str or array
            The classes, or the column that holds them.
        sample_weight : str or array, optional
            How many rows each row stands for, or the column that holds that.

        Returns
        -------
        self

        Examples
        --------
        >>> import fastbayes as fb
        >>> days = {"sky": ["sun", "sun", "rain"], "play": ["yes", "no", "no"], "count": [40, 10, 50]}
        >>> fb.AdditiveClassifier().fit(days, "play", "count").predict({"sky": "sun"}).tolist()
        ['yes']
        """
        require_target(y)
        table = self._table(data).rereadable()
        provenance = Provenance(table.origin, sample_weight is not None, is_rereadable=True)
        return fit_in_passes(self, lambda columns: LocalParts(table, y, sample_weight, columns), provenance)

    def _parameters(self) -> AdditiveParameters:
        if self._fitted_parameters is None:
            raise self._refuse_unfitted()
        return self._fitted_parameters

    def _schema(self) -> Schema:
        return self._parameters().schema

    def _make_scorer(self) -> TermScorer:
        return TermScorer(self._parameters().model)


def fit_in_passes[Model: AdditiveClassifier](
    model: Model, open_parts: Callable[[ColumnOptions], TrainingParts], provenance: Provenance
) -> Model:
    """Fit on rows that may lie anywhere. Nothing changes until all that can fail is done."""
    options = model._options()
    model._fitted_parameters = fit_additive(open_parts(options.columns), options, provenance)
    model._cached_scorer = None
    return model
