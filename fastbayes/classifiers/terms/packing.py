"""Lay a sum of terms out for its kernel."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from fastbayes_kernels.arrays import Floats, Records, aligned_zeros
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.scoring.packed_terms import (
    DENSITY_FIELDS,
    MOST_AXES,
    TERM,
    Density,
    PackedInteractions,
    PackedTerms,
    TermKind,
)
from fastbayes_kernels.simd.vectors import LANES

from ...features.encoder import Encoder
from ...features.schema import Feature
from ...statistics.categories import check_cells
from ...tables.states import Bins
from .parameters import Gaussians, Interaction, Lookup, SumOfTerms, places_on_axis


def padded_width(classes: int) -> int:
    """Kernels take the classes a whole vector at a time."""
    return -(-classes // LANES) * LANES


def padded_table(values: Floats) -> Floats:
    table = aligned_zeros(len(values), padded_width(values.shape[1]))
    table[:, : values.shape[1]] = values
    return table


def check_table_size(lookups: Mapping[str, Lookup], classes: int) -> None:
    check_cells(sum(FIRST_CODE + len(lookup.values) for lookup in lookups.values()), padded_width(classes))


def pack_terms(model: SumOfTerms, encoder: Encoder) -> PackedTerms:
    """For an encoder whose features are those that are looked up, and then the Gaussians."""
    looked_up = len(encoder.features) - len(model.gaussians.names)
    lookups = [model.lookups[name] for name in encoder.names[:looked_up]]
    terms = np.zeros(len(encoder.features), TERM)
    terms["low"], terms["high"] = encoder.ranges.T
    terms["kind"][looked_up:] = TermKind.GAUSSIAN
    cuts = _describe_lookups(encoder.features, lookups, terms)

    table = _pack_tables(lookups, model.interactions, len(model.prior), terms)
    table /= model.temperature
    intercept = padded_table(model.baseline[None])[0]
    if _has_only_log_odds(model):
        table = table[:, 1:2].copy()
        intercept = intercept[1:2].copy()
    return PackedTerms(terms, cuts, table, pack_gaussians(model.gaussians, model.temperature), intercept)


def pack_interactions(
    interactions: Sequence[Interaction], names: Sequence[str], packed: PackedTerms
) -> PackedInteractions:
    """`names` are the columns in the kernel's order. The interactions' cells are the last rows of the packed table."""
    positions = {name: position for position, name in enumerate(names)}
    keys = [
        [(positions[name], tuple(groups.tolist())) for name, groups in zip(interaction.names, interaction.groups)]
        for interaction in interactions
    ]
    distinct = sorted({key for listed in keys for key in listed})
    axis_of = {key: axis for axis, key in enumerate(distinct)}
    by_code = [places_on_axis(groups) for _, groups in distinct]

    padded = len(packed.intercept)
    axes = np.zeros((len(interactions), MOST_AXES), np.int64)
    strides = np.zeros_like(axes)
    for index, interaction in enumerate(interactions):
        shape = interaction.values.shape[:-1]
        axes[index, : len(shape)] = [axis_of[key] for key in keys[index]]
        strides[index, : len(shape)] = [padded * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]

    starts = np.cumsum([0, *(interaction.cells for interaction in interactions)])
    return PackedInteractions(
        first_axes=np.searchsorted([position for position, _ in distinct], np.arange(len(packed.terms) + 1)),
        first_groups=np.cumsum([0, *map(len, by_code)]),
        groups=np.concatenate([*by_code, np.zeros(2 * LANES)]).astype(np.uint32),
        axes=axes,
        strides=strides,
        first_cells=(len(packed.table) - starts[-1] + starts[:-1]) * padded,
    )


def _has_only_log_odds(model: SumOfTerms) -> bool:
    """Whether there are two classes, and nothing is ever added to the first."""
    if len(model.prior) != 2 or model.baseline[0] != 0 or model.gaussians.names:
        return False
    lookups = model.lookups.values()
    arrays = [interaction.values for interaction in model.interactions]
    arrays += [lookup.values for lookup in lookups]
    arrays += [lookup.if_missing for lookup in lookups if lookup.if_missing is not None]
    return not any(values[..., 0].any() for values in arrays)


def _describe_lookups(features: Sequence[Feature], lookups: Sequence[Lookup], terms: Records) -> Floats:
    """Say in `terms` how each column's row of the table is found. Returns the cuts of all."""
    cuts = [np.empty(0)]
    first_cut = 0
    for feature, lookup, term in zip(features, lookups, terms):
        if lookup.grid is not None:
            term["kind"] = TermKind.GRID
            term["centre"], term["scale"], term["below"], term["above"] = lookup.grid
        elif isinstance(feature.states, Bins):
            term["kind"] = TermKind.BINS
            term["first_cut"] = first_cut
            term["cuts"] = len(feature.states.cuts)
            cuts.append(feature.states.cuts)
            first_cut += len(feature.states.cuts)
    return np.concatenate(cuts)


def _pack_tables(
    lookups: Sequence[Lookup], interactions: Sequence[Interaction], classes: int, terms: Records
) -> Floats:
    """One table for all, with a row for each code and then for each cell. Says in `terms` where each column starts."""
    parts = [lookup.by_code() for lookup in lookups]
    parts += [interaction.values.reshape(-1, classes) for interaction in interactions]
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    terms["first_row"][: len(lookups)] = starts[: len(lookups)]
    table = aligned_zeros(max(1, starts[-1]), padded_width(classes))
    for part, start in zip(parts, starts):
        table[start : start + len(part), :classes] = part
    return table


def pack_gaussians(gaussians: Gaussians, temperature: float) -> Floats:
    """As (columns, classes, DENSITY_FIELDS). A term is PEAK - ((x - MEAN) SCALE)², or IF_MISSING."""
    scale = 1 / np.sqrt(2 * gaussians.variance.T)
    peak = np.log(scale / np.sqrt(np.pi))
    densities = np.zeros((*scale.shape, DENSITY_FIELDS))
    if gaussians.if_present is not None and gaussians.if_missing is not None:
        peak += gaussians.if_present.T
        densities[..., Density.IF_MISSING] = gaussians.if_missing.T / temperature
    densities[..., Density.MEAN] = gaussians.mean.T
    densities[..., Density.SCALE] = scale / temperature**0.5
    densities[..., Density.PEAK] = peak / temperature
    return densities
