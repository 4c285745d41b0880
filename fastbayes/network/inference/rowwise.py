"""One variable's posterior, or the evidence's log-probability, for each row. Complete rows need no inference."""

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.inference.complete_rows import look_up_rows
from fastbayes_kernels.scoring.normalising import Form, Output

from .engine import Engine
from .question import Question
from .workspace import RowNamer

_MOST_INCOMPLETE_SHARE = 7 / 8  # past this, picking out the incomplete rows costs more than it saves


def best_states(values: Floats) -> Codes:
    """Of posteriors as (states, rows). An impossible row gets the number of states."""
    return np.where(np.isnan(values[0]), len(values), values.argmax(axis=0)).astype(np.uint32)


def answer_rowwise(
    engine: Engine, question: Question, codes: Codes, limit: float, name_row: RowNamer
) -> tuple[Floats, Codes]:
    """Answer a joint question about one variable, or about none, for codes (columns, rows).

    Returns the posteriors (states, rows), or the log-probabilities (1, rows); and each row's most probable state.
    """
    columns = question.columns or ()
    covers_all = len(columns) + len(question.targets) == len(engine.definition.names)
    if not covers_all or not set(question.targets).isdisjoint(columns):
        return _infer(engine, question, codes, limit, name_row)
    incomplete = np.flatnonzero(codes.min(axis=0, initial=FIRST_CODE) == MISSING)
    if len(incomplete) > _MOST_INCOMPLETE_SHARE * codes.shape[1]:
        return _infer(engine, question, codes, limit, name_row)
    values, best = _look_up(engine, question.targets, columns, codes)
    if len(incomplete):
        values[:, incomplete], best[incomplete] = _infer(
            engine, question, codes.take(incomplete, axis=1), limit, lambda row: name_row(incomplete[row])
        )
    return values, best


def _infer(engine: Engine, question: Question, codes: Codes, limit: float, name_row: RowNamer) -> tuple[Floats, Codes]:
    posteriors, log_probabilities = engine.answer_rows(question, codes, limit, name_row)
    values = posteriors if question.targets else log_probabilities[None]
    return values, best_states(values)


def _look_up(engine: Engine, targets: tuple[int, ...], columns: tuple[int, ...], codes: Codes) -> tuple[Floats, Codes]:
    """Right for the complete rows only."""
    definition = engine.definition
    rows = codes.shape[1]
    rows_of = np.full(len(definition.names), -1)
    rows_of[list(columns)] = np.arange(len(columns))
    states = definition.sizes[targets[0]] if targets else 1
    form = Form.PROBABILITIES if targets else Form.JOINT_LOGS
    output = Output(int(form), np.empty((states, rows)), np.empty(rows, np.uint32), 0)
    look_up_rows(engine.in_logs, rows_of, codes, np.empty(states * TILE), output)
    return output.scores, output.best
