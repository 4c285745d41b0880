"""`fastbayes evaluate`."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from .models import open_predictor
from .options import json_option, method_options, read_kinds_option, reads_table, unseen_option, weight_option
from .output import print_json, print_table, reading, say
from .score import report_fields, tell_summary

if TYPE_CHECKING:
    from ..evaluation.classification import Evaluation

_MOST_CLASSES_IN_MATRIX = 30


@click.command()
@click.argument("model")
@click.argument("data")
@click.option(
    "--target",
    "-t",
    metavar="COLUMN",
    help="The column of true values; of a network, the variable to predict.  [default: the model's own]",
)
@weight_option
@unseen_option
@click.option("--thresholds", is_flag=True, help="For two classes: also print the results at each threshold.")
@click.option("--plot", metavar="FILE", help="Draw a classifier's calibration: .svg, .png or .pdf.")
@method_options
@json_option
@read_kinds_option
@reads_table
def evaluate(
    model: str,
    open_data: Callable[[], Any],
    target: str | None,
    weight: str | None,
    unseen: str | None,
    method: dict[str, Any],
    thresholds: bool,
    plot: str | None,
    as_json: bool,
) -> None:
    """Measure MODEL on the labelled rows of DATA."""
    from ..evaluation.evaluate import evaluate as measure

    fitted, table = open_predictor(model, target, method), open_data()
    with reading("Evaluating", table):
        result = measure(fitted, table, target, weight, unseen=unseen)
    if (plot and not hasattr(result, "plot")) or (thresholds and not getattr(result, "thresholds", None)):
        raise click.UsageError("--plot is for classifiers, and --thresholds for those of two classes.")
    if plot:
        result.plot(plot)
    if as_json:
        print_json(evaluation_fields(result))
    else:
        print_evaluation(result)
        if thresholds:
            say()
            header = [
                f"p({result.classes[1]}) from",
                "flagged",
                "precision",
                "recall",
                "false positive rate",
                "accuracy",
            ]
            rows = (list(own.values()) for own in result.thresholds)
            print_table(header, ([f"{least:.2f}", *(_figure(x, ".2%") for x in rest)] for least, *rest in rows))
    tell_summary(result.scoring)


def evaluation_fields(result: "Evaluation") -> dict[str, Any]:
    fields = {name: value for name, value in vars(result).items() if name not in ("scoring", "_confusion")}
    if hasattr(type(result), "confusion"):
        fields["confusion"] = result.confusion
    return fields | report_fields(result.scoring)


def _figure(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def print_evaluation(result: Any) -> None:
    if hasattr(result, "rmse"):
        figures = [["RMSE", f"{result.rmse:.6g}", f"{result.target_sd:.6g}"], ["MAE", f"{result.mae:.6g}", ""]]
        print_table(["", "model", "the mean alone"], [*figures, ["R²", _figure(result.r_squared, ".4f"), "0.0000"]])
        say(f"Rows with both a target and a prediction: {result.rows:,}")
        return
    print_table(
        ["", "model", "class prior alone"],
        [
            ["accuracy", f"{result.accuracy:.2%}", f"{result.prior_accuracy:.2%}"],
            ["log loss", f"{result.log_loss:.4f}", f"{result.prior_log_loss:.4f}"],
            ["AUC", _figure(result.auc, ".4f"), "0.5000"],
        ],
    )
    say()
    rows = zip(result.classes, result.precision, result.recall)
    print_table(["class", "precision", "recall"], ([name, *(_figure(x, ".2%") for x in own)] for name, *own in rows))
    say()
    if len(result.classes) <= _MOST_CLASSES_IN_MATRIX:
        counts = ([name, *(f"{count:,.10g}" for count in row)] for name, row in zip(result.classes, result.confusion))
        print_table(["true \\ predicted", *result.classes], counts)
    else:
        say("The confusion matrix is too wide to print; --json has it.")
    if result.unknown_labels:
        say(f"Rows of a class that the model lacks, counted as wrong: {result.unknown_labels:,}")
    if result.unlabelled:
        say(f"Rows without a class, left out: {result.unlabelled:,}")
