"""Run the chosen method of search on rows in memory."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from fastbayes_kernels.structure.moves import EdgeRules

from ....errors import InputError, TooLargeError
from ....features.discrete import CodedRows
from ....randomness import generator_for
from ....tables.states import States
from ....threads import ordered_map
from ...graph import DAG, Edge
from ..tabulating import Tabulator
from .climbing import LocalSearch
from .exact import search_exactly
from .independences import IndependenceRule, IndependenceTester, search_ordering, search_pc
from .learned import with_undecided_edges
from .parents import Parents, parents_in
from .rows import observed_share, resample, split_rows_with_gaps
from .scores import Criterion, FamilyScorer
from .structural_em import fill_gaps
from .trees import spanning_tree

SearchMethod = Literal["iterated", "hill_climbing", "tabu", "exact", "pc", "chow_liu", "ordering"]

MOST_VARIABLES = 5000
_WHILE_FILLING = Criterion(penalty=0.4)  # filled gaps hide what the filling network lacks, so it gets more edges
_GAP_PENALTY_POWER = 1.5


def check_width(variables: int) -> None:
    if variables > MOST_VARIABLES:
        raise TooLargeError(
            f"Structure search takes up to {MOST_VARIABLES:,} variables, not {variables:,}. Ignore some columns."
        )


def no_report() -> None:
    """For a search whose steps nobody follows."""


class SearchResult(NamedTuple):
    graph: DAG
    score: float | None  # if the method searches by score


class Searcher(NamedTuple):
    """All that a search needs but its rows, which must come from `rows.arrange`."""

    states: Mapping[str, States]
    rules: EdgeRules
    max_parents: int
    criterion: Criterion
    method: SearchMethod = "iterated"
    independence: IndependenceRule = IndependenceRule()
    on_step: Callable[[], None] = no_report

    def run(self, rows: CodedRows, generator: np.random.Generator, start: Parents | None = None) -> SearchResult:
        """`start` is where a local search begins; by default, at the required edges."""
        table = self._tabulate(rows)
        tester = IndependenceTester(table, self.independence)
        score = None
        if self.method == "pc":
            parents = search_pc(tester, self.rules, self.max_parents, self.on_step)
        elif self.method == "ordering":
            parents = search_ordering(tester, self.rules, self.max_parents)
        elif self.method == "chow_liu":
            parents = self._tree_with_required_edges(table)
        elif table.is_complete:
            scorer = FamilyScorer(table, self.criterion)
            parents = self._search_by_score(scorer, start or parents_in(self.rules.required), generator)
            score = scorer.total(parents)
        else:
            parents, score = self._search_with_gaps(rows, start or self._first_guess(table), generator)
        return SearchResult(with_undecided_edges(list(self.states), parents, self.rules), score)

    def bootstrap(self, rows: CodedRows, replicates: int, key: int) -> dict[Edge, float]:
        """The share of resampled tables whose graph has each edge. An undecided edge counts half each way."""

        def search(replicate: int) -> DAG:
            generator = generator_for(key, replicate + 1)
            return self.run(resample(rows, generator), generator).graph

        halves: Counter[Edge] = Counter()
        for graph in ordered_map(search, range(replicates)):
            halves.update(graph.edges)
            undecided = set(graph.undecided)
            for parent, child in graph.edges:
                other_half = (child, parent) if (parent, child) in undecided else (parent, child)
                halves[other_half] += 1
        return {edge: count / (2 * replicates) for edge, count in halves.most_common()}

    def _tabulate(self, rows: CodedRows) -> Tabulator:
        return Tabulator(rows, [len(states) for states in self.states.values()])

    def _tree(self, table: Tabulator) -> Parents:
        return spanning_tree(table, self.rules) if self.max_parents else [()] * len(self.states)

    def _tree_with_required_edges(self, table: Tabulator) -> Parents:
        tree = self._tree(table)
        for parent, child in np.argwhere(self.rules.required).tolist():
            if parent not in tree[child]:
                raise InputError("The required edges do not fit in a tree, in which each variable has one parent.")
        return tree

    def _search_by_score(self, scorer: FamilyScorer, start: Parents, generator: np.random.Generator) -> Parents:
        if self.method == "exact":
            return search_exactly(scorer, self.rules, self.max_parents, self.on_step)
        search = LocalSearch(scorer, self.rules, self.max_parents, start, self.on_step)
        if self.method == "iterated":
            return search.iterate(generator)
        return search.tabu() if self.method == "tabu" else search.climb()

    def _first_guess(self, table: Tabulator) -> Parents:
        """The graph from which the gaps are first drawn."""
        return parents_in(self.rules.required) if self.rules.required.any() else self._tree(table)

    def _improve(self, rows: CodedRows, start: Parents) -> Parents:
        scorer = FamilyScorer(self._tabulate(rows), _WHILE_FILLING)
        return LocalSearch(scorer, self.rules, self.max_parents, start, self.on_step).climb()

    def _search_with_gaps(
        self, rows: CodedRows, start: Parents, generator: np.random.Generator
    ) -> tuple[Parents, float]:
        """Also the score on the filled rows."""
        filled, start = fill_gaps(split_rows_with_gaps(rows), self.states, start, self._improve, generator)
        table = self._tabulate(filled)

        # Filled cells echo the noise of the observed ones, so an edge must show more.
        share = max(observed_share(rows), 1 / rows.codes.size)
        strict = self.criterion._replace(penalty=share**-_GAP_PENALTY_POWER)
        parents = self._search_by_score(FamilyScorer(table, strict), start, generator)

        if table.is_weighted:  # splitting may have shrunk the weights
            weights = filled.weights * (rows.weights.sum() / table.total_weight)
            table = self._tabulate(CodedRows(filled.codes, weights))
        return parents, FamilyScorer(table, self.criterion).total(parents)
