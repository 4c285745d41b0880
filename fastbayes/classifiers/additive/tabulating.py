"""From a finished fit to its parameters, as plain data."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fastbayes_kernels.additive.backfitting import CoefficientField
from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

from ...features.kinds import TEXT
from ...features.schema import Schema
from ..terms.parameters import Gaussians, Interaction, Lookup, SumOfTerms
from .axes import FitAxis
from .parameters import AdditiveParameters, Support
from .state import FitState


def tabulate(state: FitState, schema: Schema, class_weights: Floats) -> AdditiveParameters:
    design = state.design
    intercept = _by_class(state.values[:, design.cells_of(design.intercept)])[0]
    lookups = {}
    supports: dict[tuple[str, ...], Support] = {}

    texts = [name for name, feature in schema.features.items() if feature.kind == TEXT]
    for term, name in enumerate(texts):
        lookups[name], supports[name,] = _tabulate_words(state, term, schema.features[name].counts)
    for column, marginal in enumerate(design.axes.marginals):
        lookups[marginal.name], supports[marginal.name,], mean = _tabulate_column(state, column)
        intercept = intercept + mean

    terms_by_columns = defaultdict(list)
    for term in design.interactions:
        terms_by_columns[design.axes.columns_of(design.keys[term])].append(term)
    interactions = []
    for terms in terms_by_columns.values():
        interaction, support = _tabulate_interaction(state, terms)
        interactions.append(interaction)
        supports[interaction.names] = support

    total_weight = float(class_weights.sum())
    prior = class_weights / total_weight
    in_order = {name: lookups[name] for name in schema.features}
    model = SumOfTerms(schema, prior, in_order, Gaussians.none(len(prior)), 1.0, interactions, intercept)
    return AdditiveParameters(model, supports, total_weight)


def _by_class(values: Floats) -> Floats:
    """From (planes, ...) to (..., classes)."""
    centred = np.concatenate([np.zeros_like(values), values]) if len(values) == 1 else values - values.mean(axis=0)
    return np.ascontiguousarray(np.moveaxis(centred, 0, -1))


def _posterior_variances(state: FitState, term: int) -> Floats:
    """(planes, the term's coefficients), given the other terms."""
    coefficients = state.design.coefficients_of(term)
    return 1 / (state.coefficients[CoefficientField.CURVATURE, :, coefficients] + 1 / state.variances[coefficients])


def _stderr_by_code(variances: Floats, places: Integers, gap: int | None) -> Floats:
    """From (planes, places) to (codes, classes)."""
    planes = len(variances)
    stderr = np.zeros((FIRST_CODE + len(places), max(2, planes)))
    stderr[FIRST_CODE:, -planes:] = np.sqrt(variances[:, places]).T
    if gap is not None:
        stderr[MISSING, -planes:] = np.sqrt(variances[:, gap])
    return stderr


def _tabulate_words(state: FitState, term: int, counts: Floats | None) -> tuple[Lookup, Support]:
    assert counts is not None
    values = _by_class(state.values[:, state.design.cells_of(term)])
    stderr = _stderr_by_code(_posterior_variances(state, term), np.arange(len(values)), None)
    return Lookup(values), Support(np.append(np.zeros(FIRST_CODE), counts.sum(axis=1)), stderr)


def _tabulate_column(state: FitState, column: int) -> tuple[Lookup, Support, Floats]:
    """Also the mean over the training rows, which is taken out of the term."""
    design = state.design
    term = design.term_of_column(column)
    axis = design.axes[design.keys[term][0]]
    marginal = design.axes.marginals[column]
    values = _by_class(state.values[:, design.cells_of(term)])
    mean = axis.shares @ values
    values -= mean

    variances = _posterior_variances(state, term)
    if axis.basis is not None:
        variances = variances @ (axis.basis**2).T
    gap = axis.size - 1 if marginal.gap_weight else None
    weights = np.append(np.zeros(FIRST_CODE), marginal.weights)
    weights[MISSING] = marginal.gap_weight
    lookup = Lookup(values[axis.groups], None if gap is None else values[gap])
    return lookup, Support(weights, _stderr_by_code(variances, axis.groups, gap)), mean


def _tabulate_interaction(state: FitState, terms: Sequence[int]) -> tuple[Interaction, Support]:
    """The sum of some terms of the same columns, on the finest of their axes."""
    design = state.design
    axes = design.axes
    key = tuple(max(numbers, key=axes.sizes.__getitem__) for numbers in zip(*(design.keys[term] for term in terms)))
    values = np.zeros((state.rows.planes, *axes.shape_of(key)))
    for term in terms:
        table = state.values[:, design.cells_of(term)].reshape(-1, *axes.shape_of(design.keys[term]))
        places = [_coarser_places(axes[fine], axes[coarse]) for fine, coarse in zip(key, design.keys[term])]
        values += table[np.ix_(np.arange(len(table)), *places)]

    by_row = np.tile(state.weights, (state.rows.planes, 1))
    weights = state.rows.sum_by_cell(design.with_keys([key], with_words=False), by_row, by_row)[0, 0]
    weights = weights.reshape(values.shape[1:])
    values = _by_class(values)
    for position, number in enumerate(key):
        axis = axes[number]
        # A value that training never met gets the mean of those that it did.
        values = _by_code(values, position, axis, np.tensordot(values, axis.shares, (position, 0)))
        weights = _by_code(weights, position, axis, np.zeros_like(weights.take(0, position)))
    names = tuple(axes.marginals[column].name for column in axes.columns_of(key))
    return Interaction(names, tuple(axes[number].groups for number in key), values), Support(weights, None)


def _coarser_places(fine: FitAxis, coarse: FitAxis) -> Integers:
    places = np.full(fine.size, coarse.size - 1)  # which stays only for a gap
    places[fine.groups] = coarse.groups
    return places


def _by_code(table: Floats, position: int, axis: FitAxis, if_unknown: Floats) -> Floats:
    """With one of its axes laid out like codes: MISSING, UNKNOWN, and then the groups."""
    has_gap = axis.size > axis.group_count
    if_missing = table.take(axis.size - 1, position) if has_gap else if_unknown
    of_groups = table.take(np.arange(axis.group_count), position)
    return np.concatenate([np.stack([if_missing, if_unknown], position), of_groups], position)
