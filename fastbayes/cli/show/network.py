"""Describe a network."""

from itertools import product
from typing import Any

from ...network.model import definition_of
from ..models import network_of
from ..output import counted, print_json, print_table, say, some


def describe(model: Any, columns: tuple[str, ...], as_json: bool) -> None:
    network = network_of(model)
    assert network is not None
    definition, target = definition_of(network), getattr(model, "target_", None)
    chosen = [definition.names[definition.number(name)] for name in columns]
    if as_json:
        variables = {
            name: {"states": network.states[name], "parents": network.parents[name], "table": network.tables[name]}
            | ({"cuts": network.cuts[name]} if name in network.cuts else {})
            for name in chosen or network.variables
        }
        print_json({"model": "network", "target": target, "undecided": network.graph.undecided, "variables": variables})
        return
    parameters = sum(table.size - table.size // table.shape[-1] for table in network.tables.values())
    sizes = counted(len(network.variables), "variable"), counted(len(network.graph.edges), "edge")
    say(f"Network{f' for {target}' if target else ''}: {', '.join(sizes)}, {counted(parameters, 'free parameter')}")
    if not chosen:
        say()
        rows = ([name, some(network.states[name]), ", ".join(network.parents[name])] for name in network.variables)
        print_table(["variable", "states", "parents"], rows, text_columns=3)
        if network.graph.undecided:
            say()
            say(f"The data could not tell the direction of: {', '.join(map(' -> '.join, network.graph.undecided))}")
    for name in chosen:
        parents, states = network.parents[name], network.states[name]
        given = zip(
            product(*(network.states[parent] for parent in parents)), network.tables[name].reshape(-1, len(states))
        )
        say()
        header = [*parents, *(f"{name} = {state}" for state in states)]
        print_table(header, ([*own, *(f"{p:.4g}" for p in row)] for own, row in given), text_columns=len(parents))
