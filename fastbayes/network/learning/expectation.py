"""The expectation step of EM: the counts that rows with gaps are expected to have, under some tables."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.inference.tasks import Task

from ...features.discrete import CodedRows, CodedTable
from ...threads import ordered_map
from ..definition import Definition
from ..inference.engine import Engine
from ..inference.question import Question
from .families import FamilyCounter, FamilyCounts

_MOST_HELD_CELLS = 2**27  # past this, each step reads the table again


class Expectation(NamedTuple):
    counts: Floats  # flat, like the tables
    log_likelihood: float

    def plus(self, other: Expectation) -> Expectation:
        return Expectation(self.counts + other.counts, self.log_likelihood + other.log_likelihood)


class ExpectedCounter(FamilyCounter):
    """It also counts the rows that have gaps, by exact inference within `memory_limit` bytes."""

    def __init__(self, definition: Definition, variables: Sequence[int], memory_limit: float) -> None:
        super().__init__(definition, variables)
        self.memory_limit = memory_limit
        self._engine = Engine(definition)

    def __reduce__(self) -> tuple[object, ...]:
        """Plans are not worth sending: they are made again."""
        return ExpectedCounter, (self.definition, self.variables, self.memory_limit)

    def expect(self, tables: Floats, batches: Iterable[CodedRows], counting: bool) -> Expectation:
        """Under these flat tables. Without `counting`, only the log-likelihood is found, which takes less time."""
        engine = self._engine.with_tables(tables)
        if counting:
            question = Question(Task.COUNTS, tuple(range(len(self.definition.names))), self.variables)
        else:
            question = Question(Task.JOINT, (), self.variables)

        counts = np.zeros(len(tables))
        log_likelihood = 0.0
        for codes, weights in batches:
            output, logs = engine.answer_rows(question, codes.astype(np.uint32), self.memory_limit, _name_row, weights)
            log_likelihood += float(logs @ weights if len(weights) else logs.sum())
            if counting:
                counts += output[0]
        return Expectation(counts, log_likelihood)


def _name_row(row: int) -> str:
    """The rows with gaps were picked out, so their numbers are not those of the table."""
    return "a row's gaps"


class Observed(Protocol):
    """Training rows, on this machine or on a cluster."""

    counter: ExpectedCounter

    def count(self) -> FamilyCounts: ...

    def expect(self, tables: Floats, counting: bool) -> Expectation:
        """Over the rows that have gaps."""


class ObservedTable:
    """Training rows on this machine. `count` keeps those that have gaps for `expect`, if they are few enough."""

    def __init__(self, counter: ExpectedCounter, rows: CodedTable) -> None:
        self.counter = counter
        self._rows = rows
        self._held: list[CodedRows] | None = None

    def count(self) -> FamilyCounts:
        return self._rows.table.attempt(self._count)

    def _count(self) -> FamilyCounts:
        total = None
        held: list[CodedRows] = []
        is_small = True
        for counts, incomplete in ordered_map(self.counter.count_batch, self._rows.read()):
            total = counts if total is None else total.plus(counts)
            is_small = total.incomplete_rows * len(self.counter.variables) <= _MOST_HELD_CELLS
            if not is_small:
                held.clear()
            elif counts.incomplete_rows:
                held.append(incomplete)
        assert total is not None  # a table without rows still has one batch
        self._held = held if is_small else None
        return total

    def expect(self, tables: Floats, counting: bool) -> Expectation:
        return self.counter.expect(tables, self._read_incomplete() if self._held is None else self._held, counting)

    def _read_incomplete(self) -> Iterator[CodedRows]:
        for rows in self._rows.read():
            yield rows.filter(self.counter.has_gaps(rows))
