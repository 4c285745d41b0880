"""What the training rows show of each column alone."""

import math
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from ...features.choosing import choose_schema
from ...features.kinds import TEXT, ColumnOptions
from ...features.schema import Feature, Schema
from ...features.summary import TableSummary
from ...statistics.detail import settled
from ...statistics.histogram import Histogram
from ...tables.states import Bins, States

_FEWEST_USES = 2 - 1e-9  # of a word. One that occurs once teaches nothing, and may be a name
_MOST_WORDS = 100_000
_FARTHEST = 4  # deviations from the mean. A value beyond counts as there


class Marginal(NamedTuple):
    """Of a categorical or binned column."""

    name: str
    weights: Floats  # of each state
    gap_weight: float
    means: Floats | None  # of each bin's numbers, in any unit. Categories have none


def choose_columns(summary: TableSummary, options: ColumnOptions) -> Schema:
    """Without the columns that never vary, and without rare words."""
    schema = choose_schema(summary, options)
    features = dict(schema.features)
    constant = []
    for name, feature in schema.features.items():
        if feature.kind == TEXT:
            features[name] = _with_common_words(feature)
            if not len(features[name].states or ()):
                constant.append(name)
        elif np.count_nonzero(_state_weights(feature)) + bool(summary.missing[name]) < 2:
            constant.append(name)
    return schema._replace(features=features).without(constant, "constant")


def _state_weights(feature: Feature) -> Floats:
    assert feature.counts is not None
    return feature.counts.sum(axis=1)


def _with_common_words(feature: Feature) -> Feature:
    assert feature.states is not None and feature.counts is not None
    uses = _state_weights(feature)
    commonest = np.argsort(-uses, kind="stable")[:_MOST_WORDS]
    kept = np.sort(commonest[uses[commonest] >= _FEWEST_USES])
    return feature._replace(states=States.from_arrow(feature.states.arrow.take(kept)), counts=feature.counts[kept])


def marginals_of(schema: Schema, summary: TableSummary) -> list[Marginal]:
    """Of the features other than free text, in their order."""
    total = float(summary.class_weights.sum())
    marginals = []
    for name, feature in schema.features.items():
        if feature.kind == TEXT:
            continue
        weights = _state_weights(feature)
        gap_weight = max(total - float(weights.sum()), 1e-9 * total) if summary.missing[name] else 0.0
        means = _bin_means(summary.histograms[name], feature.states) if isinstance(feature.states, Bins) else None
        marginals.append(Marginal(name, weights, gap_weight, means))
    return marginals


def _bin_means(histogram: Histogram, bins: Bins) -> Floats:
    """In deviations from the column's mean."""
    cells = settled(histogram).cells
    weights = cells[:, COUNTS:] @ np.ones(cells.shape[1] - COUNTS)  # far faster than a sum along a short axis
    if histogram.cuts is not None:  # between the user's cuts there may be no rows
        cells = cells[weights > 0]
        weights = weights[weights > 0]
    middles = cells[:, LOW] / 2 + cells[:, HIGH] / 2
    bin_of_cell = bins.cuts.searchsorted(middles)

    shares = weights / weights.sum()
    values = middles / (abs(middles).max() or 1.0)  # squares in this unit cannot overflow
    values -= shares @ values
    values /= math.sqrt(shares @ values**2) or 1.0
    sums = np.bincount(bin_of_cell, shares * np.minimum(np.maximum(values, -_FARTHEST), _FARTHEST), len(bins))
    totals = np.bincount(bin_of_cell, shares, len(bins))
    if histogram.cuts is None:
        return sums / totals
    occupied = np.flatnonzero(totals)
    return np.interp(np.arange(len(bins)), occupied, sums[occupied] / totals[occupied])
