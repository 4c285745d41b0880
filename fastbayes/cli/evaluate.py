"""`fastbayes evaluate`."""

import dataclasses
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from .models import check_output, open_predictor, tell_threshold
from .options import (
    MethodOptions,
    json_option,
    memory_limit_option,
    method_options,
    threads_option,
    unseen_option,
    weight_option,
)
from .output import figure, print_json, print_table, say, tell
from .progress import reading
from .reading_options import OpenData, read_kinds_option, reading_options
from .score import report_fields, tell_summary
lazy from ..base.classifier import Classifier
lazy from ..base.scoring_pass import UnseenRule
lazy from ..evaluation.evaluate import evaluate as measure
lazy from ..evaluation.regression import RegressionEvaluation
lazy from ..evaluation.result import Evaluation
lazy from ..evaluation.thresholds import ChosenThreshold

_MOST_CLASSES_IN_PRINTED_MATRIX = 30
_RATES_AT_THRESHOLD = ("flagged", "precision", "recall", "false_positive_rate", "accuracy")
_SEGMENT_FIGURES = {  # with their titles and formats
    "rows": ("rows", ",.10g"),
    "accuracy": ("accuracy", ".2%"),
    "log_loss": ("log loss", ".4f"),
    "auc": ("AUC", ".4f"),
    "frequency": ("positive", ".2%"),
    "probability": ("expected", ".2%"),
    "rmse": ("RMSE", ".6g"),
    "mae": ("MAE", ".6g"),
    "r_squared": ("R²", ".4f"),
}
_GOALS = ("precision", "recall", "share", "miss_cost")


def _goal(context: click.Context, option: click.Parameter, given: str | None) -> dict[str, float] | None:
    if given is None:
        return None
    goal, _, value = given.replace("miss-", "miss_").partition("=")
    return {click.Choice(_GOALS)(goal, option, context): click.FLOAT(value, option, context)}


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
@click.option("--by", metavar="COLUMN", help="Also print the figures for each value of this column.")
@click.option("--thresholds", is_flag=True, help="Also print the results at each threshold, and the lift by decile.")
@click.option(
    "--positive",
    metavar="CLASS",
    help="The class that thresholds and lift are about.  [default: of two, 1, true or yes, or else the rarer]",
)
@click.option(
    "--choose",
    metavar="GOAL=VALUE",
    callback=_goal,
    help="Choose a threshold: precision=0.8, recall=0.9, share=0.05, or miss_cost=10 times a false alarm's.",
)
@click.option("--output", "-o", metavar="MODEL", help="With --choose: save a copy of the model, with that threshold.")
@click.option("--plot", metavar="FILE", help="Draw a classifier's calibration: .svg, .png or .pdf.")
@method_options
@memory_limit_option
@json_option
@read_kinds_option
@threads_option
@reading_options
def evaluate(
    model: str,
    open_data: OpenData,
    target: str | None,
    weight: str | None,
    unseen: UnseenRule | None,
    by: str | None,
    thresholds: bool,
    positive: str | None,
    choose: dict[str, float] | None,
    output: str | None,
    plot: str | None,
    method: MethodOptions,
    memory_limit: float | None,
    as_json: bool,
) -> None:
    """Measure MODEL on the labelled rows of DATA."""
    if output is not None and not choose:
        raise click.UsageError("-o saves the model with a chosen threshold: add --choose.")
    fitted = open_predictor(model, target, method, memory_limit)
    table = open_data()
    if output is not None:
        check_output(output, table, model)
    with reading("Evaluating", table):
        result: Evaluation | RegressionEvaluation
        if isinstance(fitted, Classifier):
            result = measure(fitted, table, target, weight, unseen=unseen, by=by, positive=positive)
        elif positive is None:
            result = measure(fitted, table, target, weight, unseen=unseen, by=by)
        else:
            raise click.UsageError("--positive is for classifiers.")

    chosen = None
    if thresholds or choose:
        if not isinstance(result, Evaluation) or result.positive is None:
            raise click.UsageError("--thresholds and --choose are for classifiers of two classes, or need --positive.")
        chosen = result.choose_threshold(**choose) if choose else None
    if plot:
        if not isinstance(result, Evaluation):
            raise click.UsageError("--plot is for classifiers. A regression's fit is drawn by show --plot --data.")
        result.plot(plot)
    tell_threshold(fitted)
    if output is not None and chosen is not None and isinstance(fitted, Classifier):
        fitted.set_threshold(chosen.threshold).save(output)
        tell(f"Saved {output} with the chosen threshold. The figures by class are still those of {model}.")
    if as_json:
        print_json(evaluation_fields(result) | ({"chosen": dataclasses.asdict(chosen)} if chosen else {}))
    else:
        print_evaluation(result, thresholds)
        if by is not None:
            _print_segments(by, result.segments)
        if chosen:
            _print_chosen(chosen)
    tell_summary(result.scoring)


