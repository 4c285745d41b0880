"""Describe a network, or a classifier that has one inside."""

from collections.abc import Mapping, Sequence
from itertools import product

from ...network.model import Network, definition_of
from ..output import counted, model_title, print_json, print_table, say, some
from .parts import print_left_out


def describe_network(
    network: Network, target: str | None, left_out: Mapping[str, str], columns: Sequence[str], as_json: bool
) -> None:
    definition = definition_of(network)
    chosen = [definition.names[definition.number(name)] for name in columns]
    if as_json:
        fields = {
            "model": "network",
            "target": target,
            "undecided": network.graph.undecided,
            "variables": _variable_fields(network, chosen or network.variables),
            "left_out": left_out,
        }
        print_json(fields)
        return

    say(f"{model_title('Network', target)}: {_size(network)}")
    if not chosen:
        say()
        _print_variables(network)
        print_left_out(left_out)
    for name in chosen:
        say()
        _print_probabilities(network, name)


def _variable_fields(network: Network, names: Sequence[str]) -> dict[str, object]:
    cuts = network.cuts
    variables: dict[str, object] = {}
    for name in names:
        fields = {"states": network.states[name], "parents": network.parents[name], "table": network.tables[name]}
        if name in cuts:
            fields["cuts"] = cuts[name]
        variables[name] = fields
    return variables


def _size(network: Network) -> str:
    # Each row of a table sums to one, so one of its entries is not free.
    parameters = sum(table[..., 1:].size for table in network.tables.values())
    variables = counted(len(network.variables), "variable")
    edges = counted(len(network.graph.edges), "edge")
    return f"{variables}, {edges}, {counted(parameters, 'free parameter')}"


def _print_variables(network: Network) -> None:
    rows = [[name, some(network.states[name]), ", ".join(network.parents[name])] for name in network.variables]
    print_table(["variable", "states", "parents"], rows, text_columns=3)
    undecided = [f"{parent} -> {child}" for parent, child in network.graph.undecided]
    if undecided:
        say()
        say(f"The data could not tell the direction of: {', '.join(undecided)}")


def _print_probabilities(network: Network, name: str) -> None:
    """A row for each configuration of the parents."""
    parents = network.parents[name]
    states = network.states[name]
    configurations = product(*(network.states[parent] for parent in parents))
    rows = []
    for configuration, probabilities in zip(configurations, network.tables[name].reshape(-1, len(states))):
        rows.append([*configuration, *(f"{probability:.4g}" for probability in probabilities)])
    header = [*parents, *(f"{name} = {state}" for state in states)]
    print_table(header, rows, text_columns=len(parents))
