"""Throughput, latency, memory and error, for each setting."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..errors import ImpossibleEvidenceError, SamplingError, TooLargeError
from ..network.methods import EXACT
from ..network.model import Network
from ..network.rows import TABLE_METHODS
from ..threads import limited_threads
from .rows import with_gaps

_LATENCY_CALLS, _CHECKED_ROWS = 1000, 20


class Measurement(NamedTuple):
    method: str | None
    target: str | None
    observed: float | None  # the share of cells
    threads: int
    rows_per_second: float | None = None
    median_latency: float | None = None  # seconds for a single row
    p99_latency: float | None = None
    peak_megabytes: float | None = None  # of the process, with its rows
    error: float | None = None  # the mean, over rows, of the largest distance from the exact probabilities
    refusal: str | None = None


def _timed(call: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def _peak_megabytes() -> float | None:
    """Since the last call, where Linux lets the mark be reset; otherwise since the start."""
    with contextlib.suppress(OSError, IndexError):
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        with contextlib.suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
        return peak
    with contextlib.suppress(ImportError):
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return None


class Stopwatch:
    """`compile_seconds` adds up what first calls took beyond second ones: compiling, or loading the cache."""

    def __init__(self, seconds: float, threads: Sequence[int]) -> None:
        self.seconds, self.threads, self.compile_seconds = seconds, threads, 0.0

    def _throughput(self, score: Callable[[pa.Table], Any], table: pa.Table) -> float:
        rows = min(len(table), 16)
        while (taken := _timed(score, table[:rows])) < self.seconds / 4 and rows < len(table):
            rows = min(len(table), 4 * rows)
        repeats = min(20, int(self.seconds / taken))
        return rows / min([taken, *(_timed(score, table[:rows]) for _ in range(repeats))])

    def measure(
        self, setting: Sequence[Any], table: pa.Table, score: Any, answer: Any, singles: list[Any]
    ) -> Iterator[Measurement]:
        """`score` takes a table, and `answer` one of the singles."""
        for call, argument in ((score, table[:1]), (answer, singles[0])):
            self.compile_seconds += max(0.0, _timed(call, argument) - _timed(call, argument))
        for threads in self.threads:
            _peak_megabytes()
            with limited_threads(threads):
                speed, latencies, end = self._throughput(score, table), [], time.perf_counter() + self.seconds  # type: ignore[var-annotated]
                while len(latencies) < _LATENCY_CALLS and (not latencies or time.perf_counter() < end):
                    latencies.append(_timed(answer, singles[len(latencies) % len(singles)]))
            median, worst = np.quantile(latencies, [0.5, 0.99]).tolist()
            yield Measurement(setting[0], setting[1], setting[2], threads, speed, median, worst, _peak_megabytes())

    def on_model(self, model: Any, table: pa.Table) -> Iterator[Measurement]:
        score = getattr(model, "predict_proba", model.predict)
        singles = [table[row : row + 1] for row in range(min(len(table), 200))]
        return self.measure((None, model.target_, None), table, score, score, singles)

    def on_network(
        self, network: Network, table: pa.Table, target: str, share: float | None, method: str, samples: int
    ) -> Iterator[Measurement]:
        """Rejection and Gibbs sampling answer one query at a time, so their throughput is that of a loop."""
        table = table.drop_columns([target] * (target in table.column_names))
        table = table if share is None else with_gaps(table, share)
        options: dict[str, Any] = {} if method == EXACT else {"samples": samples, "seed": 0}
        singles, setting = table[:200].to_pylist(), (method, target, share)

        def answer(evidence: dict[str, Any]) -> Any:
            with contextlib.suppress(SamplingError, ImpossibleEvidenceError):
                return network.query(target, evidence, method, **options).values
            return None

        def score(rows: pa.Table) -> Any:
            if method in TABLE_METHODS:
                return network.posteriors(rows, target, method, **options)
            return list(map(answer, rows.to_pylist()))

        try:
            found = list(self.measure(setting, table, score, answer, singles))
        except TooLargeError:
            yield Measurement(*setting, self.threads[0], refusal="past the memory limit")
            return
        error = refusal = None
        if method != EXACT:
            estimates = list(map(answer, singles[:_CHECKED_ROWS]))
            if refused := sum(own is None for own in estimates):
                refusal = f"{refused} of {len(estimates)} rows too rare"
            with contextlib.suppress(TooLargeError):
                pairs = [
                    (own, network.query(target, given).values)
                    for own, given in zip(estimates, singles)
                    if own is not None
                ]
                error = float(np.mean([abs(own - exact).max() for own, exact in pairs])) if pairs else None
        yield from (own._replace(error=error, refusal=refusal) for own in found)
