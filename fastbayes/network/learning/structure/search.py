"""Choose and run a search for a graph."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.structure.family_scores import MOST_CELLS
from fastbayes_kernels.structure.moves import FORBIDDEN, REQUIRED

from ....arguments import as_list, check_choice, check_count, check_share, key_for
from ....errors import InputError, TooLargeError, list_some, quote
from ....features.discrete import discrete_options, discretise
from ....randomness import generator_for
from ....tables.states import States
from ....threads import ordered_map
from ...graph import DAG, Edge, as_graph
from ...validation import MOST_PARENTS
from ..information import pairwise_information
from ..survey import survey_for
from ..tabulating import Tabulator
from . import exact
from .climbing import Search
from .independences import Tests, search_ordering, search_pc
from .orienting import apply_rules, propagate
from .rules import Parents, make_rules, parents_in
from .scores import SCORES, Scores
from .structural_em import complete
from .trees import spanning_tree

METHODS = ("iterated", "hill_climbing", "tabu", "exact", "pc", "chow_liu", "ordering")
MOST_VARIABLES = 5000
_LENIENCE = 0.4  # of BIC's penalty, while filling gaps


class LearnedDAG(DAG):
    """A graph, and what was found on the way to it."""

    score: float | None = None  # from a score search
    confidence: dict[Edge, float] | None = None  # the share of bootstrap graphs that have each edge
    states: dict[str, States]  # `learn_parameters` keeps their kinds and cut points
    left_out: dict[str, str]  # columns, each with its reason


class Searcher(NamedTuple):
    states: dict[str, States]
    rules: np.ndarray
    method: str = METHODS[0]
    score: str = "bic"
    ess: float = 1.0
    max_parents: int = MOST_PARENTS
    epsilon: float | None = None
    significance: float = 0.05
    on_step: Callable[[], None] | None = None

    def tree(self, table: Tabulator, count: int, given: Sequence[int] = ()) -> Parents:
        """Over the first `count` variables."""
        sizes = table.sizes[:count]
        usable = np.outer(sizes, sizes) * table.sizes[list(given)].prod() <= MOST_CELLS * (self.max_parents > 0)
        return spanning_tree(pairwise_information(table, count, given), self.rules[:count, :count], usable)

    def _improve(self, table: Tabulator, start: Parents) -> Parents:
        """Filled gaps hide what the filling network lacks, so it is allowed more edges than the final one."""
        return Search(Scores(table, "bic", 1.0, _LENIENCE), self.rules, self.max_parents, start, self.on_step).climb()

    def run(
        self, codes: np.ndarray, generator: np.random.Generator, start: Parents | None = None
    ) -> tuple[Parents, float | None]:
        table, required = Tabulator(codes, list(map(len, self.states.values()))), parents_in(self.rules == REQUIRED)
        if self.method in ("pc", "ordering"):
            tests = Tests(table, self.epsilon, self.significance, self.on_step)
            return (search_pc if self.method == "pc" else search_ordering)(tests, self.rules, self.max_parents), None
        if self.method == "chow_liu":
            tree = self.tree(table, len(codes))
            if not all(set(own) <= set(found) for own, found in zip(required, tree)):
                raise InputError("The required edges do not fit in a tree, in which each variable has one parent.")
            return tree, None
        penalty = 1.0
        if not table.complete:  # filled cells echo the noise of the observed ones, so an edge must show more
            penalty = (codes.size / max(1, int(np.count_nonzero(codes)))) ** 1.5
            first = start or (required if any(required) else self.tree(table, len(codes)))
            table, start = complete(codes, self.states, first, self._improve, generator)
        scores = Scores(table, self.score, self.ess, penalty)
        if self.method == "exact":
            parents = exact.search_exactly(scores, self.rules, self.max_parents, self.on_step)
        else:
            search = Search(scores, self.rules, self.max_parents, start or required, self.on_step)
            ways = {"iterated": lambda: search.iterate(generator), "tabu": search.tabu, "hill_climbing": search.climb}
            parents = ways[self.method]()
        return parents, (scores if penalty == 1 else Scores(table, self.score, self.ess)).total(parents)

    def describe(self, parents: Parents, score: float | None) -> LearnedDAG:
        names = list(self.states)
        graph = LearnedDAG({name: [names[parent] for parent in own] for name, own in zip(names, parents)})
        edges, places = np.zeros(self.rules.shape, bool), dict(zip(names, range(len(names))))
        directed, undirected = graph.equivalence_class()
        for parent, child in [*directed, *undirected, *(edge[::-1] for edge in undirected)]:
            edges[places[parent], places[child]] = True
        if (edges & (self.rules == FORBIDDEN)).any():
            apply_rules(edges, self.rules)
            propagate(edges)
        undecided = [(parent, child) for parent, child in undirected if edges[places[child], places[parent]]]
        graph = LearnedDAG(graph.parents, undecided)
        graph.score, graph.states, graph.left_out = score, self.states, {}
        return graph


def check_width(count: int) -> None:
    if count > MOST_VARIABLES:
        raise TooLargeError(
            f"Structure search takes up to {MOST_VARIABLES:,} variables, not {count:,}. Ignore some columns."
        )


def in_standard_order(codes: np.ndarray) -> np.ndarray:
    """Rows sorted by a hash of their cells, so that random draws do not depend on their order in the table."""
    hashes = np.zeros(codes.shape[1], np.uint64)
    for column in codes:
        hashes = (hashes ^ hashes >> np.uint64(29) ^ column) * np.uint64(0x9E3779B97F4A7C15)
    return codes.take(hashes.argsort(), axis=1)


def learn_structure(
    data: Any,
    score: str = "bic",
    *,
    method: str | None = None,
    order: Sequence[str] | None = None,
    tiers: Sequence[Sequence[str]] | None = None,
    required: Sequence[Edge] | None = None,
    forbidden: Sequence[Edge] | None = None,
    max_parents: int | None = None,
    ess: float = 1.0,
    epsilon: float | None = None,
    significance: float | None = None,
    bootstrap: int = 0,
    seed: int | None = 0,
    ignore: Any = None,
    kinds: Any = None,
    bins: int = 5,
    on_step: Callable[[], None] | None = None,
) -> LearnedDAG:
    """Learn a graph over a table's columns.

    score: "bic", "bdeu" (with the sample size `ess`) or "k2".
    method: "iterated" (the default), "hill_climbing", "tabu" or "exact", which search by score; "chow_liu"; or "pc" or
        "ordering" (the default if `order` is given), which use the G-test at `significance`, or `epsilon` in bits.
    order: the columns to use, causes first. tiers: groups of columns; no edge goes from a later one to an earlier.
    required, forbidden: (parent, child) pairs.
    bootstrap: how many resampled tables to search as well, for `confidence`.
    ignore, kinds, bins: columns to leave out, and how numbers become states. on_step: called as the search moves.
    """
    method = check_choice(method or (METHODS[0] if order is None else "ordering"), "The method", METHODS)
    if method == "ordering" and order is None:
        raise InputError("The method 'ordering' needs an order.")
    if order is not None and tiers is not None:
        raise InputError("Give an order or tiers, not both.")
    key = key_for(seed)
    schema, source = discretise(data, discrete_options(kinds, bins, ignore, None if order is None else as_list(order)))
    check_width(len(source.positions))
    for name in (name for group in (*(required or ()), *(forbidden or ()), *(tiers or ())) for name in as_list(group)):
        if name in schema.left_out:
            raise InputError(f"Column {quote(name)} is in a rule, but it is left out ({schema.left_out[name]}).")
    if method == "exact":
        exact.check_size(len(source.states))
    most = MOST_PARENTS if max_parents is None else min(MOST_PARENTS, check_count(max_parents, "max_parents", 0, 10**6))
    if significance is None:  # along an ordering, every pair has one chance of a false edge
        significance = 0.02 / len(source.states) ** 2 if method == "ordering" else 0.05
    searcher = Searcher(
        source.states,
        make_rules(list(source.states), required, forbidden, tiers if order is None else as_list(order), most),
        method,
        check_choice(score, "The score", list(SCORES)),
        check_share(ess, "ess", math.inf),
        most,
        None if epsilon is None else check_share(epsilon, "epsilon", math.inf),
        check_share(significance, "significance"),
        on_step,
    )
    replicates, codes = check_count(bootstrap, "bootstrap", 0, 10**6), source.load().codes
    codes = in_standard_order(codes) if replicates or not codes.all() else codes
    graph = searcher.describe(*searcher.run(codes, generator_for(key)))
    graph.left_out = dict(schema.left_out)
    if replicates:
        graph.confidence = _bootstrap(searcher, codes, replicates, key)
    return graph


def _bootstrap(searcher: Searcher, codes: np.ndarray, replicates: int, key: int) -> dict[Edge, float]:
    """An edge whose direction is undecided counts half each way."""

    def search(replicate: int) -> LearnedDAG:
        generator = generator_for(key, replicate + 1)
        rows = np.sort(generator.integers(codes.shape[1], size=codes.shape[1]))
        return searcher.describe(*searcher.run(codes.take(rows, axis=1), generator))

    halves: Counter[Edge] = Counter()
    for graph in ordered_map(search, range(replicates)):
        halves.update(graph.edges + [(b, a) if (a, b) in graph.undecided else (a, b) for a, b in graph.edges])
    return {edge: count / (2 * replicates) for edge, count in halves.most_common()}


def structure_score(
    structure: Any, data: Any, score: str = "bic", *, ess: float = 1.0, kinds: Any = None, bins: int = 5
) -> float:
    """A graph's score on rows without gaps, in nats. Higher is better."""
    source = survey_for(graph := as_graph(structure), data, None, None, kinds, bins)[0]
    names, codes = list(source.states), source.load().codes
    if gaps := [name for name, own in zip(names, codes) if not own.all()]:
        raise InputError(
            f"A score needs rows without gaps, but there are some in {list_some(gaps)} of {quote(source.table.origin)}."
        )
    table = Tabulator(codes, list(map(len, source.states.values())))
    scores = Scores(table, check_choice(score, "The score", list(SCORES)), check_share(ess, "ess", math.inf))
    return scores.total([tuple(sorted(map(names.index, graph.parents[name]))) for name in names])
