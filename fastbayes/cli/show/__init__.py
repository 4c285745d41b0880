"""`fastbayes show`. Each family of models has a module here, which is imported only for a model of that family."""

from typing import Any, Literal

import click

from ..evidence import read_states
from ..families import (
    is_additive,
    is_naive_bayes,
    is_network,
    is_network_classifier,
    is_regression,
    is_tree,
    network_of,
)
from ..models import limit_memory, tell_threshold
from ..options import (
    MethodOptions,
    evidence_option,
    flag_of,
    json_option,
    memory_limit_option,
    method_options,
    network_encoding_option,
    option_group,
)
lazy from ...atomic_write import STANDARD_STREAM, check_not_among
lazy from ...base.model_files import Saveable
lazy from ...loading import load
lazy from .additive import describe_additive, write_scorecard
lazy from .naive_bayes import describe_naive_bayes
lazy from .network import describe_network
lazy from .regression import describe_regression
lazy from .sklearn_compat import SklearnModel, describe_sklearn_model
lazy from .tree import describe_tree

_TreePicture = Literal["tree", "strengths", "derivatives"]

_scorecard_options = option_group(
    "scale",
    {
        "base_points": click.option(
            "--base-points", type=float, help="A scorecard's score at the base odds.  [default: 600]"
        ),
        "base_odds": click.option("--base-odds", type=float, help="Of the good class against the bad.  [default: 50]"),
        "points_to_double": click.option("--points-to-double", type=float, help="That double the odds.  [default: 20]"),
        "label": click.option(
            "--label", metavar="CLASS", help="A scorecard's good class.  [default: the first of two]"
        ),
        "against": click.option("--against", metavar="CLASS", help="Its bad class.  [default: the other of two]"),
    },
)


@click.command()
@click.argument("path", metavar="MODEL")
@click.option("--column", "columns", multiple=True, metavar="NAME", help="Print this column or term in full.")
@click.option("--plot", metavar="FILE", help="Also draw a picture: .svg, .png or .pdf.")
@click.option("--picture", type=click.Choice(["tree", "strengths", "derivatives"]), help="Which of a tree's to draw.")
@click.option("--data", metavar="FILE", help="For a regression's picture: rows on which to draw the fit and residuals.")
@click.option("--scorecard", metavar="FILE", help="Also write an additive model in points: .csv, .parquet or -.")
@_scorecard_options
@evidence_option
@method_options
@memory_limit_option
@network_encoding_option
@json_option
def show(
    path: str,
    columns: tuple[str, ...],
    plot: str | None,
    picture: _TreePicture | None,
    data: str | None,
    scorecard: str | None,
    scale: dict[str, Any],
    evidence: tuple[str, ...],
    method: MethodOptions,
    memory_limit: float | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Describe a MODEL or a network. A network's picture shows its probabilities, under the evidence if given."""

    model = load(path, encoding=encoding)
    network = network_of(model)
    if (evidence or method or memory_limit) and (plot is None or network is None):
        raise click.UsageError("Evidence and methods are for the picture of a network: add --plot, or use query.")
    if picture and (plot is None or not is_tree(model)):
        raise click.UsageError("--picture chooses what --plot draws of a tree.")
    if data and (plot is None or not is_regression(model)):
        raise click.UsageError("--data gives the rows on which --plot draws a regression.")
    if scale and scorecard is None:
        raise click.UsageError(f"{flag_of(next(iter(scale)))} is for --scorecard.")
    if scorecard == STANDARD_STREAM and as_json:
        raise click.UsageError("The scorecard and the JSON report cannot share standard output.")

    if scorecard is not None:
        if not is_additive(model):
            raise click.UsageError(f"--scorecard is for an additive model, and {path} is not one.")
        check_not_among(scorecard, [path])
        write_scorecard(model.scorecard(**scale), scorecard)
    if plot is not None:
        if network is not None:
            limit_memory(network, memory_limit)
            network.plot(plot, read_states(network, evidence), **method)
        elif is_additive(model) or is_naive_bayes(model):
            model.plot(plot, columns)
        elif is_tree(model):
            model.plot(plot, picture or "tree")
        elif is_regression(model):
            model.plot(plot, data)
        else:
            raise click.UsageError(f"A {type(model).__name__} has no picture.")
    if scorecard != STANDARD_STREAM:
        _describe(model, columns, as_json)


def _describe(model: Saveable, columns: tuple[str, ...], as_json: bool) -> None:
    if is_additive(model):
        describe_additive(model, columns, as_json)
    elif is_naive_bayes(model):
        describe_naive_bayes(model, columns, as_json)
    elif is_tree(model):
        describe_tree(model, columns, as_json)
    elif is_regression(model):
        describe_regression(model, columns, as_json)
    elif is_network(model):
        describe_network(model, None, {}, columns, as_json)
    elif is_network_classifier(model):
        describe_network(model.network_, model.target_, model.left_out_, columns, as_json)
    else:
        assert isinstance(model, SklearnModel)
        describe_sklearn_model(model, as_json)
    tell_threshold(model)
