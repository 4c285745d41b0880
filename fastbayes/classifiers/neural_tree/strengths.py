"""How strongly each attribute decides the networks' output: by the derivative, or by its finite form."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.neural.jacobians import TILES_TO_VARY, vary
from fastbayes_kernels.neural.layers import ROWS

from ...tables.states import Bins, States
from .coding import Coding
from .evidence import total_entropy
from .feed_forward import FeedForward
from .packing import as_tiles
from .rows import WeightedRows, commonest

MOST_LEVELS = 8  # at which a number is tried
_MOST_VALUES = 40  # of a category that are tried
_MOST_MEASURED_ROWS = 10_000
_MOST_VARIED_ROWS = 128
_MOST_REPORTED_ROWS = 2048
_MOST_OUTPUTS = 2**22
_TINY = 1e-9  # keeps the logarithm of an output finite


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


def class_shares(networks: Sequence[FeedForward], inputs: Floats) -> Floats:
    """The networks' mean output, as probabilities (rows, classes)."""
    outputs = np.mean([network.predict(inputs) for network in networks], axis=0)
    if outputs.shape[1] == 1:
        outputs = np.hstack([1 - outputs, outputs])
    outputs = np.maximum(outputs, _TINY)
    return outputs / outputs.sum(axis=1, keepdims=True)


def promised_gain(networks: Sequence[FeedForward], coding: Coding, rows: WeightedRows) -> float:
    """The log-likelihood that splits would gain on these rows, if the networks were right about each."""
    shares = class_shares(networks, coding.inputs(rows.sample(_MOST_VARIED_ROWS)))
    gain = total_entropy(shares.sum(axis=0)) - total_entropy(shares).sum()
    return float(gain) * rows.total_weight / len(shares)


def finite_strengths(
    networks: Sequence[FeedForward],
    coding: Coding,
    attributes: Sequence[States],
    rows: WeightedRows,
    most_rows: int = _MOST_VARIED_ROWS,
) -> tuple[Floats, dict[int, Variation]]:
    """The mean change in output when an attribute takes the value of another of the rows; and those outputs.

    Unlike the derivative, this also sees a step between two flat stretches, and does not grow with the number of
    an attribute's inputs. A gap counts as one more value.
    """
    tried = {}
    for attribute, states in enumerate(attributes):
        counts = rows.code_counts(attribute, len(states))
        if np.count_nonzero(counts) > 1:
            tried[attribute] = _levels_of_number(counts) if isinstance(states, Bins) else _levels_of_category(counts)
    outputs = _varied_outputs(networks, coding, tried, rows.sample(most_rows))
    changes = abs(outputs - outputs[0]).sum(axis=1)

    strengths = np.zeros(len(attributes))
    variations = {}
    first = 1
    for attribute, levels in tried.items():
        variants = slice(first, first + len(levels.codes))
        variations[attribute] = Variation(levels, outputs[variants])
        strengths[attribute] = levels.shares @ changes[variants]
        first = variants.stop
    return strengths, variations


def overall_strengths(
    networks: Sequence[FeedForward], coding: Coding, attributes: Sequence[States], rows: WeightedRows
) -> Floats:
    """The finite strengths on more rows, as far as their outputs fit in memory."""
    outputs_per_row = _MOST_VALUES * len(attributes) * coding.targets.shape[1]
    most_rows = np.clip(_MOST_OUTPUTS // outputs_per_row, _MOST_VARIED_ROWS, _MOST_REPORTED_ROWS)
    return finite_strengths(networks, coding, attributes, rows, int(most_rows))[0]


def _levels_of_number(counts: Floats) -> TriedLevels:
    """Any gaps, and then the middles of equal runs of the bins that occur."""
    present = np.flatnonzero(counts)
    gaps = int(present[0] == MISSING)
    runs = min(MOST_LEVELS, len(present) - gaps)
    edges = gaps + np.arange(runs + 1) * (len(present) - gaps) // runs
    if gaps:
        edges = np.append(0, edges)
    middles = (edges[:-1] + edges[1:]) // 2
    run_counts = np.add.reduceat(counts[present], edges[:-1])
    return TriedLevels(present[middles], run_counts / counts.sum())


def _levels_of_category(counts: Floats) -> TriedLevels:
    """Values that do not occur are tried too, so that they can join the branch of a similar one."""
    chosen = FIRST_CODE + commonest(counts[FIRST_CODE:], _MOST_VALUES)
    if counts[MISSING]:
        chosen = np.append(chosen, MISSING)
    return TriedLevels(chosen, counts[chosen] / counts[chosen].sum())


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
