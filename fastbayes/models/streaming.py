"""Score a table of any length into Arrow batches or a file."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.normalising import PROBABILITIES

from ..errors import InputError, quote
from ..replacing import PathLike, check_not_among
from ..tables.batch import Batch
from ..tables.cells import is_text, to_arrow
from ..tables.files import TEXT
from ..tables.opening import as_table
from ..tables.sinks import sink_format, write_batches
from ..tables.table import Role, Table
from .classifier import Classifier
from .run import Run, Scored, ScoreReport, check_unseen_rule


class _Job:
    report: ScoreReport
    to_file = False

    def __init__(self, model: Classifier, table: Table, keep: Any, role: Role, unseen: str | None) -> None:
        if not isinstance(model, Classifier):
            raise InputError(f"Expected a fitted classifier, not {quote(model)}. fastbayes.load opens a saved one.")
        keep = [keep] if isinstance(keep, str) else list(keep or ())
        table.expect([*model._scorer().used, *keep])
        self.run = Run(model._scorer(), table, check_unseen_rule(unseen or model.unseen))
        kept = table.request(list(dict.fromkeys(at for name in keep for at in table.locate([name]))), role)
        self.request = self.run.request.joined(kept)
        own = ["prediction", *(f"p_{label}" for label in self.run.scorer.classes.values)]
        for name in set(own).intersection(kept.names):
            raise InputError(f"Column {quote(name)} cannot be kept: the scores have a column of that name.")
        self.names = [*kept.names, *own]

    def _score(self, batch: Batch) -> tuple[Scored, pa.RecordBatch]:
        scored = self.run.score(batch, output := self.run.allocate(PROBABILITIES, batch.rows))
        classes = self.run.scorer.classes
        best = to_arrow(output.best.view(np.int32), output.best < len(classes) if scored.impossible else None)
        kept = [batch.columns[at] for at in range(len(self.run.request.names), len(self.request.names))]
        coded = self.to_file and is_text(classes.type)
        prediction = (
            pa.DictionaryArray.from_arrays(best, classes.arrow, safe=False) if coded else classes.arrow.take(best)
        )
        columns = list(map(to_arrow, [*kept, prediction, *output.scores]))
        fields = (
            pa.field(name, column.type, at <= len(kept)) for at, (name, column) in enumerate(zip(self.names, columns))
        )
        return scored, pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))

    def batches(self) -> Iterator[pa.RecordBatch]:
        for scored, batch in self.run.map(self._score, self.run.table.batches(self.request)):
            self.run.note(scored)
            yield batch
        self.report = self.run.finish()


def score_batches(
    model: Classifier, data: Any, keep: Sequence[str] = (), *, unseen: str | None = None
) -> pa.RecordBatchReader:
    """Score rows as they are read. The columns are those of `score_file`."""
    job = _Job(model, table := as_table(data), keep, Role.COPY, unseen)
    table.settle(job.request)
    first = next(batches := job.batches())
    return pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))


def score_file(
    model: Classifier,
    data: Any,
    output: PathLike,
    keep: Sequence[str] = (),
    *,
    unseen: str | None = None,
    raw: bool = False,
) -> ScoreReport:
    """Write the kept columns, `prediction` and `p_<class>` for each row, in input order.

    output: a Parquet, Arrow IPC, CSV or TSV file, by its extension; or "-" for CSV on standard output.
        It appears only once every row is scored.
    unseen: "warn", "ignore" or "error", in place of the model's own rule.
    raw: write CSV text unchanged, even where a spreadsheet would take it for a formula.
    """
    role = Role.VERBATIM if sink_format(output) == TEXT else Role.COPY
    check_not_among(output, (table := as_table(data)).paths)

    def write() -> ScoreReport:
        job = _Job(model, table, keep, role, unseen)
        job.to_file = True
        write_batches(job.batches(), output, raw, plain=["prediction"])
        return job.report

    return table.attempt(write)
