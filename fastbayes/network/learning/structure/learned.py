"""The result of a structure search."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from fastbayes_kernels.structure.moves import EdgeRules

from ....features.schema import Reason
from ....tables.states import States
from ...graph import DAG, Edge
from .orienting import apply_rules, propagate
from .parents import Parents, as_dag


class LearnedDAG(DAG):
    """What `learn_structure` returns: a graph, and what was found on the way to it."""

    def __init__(
        self,
        graph: DAG,
        states: Mapping[str, States],
        left_out: Mapping[str, Reason] = MappingProxyType({}),
        score: float | None = None,
        confidence: Mapping[Edge, float] | None = None,
    ) -> None:
        super().__init__(graph.parents, graph.undecided)
        self._states = dict(states)
        self._left_out = dict(left_out)
        self._score = score
        self._confidence = None if confidence is None else dict(confidence)

    @property
    def score(self) -> float | None:
        """The graph's score in nats, if the method searches by score."""
        return self._score

    @property
    def confidence(self) -> dict[Edge, float] | None:
        """After a bootstrap, the share of its graphs that have each edge. An undecided one counts half each way."""
        return None if self._confidence is None else dict(self._confidence)

    @property
    def states(self) -> dict[str, States]:
        """Each variable's states. `learn_parameters` keeps their kinds and cut points."""
        return dict(self._states)

    @property
    def left_out(self) -> dict[str, Reason]:
        """The columns that are not in the graph, each with its reason."""
        return dict(self._left_out)


def with_undecided_edges(names: Sequence[str], parents: Parents, rules: EdgeRules) -> DAG:
    """The graph, which knows the edges that neither its equivalence class nor the rules direct."""
    graph = as_dag(names, parents)
    numbers = {name: number for number, name in enumerate(names)}
    directed, undirected = graph.equivalence_class()
    edges = np.zeros_like(rules.forbidden)
    for parent, child in directed + undirected:
        edges[numbers[parent], numbers[child]] = True
    for parent, child in undirected:
        edges[numbers[child], numbers[parent]] = True
    if (edges & rules.forbidden).any():
        apply_rules(edges, rules)
        propagate(edges)
    undecided = [(parent, child) for parent, child in undirected if edges[numbers[child], numbers[parent]]]
    return DAG(graph.parents, undecided)
