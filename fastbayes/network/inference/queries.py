"""Exact answers for one set of evidence, by variable elimination."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.inference.ordering import MOST_NEIGHBOURS
from fastbayes_kernels.inference.planning import HIDDEN, OBSERVED
from fastbayes_kernels.inference.tasks import Task

from ...errors import TooLargeError
from ..definition import Definition
from ..evidence import Evidence
from .engine import NOTHING, Cost, Engine, in_bytes
from .question import Question

_CHEAP = 1000  # products for each variable, below which looking for a better way costs more than it saves


class Plan(NamedTuple):
    """What an exact query will do. Variables that are observed, or have no bearing on it, are not in the order."""

    elimination_order: list[str]
    largest_table: int  # entries
    products: int  # the entries of all tables, which is what time grows with
    memory: int  # bytes
    memory_limit: int

    def __str__(self) -> str:
        verdict = "within" if self.memory <= self.memory_limit else "past"
        return (
            f"Elimination order: {', '.join(self.elimination_order) or 'nothing to eliminate'}\n"
            f"Largest table: {self.largest_table:,} entries, of {self.products:,} in all\n"
            f"Estimated memory: {in_bytes(self.memory)}, {verdict} the limit of {in_bytes(self.memory_limit)}"
        )


def codes_for(definition: Definition, evidence: Evidence) -> Codes:
    codes = np.zeros((len(definition.names), 1), np.uint32)
    for variable, state in evidence.states.items():
        codes[variable, 0] = FIRST_CODE + state
    return codes


def solve(
    engine: Engine, task: Task, targets: tuple[int, ...], evidence: Evidence, limit: float
) -> tuple[Floats, float]:
    """The kernel's output, and the log-probability of the evidence."""
    if task == Task.JOINT and len(targets) > 1:
        check_joint([engine.definition.sizes[target] for target in targets], limit)
    likelihoods = evidence.all_likelihoods(engine.definition) if evidence.likelihoods else NOTHING
    question = Question(task, targets, None, tuple(evidence.likelihoods))
    out, log_probability = engine.answer_one(question, codes_for(engine.definition, evidence), likelihoods, limit)
    if targets and log_probability == -math.inf:
        raise evidence.refuse_impossible()
    return out, log_probability + evidence.log_scale


def log_probability(engine: Engine, evidence: Evidence, limit: float) -> float:
    return solve(engine, Task.JOINT, (), evidence, limit)[1]


def check_joint(sizes: Sequence[int], limit: float) -> None:
    if 16 * math.prod(sizes) > limit or len(sizes) > MOST_NEIGHBOURS:
        raise TooLargeError(
            f"The joint of these {len(sizes)} variables has {math.prod(sizes):,} entries; the limits are "
            f"{MOST_NEIGHBOURS} variables and {in_bytes(limit)}. Ask for fewer at a time, or for their marginals."
        )


def _estimate(engine: Engine, task: Task, targets: tuple[int, ...], evidence: Evidence) -> tuple[Cost, list[int]]:
    roles = np.full(len(engine.definition.names), HIDDEN)
    roles[list(evidence.states)] = OBSERVED
    workspace = engine.borrow(Question(task, targets, None, tuple(evidence.likelihoods)))
    cost = workspace.make_plan(roles)
    vertices = workspace.plan.vertices[: cost.variables]
    order = vertices["variable"][vertices["order"][: np.count_nonzero(vertices["kept"] == 0)]].tolist()
    engine.give_back(workspace)
    return cost, order


def plan(engine: Engine, targets: tuple[int, ...] | None, evidence: Evidence, limit: float) -> Plan:
    """For a joint of the targets or, without any, for all marginals."""
    everything = tuple(range(len(engine.definition.names)))
    groups = [targets] if targets else _groups(engine, everything, evidence, limit)
    plans = [_estimate(engine, Task.JOINT if targets else Task.MARGINALS, group, evidence) for group in groups]
    cost, order = max(plans, key=lambda both: both[0].memory)
    figures = (min(figure, 1e300) for figure in (cost.largest, sum(own.products for own, _ in plans), cost.memory))
    largest, products, memory = map(int, figures)
    return Plan([engine.definition.names[variable] for variable in order], largest, products, memory, int(limit))


def _groups(engine: Engine, targets: tuple[int, ...], evidence: Evidence, limit: float) -> list[tuple[int, ...]]:
    """One plan gives all marginals. But each variable needs only its ancestors and the evidence's, and
    several such plans are sometimes far smaller than one that covers them all."""
    definition = engine.definition
    if len(definition.packed.tables) < _CHEAP:
        return [targets]
    whole, _ = _estimate(engine, Task.MARGINALS, targets, evidence)
    budget = whole.products if whole.memory <= limit else math.inf
    if budget < _CHEAP * len(definition.names):
        return [targets]
    groups, waiting = [], set(targets)
    for target in sorted(targets, reverse=True):
        if target in waiting:
            group = tuple(waiting.intersection(definition.with_ancestors([target, *evidence.variables])))
            cost, _ = _estimate(engine, Task.MARGINALS, group, evidence)
            budget -= cost.products + _CHEAP * cost.variables + 100 * len(definition.names)
            if budget < 0 or cost.memory > limit:
                return [targets if budget < 0 else group]
            groups.append(group)
            waiting.difference_update(group)
    return groups


def marginals(engine: Engine, targets: tuple[int, ...], evidence: Evidence, limit: float) -> list[Floats]:
    found, sizes = {}, engine.definition.sizes
    for group in _groups(engine, targets, evidence, limit):
        values, first = solve(engine, Task.MARGINALS, group, evidence, limit)[0].ravel(), 0
        for variable in group:
            found[variable], first = values[first : first + sizes[variable]], first + sizes[variable]
    return [found[target] for target in targets]


def most_probable(engine: Engine, evidence: Evidence, limit: float) -> tuple[list[int], float]:
    """Every variable's state, and their log-probability given the evidence."""
    states, joint = solve(engine, Task.EXPLANATION, tuple(range(len(engine.definition.names))), evidence, limit)
    return states.ravel().astype(int).tolist(), min(0.0, joint - solve(engine, Task.JOINT, (), evidence, limit)[1])
