"""CategoricalNB."""

from collections.abc import Sequence
from itertools import pairwise
from types import MappingProxyType

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.tallies import Tally
from fastbayes_kernels.scoring.normalising import Output

from ...base.mergeable import Statistics
from ...base.model_files import Content
from ...base.scorer import Scored
from ...base.summary_contents import summary_from_format_1
from ...errors import InputError, TooLargeError, quote
from ...features.choosing import choose_schema
from ...features.kinds import CATEGORICAL, ColumnOptions
from ...features.schema import Feature, Schema
from ...statistics.categories import MOST_CATEGORIES, CategoryCounts, check_cells
from ...tables.batch import Batch
from ...tables.cells import is_text, to_floats
from ...tables.states import States
from ..naive_bayes.smoothing import log_shares
from ..terms.packing import padded_width
from ..terms.parameters import Gaussians, Lookup, SumOfTerms
from ..terms.scorer import TermScorer
from .base import DiscreteNB, TermsAndAttributes, as_numbers

_COLUMNS = ColumnOptions(CATEGORICAL)
_NEGATIVE = "Negative values in data passed to CategoricalNB (input X)"


class CategoricalNB(DiscreteNB[Statistics, TermsAndAttributes]):
    """scikit-learn's class, for columns of the codes 0, 1, 2 and so on.

    A fraction is cut off. NaN is a missing value, and so, with a warning, is a code past the known ones.

    Parameters
    ----------
    alpha : float
        The count that is added to each category.
    force_alpha : bool
        Unless it is set, `alpha` is at least 1e-10.
    fit_prior : bool
        Whether the probabilities of the classes are their frequencies, or uniform.
    class_prior : array of shape (classes,), optional
        The probabilities of the classes, in place of those.
    min_categories : int or array of shape (columns,), optional
        How many categories each column has at least.

    Attributes
    ----------
    category_count_, feature_log_prob_ : list of arrays of shape (classes, categories)
        For each column, the counts and the logarithms of the probabilities.
    class_log_prior_ : array of shape (classes,)
        The logarithms of the probabilities of the classes.
    n_categories_ : array of shape (columns,)
        How many categories each column has.

    Examples
    --------
    >>> import fastbayes as fb
    >>> fb.CategoricalNB().fit([[0], [0], [1], [2]], ["a", "a", "b", "b"]).predict([[2]]).tolist()
    ['b']
    """

    _statistics_class = Statistics
    _input_tags = MappingProxyType({"allow_nan": True, "categorical": True, "positive_only": True})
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
        class_prior: ArrayLike | None = None,
        min_categories: ArrayLike | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.min_categories = min_categories

    def _column_options(self) -> ColumnOptions:
        return _COLUMNS

    def finalise(self, statistics: Statistics) -> TermsAndAttributes:
        summary = statistics.summary
        classes = len(summary.classes)
        schema = choose_schema(summary, _COLUMNS)
        counted = {name: summary.categories[name] for name in schema.features}
        self._check_numeric(schema, {name for name, counts in counted.items() if not is_text(counts.type)})
        codes = [_codes_of(name, counts) for name, counts in counted.items()]
        sizes = self._sizes(schema, codes)
        check_cells(int(sizes.sum()), padded_width(classes))

        starts = np.append(0, sizes.cumsum())
        places = np.concatenate([start + column.astype(np.int64) for start, column in zip(starts, codes)])
        counts = np.zeros((starts[-1], classes))
        np.add.at(counts, places, np.concatenate([column.counts for column in counted.values()]))
        tables = dict(zip(counted, (counts[start:end] for start, end in pairwise(starts.tolist()))))
        logs = dict(zip(counted, log_shares(counts + self._checked_alpha(), sizes.tolist())))
        prior = self._prior(summary.class_weights)

        states = {size: States(range(size), pa.int64()) for size in set(sizes.tolist())}
        features = {name: Feature(CATEGORICAL, states[len(table)], table) for name, table in tables.items()}
        lookups = {name: Lookup(values.copy()) for name, values in logs.items()}
        terms = SumOfTerms(schema._replace(features=features), prior, lookups, Gaussians.none(classes))

        left_out = np.empty((0, classes))
        with np.errstate(divide="ignore"):
            attributes = {
                "category_count_": [tables.get(name, left_out).T for name in schema.inputs],
                "feature_log_prob_": [logs.get(name, left_out).T for name in schema.inputs],
                "n_categories_": np.array([len(tables.get(name, left_out)) for name in schema.inputs]),
                "class_log_prior_": np.log(prior),
            }
        return TermsAndAttributes(terms, attributes)

    def _sizes(self, schema: Schema, codes: Sequence[Floats]) -> Integers:
        """How many categories each feature has."""
        least = np.asarray(0 if self.min_categories is None else self.min_categories)
        if least.dtype.kind not in "iu":
            raise InputError(f"'min_categories' should have integral type, not {least.dtype}.")
        if least.ndim:
            if least.shape != (len(schema.inputs),):
                raise InputError(f"'min_categories' should have shape ({len(schema.inputs)},), not {least.shape}.")
            least = least[[name in schema.features for name in schema.inputs]]

        sizes = np.maximum([column.max() + 1 for column in codes], least)
        if sizes.max() > MOST_CATEGORIES:
            name = list(schema.features)[sizes.argmax()]
            raise TooLargeError(f"Column {quote(name)} has codes past the limit of {MOST_CATEGORIES:,}.")
        return sizes.astype(np.int64)

    def _make_scorer(self) -> TermScorer:
        return _TruncatingScorer(self._parameters().terms)

    @classmethod
    def _upgraded(cls, content: Content, version: int) -> Content:
        return content | {"summary": summary_from_format_1(content["statistics"])}


def _codes_of(name: str, counts: CategoryCounts) -> Floats:
    codes = np.trunc(as_numbers(counts.values, f"Column {quote(name)}"))
    if codes.min() < 0:
        raise InputError(f"{_NEGATIVE}: {codes.min():g} in column {quote(name)}.")
    return codes


class _TruncatingScorer(TermScorer):
    def score_batch(self, batch: Batch, output: Output) -> Scored:
        """Fractions are rare, so a column is looked at only once the kernel has failed to match it."""
        scored = super().score_batch(batch, output)
        unseen = scored.tallies[:, Tally.UNSEEN]
        if not unseen.any():
            return scored

        columns = list(batch.columns)
        for position in np.flatnonzero(unseen).tolist():
            codes = np.trunc(to_floats(batch.numbers(position))) + 0.0
            for row in np.flatnonzero(codes < 0).tolist():
                raise InputError(f"{_NEGATIVE}: {batch.name_cell(position, row).removesuffix(',')}.")
            if not np.array_equal(codes, to_floats(batch.numbers(position)), equal_nan=True):
                columns[position] = codes
        return super().score_batch(Batch(columns, batch.names, batch.start, batch.place), output)
