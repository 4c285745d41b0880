"""What a learned network keeps of its training rows."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats


class Prior(NamedTuple):
    alpha: float  # added to every count
    ess: float | None  # or BDeu's equivalent sample size, spread over each table

    def for_table(self, table: Floats) -> float:
        return self.alpha if self.ess is None else self.ess / table.size

    def estimate(self, counts: Floats) -> Floats:
        """A configuration that neither the rows nor the prior reach is uniform."""
        smoothed = counts + self.for_table(counts)
        totals = smoothed.sum(axis=-1, keepdims=True)
        return np.divide(smoothed, totals, out=np.full(counts.shape, 1 / counts.shape[-1]), where=totals > 0)


class NetworkTraining(NamedTuple):
    rows: int
    incomplete_rows: int  # that had a gap, or a hidden variable
    counts: dict[str, Floats]  # shaped like the tables; expected counts where rows had gaps
    prior: Prior
    history: list[float]  # the log-likelihood in nats of the rows last learned from: at the start, and after each step
    converged: bool
    open_states: bool  # whether the states came from the data, so that more rows may add some

    @property
    def log_likelihood(self) -> float:
        return self.history[-1] if self.history else float("nan")

    @property
    def iterations(self) -> int:
        return max(0, len(self.history) - 1)
