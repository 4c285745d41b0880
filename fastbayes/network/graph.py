"""Directed acyclic graphs, and the independences that they state."""

import graphlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from types import MappingProxyType
from typing import Any, NamedTuple

from ..arguments import as_list
from ..errors import InputError, quote, suggest

Names = str | Iterable[str]
Edge = tuple[str, str]


class EquivalenceClass(NamedTuple):
    """A CPDAG: the edges that point one way in every graph with the same independences, and the rest."""

    directed: list[Edge]
    undirected: list[Edge]


class DAG:
    """A directed acyclic graph, from each variable's parents. A variable named only as a parent has none.

    `undecided` lists the edges of a learned graph whose direction the data could not tell.
    """

    def __init__(self, parents: Mapping[str, Names]) -> None:
        if not isinstance(parents, Mapping):
            raise InputError(f"parents must be a dict from each variable to its parents, not {quote(parents)}.")
        listed = {name: as_list(own) for name, own in parents.items()}
        for name, own in list(listed.items()):
            for variable in (name, *own):
                if not isinstance(variable, str) or not variable:
                    raise InputError(f"A variable's name must be text, not {quote(variable)}.")
                listed.setdefault(variable, [])
            if len(set(own)) < len(own):
                raise InputError(f"Variable {quote(name)} lists a parent twice.")
        children: dict[str, list[str]] = {name: [] for name in listed}
        for name, own in listed.items():
            for parent in own:
                children[parent].append(name)
        self.parents, self.children = MappingProxyType(listed), MappingProxyType(children)
        self.variables = list(listed)
        self.undecided: list[Edge] = []
        self.order = _parents_first(listed)

    def __reduce__(self) -> tuple[Any, ...]:
        extras = {name: value for name, value in vars(self).items() if name not in ("parents", "children")}
        return type(self), (dict(self.parents),), extras

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DAG) and (set(self.variables), set(self.edges)) == (
            set(other.variables),
            set(other.edges),
        )

    def __repr__(self) -> str:
        return f"DAG(parents={dict(self.parents)})"

    @property
    def edges(self) -> list[Edge]:
        """Pairs of a parent and its child."""
        return [(parent, name) for name, own in self.parents.items() for parent in own]

    @property
    def roots(self) -> list[str]:
        return [name for name in self.variables if not self.parents[name]]

    @property
    def leaves(self) -> list[str]:
        return [name for name in self.variables if not self.children[name]]

    def _known(self, names: Names | None) -> list[str]:
        for name in (names := as_list(names)):
            if name not in self.parents:
                raise InputError(f"There is no variable {quote(name)}. {suggest(name, self.variables)}")
        return names

    def _reach(self, names: Names, links: Mapping[str, list[str]]) -> set[str]:
        found, waiting = set(), self._known(names)
        while waiting:
            fresh = [name for name in links[waiting.pop()] if name not in found]
            found.update(fresh)
            waiting += fresh
        return found

    def ancestors(self, names: Names) -> set[str]:
        return self._reach(names, self.parents)

    def descendants(self, names: Names) -> set[str]:
        return self._reach(names, self.children)

    def non_descendants(self, name: str) -> set[str]:
        """Given its parents, a variable is independent of the others among these."""
        return set(self.variables) - self.descendants(name) - {name}

    def markov_blanket(self, name: str) -> set[str]:
        """Its parents, its children and their other parents."""
        self._known(name)
        spouses = (parent for child in self.children[name] for parent in self.parents[child])
        return {*self.parents[name], *self.children[name], *spouses} - {name}

    def paths(self, start: str, end: str) -> Iterator[list[str]]:
        """Every path between two variables, ignoring direction. There may be exponentially many."""
        self._known([start, end])

        def walk() -> Iterator[list[str]]:
            waiting = [[start]]
            while waiting:
                if (last := (path := waiting.pop())[-1]) == end:
                    yield path
                else:
                    waiting += [[*path, to] for to in self.parents[last] + self.children[last] if to not in path]

        return walk()

    def colliders(self, path: Sequence[str]) -> list[str]:
        """The variables on a path at which both its edges point."""
        for one, other in pairwise(self._known(path)):
            if one not in self.parents[other] and other not in self.parents[one]:
                raise InputError(f"That is not a path: no edge joins {quote(one)} and {quote(other)}.")
        return [at for before, at, after in zip(path, path[1:], path[2:]) if {before, after} <= set(self.parents[at])]

    def d_separated(self, one: Names, other: Names, given: Names | None = None) -> bool:
        """Whether the graph makes two sets of variables independent, given a third."""
        observed = set(self._known(given))
        # The Bayes ball: it passes through hidden variables, and bounces back to the parents off observed ones.
        waiting = [(name, True) for name in self._known(one)]
        visited = set(waiting)
        while waiting:
            name, from_child = waiting.pop()
            moves = [] if name in observed else [(child, False) for child in self.children[name]]
            if from_child != (name in observed):
                moves += [(parent, True) for parent in self.parents[name]]
            waiting += set(moves) - visited
            visited.update(moves)
        return ({name for name, _ in visited} - observed).isdisjoint(self._known(other))

    def equivalence_class(self) -> EquivalenceClass:
        """By Chickering's labelling, one variable's incoming edges at a time."""
        rank = {name: place for place, name in enumerate(self.order)}
        compelled: dict[str, set[str]] = {}
        for name in self.order:
            compelled[name] = parents = set(self.parents[name])
            if parents:
                last = max(parents, key=rank.__getitem__)
                if compelled[last] <= parents and parents - {last} <= set(self.parents[last]):
                    compelled[name] = compelled[last]
        directed = [edge for edge in self.edges if edge[0] in compelled[edge[1]]]
        return EquivalenceClass(directed, [edge for edge in self.edges if edge[0] not in compelled[edge[1]]])

    def hamming_distance(self, other: "DAG", *, equivalence: bool = True) -> int:
        """How many pairs of variables are joined differently: in the equivalence classes, or else the graphs."""

        def joins(graph: DAG) -> dict[frozenset[str], str | None]:
            directed, undirected = graph.equivalence_class() if equivalence else (graph.edges, [])
            return {frozenset(edge): edge[1] for edge in directed} | dict.fromkeys(map(frozenset, undirected))

        self._known(other.variables)
        other._known(self.variables)
        return len({pair for pair, _ in joins(self).items() ^ joins(other).items()})


def as_graph(structure: object) -> DAG:
    """The graph of a DAG, a dict of parents or a network."""
    if isinstance(structure, DAG):
        return structure
    if isinstance(structure, Mapping):
        return DAG(structure)
    graph = getattr(structure, "graph", None)
    if not isinstance(graph, DAG):
        raise InputError(f"The structure must be a DAG, a dict of parents or a Network, not {quote(structure)}.")
    return graph


def _parents_first(parents: dict[str, list[str]]) -> list[str]:
    """The given order if it already has parents first, and otherwise one that does."""
    place = {name: index for index, name in enumerate(parents)}
    if all(place[parent] < place[name] for name, own in parents.items() for parent in own):
        return list(parents)
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        raise InputError(f"The graph has a cycle: {' -> '.join(error.args[1])}.") from None
