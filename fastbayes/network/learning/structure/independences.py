"""Graphs from tests of independence: PC-stable, and the search along an ordering."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.structure.dependence import P_VALUE, ROWS
from fastbayes_kernels.structure.moves import FORBIDDEN, REQUIRED

from ....threads import ordered_map
from ..information import in_nats
from ..tabulating import Tabulator
from .orienting import apply_rules, extend, orient, propagate
from .rules import Parents, parents_in


class Tests(NamedTuple):
    table: Tabulator
    epsilon: float | None
    significance: float
    on_step: Callable[[], None] | None

    def independent(self, variable: int, candidates: list[int], given: tuple[int, ...]) -> list[bool]:
        tests = self.table.test(variable, candidates, given)
        weak = (
            tests[P_VALUE] > self.significance if self.epsilon is None else in_nats(tests) < self.epsilon * math.log(2)
        )
        # Where gaps leave no row, nothing is shown.
        return [own if rows else not given for own, rows in zip(weak.tolist(), tests[ROWS].tolist())]

    def weakest_first(self, variable: int, candidates: tuple[int, ...]) -> list[int]:
        strengths = np.nan_to_num(in_nats(self.table.test(variable, candidates, ())))
        return [candidates[at] for at in strengths.argsort(kind="stable")]

    def capped(self, child: int, parents: tuple[int, ...], rules: np.ndarray, most: int) -> tuple[int, ...]:
        if len(parents) <= most:
            return parents
        optional = [parent for parent in self.weakest_first(child, parents) if rules[parent, child] != REQUIRED]
        return tuple(sorted(set(parents) - set(optional[: len(parents) - most])))


def search_ordering(tests: Tests, rules: np.ndarray, max_parents: int) -> Parents:
    """The rules allow only predecessors as parents. Each is dropped if it is independent given all that remain."""
    allowed = parents_in(rules != FORBIDDEN)

    def choose(child: int) -> tuple[int, ...]:
        kept, before = tests.weakest_first(child, allowed[child]), None
        while kept != before:
            for parent in (before := list(kept)):
                rest = tuple(other for other in reversed(kept) if other != parent)
                if rules[parent, child] != REQUIRED and tests.independent(child, [parent], rest)[0]:
                    kept.remove(parent)
        return tests.capped(child, tuple(sorted(kept)), rules, max_parents)

    return list(ordered_map(choose, range(len(rules))))


def _skeleton(
    tests: Tests, rules: np.ndarray, most_given: int
) -> tuple[np.ndarray, dict[frozenset[int], tuple[int, ...]]]:
    """At each size of separating set, neighbours are those of the start, so the order of columns does not matter."""
    edges, fixed = (rules != FORBIDDEN) | (rules.T != FORBIDDEN), (rules == REQUIRED) | (rules.T == REQUIRED)
    separators: dict[frozenset[int], tuple[int, ...]] = {}

    def separate(variable: int, size: int, near: Parents, later: bool) -> dict[int, tuple[int, ...]]:
        """One partition of the rows serves all neighbours. Sets that the other end has tried are skipped."""
        found: dict[int, tuple[int, ...]] = {}
        others = {
            other: set(near[other])
            for other in near[variable]
            if (other > variable) == later and edges[variable, other] and not fixed[variable, other]
        }
        for given in combinations(near[variable], size):
            if candidates := [
                other
                for other, tried in others.items()
                if other not in given and (later or not tried.issuperset(given))
            ]:
                for other, independent in zip(candidates, tests.independent(variable, candidates, given)):
                    if independent:
                        found[other] = given
                        del others[other]
            elif not others:
                break
        return found

    for size in range(most_given + 1):
        if max(map(len, near := parents_in(edges))) <= size:
            break
        for later in (True, False):
            tested = list(ordered_map(partial(separate, size=size, near=near, later=later), range(len(rules))))
            for variable, found in enumerate(tested):
                for other, given in found.items():
                    edges[variable, other] = edges[other, variable] = False
                    separators[frozenset((variable, other))] = given
            if tests.on_step:
                tests.on_step()
    return edges, separators


def search_pc(tests: Tests, rules: np.ndarray, max_parents: int) -> Parents:
    """Where colliders conflict, the one with the stronger evidence wins."""
    edges, separators = _skeleton(tests, rules, max_parents)
    colliders = [
        (-tests.table.test(one, [other], sorted({*given, middle}))[0, 0], one, middle, other)
        for middle, near in enumerate(parents_in(edges))
        for one, other in combinations(near, 2)
        if (given := separators.get(frozenset((one, other)))) is not None and middle not in given
    ]
    apply_rules(edges, rules)
    for _, one, middle, other in sorted(colliders):
        if edges[one, middle] and edges[other, middle]:
            orient(edges, one, middle)
            orient(edges, other, middle)
    propagate(edges)
    return [tests.capped(child, own, rules, max_parents) for child, own in enumerate(parents_in(extend(edges)))]
