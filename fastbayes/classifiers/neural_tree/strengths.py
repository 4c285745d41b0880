"""How strongly each attribute decides the networks' output: by the derivative, or by its finite form."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.neural.jacobians import TILES_TO_VARY, vary
from fastbayes_kernels.neural.layers import ROWS

from ...tables.states import Bins, States
from .coding import Coding
from .feed_forward import FeedForward
from .packing import as_tiles
from .rows import WeightedRows, commonest

MOST_LEVELS = 8  # at which a number is tried
_MOST_VALUES = 40  # of a category that are tried
_MOST_MEASURED_ROWS = 10_000
_MOST_VARIED_ROWS = 256
_FLAT = 0.02  # where no attribute moves the output by this much, none has any strength


class TriedLevels(NamedTuple):
    codes: Integers
    shares: Floats  # of the rows, for which each stands


class Variation(NamedTuple):
    """The outputs that some rows would have, if an attribute took each of some codes."""

    levels: TriedLevels
    outputs: Floats  # (levels, outputs x rows), scaled so that the sum of a difference is a mean change


def strengths_at(networks: Sequence[FeedForward], inputs: Floats, starts: Integers) -> Floats:
    """The mean of |dO/dx| over the rows and the networks, summed over the outputs and over an attribute's inputs."""
    by_network = [network.strengths(inputs) for network in networks]
    by_input = np.mean(by_network, axis=0).sum(axis=0)
    return np.add.reduceat(by_input, starts[:-1])


def derivative_strengths(networks: Sequence[FeedForward], coding: Coding, rows: WeightedRows) -> Floats:
    """The paper's measure, for each attribute."""
    inputs = coding.inputs(rows.sample(_MOST_MEASURED_ROWS))
    return strengths_at(networks, inputs, coding.starts)


def finite_strengths(
    networks: Sequence[FeedForward], coding: Coding, attributes: Sequence[States], rows: WeightedRows
) -> tuple[Floats, dict[int, Variation]]:
    """How much the output changes when an attribute takes another of the rows' values; and those outputs.

    Unlike the derivative, this also sees a step between two flat stretches. A number counts its mean change, and
    a category half of its largest. For two balanced values those agree.
    """
    tried = {}
    for attribute, states in enumerate(attributes):
        counts = rows.state_counts(attribute, len(states))
        if np.count_nonzero(counts) > 1:
            tried[attribute] = _levels_of_number(counts) if isinstance(states, Bins) else _levels_of_category(counts)
    outputs = _varied_outputs(networks, coding, tried, rows.sample(_MOST_VARIED_ROWS))
    changes = abs(outputs - outputs[0])

    strengths = np.zeros(len(attributes))
    variations = {}
    first = 1
    for attribute, levels in tried.items():
        variants = slice(first, first + len(levels.codes))
        variations[attribute] = Variation(levels, outputs[variants])
        if isinstance(attributes[attribute], Bins):
            strengths[attribute] = levels.shares @ changes[variants].sum(axis=1)
        else:
            strengths[attribute] = changes[variants][levels.shares > 0].max(axis=0).sum() / 2
        first = variants.stop
    if strengths.max() < _FLAT:
        strengths[:] = 0
    return strengths, variations


def _levels_of_number(counts: Floats) -> TriedLevels:
    """The middles of equal runs of the bins that occur."""
    present = np.flatnonzero(counts)
    runs = min(MOST_LEVELS, len(present))
    edges = np.linspace(0, len(present), runs + 1).astype(int)
    middles = (edges[:-1] + edges[1:]) // 2
    run_counts = np.add.reduceat(counts[present], edges[:-1])
    return TriedLevels(FIRST_CODE + present[middles], run_counts / counts.sum())


def _levels_of_category(counts: Floats) -> TriedLevels:
    """Values that do not occur are tried too, so that they can join the branch of a similar one."""
    chosen = commonest(counts, _MOST_VALUES)
    return TriedLevels(FIRST_CODE + chosen, counts[chosen] / counts.sum())


def _varied_outputs(
    networks: Sequence[FeedForward], coding: Coding, tried: Mapping[int, TriedLevels], codes: np.ndarray
) -> Floats:
    """(variants, outputs x rows): for the rows as they are, and then for each level of each attribute in turn."""
    starts = coding.starts.tolist()
    spans = [(0, 0)]
    choices = [np.empty(0)]
    for attribute, levels in tried.items():
        table = coding.tables[attribute]
        spans += [(starts[attribute], table.shape[1])] * len(levels.codes)
        choices.append(table[levels.codes].ravel())
    all_spans = np.array(spans)
    all_choices = np.concatenate(choices)

    tiles = as_tiles(coding.inputs(codes))
    output_count = coding.targets.shape[1]
    sums = np.zeros((len(spans), output_count, len(tiles) * ROWS))
    for network in networks:
        work = np.zeros(TILES_TO_VARY * ROWS * sum(network.sizes))
        vary(network._packed, tiles, all_spans, all_choices, work, sums)

    row_count = codes.shape[1]
    moved_outputs = min(2, output_count)  # by a change of class, where each class has an output
    return sums[:, :, :row_count].reshape(len(spans), -1) / (row_count * len(networks) * moved_outputs)
