"""`fastbayes score`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from .models import open_predictor
from .options import (
    assignments,
    json_option,
    method_options,
    output_option,
    raw_option,
    read_kinds_option,
    reads_table,
    unseen_option,
)
from .output import by_column, print_json, reading, speed, tell

if TYPE_CHECKING:
    from ..base.scoring_pass import ScoreReport


def _threshold(context: click.Context, option: click.Parameter, given: str | None) -> Any:
    if given is None:
        return None
    label, named, number = given.rpartition("=")
    return {label: click.FLOAT(number, option, context)} if named else click.FLOAT(number, option, context)


def _costs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    pairs = assignments(context, option, given)
    return {tuple(pair.split("->", 1)): click.FLOAT(cost, option, context) for pair, cost in pairs.items()} or None


@click.command()
@click.argument("model")
@click.argument("data")
@output_option
@click.option("--target", "-t", metavar="VARIABLE", help="The variable to predict, if MODEL is a network.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="A column to copy to the output.")
@click.option(
    "--threshold",
    metavar="[CLASS=]P",
    callback=_threshold,
    help="Predict this class, or the second of two, from this probability on.",
)
@click.option(
    "--cost",
    "costs",
    multiple=True,
    metavar="'TRUE->PREDICTED=N'",
    callback=_costs,
    help="An error's cost; others cost 1.",
)
@click.option(
    "--explain", type=int, is_flag=False, flag_value=3, metavar="[N]", help="Add naive Bayes's top 3, or N, reasons."
)
@click.option("--interval", type=float, metavar="LEVEL", help="Add a regression's prediction interval, such as 0.95.")
@unseen_option
@raw_option
@method_options
@json_option
@read_kinds_option
@reads_table
def score(
    model: str,
    open_data: Callable[[], Any],
    output: str,
    target: str | None,
    method: dict[str, Any],
    keep: tuple[str, ...],
    unseen: str | None,
    raw: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Write a prediction and probabilities for every row of DATA."""
    if as_json and output == "-":
        raise click.UsageError("The scores and the JSON report cannot share standard output. Add -o.")
    from ..atomic_write import check_not_among
    from ..base.streaming import score_file
    from ..tables.matching import fold

    fitted, table = open_predictor(model, target, method), open_data()
    if target is not None and fitted.target_ is not None and fold(target) != fold(fitted.target_):
        raise click.UsageError(f"{model} predicts {fitted.target_!r}. --target chooses a variable only of a network.")
    check_not_among(output, [model])
    with reading("Scoring", table):
        report = score_file(fitted, table, output, keep, unseen=unseen, raw=raw, **options)
    if as_json:
        print_json(report_fields(report))
    tell_summary(report)


def report_fields(report: "ScoreReport") -> dict[str, Any]:
    return asdict(report) | {"rows_per_second": report.rows_per_second}


def tell_summary(report: "ScoreReport") -> None:
    tell(f"Scored {speed(report.rows, report.seconds)}.")
    tell(by_column("Missing values", report.missing))
    tell(by_column("Unseen values", report.unseen))
    if report.out_of_range:
        tell(by_column("Numbers outside the training range", report.out_of_range))
    if report.impossible:
        tell(f"Rows left without a prediction: {report.impossible:,}")
    if report.blank_rows:
        tell(f"Blank rows skipped: {report.blank_rows:,}")
