"""`fastbayes show`."""

from importlib import import_module
from typing import Any

import click

import fastbayes

from ..models import network_of, open_network, read_states
from ..options import evidence_option, json_option, method_options, network_encoding_option

_DESCRIBERS = {"NaiveBayes": "naive_bayes", "LinearRegression": "regression", "NeuralTreeClassifier": "tree"}


@click.command()
@click.argument("path", metavar="MODEL")
@click.option("--column", "columns", multiple=True, metavar="NAME", help="Print this column's estimates in full.")
@click.option("--plot", metavar="FILE", help="Also draw a picture: .svg, .png or .pdf.")
@click.option("--picture", type=click.Choice(["tree", "strengths", "derivatives"]), help="Which of a tree's to draw.")
@click.option("--data", metavar="FILE", help="For a regression's picture: rows on which to draw the fit and residuals.")
@evidence_option
@method_options
@network_encoding_option
@json_option
def show(
    path: str,
    columns: tuple[str, ...],
    plot: str | None,
    picture: str | None,
    data: str | None,
    evidence: tuple[str, ...],
    method: dict[str, Any],
    encoding: str | None,
    as_json: bool,
) -> None:
    """Describe a MODEL or a network. A network's picture shows its probabilities, under the evidence if given."""
    model = fastbayes.load(path, encoding=encoding)
    if (evidence or method) and (network_of(model) is None or plot is None):
        raise click.UsageError("Evidence and methods are for the picture of a network: add --plot, or use query.")
    if picture and (plot is None or not hasattr(model, "rules")):
        raise click.UsageError("--picture chooses what --plot draws of a tree.")
    if data and (plot is None or not hasattr(model, "summary")):
        raise click.UsageError("--data gives the rows on which --plot draws a regression.")
    if plot is not None and network_of(model) is not None:
        network = open_network(path, method, encoding)
        network.plot(plot, read_states(network, evidence), **method)
    elif plot is not None and hasattr(model, "attributes_"):
        model.plot(plot, columns)
    elif plot is not None:
        if not hasattr(model, "plot"):
            raise click.UsageError(f"A {type(model).__name__} has no picture.")
        model.plot(plot, *filter(None, [picture, data]))
    import_module(
        f".{_DESCRIBERS.get(type(model).__name__, 'network' if network_of(model) else 'sklearn_compat')}", __name__
    ).describe(model, columns, as_json)
