"""One pass of a classifier over a table, and what it met on the way."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Integers
from fastbayes_kernels.columns.layout import UNKNOWN
from fastbayes_kernels.columns.tallies import GAPS, INFINITE, OUT_OF_RANGE, TALLIES, UNSEEN
from fastbayes_kernels.scoring.normalising import BEST_ONLY

from ..arguments import check_choice
from ..errors import InputError, list_some, quote, suggest
from ..features.encoder import codes_of
from ..tables.batch import Batch
from ..tables.table import Table
from ..threads import ordered_map
from .scorer import Output, Scorer

UNSEEN_RULES = ("warn", "ignore", "error")
_SIZEABLE = 100  # values, of which none matching is no accident


@dataclass(frozen=True)
class ScoreReport:
    """Counts by column leave out the columns in which they are zero."""

    rows: int
    seconds: float
    missing: dict[str, int]
    unseen: dict[str, int]  # values that the model does not know, and treated as missing
    out_of_range: dict[str, int]  # numbers beyond those met in training
    impossible: int  # rows without a prediction
    blank_rows: int  # skipped in a text file

    @property
    def rows_per_second(self) -> float:
        return self.rows / self.seconds


class Scored(NamedTuple):
    batch: Batch
    output: Output
    tallies: Integers
    impossible: int


def check_unseen_rule(rule: Any) -> str:
    return check_choice(rule, "unseen", UNSEEN_RULES)


class ScoringPass:
    """`score` may be called on any thread; `note` then takes its results in order."""

    rows = impossible = 0
    tallies: Integers | None = None

    def __init__(self, scorer: Scorer, table: Table, unseen: str) -> None:
        self.table, self.unseen, self.started = table, unseen, time.perf_counter()
        self.scorer = scorer.for_table(table)
        self.request = self.scorer.request(table)
        self.map: Any = map if self.scorer.threads_inside else ordered_map
        self.examples: dict[int, Any] = {}  # of an unseen value, by column

    def allocate(self, form: int, rows: int) -> Output:
        scores = np.empty((self.scorer.width, 0 if form == BEST_ONLY else rows))
        return Output(form, scores, np.empty(rows, np.uint32))

    def score(self, batch: Batch, output: Output, place: int = 0) -> Scored:
        records = self.scorer.encoder.records(batch)
        tallies = np.zeros((len(records), TALLIES), np.int64)
        return Scored(batch, output, tallies, self.scorer.score(batch, records, output, place, tallies))

    def note(self, scored: Scored) -> Scored:
        batch, _, tallies, impossible = scored
        if np.count_nonzero(tallies[:, UNSEEN :: INFINITE - UNSEEN]):
            for position in np.flatnonzero(tallies[:, INFINITE]).tolist():
                raise batch.refuse_infinity(position)
            for position in np.flatnonzero(tallies[:, UNSEEN]).tolist():
                if position not in self.examples and self.unseen != "ignore":
                    self._note_unseen(batch, position)
        self.rows, self.impossible = self.rows + batch.rows, self.impossible + impossible
        self.tallies = tallies if self.tallies is None else self.tallies + tallies
        return scored

    def _note_unseen(self, batch: Batch, position: int) -> None:
        records = self.scorer.encoder.records(batch)[position : position + 1]
        row = int((codes_of(records, batch.rows)[0] == UNKNOWN).argmax())
        self.examples[position] = value = batch.value(position, row)
        if self.unseen == "error":
            nearest = suggest(value, self.scorer.encoder.states[position].values[:10_000])
            raise batch.refuse(position, row, f"is not known to the model. {nearest}".removesuffix("."))

    def describe_unseen(self) -> str:
        assert self.tallies is not None
        columns = [
            f"{self.tallies[position, UNSEEN]:,} in {quote(self.request.names[position])}, such as {quote(value)}"
            for position, value in sorted(self.examples.items())
        ]
        more = f"; and more in {len(columns) - 5:,} other columns" if len(columns) > 5 else ""
        return f"Values not seen in training {self.scorer.on_unseen}: {'; '.join(columns[:5])}{more}."

    def finish(self) -> ScoreReport:
        """Refuse a column that matched nowhere, as after a recoding, and sum up."""
        assert self.tallies is not None
        for position, value in self.examples.items():
            gaps, unseen = self.tallies[position, [GAPS, UNSEEN]]
            if unseen >= _SIZEABLE and gaps + unseen == self.rows:
                raise InputError(
                    f"None of the {unseen:,} values in column {quote(self.request.names[position])} of "
                    f"{self.table.origin} is known to the model: it has {quote(value)}, and the model knows "
                    f"{list_some(self.scorer.encoder.states[position].values, 4)}. If it has not been recoded, "
                    "score it with the unseen option set to ignore (--unseen ignore on the command line)."
                )
        missing, unseen, out_of_range = (
            {name: count for name, count in zip(self.scorer.used, self.tallies[:, tally].tolist()) if count}
            for tally in (GAPS, UNSEEN, OUT_OF_RANGE)
        )
        seconds = time.perf_counter() - self.started
        return ScoreReport(self.rows, seconds, missing, unseen, out_of_range, self.impossible, self.table.blank_rows)
