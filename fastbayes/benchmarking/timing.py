"""Throughput, latency and memory, for each number of threads."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..threads import limited_threads
from .memory import peak_megabytes, reset_peak

SINGLE_ROWS = 200  # that are answered one at a time, in turn
_MOST_SINGLE_CALLS = 1000
_FIRST_ROWS = 16
_GROWTH = 4  # of the rows, from one try to the next
_MOST_REPEATS = 20


class Workload(NamedTuple):
    """What is measured. Only a network has a method, and a share of observed cells."""

    method: str | None
    target: str | None
    observed: float | None


class Measurement(NamedTuple):
    """A workload's figures on some number of threads. One that was refused outright has none."""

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


def _timed[Argument](call: Callable[[Argument], object], argument: Argument) -> float:
    started = time.perf_counter()
    call(argument)
    return time.perf_counter() - started


class Stopwatch:
    """It spends about `seconds` on each figure.

    `compile_seconds` adds up what first calls took beyond second ones: compiling, or loading the cache.
    """

    def __init__(self, seconds: float, threads: Sequence[int]) -> None:
        self.seconds = seconds
        self.threads = threads
        self.compile_seconds = 0.0

    def measure[Argument](
        self,
        workload: Workload,
        score: Callable[[pa.Table], object],
        table: pa.Table,
        answer: Callable[[Argument], object],
        singles: Sequence[Argument],
    ) -> Iterator[Measurement]:
        """`score` takes a part of the table, and `answer` one of the singles."""
        self._warm_up(score, table[:1])
        self._warm_up(answer, singles[0])
        for threads in self.threads:
            reset_peak()
            with limited_threads(threads):
                speed = self._throughput(score, table)
                latencies = self._latencies(answer, singles)
            median, p99 = np.quantile(latencies, [0.5, 0.99]).tolist()
            yield Measurement(*workload, threads, speed, median, p99, peak_megabytes())

    def _warm_up[Argument](self, call: Callable[[Argument], object], argument: Argument) -> None:
        first = _timed(call, argument)
        second = _timed(call, argument)
        self.compile_seconds += max(0.0, first - second)

    def _throughput(self, score: Callable[[pa.Table], object], table: pa.Table) -> float:
        """In rows a second: the best of a few calls, on as many rows as the time allows."""
        rows = min(len(table), _FIRST_ROWS)
        best = _timed(score, table[:rows])
        while _GROWTH * best < self.seconds and rows < len(table):
            rows = min(len(table), _GROWTH * rows)
            best = _timed(score, table[:rows])
        repeats = min(_MOST_REPEATS, int(self.seconds / best))
        for _ in range(repeats):
            best = min(best, _timed(score, table[:rows]))
        return rows / best

    def _latencies[Argument](self, answer: Callable[[Argument], object], singles: Sequence[Argument]) -> list[float]:
        deadline = time.perf_counter() + self.seconds
        latencies = []
        for single in islice(cycle(singles), _MOST_SINGLE_CALLS):
            latencies.append(_timed(answer, single))
            if time.perf_counter() >= deadline:
                break
        return latencies
