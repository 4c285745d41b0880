"""Score a table of any length into Arrow batches or a file."""

import inspect
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from fastbayes_kernels.scoring.normalising import PROBABILITIES

from ..atomic_write import PathLike, check_not_among
from ..errors import InputError, quote
from ..tables.batch import Batch
from ..tables.cells import to_arrow
from ..tables.files import TEXT
from ..tables.sinks import sink_format, write_batches
from ..tables.table import Role, Table
from .predictor import Predictor, check_predictor
from .scoring_pass import Scored, ScoreReport, ScoringPass, check_unseen_rule


class _Job:
    report: ScoreReport

    def __init__(
        self,
        model: Predictor,
        table: Table,
        keep: Any,
        role: Role,
        to_file: bool,
        unseen: str | None,
        options: dict[str, Any],
    ) -> None:
        keep = [keep] if isinstance(keep, str) else list(keep or ())
        options = {name: value for name, value in options.items() if value is not None}
        for name in options.keys() - inspect.signature(model._writer).parameters.keys():
            raise InputError(f"A {type(model).__name__} does not take the option {quote(name)} in scoring.")
        table.expect([*model._scorer().used, *keep])
        self.run, self.writer = (
            ScoringPass(model._scorer(), table, check_unseen_rule(unseen or model.unseen)),
            model._writer(to_file, **options),
        )
        kept = table.request(list(dict.fromkeys(at for name in keep for at in table.locate([name]))), role)
        self.request = self.run.request.joined(kept)
        for name in set(self.writer.names).intersection(kept.names):
            raise InputError(f"Column {quote(name)} cannot be kept: the scores have a column of that name.")
        self.names = [*kept.names, *self.writer.names]

    def _score(self, batch: Batch) -> tuple[Scored, pa.RecordBatch]:
        scored = self.run.score(batch, self.run.allocate(PROBABILITIES, batch.rows))
        kept = [to_arrow(batch.columns[at]) for at in range(len(self.run.request.names), len(self.request.names))]
        columns = kept + self.writer.columns(scored)
        fields = (
            pa.field(name, column.type, name not in self.writer.never_null) for name, column in zip(self.names, columns)
        )
        return scored, pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))

    def batches(self) -> Iterator[pa.RecordBatch]:
        for scored, batch in self.run.map(self._score, self.run.table.batches(self.request)):
            self.run.note(scored)
            yield batch
        self.report = self.run.finish()


def score_batches(
    model: Predictor, data: Any, keep: Sequence[str] = (), *, unseen: str | None = None, **options: Any
) -> pa.RecordBatchReader:
    """Score rows as they are read. The columns and options are those of `score_file`."""
    job = _Job(model, table := check_predictor(model)._table(data), keep, Role.COPY, False, unseen, options)
    table.settle(job.request)
    first = next(batches := job.batches())
    return pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))


def score_file(
    model: Predictor,
    data: Any,
    output: PathLike,
    keep: Sequence[str] = (),
    *,
    unseen: str | None = None,
    raw: bool = False,
    **options: Any,
) -> ScoreReport:
    """Write the kept columns, `prediction` and, for a classifier, `p_<class>` for each row, in input order.

    output: a Parquet, Arrow IPC, CSV or TSV file, by its extension; or "-" for CSV on standard output.
        It appears only once every row is scored.
    unseen: "warn", "ignore" or "error", in place of the model's own rule.
    raw: write CSV text unchanged, even where a spreadsheet would take it for a formula.
    options: `threshold` or `costs` for a classifier, `explain` for naive Bayes, `interval` for a regression.
    """
    role = Role.VERBATIM if sink_format(output) == TEXT else Role.COPY
    table = check_predictor(model)._table(data)
    check_not_among(output, table.local_files())

    def write() -> ScoreReport:
        job = _Job(model, table, keep, role, True, unseen, options)
        write_batches(job.batches(), output, raw, plain=["prediction"])
        return job.report

    return table.attempt(write)