def evaluation_fields(result: Evaluation | RegressionEvaluation) -> dict[str, object]:
    """Its public fields, with those of the scoring report among them."""

    fields = {}
    for field in dataclasses.fields(result):
        if field.name != "scoring" and not field.name.startswith("_"):
            fields[field.name] = getattr(result, field.name)
    if isinstance(result, Evaluation):
        fields["confusion"] = _confusion_rows(result)
    return fields | report_fields(result.scoring)


def _confusion_rows(result: Evaluation) -> Iterator[str]:
    """As JSON, one at a time: the whole matrix of 10,000 classes would take gigabytes."""
    places = {label: place for place, label in enumerate(result.classes)}
    rows: list[dict[int, float]] = [{} for _ in places]
    for (true, predicted), weight in result.confusion_pairs().items():
        rows[places[true]][places[predicted]] = weight

    for row in rows:
        cells = ["0.0"] * len(places)
        for place, weight in row.items():
            cells[place] = repr(weight)
        yield f"[{', '.join(cells)}]"


def print_evaluation(result: Evaluation | RegressionEvaluation, with_thresholds: bool = False) -> None:

    if not isinstance(result, Evaluation):
        _print_regression(result)
        return
    _print_overall(result)
    say()
    _print_by_class(result)
    say()
    _print_confusion(result)
    if with_thresholds:
        say()
        _print_thresholds(result)
        say()
        _print_lift(result)


def _print_regression(result: RegressionEvaluation) -> None:
    rows = [
        ["RMSE", f"{result.rmse:.6g}", f"{result.target_sd:.6g}"],
        ["MAE", f"{result.mae:.6g}", ""],
        ["R²", figure(result.r_squared, ".4f"), "0.0000"],
    ]
    print_table(["", "model", "the mean alone"], rows)
    say(f"Rows with both a target and a prediction: {result.rows:,}")


def _print_overall(result: Evaluation) -> None:
    rows = [
        ["accuracy", f"{result.accuracy:.2%}", f"{result.prior_accuracy:.2%}"],
        ["log loss", f"{result.log_loss:.4f}", f"{result.prior_log_loss:.4f}"],
        ["Brier score", f"{result.brier:.4f}", f"{result.prior_brier:.4f}"],
        ["AUC", figure(result.auc, ".4f"), "0.5000"],
        ["PR-AUC", figure(result.pr_auc, ".4f"), ""],
        ["KS", figure(result.ks, ".4f"), "0.0000"],
    ]
    print_table(["", "model", "class prior alone"], rows)
    if result.positive is not None:
        say(f"The positive class is {result.positive}; evaluate --positive names another.")


def _print_by_class(result: Evaluation) -> None:
    rows = [
        [label, figure(precision, ".2%"), figure(recall, ".2%")]
        for label, precision, recall in zip(result.classes, result.precision, result.recall)
    ]
    print_table(["class", "precision", "recall"], rows)


def _print_confusion(result: Evaluation) -> None:
    if len(result.classes) <= _MOST_CLASSES_IN_PRINTED_MATRIX:
        rows = [
            [label, *(f"{count:,.10g}" for count in counts)] for label, counts in zip(result.classes, result.confusion)
        ]
        print_table(["true \\ predicted", *result.classes], rows)
    else:
        say("The confusion matrix is too wide to print; --json has it.")
    if result.unknown_labels:
        say(f"Rows of a class that the model lacks, counted as wrong: {result.unknown_labels:,}")
    if result.unlabelled:
        say(f"Rows without a class, left out: {result.unlabelled:,}")


def _print_thresholds(result: Evaluation) -> None:
    rows = []
    for outcome in result.thresholds:
        rates = [figure(outcome[rate], ".2%") for rate in _RATES_AT_THRESHOLD]
        rows.append([f"{outcome['threshold']:.2f}", *rates])
    titles = [rate.replace("_", " ") for rate in _RATES_AT_THRESHOLD]
    print_table([f"p({result.positive}) from", *titles], rows)


def _print_lift(result: Evaluation) -> None:
    rows = [
        [tenth["decile"], f"{tenth['frequency']:.2%}", f"{tenth['lift']:.2f}", f"{tenth['recall']:.2%}"]
        for tenth in result.lift
    ]
    print_table(["decile", f"share of {result.positive}", "lift", "recall so far"], rows)


def _print_chosen(chosen: ChosenThreshold) -> None:
    say()
    say(f"Score with --threshold {shlex.quote(f'{chosen.positive}={chosen.probability!r}')}")
    precision = figure(chosen.precision, ".2%")
    say(f"It flags {chosen.flagged:.2%} of these rows, with precision {precision} and recall {chosen.recall:.2%}.")


def _print_segments(column: str, segments: Sequence[Mapping[str, Any]]) -> None:
    shown = {name: form for name, form in _SEGMENT_FIGURES.items() if name in segments[0]}
    rows = []
    for segment in segments:
        label = "(missing)" if segment["segment"] is None else segment["segment"]
        rows.append([label, *(figure(segment[name], form) for name, (_, form) in shown.items())])
    say()
    print_table([column, *(title for title, _ in shown.values())], rows)
