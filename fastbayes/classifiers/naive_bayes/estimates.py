"""From statistics to probabilities: the decisions that belong to naive Bayes."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ...errors import InputError, quote
from ...features.choosing import choose_schema, for_classifier
from ...features.kinds import KDE, TEXT
from ...features.schema import Schema
from ...features.summary import TableSummary
from ...statistics.categories import CategoryCounts
from ...statistics.detail import settled
from ...statistics.moments import Moments
from ...tables.matching import by_name
from ...tables.types import Label
from ..terms.packing import check_table_size
from ..terms.parameters import Gaussians, Lookup, SumOfTerms
from .densities import estimate_density
from .options import NaiveBayesOptions, Smoothing, align
from .smoothing import log_shares
from .statistics import NaiveBayesStatistics

ValuePriors = dict[str, dict[Label, float]]


def estimate(statistics: NaiveBayesStatistics, options: NaiveBayesOptions) -> SumOfTerms:
    summary = statistics.summary if statistics.is_format_1 else for_classifier(statistics.summary)
    prior = options.prior(summary.classes, summary.class_weights)
    value_priors: ValuePriors = {}
    if options.smoothing.value_priors:
        value_priors = by_name(options.smoothing.value_priors, summary.inputs, "value_priors")
        summary = _with_all_values(summary, value_priors)
    schema = choose_schema(summary, options.columns)

    has_tables = summary.categories or summary.histograms or summary.words
    lookups = _estimate_tables(schema, options.smoothing, value_priors) if has_tables else {}
    for name in summary.histograms:
        if name in schema.features and schema.features[name].kind == KDE:
            histogram = settled(summary.histograms[name])
            density = estimate_density(histogram, options.smoothing.alpha, stretched=statistics.is_format_1)
            if density is not None:
                lookups[name] = density
    check_table_size(lookups, len(summary.classes))
    gaussians = _estimate_gaussians(summary.moments, schema, options.ddof)

    if len(lookups) + len(gaussians.names) < len(schema.features):
        varying = {*lookups, *gaussians.names}
        schema = schema.without([name for name in schema.features if name not in varying], "constant")
    model = SumOfTerms(schema, prior, lookups, gaussians, statistics.temperature)
    return _with_informative_gaps(model, summary, options) if options.informative_gaps else model


def _with_all_values(summary: TableSummary, value_priors: ValuePriors) -> TableSummary:
    """A value that has a prior is a category, even if no row had it."""
    categories = dict(summary.categories)
    for name, shares in value_priors.items():
        if name in summary.withheld:
            continue
        if name not in categories:
            raise InputError(f"value_priors are for categorical columns, and {quote(name)} is not one.")
        known = categories[name].states().matcher
        absent = [value for value in shares if known.find(value) is None]
        if absent:
            counts = np.zeros((len(absent), len(summary.classes)))
            unmet = CategoryCounts(absent, pa.array(absent).type, counts, np.zeros(len(absent), np.int64))
            categories[name] = categories[name].plus(unmet, name)
    return replace(summary, categories=categories)


def _estimate_tables(schema: Schema, smoothing: Smoothing, value_priors: ValuePriors) -> dict[str, Lookup]:
    """Of the categorical, binned and text columns."""
    counts = {name: feature.counts for name, feature in schema.features.items() if feature.counts is not None}
    if not counts:
        return {}
    sizes = [len(table) for table in counts.values()]
    if smoothing.m is None:
        smoothed = np.concatenate(list(counts.values())) + smoothing.alpha
    else:
        for name, table in counts.items():
            shares: Floats | float = 1 / len(table)
            states = schema.features[name].states
            if name in value_priors and states is not None:
                shares = align(value_priors[name], states, f"value_priors of {quote(name)}", "value")[:, None]
            counts[name] = table + smoothing.m * shares
        smoothed = np.concatenate(list(counts.values()))
    return dict(zip(counts, map(Lookup, log_shares(smoothed, sizes))))


def _estimate_gaussians(moments: Moments, schema: Schema, ddof: int) -> Gaussians:
    """Of the columns that vary. A class that lacks a spread or a mean borrows the column's."""
    if not moments.names:
        return Gaussians.none(len(schema.classes))
    overall = moments.overall()
    varies = (overall.low < overall.high) & (overall.squares > 0)
    if schema.left_out or not varies.all():
        moments = moments.of_columns(
            [name for name in np.array(moments.names, object)[varies] if name in schema.features]
        )
        overall = moments.overall()

    weight, mean, squares, low, high = moments.by_class
    has_spread = (low < high) & (weight > ddof) & (squares > 0)
    overall_freedom = np.where(overall.weight > ddof, overall.weight - ddof, overall.weight)
    freedom = np.where(has_spread, weight - ddof, overall_freedom)
    variance = np.where(has_spread, squares, overall.squares) / freedom
    return Gaussians(moments.names, np.where(weight > 0, mean, overall.mean), variance)


def _with_informative_gaps(model: SumOfTerms, summary: TableSummary, options: NaiveBayesOptions) -> SumOfTerms:
    """In the chosen columns, if they had any, a missing value is smoothed as one more category."""
    chosen = options.informative_gaps
    names = (
        summary.inputs
        if isinstance(chosen, bool)
        else by_name(dict.fromkeys(chosen), summary.inputs, "informative_gaps")
    )
    lookups = dict(model.lookups)
    if_present = np.zeros_like(model.gaussians.mean)
    if_missing = np.zeros_like(model.gaussians.mean)
    for name in names:
        feature = model.schema.features.get(name)
        if feature is None or feature.kind == TEXT or not summary.missing[name]:
            continue
        values = 1 + (1 if feature.states is None else len(feature.states))
        share = _share_missing(summary, name, values, options.smoothing)
        with np.errstate(divide="ignore"):
            log_missing = np.log(share)
            log_present = np.log1p(-np.minimum(share, 1))
        if name in lookups:
            lookups[name] = lookups[name]._replace(values=lookups[name].values + log_present, if_missing=log_missing)
        else:
            place = list(model.gaussians.names).index(name)
            if_present[:, place] = log_present
            if_missing[:, place] = log_missing
    gaussians = model.gaussians._replace(if_present=if_present, if_missing=if_missing)
    return model._replace(lookups=lookups, gaussians=gaussians)


def _share_missing(summary: TableSummary, name: str, values: int, smoothing: Smoothing) -> Floats:
    """In each class. `values` counts the missing one."""
    if name in summary.categories:
        present = summary.categories[name].counts.sum(axis=0)
    elif name in summary.histograms:
        present = summary.histograms[name].counts.sum(axis=0)
    else:
        present = summary.moments.of_columns([name]).by_class.weight[:, 0]
    added = smoothing.added_to_each(values)
    missing = np.maximum(summary.class_weights - present, 0) + added
    total = summary.class_weights + added * values
    with np.errstate(invalid="ignore"):
        return np.where(total > 0, missing / total, 1 / values)
