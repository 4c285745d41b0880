"""`fastbayes fit`."""

import time
from collections.abc import Callable
from typing import Any

import click

from .evaluate import evaluation_fields, print_evaluation
from .options import assignments, json_option, reads_table, weight_option
from .output import by_column, counted, print_json, reading, speed, tell

_CONTINUOUS = ["bins", "quantile", "uniform", "gaussian", "categorical"]


def _kind(text: str) -> str | list[float]:
    try:
        return [float(cut) for cut in text.split(",")]
    except ValueError:
        return text


def _priors(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if given == ("uniform",):
        return "uniform"
    shares = assignments(context, option, given)
    return {label: click.FLOAT(share, option, context) for label, share in shares.items()} or None


@click.command()
@click.argument("data")
@click.option("--target", "-t", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--output", "-o", metavar="MODEL", help="Where to save the model. Optional only with --holdout.")
@click.option("--model", type=click.Choice(["naive-bayes"]), default="naive-bayes", show_default=True)
@click.option(
    "--continuous", type=click.Choice(_CONTINUOUS), default="bins", show_default=True, help="How to model numbers."
)
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    metavar="COLUMN=KIND",
    callback=assignments,
    help="One column's kind, as for --continuous, or its cut points: age=18,40,65.",
)
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column to leave out.")
@click.option("--bins", type=int, default=10, show_default=True, help="How many quantile or uniform bins.")
@click.option("--alpha", type=float, default=1.0, show_default=True, help="The count added to every category.")
@click.option("--m", type=float, help="The weight of an m-estimate, in place of --alpha.")
@click.option("--ddof", type=int, default=0, help="1 for a Gaussian's variance over n - 1.")
@click.option(
    "--prior", "priors", multiple=True, metavar="CLASS=P", callback=_priors, help='A class\'s prior, or "uniform".'
)
@weight_option
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="Keep this share of rows out of the fit, and evaluate on them.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Chooses the rows held out.")
@json_option
@reads_table
def fit(
    open_data: Callable[[], Any],
    target: str,
    output: str | None,
    model: str,
    weight: str | None,
    holdout: float | None,
    seed: int,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Fit a model to the table DATA.

    DATA is a Parquet, Arrow IPC, CSV or TSV file, a folder or quoted glob of them, or - for standard input.
    """
    if output is None and holdout is None:
        raise click.UsageError("Say where to save the model with -o, or try one out with --holdout.")
    from ..models.evaluation import evaluate
    from ..naive_bayes.model import NaiveBayes
    from ..replacing import check_not_among, check_writable
    from ..tables.holdout import Share

    started, table, evaluation = time.perf_counter(), open_data(), None
    if output is not None:
        check_writable(output)
        check_not_among(output, table.paths)
    arguments["kinds"] = {name: _kind(kind) for name, kind in arguments["kinds"].items()}
    with reading("Fitting", table):
        rows = Share(table, holdout, seed, held_out=False) if holdout else table
        fitted = NaiveBayes(**arguments).fit(rows, target, weight)
    seconds = time.perf_counter() - started
    if holdout:
        with reading("Evaluating", table):
            evaluation = evaluate(
                fitted, Share(table, holdout, seed, held_out=True), sample_weight=weight, unseen="ignore"
            )
    if output is not None:
        fitted.save(output)

    training, left_out = fitted.training_, fitted.left_out_
    if as_json:
        report = training._asdict() | {"seconds": seconds, "rows_per_second": training.rows / seconds}
        report |= {"classes": fitted.classes_, "left_out": left_out, "blank_rows": table.blank_rows}
        print_json(report | ({"holdout": evaluation_fields(evaluation)} if evaluation else {}))
    elif evaluation:
        print_evaluation(evaluation)
    columns, classes = counted(len(fitted.attributes_), "column"), counted(len(fitted.classes_), "class", "classes")
    tell(f"Fitted {speed(training.rows, seconds)}: {columns}, {classes}.")
    tell(by_column("Missing values", training.missing))
    if training.unlabelled:
        tell(f"Rows without a class, left out: {training.unlabelled:,}")
    if table.blank_rows:
        tell(f"Blank rows skipped: {table.blank_rows:,}")
    if left_out:
        tell("Columns left out: " + ", ".join(f"{name} ({reason})" for name, reason in left_out.items()))
    if evaluation:
        tell(by_column("Unseen values in the rows held out", evaluation.scoring.unseen))
