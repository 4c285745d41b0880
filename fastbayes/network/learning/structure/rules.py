"""What the user knows of the edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastbayes_kernels.structure.moves import FORBIDDEN, FREE, REQUIRED

from ....arguments import as_list
from ....errors import InputError, quote, suggest
from ....tables.matching import Matcher
from ...graph import DAG

Parents = list[tuple[int, ...]]  # of each variable, in order


def as_dag(names: Sequence[str], parents: Parents) -> DAG:
    return DAG({name: [names[parent] for parent in own] for name, own in zip(names, parents)})


def parents_in(edges: np.ndarray) -> Parents:
    """From a matrix [parent, child]."""
    return [tuple(np.flatnonzero(column).tolist()) for column in edges.T]


def make_rules(names: Sequence[str], required: Any, forbidden: Any, tiers: Any, max_parents: int) -> np.ndarray:
    """FREE, REQUIRED or FORBIDDEN for each [parent, child]."""
    matcher, rules = Matcher(names), np.full((len(names), len(names)), FREE, np.int8)

    def place(name: Any, option: str) -> int:
        if (found := matcher.find(str(name))) is None:
            raise InputError(f"There is no variable {quote(name)} for the {option} option. {suggest(name, names)}")
        return found

    def pairs(edges: Any, option: str) -> list[tuple[int, int]]:
        for edge in (edges := list(edges or ())):
            if isinstance(edge, str) or len(edge) != 2:
                raise InputError(f"{option} must be a list of (parent, child) pairs, but it holds {quote(edge)}.")
        return [(place(parent, option), place(child, option)) for parent, child in edges]

    earlier: list[int] = []
    for tier in as_list(tiers):
        for variable in (own := [place(name, "tiers or order") for name in as_list(tier)]):
            if variable in earlier:
                raise InputError(f"Variable {quote(names[variable])} is in two tiers, or twice in the order.")
            rules[variable, earlier] = FORBIDDEN
        earlier += own
    for edge in pairs(forbidden, "forbidden"):
        rules[edge] = FORBIDDEN
    np.fill_diagonal(rules, FORBIDDEN)
    for parent, child in pairs(required, "required"):
        if rules[parent, child] == FORBIDDEN:
            raise InputError(f"The edge {names[parent]} -> {names[child]} is both required and ruled out.")
        rules[parent, child] = REQUIRED
    for name, own_parents in as_dag(names, parents_in(rules == REQUIRED)).parents.items():
        if len(own_parents) > max_parents:
            raise InputError(
                f"Variable {quote(name)} has {len(own_parents)} required parents; max_parents is {max_parents}."
            )
    rules[rules.T == REQUIRED] = FORBIDDEN
    return rules
