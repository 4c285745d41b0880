"""Measure how fast, and how closely, each method answers queries to a network."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ..errors import ImpossibleEvidenceError, SamplingError, TooLargeError
from ..network.methods import EXACT, WEIGHTING, MethodName
from ..network.model import Network, definition_of
from ..tables.table import Table
from ..tables.types import Label
from .rows import drawn_states, first_states, with_gaps
from .timing import SINGLE_ROWS, Measurement, Stopwatch, Workload

_DEFAULT_SHARES = (0.2, 0.5, 0.9)
_CHECKED_ROWS = 20  # whose estimates are compared with the exact answers

RowOfStates = Mapping[str, Label | None]


class NetworkSettings(NamedTuple):
    """Every combination of a method, a target and a share is measured."""

    methods: Sequence[MethodName]
    targets: Sequence[str]  # by default, the best-connected variable
    observed: Sequence[float]  # shares of the cells. By default, a table keeps its own gaps
    samples: int  # for each row, in a sampling method


class _Asker:
    """Asks a network for one variable, by one method."""

    def __init__(self, network: Network, target: str, method: MethodName, samples: int) -> None:
        self.network = network
        self.target = target
        self.method = method
        self.samples = None if method == EXACT else samples
        self.seed = None if method == EXACT else 0

    def answer(self, row: RowOfStates) -> Floats | None:
        """None if the row is impossible, or too rare for the method."""
        try:
            return self.network.query(self.target, row, self.method, samples=self.samples, seed=self.seed).values
        except SamplingError, ImpossibleEvidenceError:
            return None

    def score(self, rows: pa.Table) -> object:
        """Rejection and Gibbs sampling answer one query at a time, so their throughput is that of a loop."""
        if self.method == EXACT or self.method == WEIGHTING:
            return self.network.posteriors(rows, self.target, self.method, samples=self.samples, seed=self.seed)
        return [self.answer(row) for row in rows.to_pylist()]


def measure_network(
    stopwatch: Stopwatch, network: Network, table: Table | None, rows: int, settings: NetworkSettings
) -> Iterator[Measurement]:
    """On at most this many rows: the table's first, or without one, rows that are drawn from the network."""
    definition = definition_of(network)
    held = drawn_states(network, rows) if table is None else first_states(definition, table, rows)
    targets = [definition.names[definition.number(name)] for name in settings.targets] or [_best_connected(network)]
    default_shares = _DEFAULT_SHARES if table is None else [None]
    shares: Sequence[float | None] = settings.observed or default_shares
    for method, target, share in product(settings.methods, targets, shares):
        yield from _measure_workload(stopwatch, _Asker(network, target, method, settings.samples), held, share)


def _best_connected(network: Network) -> str:
    return max(network.variables, key=lambda name: len(network.graph.markov_blanket(name)))


def _measure_workload(stopwatch: Stopwatch, asker: _Asker, table: pa.Table, share: float | None) -> list[Measurement]:
    if asker.target in table.column_names:
        table = table.drop_columns([asker.target])
    if share is not None:
        table = with_gaps(table, share)
    workload = Workload(asker.method, asker.target, share)
    singles = table[:SINGLE_ROWS].to_pylist()
    try:
        measurements = list(stopwatch.measure(workload, asker.score, table, asker.answer, singles))
    except TooLargeError:
        return [Measurement(*workload, stopwatch.threads[0], refusal="past the memory limit")]
    if asker.method == EXACT:
        return measurements

    checked = singles[:_CHECKED_ROWS]
    estimates = [asker.answer(row) for row in checked]
    error = _mean_error(asker, checked, estimates)
    refused = sum(estimate is None for estimate in estimates)
    refusal = f"{refused} of {len(estimates)} rows too rare" if refused else None
    return [measurement._replace(error=error, refusal=refusal) for measurement in measurements]


def _mean_error(asker: _Asker, rows: Sequence[RowOfStates], estimates: Sequence[Floats | None]) -> float | None:
    """None if there is no estimate, or if the exact answers are past the memory limit."""
    errors = []
    for row, estimate in zip(rows, estimates):
        if estimate is None:
            continue
        try:
            exact = asker.network.query(asker.target, row).values
        except TooLargeError:
            return None
        errors.append(abs(estimate - exact).max())
    return float(np.mean(errors)) if errors else None
