"""How each attribute's derivative varies over the rows. Only summaries are kept, never a row."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE

from ...tables.states import Bins, States
from .coding import Coding
from .feed_forward import FeedForward
from .rows import WeightedRows, commonest

PERCENTILES = (5, 50, 95)
_MOST_LEVELS = 8
_MOST_ROWS = 2000
_FEWEST_ROWS = 32
_MOST_DERIVATIVES = 2**22  # in the Jacobians of one network
_LEAST_SPREAD = 1e-12  # of an input, which keeps the slope of a constant one finite


class Derivatives(NamedTuple):
    """How the derivative of a neural tree's last output by one attribute varies over the training rows.

    The first axis of each array is for a network that was trained without the constraints, and then for one with them.

    Attributes
    ----------
    levels : list of str
        Up to eight of the attribute's values.
    spread : array of shape (2, 3, levels)
        The 5th, 50th and 95th percentile of the derivative, among the rows at each level.
    fluctuation : array of shape (2,)
        The root mean square distance of the derivative from its least-squares line.
    """

    levels: list[str]
    spread: Floats
    fluctuation: Floats


def summarise_derivatives(
    networks: Sequence[FeedForward], coding: Coding, attributes: Sequence[States], rows: WeightedRows
) -> list[Derivatives]:
    """For each attribute. The networks are one without the constraints, and one with them."""
    sizes = networks[0].sizes
    affordable_rows = _MOST_DERIVATIVES // (sizes[0] * sizes[-1])
    codes = rows.sample(min(_MOST_ROWS, max(_FEWEST_ROWS, affordable_rows)))
    inputs = coding.inputs(codes)
    jacobians = np.array([network.jacobian(inputs)[:, -1] for network in networks])

    summaries = []
    for states, column, (start, end) in zip(attributes, codes, pairwise(coding.starts)):
        summaries.append(_summarise(states, column, inputs[:, start:end], jacobians[:, :, start:end]))
    return summaries


def _summarise(states: States, column: np.ndarray, inputs: Floats, derivatives: Floats) -> Derivatives:
    """inputs: (rows, the attribute's inputs). derivatives: (networks, rows, those inputs)."""
    # Among several indicators, the attribute's derivative is that by the indicator of the row's value.
    own_inputs = 0 if isinstance(states, Bins) else inputs.argmax(axis=1)
    by_row = derivatives[:, np.arange(len(inputs)), own_inputs]
    levels = _levels(states, column)
    spread = np.empty((len(derivatives), len(PERCENTILES), len(levels)))
    for index, level in enumerate(levels):
        spread[:, :, index] = np.percentile(by_row[:, np.isin(column, level)], PERCENTILES, axis=1).T
    names = [_name_level(states, level) for level in levels]
    return Derivatives(names, spread, _fluctuation(inputs, derivatives))


def _levels(states: States, column: np.ndarray) -> list[np.ndarray]:
    """The codes in each: equal runs of the bins that occur, or the commonest categories one by one."""
    present, counts = np.unique(column[column >= FIRST_CODE], return_counts=True)
    if not len(present):
        return []
    if isinstance(states, Bins):
        return np.array_split(present, min(_MOST_LEVELS, len(present)))
    return list(present[commonest(counts, _MOST_LEVELS), None])


def _name_level(states: States, level: np.ndarray) -> str:
    """A run of bins is named by the upper end of its middle one."""
    middle = level[len(level) // 2] - FIRST_CODE
    if isinstance(states, Bins) and middle < len(states.cuts):
        return f"up to {states.written_cuts[middle]}"
    return str(states.values[middle])


def _fluctuation(inputs: Floats, derivatives: Floats) -> Floats:
    x = inputs - inputs.mean(axis=0)
    y = derivatives - derivatives.mean(axis=1, keepdims=True)
    slopes = (x * y).sum(axis=1) / np.maximum((x * x).sum(axis=0), _LEAST_SPREAD)
    residuals = y - x * slopes[:, None]
    return np.sqrt((residuals**2).mean(axis=(1, 2)))
