"""Describe a regression."""

from collections.abc import Sequence
from dataclasses import asdict

from ...base.predictor import scorer_of
from ...regression.model import LinearRegression
from ..output import model_title, print_json, print_table, say
from .parts import chosen_columns, print_ways_to_keep


def describe_regression(model: LinearRegression, columns: Sequence[str], as_json: bool) -> None:
    summary = model.summary()
    chosen = chosen_columns(columns, scorer_of(model).schema.inputs)
    if as_json:
        fields = {"model": "regression", "target": model.target_, "loss": model.loss, "quantile": model.quantile}
        print_json(fields | asdict(summary))
        return

    loss = "squared error" if model.loss == "squared" else f"quantile {model.quantile or 0.5:g}"
    say(f"{model_title('Linear regression', model.target_)}, by {loss}")
    say()
    header, *rows = summary.cells()
    if chosen:
        rows = [row for row in rows if _is_term_of(row[0], chosen)]
    print_table(header, rows)
    say()
    for line in summary.notes():
        say(line)
    print_ways_to_keep(model.left_out_)


def _is_term_of(term: str, columns: Sequence[str]) -> bool:
    """A number's term has the column's name, and a level's is COLUMN=LEVEL."""
    return any(term == column or term.startswith(f"{column}=") for column in columns)
