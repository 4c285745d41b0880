"""`fastbayes fit`."""

import time

import click

from .evaluate import evaluation_fields, print_evaluation
from .families import is_additive, is_naive_bayes, is_regression
from .fit_models import (
    MODELS,
    ModelArguments,
    OfferedModel,
    choosing_options,
    make_model,
    model_for_options,
    model_options,
)
from .left_out import tell_left_out
from .models import check_output
from .options import flag_of, json_option, threads_option, weight_option
from .output import by_column, counted, print_json, speed, tell
from .progress import reading
from .reading_options import OpenData, reading_options
lazy from ..base.classifier import Classifier
lazy from ..base.predictor import scorer_of
lazy from ..classifiers.naive_bayes.model import NaiveBayes
lazy from ..evaluation.evaluate import evaluate
lazy from ..evaluation.regression import RegressionEvaluation
lazy from ..evaluation.result import Evaluation
lazy from ..tables.holdout import Share
lazy from ..tables.table import Table
lazy from .numeric_target import model_for_target


@click.command()
@click.argument("data")
@click.option("--target", "-t", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--output", "-o", metavar="MODEL", help="Where to save the model. Optional only with --holdout.")
@click.option(
    "--model",
    type=click.Choice(MODELS),
    help="[default: additive, unless the other options or a numeric target ask for another]",
)
@model_options
@weight_option
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="Keep this share of rows out of the fit, and evaluate on them.",
)
@click.option("--calibrate", is_flag=True, help="Fit naive Bayes's temperature on the rows held out.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="For --holdout, and any random search."
)
@json_option
@threads_option
@reading_options
def fit(
    open_data: OpenData,
    target: str,
    output: str | None,
    model: str | None,
    arguments: ModelArguments,
    weight: str | None,
    holdout: float | None,
    calibrate: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Fit a model to the table DATA.

    DATA is a Parquet, Arrow IPC, CSV, TSV or JSON lines file or a workbook, a folder or quoted glob of them, or -
    for standard input.
    """
    if output is None and holdout is None:
        raise click.UsageError("Say where to save the model with -o, or try one out with --holdout.")
    if calibrate and (holdout is None or model not in (None, "naive-bayes")):
        raise click.UsageError("--calibrate is for naive Bayes, and needs --holdout.")
    model = model or _model_chosen_by_options(arguments, calibrate)

    started = time.perf_counter()
    table = open_data()
    if output is not None:
        check_output(output, table, arguments.get("structure"))
    if model is None:
        table = table.rereadable()
        model = model_for_target(table, target, weight, arguments)
    fitted = make_model(model, arguments, seed)
    with reading("Fitting", table):
        rows = Share(table.rereadable(), holdout, seed, held_out=False) if holdout else table
        fitted.fit(rows, target, weight)
    seconds = time.perf_counter() - started

    evaluation = None
    if holdout:
        with reading("Evaluating", table):
            held_out = Share(table, holdout, seed, held_out=True)
            if calibrate and is_naive_bayes(fitted):
                _calibrate(fitted, held_out, weight)
            evaluation = evaluate(fitted, held_out, sample_weight=weight, unseen="ignore")
    if output is not None:
        fitted.save(output)

    if as_json:
        print_json({"model": model} | _fields(fitted, table, seconds, evaluation))
    elif evaluation:
        print_evaluation(evaluation)
    _tell_summary(fitted, table, seconds)
    if evaluation:
        tell(by_column("Unseen values in the rows held out", evaluation.scoring.unseen))


def _model_chosen_by_options(arguments: ModelArguments, calibrate: bool) -> str | None:
    choosing = choosing_options(arguments, calibrate)
    if not choosing:
        return None
    model = model_for_options(choosing)
    if model != "additive":
        tell(f"Using --model {model}, which takes {', '.join(map(flag_of, choosing))}.")
    return model


def _calibrate(model: NaiveBayes, held_out: Table, weight: str | None) -> None:
    # Values that only the rows held out have are to be expected, and the summary counts them.
    rule = model.unseen
    model.unseen = "ignore"
    model.calibrate(held_out, sample_weight=weight)
    model.unseen = rule
    tell(f"Calibrated, with a temperature of {model.temperature_:.3g}.")


def _classes_of(model: OfferedModel) -> list[object] | None:

    return model.classes_.tolist() if isinstance(model, Classifier) else None


def _fields(
    model: OfferedModel, table: Table, seconds: float, evaluation: Evaluation | RegressionEvaluation | None
) -> dict[str, object]:
    training = model.training_
    fields = {
        **training._asdict(),
        "seconds": seconds,
        "rows_per_second": training.rows / seconds,
        "classes": _classes_of(model),
        "left_out": model.left_out_,
        "blank_rows": table.blank_rows,
    }
    if evaluation:
        fields["holdout"] = evaluation_fields(evaluation)
    return fields


def _fault_of_unused_rows(model: OfferedModel) -> str:
    if not is_regression(model):
        return "without a class"
    return "with a gap" if model.missing == "drop" else "without a target"


def _tell_summary(model: OfferedModel, table: Table, seconds: float) -> None:

    training = model.training_
    classes = _classes_of(model)
    sizes = counted(len(scorer_of(model).used), "column")
    if is_additive(model):
        interactions = sum(len(term.columns) > 1 for term in model.terms_.values())
        sizes += f", {counted(interactions, 'interaction')}" if interactions else ""
    if classes is not None:
        sizes += f", {counted(len(classes), 'class', 'classes')}"
    tell(f"Fitted {speed(training.rows, seconds)}: {sizes}.")
    tell(by_column("Missing values", training.missing))
    if training.unlabelled:
        tell(f"Rows {_fault_of_unused_rows(model)}, left out: {training.unlabelled:,}")
    if table.blank_rows:
        tell(f"Blank rows skipped: {table.blank_rows:,}")
    tell_left_out(model.left_out_)
