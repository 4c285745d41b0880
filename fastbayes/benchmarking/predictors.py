"""Measure how fast a classifier or a regression scores."""

from collections.abc import Iterator

from ..base.classifier import Classifier
from ..base.predictor import scorer_of
from ..tables.table import Table
from .rows import first_rows, made_up_rows
from .timing import SINGLE_ROWS, Measurement, Stopwatch, Workload
lazy from ..regression.model import LinearRegression


def measure_predictor(
    stopwatch: Stopwatch, model: Classifier | LinearRegression, table: Table | None, rows: int
) -> Iterator[Measurement]:
    """On at most this many rows: the table's first, or without one, rows that are made up."""
    scorer = scorer_of(model)
    held = made_up_rows(scorer, rows) if table is None else first_rows(scorer, table, rows)
    singles = [held[row : row + 1] for row in range(min(len(held), SINGLE_ROWS))]
    score = model.predict_proba if isinstance(model, Classifier) else model.predict
    yield from stopwatch.measure(Workload(None, model.target_, None), score, held, score, singles)
