"""One variable's posterior, or the evidence's log-probability, for each row. Complete rows need no inference."""

from collections.abc import Callable

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.layout import MISSING
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.inference.complete_rows import look_up_rows
from fastbayes_kernels.scoring.normalising import Form, Output

from .engine import Engine
from .question import Question


def best_states(values: Floats) -> Codes:
    """Of posteriors as (states, rows). An impossible row gets the number of states."""
    return np.where(np.isnan(values[0]), len(values), values.argmax(axis=0)).astype(np.uint32)


def answer_rowwise(
    engine: Engine, question: Question, codes: Codes, limit: float, name_row: Callable[[int], str]
) -> tuple[Floats, Codes]:
    """For a joint question about one variable, (states, rows) and the most probable; about none, (1, rows)."""
    definition, targets, columns = engine.definition, question.targets, list(question.columns or ())

    def infer(codes: Codes, name_row: Callable[[int], str]) -> tuple[Floats, Codes]:
        values, logs = engine.answer_rows(question, codes, limit, name_row)
        values = values if targets else logs[None]
        return values, best_states(values)

    if len(columns) + len(targets) != len(definition.names) or not set(targets).isdisjoint(columns):
        return infer(codes, name_row)
    gaps, rows = np.flatnonzero(codes.min(axis=0, initial=1) == MISSING), codes.shape[1]
    if 8 * len(gaps) > 7 * rows:  # picking them out would cost more than it saves
        return infer(codes, name_row)
    rows_of, states = np.full(len(definition.names), -1), definition.sizes[targets[0]] if targets else 1
    rows_of[columns] = np.arange(len(columns))
    values, best, form = (
        np.empty((states, rows)),
        np.empty(rows, np.uint32),
        Form.PROBABILITIES if targets else Form.JOINT_LOGS,
    )
    look_up_rows(definition.in_logs, rows_of, codes, np.empty(states * TILE), Output(int(form), values, best, 0))
    if len(gaps):
        values[:, gaps], best[gaps] = infer(codes.take(gaps, axis=1), lambda row: name_row(gaps[row]))
    return values, best
