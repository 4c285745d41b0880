"""A network as the content of a model file, and back."""

from typing import Any

import numpy as np

from ..arguments import check_amount
from ..base.contents import states_content, states_from
from ..base.model_files import require
from .definition import Definition
from .graph import DAG
from .training import NetworkTraining, Prior


def to_content(definition: Definition, training: NetworkTraining | None) -> dict[str, Any]:
    variables = []
    for variable in definition.listed:
        name, own = definition.names[variable], states_content(definition.states[variable])
        variables.append(
            {"name": name, "parents": definition.graph.parents[name], "table": definition.tables[variable]} | own
        )
    learned = training and training._asdict() | {"history": np.array(training.history, float)}
    return {"variables": variables, "undecided": definition.graph.undecided, "training": learned}


def from_content(content: dict[str, Any]) -> tuple[Definition, NetworkTraining | None]:
    by_name = {own["name"]: own for own in content["variables"]}
    require(len(by_name) == len(content["variables"]), "the list of variables")
    states = {name: states_from(own) for name, own in by_name.items()}
    graph = DAG({name: own["parents"] for name, own in by_name.items()}, content["undecided"])
    definition = Definition(states, graph, {name: own["table"] for name, own in by_name.items()})
    if (saved := content["training"]) is None:
        return definition, None
    counts, (alpha, ess) = {name: saved["counts"][name].astype(float) for name in definition.names}, saved["prior"]
    for own, table in zip(counts.values(), definition.tables):
        require(own.shape == table.shape and ((own >= 0) & (own < 1e200)).all(), "a table of counts")
    prior = Prior(check_amount(alpha, "alpha"), None if ess is None else check_amount(ess, "ess"))
    rows, flags = (
        (int(saved["rows"]), int(saved["incomplete_rows"])),
        (bool(saved["converged"]), bool(saved["open_states"])),
    )
    return definition, NetworkTraining(*rows, counts, prior, list(map(float, saved["history"])), *flags)
