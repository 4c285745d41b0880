"""Directed acyclic graphs, and the independences that they state."""

import graphlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from ..arguments import as_list
from ..errors import InputError, quote, suggest

type Names = str | Iterable[str]
type Edge = tuple[str, str]


class ListsByName[Item](Mapping[str, list[Item]]):
    """A read-only dict of lists. Each list is handed out as a copy, so that no caller can change it."""

    def __init__(self, lists: Mapping[str, Sequence[Item]]) -> None:
        self._lists = lists

    def __getitem__(self, name: str) -> list[Item]:
        return list(self._lists[name])

    def __contains__(self, name: object) -> bool:
        return name in self._lists

    def __iter__(self) -> Iterator[str]:
        return iter(self._lists)

    def __len__(self) -> int:
        return len(self._lists)

    def __repr__(self) -> str:
        return repr(dict(self))


class EquivalenceClass(NamedTuple):
    """A CPDAG, which stands for all graphs with the same independences.

    Attributes
    ----------
    directed : list of (parent, child)
        The edges that point the same way in every one of those graphs.
    undirected : list of (parent, child)
        The other edges, as they point in this graph.
    """

    directed: list[Edge]
    undirected: list[Edge]


class DAG:
    """A directed acyclic graph. It never changes.

    Parameters
    ----------
    parents : dict
        Each variable's parent or list of parents. A variable that is named only as a parent has none.
    undecided : list of (parent, child)
        The edges whose direction is in doubt, as in a learned graph.

    Examples
    --------
    >>> import fastbayes as fb
    >>> fb.DAG({"grass": ["rain", "sprinkler"]}).edges
    [('rain', 'grass'), ('sprinkler', 'grass')]
    """

    def __init__(self, parents: Mapping[str, Names], undecided: Iterable[Edge] = ()) -> None:
        self._parents = _checked_parents(parents)
        self._order = _parents_first(self._parents)
        self._children: dict[str, list[str]] = {name: [] for name in self._parents}
        for parent, child in self.edges:
            self._children[parent].append(child)
        self._undecided = [(parent, child) for parent, child in undecided]
        for parent, child in self._undecided:
            if parent not in self._parents.get(child, ()):
                raise InputError(f"There is no edge from {quote(parent)} to {quote(child)} to be undecided.")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DAG):
            return NotImplemented
        return set(self.variables) == set(other.variables) and set(self.edges) == set(other.edges)

    def __repr__(self) -> str:
        return f"DAG(parents={self._parents})"

    @property
    def variables(self) -> list[str]:
        """The variables, in the order in which they were given."""
        return list(self._parents)

    @property
    def order(self) -> list[str]:
        """The variables, with parents before their children."""
        return list(self._order)

    @property
    def parents(self) -> Mapping[str, list[str]]:
        """Each variable's parents."""
        return ListsByName(self._parents)

    @property
    def children(self) -> Mapping[str, list[str]]:
        """Each variable's children."""
        return ListsByName(self._children)

    @property
    def edges(self) -> list[Edge]:
        """Pairs of a parent and its child."""
        return [(parent, child) for child, parents in self._parents.items() for parent in parents]

    @property
    def undecided(self) -> list[Edge]:
        """The edges of a learned graph whose direction the data could not tell."""
        return list(self._undecided)

    @property
    def roots(self) -> list[str]:
        """The variables without parents."""
        return [name for name, parents in self._parents.items() if not parents]

    @property
    def leaves(self) -> list[str]:
        """The variables without children."""
        return [name for name, children in self._children.items() if not children]

    def check_known(self, names: Names | None) -> list[str]:
        """These variables as a list. A name that the graph lacks is refused, with the nearest one that it has.

        Parameters
        ----------
        names : str or list of str
            Variables.

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.DAG({"grass": "rain"}).check_known("rain")
        ['rain']
        """
        listed = as_list(names)
        for name in listed:
            if name not in self._parents:
                raise InputError(f"There is no variable {quote(name)}. {suggest(name, self._parents)}")
        return listed

    def _reachable(self, names: Names, links: Mapping[str, list[str]]) -> set[str]:
        reached: set[str] = set()
        waiting = self.check_known(names)
        while waiting:
            fresh = [name for name in links[waiting.pop()] if name not in reached]
            reached.update(fresh)
            waiting += fresh
        return reached

    def ancestors(self, names: Names) -> set[str]:
        """The variables from which a directed path leads to one of these.

        Parameters
        ----------
        names : str or list of str
            Variables.

        Examples
        --------
        >>> import fastbayes as fb
        >>> sorted(fb.DAG({"grass": "rain", "shoes": "grass"}).ancestors("shoes"))
        ['grass', 'rain']
        """
        return self._reachable(names, self._parents)

    def descendants(self, names: Names) -> set[str]:
        """The variables to which a directed path leads from one of these.

        Parameters
        ----------
        names : str or list of str
            Variables.

        Examples
        --------
        >>> import fastbayes as fb
        >>> sorted(fb.DAG({"grass": "rain", "shoes": "grass"}).descendants("rain"))
        ['grass', 'shoes']
        """
        return self._reachable(names, self._children)

    def non_descendants(self, name: str) -> set[str]:
        """The other variables that do not descend from this one. Given its parents, it is independent of the rest.

        Parameters
        ----------
        name : str
            A variable.

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.DAG({"grass": "rain", "shoes": "grass"}).non_descendants("grass")
        {'rain'}
        """
        return set(self._parents) - self.descendants(name) - {name}

    def markov_blanket(self, name: str) -> set[str]:
        """A variable's parents, its children and their other parents.

        Parameters
        ----------
        name : str
            A variable.

        Examples
        --------
        >>> import fastbayes as fb
        >>> sorted(fb.DAG({"grass": ["rain", "sprinkler"]}).markov_blanket("rain"))
        ['grass', 'sprinkler']
        """
        self.check_known(name)
        children = self._children[name]
        spouses = [parent for child in children for parent in self._parents[child]]
        return {*self._parents[name], *children, *spouses} - {name}

    def paths(self, start: str, end: str) -> Iterator[list[str]]:
        """Every path between two variables, ignoring direction. There may be exponentially many.

        Parameters
        ----------
        start, end : str
            Variables.

        Examples
        --------
        >>> import fastbayes as fb
        >>> list(fb.DAG({"grass": ["rain", "sprinkler"]}).paths("rain", "sprinkler"))
        [['rain', 'grass', 'sprinkler']]
        """
        self.check_known([start, end])  # at once, and not when the first path is asked for
        return self._walk(start, end)

    def _walk(self, start: str, end: str) -> Iterator[list[str]]:
        waiting = [[start]]
        while waiting:
            path = waiting.pop()
            last = path[-1]
            if last == end:
                yield path
                continue
            neighbours = self._parents[last] + self._children[last]
            waiting += [[*path, neighbour] for neighbour in neighbours if neighbour not in path]

    def colliders(self, path: Sequence[str]) -> list[str]:
        """The variables on a path at which both of its edges point.

        Parameters
        ----------
        path : list of str
            Variables, each joined to the next by an edge in either direction.

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.DAG({"grass": ["rain", "sprinkler"]}).colliders(["rain", "grass", "sprinkler"])
        ['grass']
        """
        for one, other in pairwise(self.check_known(path)):
            if one not in self._parents[other] and other not in self._parents[one]:
                raise InputError(f"That is not a path: no edge joins {quote(one)} and {quote(other)}.")
        triples = zip(path, path[1:], path[2:])
        return [middle for before, middle, after in triples if {before, after} <= set(self._parents[middle])]

    def d_separated(self, one: Names, other: Names, given: Names | None = None) -> bool:
        """Whether the graph makes two sets of variables independent, given a third.

        Parameters
        ----------
        one, other : str or list of str
            The two sets.
        given : str or list of str, optional
            The observed variables.

        Examples
        --------
        >>> import fastbayes as fb
        >>> graph = fb.DAG({"grass": ["rain", "sprinkler"]})
        >>> graph.d_separated("rain", "sprinkler"), graph.d_separated("rain", "sprinkler", given="grass")
        (True, False)
        """
        observed = set(self.check_known(given))
        # The Bayes ball: it passes through hidden variables, and bounces back to the parents off observed ones.
        waiting = [(name, True) for name in self.check_known(one)]
        visited = set(waiting)
        while waiting:
            name, from_child = waiting.pop()
            is_observed = name in observed
            moves: set[tuple[str, bool]] = set()
            if not is_observed:
                moves.update((child, False) for child in self._children[name])
            if from_child != is_observed:
                moves.update((parent, True) for parent in self._parents[name])
            waiting += moves - visited
            visited |= moves
        connected = {name for name, _ in visited} - observed
        return connected.isdisjoint(self.check_known(other))

    def equivalence_class(self) -> EquivalenceClass:
        """The edges that point the same way in every graph with these independences, and the rest."""
        # Chickering's labelling, of one variable's incoming edges at a time.
        rank = {name: place for place, name in enumerate(self._order)}
        compelled: dict[str, set[str]] = {}
        for name in self._order:
            parents = set(self._parents[name])
            compelled[name] = parents
            if parents:
                last = max(parents, key=rank.__getitem__)
                is_covered = parents - {last} <= set(self._parents[last])
                if is_covered and compelled[last] <= parents:
                    compelled[name] = compelled[last]
        directed = [(parent, child) for parent, child in self.edges if parent in compelled[child]]
        undirected = [(parent, child) for parent, child in self.edges if parent not in compelled[child]]
        return EquivalenceClass(directed, undirected)

    def hamming_distance(self, other: DAG, *, equivalence: bool = True) -> int:
        """The structural Hamming distance: how many pairs of variables are joined differently in two graphs.

        Parameters
        ----------
        other : DAG
            A graph over the same variables.
        equivalence : bool
            Compare the equivalence classes, so that a direction which no data could tell does not count.

        Examples
        --------
        >>> import fastbayes as fb
        >>> one, other = fb.DAG({"b": "a"}), fb.DAG({"a": "b"})
        >>> one.hamming_distance(other), one.hamming_distance(other, equivalence=False)
        (0, 1)
        """
        self.check_known(other.variables)
        other.check_known(self.variables)
        differences = self._arrowheads(equivalence).items() ^ other._arrowheads(equivalence).items()
        return len({pair for pair, _ in differences})

    def _arrowheads(self, equivalence: bool) -> dict[frozenset[str], str | None]:
        """For each joined pair, the variable that its edge points at, if it has a direction."""
        directed, undirected = self.equivalence_class() if equivalence else (self.edges, [])
        heads: dict[frozenset[str], str | None] = {frozenset(edge): None for edge in undirected}
        return heads | {frozenset((parent, child)): child for parent, child in directed}


