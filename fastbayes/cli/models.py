"""Open the models and networks that commands are given."""

from typing import TYPE_CHECKING, Any

import click

import fastbayes

from ..errors import InputError, quote

if TYPE_CHECKING:
    from ..network.model import Network


def network_of(model: Any) -> "Network | None":
    """The model itself, or the network inside a classifier."""
    return model if type(model).__name__ == "Network" else getattr(model, "network_", None)


def _limit_memory(network: "Network", method: dict[str, Any]) -> None:
    if "memory_limit" in method:
        network.memory_limit = method.pop("memory_limit") * 2**30


def open_network(path: str, method: dict[str, Any], encoding: str | None = None) -> "Network":
    if (network := network_of(model := fastbayes.load(path, encoding=encoding))) is None:
        raise InputError(f"{path} holds a {type(model).__name__}, not a network.")
    _limit_memory(network, method)
    return network


def open_predictor(path: str, target: str | None, method: dict[str, Any]) -> Any:
    network = network_of(model := fastbayes.load(path))
    if network is None:
        for name in method:
            raise click.UsageError(f"--{name.replace('_', '-')} is for networks, and {path} is not one.")
        return model
    _limit_memory(network, method)
    if model is network and target is None:
        raise click.UsageError(f"{path} is a network: say which variable to predict with --target.")
    if model is network or method:
        return network.classifier(target if model is network else model.target_, **method)  # type: ignore[arg-type]
    return model


def read_states(network: "Network", items: tuple[str, ...]) -> dict[str, Any]:
    """Evidence from VARIABLE=STATE items. Names and states may hold equals signs and colons, as in CO2=>=7.5."""
    from ..network.model import definition_of

    definition = definition_of(network)
    found: dict[str, dict[Any, float]] = {}
    for item in items:
        if not (splits := [(item[:at], item[at + 1 :]) for at, sign in enumerate(item) if sign == "="]):
            raise click.BadParameter(f"{quote(item)} should have the form VARIABLE=STATE.")
        name, text = next((both for both in splits if definition.matcher.find(both[0]) is not None), splits[0])
        variable, weight = definition.number(name), 1.0
        try:
            state = definition.state(variable, text)
        except InputError as unknown:
            try:
                text, weight = text.rpartition(":")[0], float(text[text.rindex(":") + 1 :])
            except ValueError:
                raise unknown from None
            state = definition.state(variable, text)
        found.setdefault(definition.names[variable], {})[definition.states[variable].values[state]] = weight
    return {name: next(iter(own)) if list(own.values()) == [1.0] else own for name, own in found.items()}


def read_structure(path: str) -> Any:
    """A network, or the graph in a table of two columns: parent and child. A row may name a variable alone."""
    from ..network.formats import is_network_file
    from ..tables.table import Role

    if is_network_file(path) or path.lower().endswith(".fbm"):
        return open_network(path, {})
    table, parents = fastbayes.open_table(path), {}  # type: ignore[var-annotated]
    table.expect(["parent", "child", "from", "to"])
    ends = table.locate(["from", "to"] if None not in table.find(["from", "to"]) else ["parent", "child"])
    request = table.request(ends, Role.VERBATIM)
    for batch in table.attempt(lambda: list(table.batches(request))):
        for row in range(batch.rows):
            *parent, child = [str(name).strip() for at in (0, 1) if (name := batch.value(at, row))] or [""]
            parents.setdefault(child, []).extend(parent)
    if not parents:
        raise InputError(f"There are no edges in {path}.")
    return fastbayes.DAG(parents)
