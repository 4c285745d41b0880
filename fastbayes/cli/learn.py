"""`fastbayes learn`."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import fastbayes

from .models import open_network, read_structure
from .options import Spelling, assignments, ignore_option, json_option, kinds_option, reads_table, weight_option
from .output import counted, print_json, print_table, say, speed, stepping, tell, tell_left_out

if TYPE_CHECKING:
    from ..network.model import Network

_METHODS = ["iterated", "hill_climbing", "tabu", "exact", "pc", "chow_liu", "ordering"]


def _edges(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[list[str]] | None:
    for item in given:
        if item.count("->") != 1:
            raise click.BadParameter(f"{item!r} should have the form 'PARENT->CHILD', in quotes.")
    return [[name.strip() for name in item.split("->")] for item in given] or None


def _groups(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[list[str]] | None:
    return [[name.strip() for name in item.split(",")] for item in given] or None


@click.command()
@click.argument("data")
@click.option("--output", "-o", required=True, metavar="NETWORK", help="A .fbm file keeps cut points and counts.")
@click.option(
    "--structure", metavar="FILE", help="Learn only the tables: of a network, or of a table of parent and child."
)
@click.option("--update", metavar="NETWORK", help="Add the rows to what this .fbm network has learned.")
@click.option("--method", type=Spelling(_METHODS), help="How to search.  [default: iterated]")
@click.option(
    "--score", type=click.Choice(["bic", "bdeu", "k2"]), help="What a score search maximises.  [default: bic]"
)
@click.option("--require", "required", multiple=True, metavar="'A->B'", callback=_edges, help="An edge to keep.")
@click.option("--forbid", "forbidden", multiple=True, metavar="'A->B'", callback=_edges, help="An edge to rule out.")
@click.option(
    "--tier", "tiers", multiple=True, metavar="A,B", callback=_groups, help="No edge goes to an earlier tier."
)
@click.option("--order", multiple=True, metavar="A,B,C", callback=_groups, help="The columns to use, causes first.")
@click.option("--max-parents", type=int, metavar="N", help="The most parents of a variable.")
@click.option("--epsilon", type=float, metavar="BITS", help="For pc and ordering: less information is independence.")
@click.option("--significance", type=float, help="For pc and ordering: the G-test's level.")
@click.option("--bootstrap", type=int, metavar="N", help="Give each edge's confidence, from N resampled tables.")
@ignore_option
@kinds_option
@click.option("--bins", type=int, default=5, show_default=True, help="How many bins of equal frequency for a number.")
@click.option("--alpha", type=float, default=1.0, show_default=True, help="The count added to every cell of a table.")
@click.option("--ess", type=float, help="BDeu's equivalent sample size, for the score and in place of --alpha.")
@click.option("--hidden", multiple=True, metavar="NAME=STATES", callback=assignments, help="With --structure: H=2.")
@click.option("--max-iter", type=int, default=100, show_default=True, help="The most steps of EM.")
@click.option("--tol", type=float, default=1e-6, show_default=True, help="EM stops once no probability moves further.")
@click.option("--restarts", type=int, metavar="N", help="How many starts EM tries.")
@weight_option
@click.option("--seed", type=int, default=0, show_default=True)
@json_option
@reads_table
def learn(
    open_data: Callable[[], Any],
    output: str,
    structure: str | None,
    update: str | None,
    hidden: dict[str, str],
    weight: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn a network from the table DATA: its graph, unless one is given, and its probabilities."""
    from ..atomic_write import check_not_among, check_writable
    from ..network.formats import check_writable_format

    started, table = time.perf_counter(), open_data()
    check_writable_format(output)
    check_writable(output)
    check_not_among(output, [*table.local_files(), *filter(None, [structure])])
    shared = {name: options.pop(name) for name in ("kinds", "bins", "seed", "ess")}
    fitting = {name: options.pop(name) for name in ("alpha", "max_iter", "tol", "restarts")}
    search = {name: value for name, value in options.items() if value not in (None, ())}
    if (structure and update) or ((structure or update) and search):
        raise click.UsageError("Give one of --structure, --update and the options of a search.")
    for name in ("kinds", "bins", "ess", "alpha", "restarts") if update else ():
        if click.get_current_context().get_parameter_source(name) != click.core.ParameterSource.DEFAULT:
            raise click.UsageError(f"--update keeps the network's own states and prior, so it takes no {name}.")
    if hidden and not structure:
        raise click.UsageError("--hidden needs a --structure that says where those variables are.")
    if update:
        graph, network = (
            None,
            open_network(update, {}).update(table, weight, max_iter=fitting["max_iter"], tol=fitting["tol"]),
        )
    else:
        graph = read_structure(structure) if structure else _search(table, weight, search, shared)
        sizes = {name: int(own) if own.isdecimal() else own.split(",") for name, own in hidden.items()}
        with stepping("Fitting the tables") as step:
            network = fastbayes.learn_parameters(
                graph, table, sample_weight=weight, hidden=sizes, on_step=step, **shared, **fitting
            )
    network.save(output)
    _report(network, graph, as_json)
    assert network.training_ is not None
    tell(f"Learned from {speed(network.training_.rows, time.perf_counter() - started)}.")
    tell_left_out(getattr(graph, "left_out", {}))


def _search(table: Any, weight: str | None, search: dict[str, Any], shared: dict[str, Any]) -> Any:
    if weight is not None:
        raise click.UsageError("The search for a graph takes no weights. Use --weight with --structure.")
    if "order" in search:
        search["order"] = [name for group in search["order"] for name in group]
    shared = shared | {"ess": shared["ess"] or 1.0}
    with stepping("Searching for a graph") as step:
        return fastbayes.learn_structure(table, on_step=step, **search, **shared)


def _report(network: "Network", graph: Any, as_json: bool) -> None:
    training, undecided, confidence = (
        network.training_,
        set(network.graph.undecided),
        getattr(graph, "confidence", None),
    )
    assert training is not None
    edges: list[dict[str, Any]] = [
        {"parent": parent, "child": child, "direction": "undecided" if (parent, child) in undecided else "settled"}
        | (
            {}
            if confidence is None
            else {"this way": confidence.get((parent, child), 0.0), "reversed": confidence.get((child, parent), 0.0)}
        )
        for parent, child in network.graph.edges
    ]
    if as_json:
        fields = ("rows", "incomplete_rows", "log_likelihood", "iterations", "converged", "history")
        report = {"edges": edges, "score": getattr(graph, "score", None), "left_out": getattr(graph, "left_out", {})}
        print_json(report | {name: getattr(training, name) for name in fields})
        return
    if edges:
        rows = ([f"{cell:.0%}" if isinstance(cell, float) else cell for cell in edge.values()] for edge in edges)
        print_table(list(edges[0]), rows, text_columns=3)
        say()
    say(
        f"{counted(len(network.variables), 'variable')}, {counted(len(edges), 'edge')}. Log-likelihood: "
        f"{training.log_likelihood:,.2f}"
    )
    if undecided:
        say(
            f"The data cannot tell the direction of {counted(len(undecided), 'edge')}. --require and --tier settle "
            "such edges."
        )
    if training.iterations:
        ending = "converged" if training.converged else "had not converged (raise --max-iter)"
        say(f"Rows with gaps: {training.incomplete_rows:,}. EM {ending} after {counted(training.iterations, 'step')}.")
