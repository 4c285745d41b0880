"""How each attribute's derivative varies over the rows. Only summaries are kept, never a row."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE

from ...tables.states import Bins, States
from .coding import Coding
from .feed_forward import FeedForward

_MOST_LEVELS, _MOST_NUMBERS = 8, 2**22


class Derivatives(NamedTuple):
    """The first axis of each array is without the constraints, and then with them."""

    levels: list[str]
    spread: Floats  # (2, 3, levels): the 5th, 50th and 95th percentile among the rows at each level
    fluctuation: Floats  # (2,): the root mean square distance from the least-squares line


def summarise(
    coding: Coding, states: list[States], codes: np.ndarray, networks: list[FeedForward]
) -> list[Derivatives]:
    """Of the last output. Among several inputs, an attribute's derivative is that of the row's own value."""
    codes, starts = (
        codes[:, : min(2000, max(32, _MOST_NUMBERS // (networks[0].sizes[0] * networks[0].sizes[-1])))],
        coding.starts,
    )
    inputs, summaries = coding.inputs(codes), []
    jacobians = np.array([network.jacobian(inputs)[:, -1] for network in networks])
    for own, column, start, end in zip(states, codes, starts, starts[1:]):
        x, derivatives = inputs[:, start:end] - inputs[:, start:end].mean(axis=0), jacobians[:, :, start:end]
        centred = derivatives - derivatives.mean(axis=1, keepdims=True)
        residuals = centred - x * ((centred * x).sum(axis=1) / np.maximum((x * x).sum(axis=0), 1e-12))[:, None]
        values = derivatives[:, np.arange(len(x)), inputs[:, start:end].argmax(axis=1)]
        present, counts = np.unique(column[column >= FIRST_CODE], return_counts=True)
        if isinstance(own, Bins):
            levels = np.array_split(present, max(1, min(_MOST_LEVELS, len(present))))
        else:
            levels = list(np.sort(present[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])[:, None])
        levels = [level for level in levels if len(level)]
        names = [str(own.values[level[len(level) // 2] - FIRST_CODE]) for level in levels]
        spread = np.array([np.percentile(values[:, np.isin(column, level)], [5, 50, 95], axis=1) for level in levels])
        names = [name.rpartition(" to ")[2] for name in names] if isinstance(own, Bins) else names
        summaries.append(Derivatives(names, spread.reshape(-1, 3, 2).T, np.sqrt((residuals**2).mean(axis=(1, 2)))))
    return summaries
