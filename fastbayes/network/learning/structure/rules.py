"""What the user knows of the edges."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.structure.moves import EdgeRules

from ....arguments import as_list
from ....errors import InputError, quote, suggest
from ....tables.matching import Matcher
from ...graph import Edge
from .parents import as_dag, parents_in


class Knowledge(NamedTuple):
    """By the variables' names, as the user gave it."""

    required: Iterable[Edge] | None = None
    forbidden: Iterable[Edge] | None = None
    tiers: Iterable[str | Sequence[str]] | None = None  # no edge goes from a later one to an earlier


class _VariableFinder:
    """Finds the variables that the rules name."""

    def __init__(self, names: Sequence[str], left_out: Mapping[str, str]) -> None:
        self._names = names
        self._left_out = left_out
        self._matcher = Matcher(names)

    def find(self, name: object, option: str) -> int:
        if str(name) in self._left_out:
            raise InputError(f"Column {quote(name)} is in a rule, but it is left out ({self._left_out[str(name)]}).")
        variable = self._matcher.find(str(name))
        if variable is None:
            raise InputError(
                f"There is no variable {quote(name)} for the {option} option. {suggest(name, self._names)}"
            )
        return variable

    def find_edges(self, edges: Iterable[Edge] | None, option: str) -> list[tuple[int, int]]:
        pairs = []
        for edge in as_list(edges):
            ends = as_list(edge)
            if len(ends) != 2:
                raise InputError(f"{option} must be a list of (parent, child) pairs, but it holds {quote(edge)}.")
            pairs.append((self.find(ends[0], option), self.find(ends[1], option)))
        return pairs


def make_rules(names: Sequence[str], knowledge: Knowledge, max_parents: int, left_out: Mapping[str, str]) -> EdgeRules:
    """`left_out` has the table's other columns, each with its reason."""
    variables = _VariableFinder(names, left_out)
    forbidden = np.eye(len(names), dtype=bool)
    earlier: list[int] = []
    for tier in as_list(knowledge.tiers):
        members = [variables.find(name, "tiers or order") for name in as_list(tier)]
        for variable in members:
            if variable in earlier:
                raise InputError(f"Variable {quote(names[variable])} is in two tiers, or twice in the order.")
            forbidden[variable, earlier] = True
        earlier += members
    for edge in variables.find_edges(knowledge.forbidden, "forbidden"):
        forbidden[edge] = True

    required = np.zeros_like(forbidden)
    for parent, child in variables.find_edges(knowledge.required, "required"):
        if forbidden[parent, child]:
            raise InputError(f"The edge {names[parent]} -> {names[child]} is both required and ruled out.")
        required[parent, child] = True
    _check_required(names, required, max_parents)
    forbidden |= required.T
    return EdgeRules(required, forbidden)


def _check_required(names: Sequence[str], required: np.ndarray, max_parents: int) -> None:
    graph = as_dag(names, parents_in(required))  # it refuses a cycle
    for name, parents in graph.parents.items():
        if len(parents) > max_parents:
            raise InputError(
                f"Variable {quote(name)} has {len(parents)} required parents; max_parents is {max_parents}."
            )
