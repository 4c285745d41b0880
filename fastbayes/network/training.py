"""What a learned network keeps of its training rows."""

import math
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats


class Prior(NamedTuple):
    alpha: float  # added to every count
    ess: float | None  # or BDeu's equivalent sample size, spread over each table

    def for_table(self, table: Floats) -> float:
        """The count that is added to each of its cells."""
        return self.alpha if self.ess is None else self.ess / table.size

    def estimate(self, counts: Floats) -> Floats:
        """A configuration that neither the rows nor the prior reach is uniform."""
        smoothed = counts + self.for_table(counts)
        totals = smoothed.sum(axis=-1, keepdims=True)
        uniform = np.full(counts.shape, 1 / counts.shape[-1])
        return np.divide(smoothed, totals, out=uniform, where=totals > 0)


MAXIMUM_LIKELIHOOD = Prior(0.0, None)


class NetworkTraining(NamedTuple):
    """What a network was learned from, and how EM went.

    Attributes
    ----------
    rows : int
        The rows that it learned from.
    incomplete_rows : int
        Those that had a gap, or a hidden variable.
    counts : dict
        For each variable, an array shaped like its table. Rows with gaps add their expected counts.
    prior : (alpha, ess)
        What was added to the counts.
    history : list of float
        The log-likelihood in nats of the rows last learned from: at the start of EM, and after each step.
    converged : bool
        Whether EM came to rest before its last step.
    open_states : bool
        Whether the states came from the data, so that more rows may add some.
    """

    rows: int
    incomplete_rows: int
    counts: dict[str, Floats]
    prior: Prior
    history: list[float]
    converged: bool
    open_states: bool

    @property
    def log_likelihood(self) -> float:
        """The last figure of `history`. It is NaN for merged networks."""
        return self.history[-1] if self.history else math.nan

    @property
    def iterations(self) -> int:
        """The steps that EM took."""
        return max(0, len(self.history) - 1)


def read_only(training: NetworkTraining) -> NetworkTraining:
    """A copy through which the original cannot be changed."""
    counts = {name: np.broadcast_to(table, table.shape) for name, table in training.counts.items()}
    return training._replace(counts=counts, history=list(training.history))
