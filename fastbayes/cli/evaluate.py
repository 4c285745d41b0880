"""`fastbayes evaluate`."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from .models import open_predictor
from .options import json_option, method_options, reads_table, unseen_option, weight_option
from .output import print_json, print_table, reading, say
from .score import report_fields, tell_summary

if TYPE_CHECKING:
    from ..models.evaluation import Evaluation

_MOST_CLASSES_IN_MATRIX = 30


@click.command()
@click.argument("model")
@click.argument("data")
@click.option(
    "--target",
    "-t",
    metavar="COLUMN",
    help="The column of true classes; of a network, the variable to predict.  [default: the model's own]",
)
@weight_option
@unseen_option
@method_options
@json_option
@reads_table
def evaluate(
    model: str,
    open_data: Callable[[], Any],
    target: str | None,
    weight: str | None,
    unseen: str | None,
    method: dict[str, Any],
    as_json: bool,
) -> None:
    """Measure MODEL on the labelled rows of DATA."""
    from ..models import evaluation

    fitted, table = open_predictor(model, target, method), open_data()
    with reading("Evaluating", table):
        result = evaluation.evaluate(fitted, table, target, weight, unseen=unseen)
    if as_json:
        print_json(evaluation_fields(result))
    else:
        print_evaluation(result)
    tell_summary(result.scoring)


def evaluation_fields(result: "Evaluation") -> dict[str, Any]:
    fields = {name: value for name, value in vars(result).items() if name != "scoring"}
    return fields | report_fields(result.scoring)


def _figure(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def print_evaluation(result: "Evaluation") -> None:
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
