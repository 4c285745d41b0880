"""A network's definition as the content of a model file, and back."""

from typing import Any

from ..models.archive import require
from ..tables.states import Bins
from .definition import Definition


def to_content(definition: Definition) -> list[dict[str, Any]]:
    variables = []
    for variable in definition.listed:
        name, states = definition.names[variable], definition.states[variable]
        own = {"cuts": states.cuts, "dates": states.dates} if isinstance(states, Bins) else {"states": states.arrow}
        variables.append(
            {"name": name, "parents": definition.graph.parents[name], "table": definition.tables[variable]} | own
        )
    return variables


def from_content(variables: list[dict[str, Any]]) -> Definition:
    by_name = {own["name"]: own for own in variables}
    require(len(by_name) == len(variables), "the list of variables")
    states = {
        name: Bins(own["cuts"], bool(own["dates"])) if "cuts" in own else own["states"] for name, own in by_name.items()
    }
    return Definition(states, *({name: own[key] for name, own in by_name.items()} for key in ("parents", "table")))
