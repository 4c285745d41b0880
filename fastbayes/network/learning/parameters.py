"""Learn a network's tables from rows, with or without gaps."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...arguments import check_amount, check_count, key_for
from ...errors import InputError
from ...features.discrete import CodedTable
from ...features.targets import TargetAndWeights
from ...randomness import generator_for
from ...tables.opening import as_table
from ...tables.states import States
from ...tables.table import Role
from ..definition import Definition
from ..graph import DAG, as_graph
from ..model import Network
from ..rows import find_columns
from ..training import NetworkTraining, Prior
from ..validation import check_total, table_shape
from .expectation import EMResult, Learner, Stopping, Tally, log_likelihood, run_em, tally

_RESTARTS = 5  # where there are hidden variables


class Settings(NamedTuple):
    prior: Prior
    stopping: Stopping
    restarts: int | None = None
    seed: int = 0


def read_settings(
    alpha: float = 1.0,
    ess: float | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    restarts: int | None = None,
    seed: int | None = 0,
    on_step: Any = None,
) -> Settings:
    return Settings(
        Prior(check_amount(alpha, "alpha"), None if ess is None else check_amount(ess, "ess")),
        Stopping(check_count(max_iter, "max_iter", 1, 10**9), check_amount(tol, "tol"), on_step),
        None if restarts is None else check_count(restarts, "restarts", 1, 10**6),
        key_for(seed),
    )


def uniform_definition(states: Mapping[str, States], graph: DAG) -> Definition:
    shapes = {name: table_shape(name, graph.parents[name], states) for name in graph.variables}
    check_total(len(shapes), sum(int(np.prod(shape)) for shape in shapes.values()))
    tables = {name: np.broadcast_to(1 / shape[-1], shape) for name, shape in shapes.items()}
    return Definition({name: states[name] for name in graph.variables}, graph.parents, tables)


def check_own_states(hidden: Any, kinds: Any) -> None:
    if hidden or kinds:
        raise InputError("A network keeps its own states, and its variables without a column are hidden already.")


def source_for(network: Network, data: Any, sample_weight: Any) -> CodedTable:
    definition, table = network._solver.definition, as_table(data).rereadable()
    table.expect(network.variables)
    found = find_columns(definition, table)
    states = {definition.names[variable]: definition.states[variable] for variable in found}
    return CodedTable(TargetAndWeights(table, None, sample_weight, Role.CATEGORY), states, list(found.values()))


def make_learner(structure: Network | DAG, states: Mapping[str, States], observed: list[str]) -> Learner:
    known = structure._solver.definition.states_by_name if isinstance(structure, Network) else {}
    definition = uniform_definition({**known, **states}, as_graph(structure))
    limit = structure.memory_limit if isinstance(structure, Network) else Network._memory_limit
    return Learner(definition, tuple(definition.numbers[name] for name in observed), limit)


def fit_tables(
    structure: Network | DAG,
    source: CodedTable,
    settings: Settings,
    unseen: Any = None,
    earlier: NetworkTraining | None = None,
) -> Network:
    learner = make_learner(structure, source.states | (unseen or {}), list(source.states))
    found, with_gaps = source.table.attempt(lambda: tally(learner, source.read))
    if not found.rows and earlier is None:
        raise InputError(f"There are no rows in {source.table.origin}: nothing to learn from.")
    return conclude(
        structure,
        learner,
        found,
        lambda tables, counting: learner.expect(tables, with_gaps(), counting),
        settings,
        earlier,
    )


def conclude(
    structure: Network | DAG,
    learner: Learner,
    found: Tally,
    expect: Any,
    settings: Settings,
    earlier: NetworkTraining | None = None,
) -> Network:
    definition, (prior, stopping, restarts, seed) = learner.definition, settings
    names, given = definition.names, isinstance(structure, Network)
    old = (
        np.zeros(len(found.complete))
        if earlier is None
        else np.concatenate([earlier.counts[name].ravel() for name in names])
    )
    if not found.incomplete_rows:
        best = EMResult(
            old + found.complete, [log_likelihood(found.complete, learner.estimate(old + found.complete, prior))], True
        )
    else:
        generator, climbs = generator_for(seed), []
        hidden = len(learner.columns) < len(names)
        for attempt in range(restarts or (_RESTARTS if hidden and not given else 1)):
            if isinstance(structure, Network) and not attempt:
                start = np.concatenate([structure.tables[name].ravel() for name in names])
            else:
                start = _first_guess(learner, found, generator, attempt > 0 and not hidden)
            climbs.append(run_em(learner, start, expect, found.complete, old, prior, stopping))
        best = max(climbs, key=lambda climb: climb.history[-1])
    rows = (
        found.rows + (earlier.rows if earlier else 0),
        found.incomplete_rows + (earlier.incomplete_rows if earlier else 0),
    )
    counts = dict(zip(names, learner.tables(best.counts)))
    training = NetworkTraining(
        *rows, counts, prior, best.history, best.converged, earlier.open_states if earlier else not given
    )
    network = from_training(definition.states_by_name, as_graph(structure), training)
    network.memory_limit = learner.limit
    return network


def _first_guess(learner: Learner, found: Tally, generator: np.random.Generator, at_random: bool) -> Floats:
    """Frequencies in the rows that have each family. A table that no row has is random, to break its symmetry."""
    counts = found.complete + found.available
    for own in learner.tables(counts):
        own[...] = generator.exponential(size=own.shape) if at_random or not own.any() else own + 0.5
    return learner.estimate(counts, Prior(0.0, None))


def from_training(states: Mapping[str, States], graph: DAG, training: NetworkTraining) -> Network:
    network = Network(states, graph, {name: training.prior.estimate(own) for name, own in training.counts.items()})
    network.training_ = training
    return network
