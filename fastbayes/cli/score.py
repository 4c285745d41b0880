"""`fastbayes score`."""

from dataclasses import asdict

import click

from .models import open_predictor, tell_threshold
from .options import (
    MethodOptions,
    assignments,
    json_option,
    memory_limit_option,
    method_options,
    output_option,
    raw_option,
    threads_option,
    unseen_option,
)
from .output import by_column, print_json, some, speed, tell
from .progress import reading
from .reading_options import OpenData, read_kinds_option, reading_options
lazy from ..atomic_write import check_not_among
lazy from ..base.decisions import Costs, Threshold
lazy from ..base.lost_evidence import DEFAULT_MOST_LOST
lazy from ..base.scoring_pass import ScoreReport, UnseenRule
lazy from ..base.streaming import score_file
lazy from ..tables.matching import fold


def read_threshold(
    context: click.Context, option: click.Parameter, given: str | None
) -> float | dict[str, float] | None:
    if given is None:
        return None
    label, sign, number = given.rpartition("=")
    probability = click.FLOAT(number, option, context)
    return {label: probability} if sign else probability


def _costs(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[tuple[str, ...], float] | None:
    costs = {}
    for error, cost in assignments(context, option, given).items():
        true_and_predicted = tuple(error.split("->", 1))
        costs[true_and_predicted] = click.FLOAT(cost, option, context)
    return costs or None


@click.command()
@click.argument("model")
@click.argument("data")
@output_option
@click.option("--target", "-t", metavar="VARIABLE", help="The variable to predict, if MODEL is a network.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="A column to copy to the output.")
@click.option(
    "--threshold",
    metavar="[CLASS=]P",
    callback=read_threshold,
    help="Predict this class, or the evident one of two (1, true or yes), from this probability on.",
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
    "--explain", type=int, is_flag=False, flag_value=3, metavar="[N]", help="Add each row's top 3, or N, reasons."
)
@click.option("--interval", type=float, metavar="LEVEL", help="Add a regression's prediction interval, such as 0.95.")
@unseen_option
@click.option(
    "--max-lost",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Fail if gaps and unseen values take more of the model's evidence than this; 1 never fails.  [default: 0.05]",
)
@raw_option
@method_options
@memory_limit_option
@json_option
@read_kinds_option
@threads_option
@reading_options
def score(
    model: str,
    open_data: OpenData,
    output: str,
    target: str | None,
    keep: tuple[str, ...],
    threshold: Threshold | None,
    costs: Costs | None,
    explain: int | None,
    interval: float | None,
    unseen: UnseenRule | None,
    max_lost: float | None,
    raw: bool,
    method: MethodOptions,
    memory_limit: float | None,
    as_json: bool,
) -> None:
    """Write a prediction and probabilities for every row of DATA."""
    if as_json and output == "-":
        raise click.UsageError("The scores and the JSON report cannot share standard output. Add -o.")

    fitted = open_predictor(model, target, method, memory_limit)
    table = open_data()
    if target is not None and fitted.target_ is not None and fold(target) != fold(fitted.target_):
        raise click.UsageError(f"{model} predicts {fitted.target_!r}. --target chooses a variable only of a network.")
    check_not_among(output, [model])

    with reading("Scoring", table):
        report = score_file(
            fitted,
            table,
            output,
            keep,
            unseen=unseen,
            max_lost=DEFAULT_MOST_LOST if max_lost is None else max_lost,
            raw=raw,
            threshold=threshold,
            costs=costs,
            explain=explain,
            interval=interval,
        )
    if as_json:
        print_json(report_fields(report))
    if threshold is None and costs is None:
        tell_threshold(fitted)
    tell_summary(report)


def report_fields(report: ScoreReport) -> dict[str, object]:
    return asdict(report) | {"rows_per_second": report.rows_per_second}


def tell_summary(report: ScoreReport) -> None:
    tell(f"Scored {speed(report.rows, report.seconds)}.")
    tell(by_column("Missing values", report.missing))
    tell(by_column("Unseen values", report.unseen))
    if report.absent:
        tell(f"Variables without a column, summed out: {len(report.absent):,} ({some(report.absent)})")
    if report.out_of_range:
        tell(by_column("Numbers outside the training range", report.out_of_range))
    if report.impossible:
        tell(f"Rows left without a prediction: {report.impossible:,}")
    if report.blank_rows:
        tell(f"Blank rows skipped: {report.blank_rows:,}")
