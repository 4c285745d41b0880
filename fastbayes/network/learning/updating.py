"""Add rows, or another network's counts, to a learned network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ...arguments import check_amount
from ...errors import InputError, list_some, quote
from ...features.discrete import CodedTable, discrete_options
from ...features.kinds import CATEGORICAL
from ...features.schema import in_natural_order, plain_states
from ...features.training_table import TrainingTable
from ...statistics.categories import common_type
from ...tables.cells import is_text
from ...tables.states import Bins, States
from ..graph import DAG
from ..model import Network
from ..training import NetworkTraining, Prior
from ..validation import table_shape
from .parameters import fit_tables, from_training, make_learner, read_settings, source_for


def _united(name: str, one: States, other: States) -> States:
    if isinstance(one, Bins) or isinstance(other, Bins):
        if not (isinstance(one, Bins) and isinstance(other, Bins) and np.array_equal(one.cuts, other.cuts)):
            raise InputError(
                f"Variable {quote(name)} was counted between different cut points. Give both the same, with kinds."
            )
        return one
    if all(one.matcher.exact.get(value) is not None for value in other.values):
        return one
    dtype = common_type(one.type, other.type, f"Variable {quote(name)}")
    return States(
        in_natural_order([*{*one.arrow.cast(dtype).to_pylist(), *other.arrow.cast(dtype).to_pylist()}]), dtype
    )


def _widened(network: Network, states: Mapping[str, States], graph: DAG) -> dict[str, Floats]:
    """Its counts among more states, and with the graph's order of parents."""
    assert network.training_ is not None
    counts = {}
    for name, own in network.training_.counts.items():
        family, wanted = [*network.parents[name], name], [*graph.parents[name], name]
        counts[name] = np.zeros(table_shape(name, graph.parents[name], states))
        places: Any = ([states[member].matcher.exact[value] for value in network.states[member]] for member in wanted)
        counts[name][np.ix_(*places)] = own.transpose([family.index(member) for member in wanted])
    return counts


def merge_networks(one: Network, other: Network) -> Network:
    if not isinstance(other, Network) or one.training_ is None or other.training_ is None:
        raise InputError("Only networks that were learned from data can merge, and only .fbm files keep their counts.")
    if one.graph != other.graph:
        unshared = {*one.variables, *one.graph.edges} ^ {*other.variables, *other.graph.edges}
        raise InputError(f"The networks have different graphs: only one has {list_some(sorted(unshared, key=str))}.")
    mine, theirs = one._solver.definition.states_by_name, other._solver.definition.states_by_name
    states, a, b = (
        {name: _united(name, own, theirs[name]) for name, own in mine.items()},
        one.training_,
        other.training_,
    )
    first, second = _widened(one, states, one.graph), _widened(other, states, one.graph)
    counts = {name: own + second[name] for name, own in first.items()}
    rows = a.rows + b.rows, a.incomplete_rows + b.incomplete_rows
    return from_training(
        states, one.graph, NetworkTraining(*rows, counts, a.prior, [], a.converged and b.converged, a.open_states)
    )


def _values_beyond(rows: CodedTable, sample_weight: Any) -> dict[str, States]:
    """The values in each column that match none of its known states."""
    variables = {
        rows.table.names[position]: name
        for (name, states), position in zip(rows.states.items(), rows.positions)
        if not isinstance(states, Bins)
    }
    options = discrete_options(dict.fromkeys(variables, CATEGORICAL), 2, None, list(variables))
    summary = TrainingTable(rows.table, None, sample_weight, options._replace(values_only=True)).summarise()
    beyond = {}
    for column, counts in summary.categories.items():
        known = rows.states[variables[column]]
        fresh = [value for value in counts.values if known.matcher.find(value) is None]
        if fresh:
            states = plain_states(in_natural_order(fresh), counts.type)
            beyond[variables[column]] = (
                States(list(map(str, states.values)), pa.string()) if is_text(known.type) else states
            )
    return beyond


def update_network(
    network: Network, data: Any, sample_weight: Any, worth: float | None, max_iter: int, tol: float
) -> Network:
    source, earlier = source_for(network, data, sample_weight), network.training_
    if worth is not None:
        learner = make_learner(network, {}, [])
        nothing = np.zeros((0, 1), np.uint16), np.array([check_amount(worth, "worth")])
        counts = learner.expect(network._solver.definition.packed.tables, [nothing])[0]
        earlier = NetworkTraining(
            0, 0, dict(zip(learner.definition.names, learner.tables(counts))), Prior(0.0, None), [], True, False
        )
    elif earlier is None:
        raise InputError("This network has no counts to add to. Say how many rows its tables are worth, with worth.")
    elif earlier.open_states:
        states, known = dict(network._solver.definition.states_by_name), source.states
        for name, values in _values_beyond(source, sample_weight).items():
            states[name] = _united(name, known[name], values)
        earlier = earlier._replace(counts=_widened(network, states, network.graph))
        limit, network = network.memory_limit, from_training(states, network.graph, earlier)
        network.memory_limit = limit
        source = CodedTable(source.targets, {name: states[name] for name in known}, source.positions)
    return fit_tables(network, source, read_settings(*earlier.prior, max_iter, tol), None, earlier)
