"""`fastbayes fit`."""

import time
from collections.abc import Callable
from typing import Any

import click

import fastbayes

from .evaluate import evaluation_fields, print_evaluation
from .models import read_structure
from .options import assignments, ignore_option, json_option, kinds_option, reads_table, weight_option
from .output import by_column, counted, print_json, reading, speed, tell, tell_left_out

_CONTINUOUS = ["bins", "quantile", "uniform", "gaussian", "kde", "categorical"]
_MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "naive-bayes": ("NaiveBayes", {}),
    "tan": ("NetworkClassifier", {"structure": "tan"}),
    "network": ("NetworkClassifier", {"structure": "learned"}),
    "regression": ("LinearRegression", {}),
    "tree": ("NeuralTreeClassifier", {}),
}


def _make_model(model: str, arguments: dict[str, Any], seed: int) -> Any:
    name, fixed = _MODELS[model]
    made = getattr(fastbayes, name)(**fixed)
    given = {option: value for option, value in arguments.items() if value is not None and value not in ((), {})}
    for option in given:
        if option not in made.get_params() or (option == "structure" and model != "network"):
            flag = next(own.opts[0] for own in fit.params if own.name == option)
            raise click.UsageError(f"{flag} is not an option of --model {model}.")
    if "structure" in given:
        given["structure"] = read_structure(given["structure"])
    return made.set_params(**given, **{"seed": seed} if "seed" in made.get_params() else {})


def _priors(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if given == ("uniform",):
        return "uniform"
    shares = assignments(context, option, given)
    return {label: click.FLOAT(share, option, context) for label, share in shares.items()} or None


@click.command()
@click.argument("data")
@click.option("--target", "-t", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--output", "-o", metavar="MODEL", help="Where to save the model. Optional only with --holdout.")
@click.option("--model", type=click.Choice(list(_MODELS)), default="naive-bayes", show_default=True)
@click.option("--continuous", type=click.Choice(_CONTINUOUS), help="How naive Bayes models numbers.  [default: bins]")
@kinds_option
@ignore_option
@click.option("--bins", type=int, help="How many quantile or uniform bins.")
@click.option("--alpha", type=float, help="The count added to every category.  [default: 1]")
@click.option("--m", type=float, help="The weight of an m-estimate, in place of --alpha.")
@click.option("--ddof", type=int, help="1 for a Gaussian's variance over n - 1.")
@click.option(
    "--prior", "priors", multiple=True, metavar="CLASS=P", callback=_priors, help='A class\'s prior, or "uniform".'
)
@click.option("--informative-gaps", multiple=True, metavar="COLUMN", help="A column in which a gap is a value.")
@click.option("--structure", metavar="FILE", help="For --model network: your own, as a network or a table of edges.")
@click.option("--max-parents", type=int, metavar="N", help="For --model network.  [default: 4]")
@click.option("--method", type=click.Choice(["default", "original"]), help="For --model tree: original is the paper's.")
@click.option("--max-depth", type=int, metavar="N", help="For --model tree.  [default: 30]")
@click.option("--min-rows", type=int, metavar="N", help="For --model tree: the fewest in a branch.  [default: 2]")
@click.option("--loss", type=click.Choice(["squared", "absolute"]), help="For --model regression.  [default: squared]")
@click.option("--quantile", type=float, help="For --loss absolute.  [default: 0.5]")
@click.option("--ridge", type=float, help="For --model regression: the penalty on squared coefficients.")
@click.option("--intercept/--no-intercept", "fit_intercept", default=None, help="For --model regression.")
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
@reads_table
def fit(
    open_data: Callable[[], Any],
    target: str,
    output: str | None,
    model: str,
    weight: str | None,
    holdout: float | None,
    calibrate: bool,
    seed: int,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Fit a model to the table DATA.

    DATA is a Parquet, Arrow IPC, CSV or TSV file, a folder or quoted glob of them, or - for standard input.
    """
    if output is None and holdout is None:
        raise click.UsageError("Say where to save the model with -o, or try one out with --holdout.")
    if calibrate and (holdout is None or model != "naive-bayes"):
        raise click.UsageError("--calibrate is for naive Bayes, and needs --holdout.")
    from ..atomic_write import check_not_among, check_writable
    from ..evaluation.evaluate import evaluate
    from ..tables.holdout import Share

    started, table, evaluation = time.perf_counter(), open_data(), None
    if output is not None:
        check_writable(output)
        check_not_among(output, [*table.local_files(), *filter(None, [arguments["structure"]])])
    fitted = _make_model(model, arguments, seed)
    with reading("Fitting", table):
        rows = Share(table.rereadable(), holdout, seed, held_out=False) if holdout else table
        fitted.fit(rows, target, weight)
    seconds = time.perf_counter() - started
    if holdout:
        with reading("Evaluating", table):
            if calibrate:
                unseen, fitted.unseen = fitted.unseen, "ignore"
                fitted.calibrate(Share(table, holdout, seed, held_out=True), sample_weight=weight).unseen = unseen
                tell(f"Calibrated, with a temperature of {fitted.temperature_:.3g}.")
            evaluation = evaluate(
                fitted, Share(table, holdout, seed, held_out=True), sample_weight=weight, unseen="ignore"
            )
    if output is not None:
        fitted.save(output)

    training, left_out = fitted.training_, fitted.left_out_
    if as_json:
        report = training._asdict() | {"seconds": seconds, "rows_per_second": training.rows / seconds}
        report |= {"classes": getattr(fitted, "classes_", None), "left_out": left_out, "blank_rows": table.blank_rows}
        print_json(report | ({"holdout": evaluation_fields(evaluation)} if evaluation else {}))
    elif evaluation:
        print_evaluation(evaluation)
    columns, classifies = counted(len(fitted._scorer().used), "column"), hasattr(fitted, "classes_")
    classes = f", {counted(len(fitted.classes_), 'class', 'classes')}" if classifies else ""
    tell(f"Fitted {speed(training.rows, seconds)}: {columns}{classes}.")
    tell(by_column("Missing values", training.missing))
    if training.unlabelled:
        tell(f"Rows {'without a class' if classifies else 'with a gap'}, left out: {training.unlabelled:,}")
    if table.blank_rows:
        tell(f"Blank rows skipped: {table.blank_rows:,}")
    tell_left_out(left_out)
    if evaluation:
        tell(by_column("Unseen values in the rows held out", evaluation.scoring.unseen))
