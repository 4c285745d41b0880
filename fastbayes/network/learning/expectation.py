"""Count a network's families, and run EM over the rows that have gaps."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.inference.tasks import Task
from fastbayes_kernels.structure.families import count_families

from ...threads import ordered_map
from ..definition import Definition
from ..inference.engine import Engine
from ..inference.question import Question
from ..training import Prior

Batches = Iterable[tuple[np.ndarray, Floats]]  # codes, and weights or none
_MOST_HELD_CELLS = 2**27  # past this, each step reads the table again


class Learner:
    """It owns its definition, whose tables it overwrites. `columns` gives the variable of each row of codes."""

    def __init__(self, definition: Definition, columns: tuple[int, ...], limit: float) -> None:
        self.definition, self.columns, self.limit, self.engine = definition, columns, limit, Engine(definition)
        self.starts = [*definition.packed.nodes["table"].tolist(), len(definition.packed.tables)]
        self.rows_of = np.full(len(definition.names), -1)
        self.rows_of[list(columns)] = np.arange(len(columns))

    def __reduce__(self) -> tuple[object, ...]:
        return Learner, (self.definition, self.columns, self.limit)

    def tables(self, flat: Floats) -> list[Floats]:
        """Views of an array that is laid out like all the tables."""
        return [
            flat[start : start + own.size].reshape(own.shape) for start, own in zip(self.starts, self.definition.tables)
        ]

    def estimate(self, counts: Floats, prior: Prior) -> Floats:
        return np.concatenate([prior.estimate(own).ravel() for own in self.tables(counts)])

    def count(self, codes: Codes, weights: Floats, complete: bool) -> Floats:
        """Each family's counts over the rows that have all of it. `complete` says that all rows have all."""
        count_families(
            self.definition.packed, self.rows_of, codes, complete, weights, flat := np.zeros(self.starts[-1])
        )
        return flat

    def has_gaps(self, codes: Codes) -> np.ndarray:
        hidden = len(self.columns) < len(self.definition.names)
        return np.full(codes.shape[1], hidden) if hidden or codes.min(initial=1) else codes.min(axis=0) == 0

    def expect(self, tables: Floats, batches: Batches, counting: bool = True) -> tuple[Floats, float]:
        """The rows' expected counts under these tables, and their log-likelihood."""
        self.definition.packed.tables[:] = tables
        vars(self.definition).pop("in_logs", None)
        everything, counts, total = tuple(range(len(self.definition.names))), np.zeros(len(tables)), 0.0
        question = (
            Question(Task.COUNTS, everything, self.columns) if counting else Question(Task.JOINT, (), self.columns)
        )
        for codes, weights in batches:
            own, logs = self.engine.answer_rows(
                question, codes.astype(np.uint32), self.limit, lambda _: "a row's gaps", weights
            )
            total += float(logs @ weights if len(weights) else logs.sum())
            if counting:
                counts += own[0]
        return counts, total


def select(codes: Codes, weights: Floats, kept: np.ndarray) -> tuple[Codes, Floats]:
    return (
        (codes, weights) if kept.all() else (codes.compress(kept, axis=1), weights[kept] if len(weights) else weights)
    )


class Tally(NamedTuple):
    """Of one reading."""

    complete: Floats  # counts of the rows without gaps
    available: Floats  # of the other rows, for each family that they have in full
    rows: int
    incomplete_rows: int

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*(mine + theirs for mine, theirs in zip(self, other)))  # type: ignore[operator]


def tally_batch(learner: Learner, codes: Codes, weights: Floats) -> tuple[Tally, tuple[Codes, Floats]]:
    """Also the rows with gaps."""
    gaps = learner.has_gaps(codes)
    rest = select(codes, weights, gaps)
    available = learner.count(*rest, False) if gaps.any() else np.zeros(learner.starts[-1])
    return Tally(learner.count(*select(codes, weights, ~gaps), True), available, len(gaps), int(gaps.sum())), rest


def tally(learner: Learner, read: Callable[[], Batches]) -> tuple[Tally, Callable[[], Batches]]:
    """Read the rows once. Also returns how to get those with gaps again."""
    total = None
    held: list[tuple[Codes, Floats]] = []
    for part, rest in ordered_map(lambda batch: tally_batch(learner, *batch), read()):
        total = part if total is None else total.plus(part)
        if total.incomplete_rows * len(learner.columns) > _MOST_HELD_CELLS:
            held.clear()
        elif part.incomplete_rows:
            held.append(rest)

    def again() -> Iterator[tuple[Codes, Floats]]:
        return (select(codes, weights, learner.has_gaps(codes)) for codes, weights in read())

    assert total is not None
    return total, again if total.incomplete_rows and not held else lambda: held


class EMResult(NamedTuple):
    counts: Floats
    history: list[float]
    converged: bool


class Stopping(NamedTuple):
    max_iter: int
    tol: float
    on_step: Callable[[], None] | None = None


def log_likelihood(counts: Floats, tables: Floats) -> float:
    with np.errstate(divide="ignore"):
        return float(counts[counts > 0] @ np.log(tables[counts > 0]))


def run_em(
    learner: Learner,
    start: Floats,
    expect: Callable[[Floats, bool], tuple[Floats, float]],
    complete: Floats,
    earlier: Floats,
    prior: Prior,
    stopping: Stopping,
) -> EMResult:
    """`expect` is `Learner.expect` on the rows with gaps. `earlier` counts stay as they are."""
    tables, converged, counts = start, False, earlier
    history: list[float] = []
    while not converged and len(history) < stopping.max_iter:
        expected, total = expect(tables, True)
        if total == -math.inf and not history and not tables.all():  # the start rules out rows, which would be lost
            tables = learner.estimate(tables, Prior(1e-3, None))
            continue
        history.append(total + log_likelihood(complete, tables))
        counts, before = earlier + complete + expected, tables
        tables = learner.estimate(counts, prior)
        converged = bool(abs(tables - before).max() <= stopping.tol)
        if stopping.on_step:
            stopping.on_step()
    return EMResult(counts, [*history, expect(tables, False)[1] + log_likelihood(complete, tables)], converged)