class HasGraph(Protocol):
    @property
    def graph(self) -> DAG: ...


type GraphLike = DAG | Mapping[str, Names] | HasGraph  # the last is a Network


def as_graph(structure: GraphLike) -> DAG:
    """The graph of a DAG, a dict of parents or a network."""
    if isinstance(structure, DAG):
        return structure
    if isinstance(structure, Mapping):
        return DAG(structure)
    graph = getattr(structure, "graph", None)
    if not isinstance(graph, DAG):
        raise InputError(f"The structure must be a DAG, a dict of parents or a Network, not {quote(structure)}.")
    return graph


def _checked_parents(given: Mapping[str, Names]) -> dict[str, list[str]]:
    """With an entry also for each variable that is named only as a parent."""
    if not isinstance(given, Mapping):
        raise InputError(f"parents must be a dict from each variable to its parents, not {quote(given)}.")
    checked = {child: as_list(parents) for child, parents in given.items()}
    for child, parents in list(checked.items()):
        for name in (child, *parents):
            if not isinstance(name, str) or not name:
                raise InputError(f"A variable's name must be text, not {quote(name)}.")
            checked.setdefault(name, [])
        if len(set(parents)) < len(parents):
            raise InputError(f"Variable {quote(child)} lists a parent twice.")
    return checked


def _parents_first(parents: dict[str, list[str]]) -> list[str]:
    """The given order if it already has parents first, and otherwise one that does."""
    place = {name: index for index, name in enumerate(parents)}
    if all(place[parent] < place[child] for child in parents for parent in parents[child]):
        return list(parents)
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        raise InputError(f"The graph has a cycle: {' -> '.join(error.args[1])}.") from None
