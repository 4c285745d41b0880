"""The whole fit: summarise the table, fit on its rows or on a sample of them, and then finish on all."""

import functools
import warnings

import numpy as np

from ...base.mergeable import Provenance
from ...errors import FastBayesWarning, InputError, TooLargeError, quote
from ...features.choosing import for_classifier
from ...features.discrete import summarise_by
from ...features.kinds import ARRAY_TARGET, TEXT
from ...features.schema import Schema
from ...features.summary import TableSummary
from ...features.training_table import TrainingTable, check_has_rows
from ...tables.cells import is_text
from .backfitting import Backfitter
from .design import INTERCEPT, Axes, TermDesign
from .examples import CodedExamples, PlacedExamples, planes_for
from .finishing import finish
from .likelihood import prior_loss
from .marginals import choose_columns, marginals_of
from .options import AdditiveOptions, listed_interactions, monotone_signs
from .parameters import AdditiveParameters
from .parts import CodedParts, TrainingParts
from .sampling import draw, sample_size, sampling_rates
from .selecting import InteractionSearch
from .state import FitState
from .tabulating import tabulate
from .weights import WeightSums
lazy from ...tables.spellings.recognising import is_date

MOST_CLASSES = 1000
_FIRST_SWEEPS = 8
_LAST_SWEEPS = 3
_LOOKED_AT = 50  # values of a column
_WORDS_IN_FREE_TEXT = 6  # on average
_MOST_HELD_CODES = 2**26  # past this, each pass reads the table again


def fit_additive(parts: TrainingParts, options: AdditiveOptions, provenance: Provenance) -> AdditiveParameters:
    summary = summarise_by(lambda guide: parts.add_up(TrainingTable.summarise, guide))
    check_has_rows(summary, provenance.origin, provenance.is_weighted)
    weight_scale = summary.weight_scale
    summary = for_classifier(summary)
    _check_classes(summary)
    schema = choose_columns(summary, options.columns)
    rows = CodedParts(parts, schema, weight_scale)
    _warn_of_hidden_evidence(summary, schema)

    size = sample_size(summary.rows, len(schema.features), planes_for(len(schema.classes)))
    if size >= summary.rows:
        batches = rows.collect()
        fitter = _fit_in_memory(batches.joined().reweighted(batches.weight_sums.scale), summary, schema, options)
    else:
        if parts.is_local and summary.rows * len(schema.features) <= _MOST_HELD_CODES:
            rows.hold()
        fitter = _fit_by_sample(rows, size, summary, schema, options)
    fitter.limit_extremes()
    return tabulate(fitter.state, schema, summary.class_weights)


def _check_classes(summary: TableSummary) -> None:
    target = quote(summary.target or ARRAY_TARGET)
    if len(summary.classes) == 1:
        raise InputError(
            f"The target {target} has only one class, {quote(summary.classes.values[0])}. It needs two or more."
        )
    if len(summary.classes) > MOST_CLASSES:
        raise TooLargeError(
            f"The target {target} has {len(summary.classes):,} classes, past the additive classifier's limit of "
            f"{MOST_CLASSES:,}. Group them, or fit NaiveBayes (--model naive-bayes on the command line)."
        )


def _fit_in_memory(
    examples: CodedExamples, summary: TableSummary, schema: Schema, options: AdditiveOptions
) -> Backfitter:
    signs = monotone_signs(options, schema)
    listed = listed_interactions(options, schema)
    axes = Axes(marginals_of(schema, summary), signs.keys())
    columns = [(axes.full(column),) for column in range(len(axes.marginals))]
    vocabularies = [len(feature.states or ()) for feature in schema.features.values() if feature.kind == TEXT]
    design = TermDesign(axes, [INTERCEPT, *columns], vocabularies)

    classes = len(schema.classes)
    class_weights = np.bincount(examples.labels, examples.weights, classes)
    state = FitState(design, PlacedExamples(examples, axes, classes), np.maximum(class_weights, 1e-3))
    fitter = Backfitter(state, prior_loss(class_weights), signs)
    fitter.sweep(_FIRST_SWEEPS)
    InteractionSearch(fitter, listed).run()
    fitter.sweep(_LAST_SWEEPS)
    return fitter


def _fit_by_sample(
    rows: CodedParts, size: int, summary: TableSummary, schema: Schema, options: AdditiveOptions
) -> Backfitter:
    rates = sampling_rates(summary.class_weights, size)
    batches = rows.collect(functools.partial(draw, rates=rates, seed=options.seed))
    sample = batches.joined()
    sample_scale = WeightSums.of(sample.weights)._replace(are_whole=batches.weight_sums.are_whole).scale
    fitter = _fit_in_memory(sample.reweighted(sample_scale), summary, schema, options)

    # Drawing the classes at different rates only moved the intercept.
    scale = batches.weight_sums.scale
    state = fitter.state
    state.rows.examples = sample.reweighted(scale / rates[sample.labels])
    state.use_rows(state.rows)
    state.shift_intercept(-np.log(rates))
    finish(fitter, summary.class_weights, scale, rows)
    return fitter


def _warn_of_hidden_evidence(summary: TableSummary, schema: Schema) -> None:
    """Free text and dates also differ from row to row. Words may be personal, so they must be asked for."""
    for name, counts in summary.categories.items():
        if schema.left_out.get(name) != "identifier" or not is_text(counts.type):
            continue
        values = counts.arrow[:_LOOKED_AT].to_pylist()
        if all(map(is_date, values)):
            looks_like, kind = "dates", "date"
        elif sum(len(value.split()) for value in values) >= _WORDS_IN_FREE_TEXT * len(values):
            looks_like, kind = "free text", "text"
        else:
            continue
        message = (
            f"Column {quote(name)} is left out as an identifier, but looks like {looks_like}. Give it the kind "
            f"{kind!r} to learn from it, or ignore it."
        )
        warnings.warn(message, FastBayesWarning, stacklevel=6)
