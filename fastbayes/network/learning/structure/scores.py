"""Scores of families, computed a neighbourhood at a time and remembered."""

import functools
import math
import threading

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers, Records
from fastbayes_kernels.structure.family_scores import BDEU, BIC, K2, MOST_CELLS, score_neighbours

from ....errors import TooLargeError
from ..tabulating import Tabulator
from .rules import Parents

SCORES = {"bic": BIC, "bdeu": BDEU, "k2": K2}
_REMEMBERED_NUMBERS = 2**24
_REMEMBERED_COUNTS, _SMALL_COUNTS = 512, 2**14


class Scores:
    """For a table without gaps."""

    def __init__(self, table: Tabulator, score: str, ess: float, penalty: float = 1.0) -> None:
        """`penalty` scales that of BIC."""
        self.cost = penalty * math.log(table.length) / 2
        self.table, self.score, self.ess, self.count = table, SCORES[score], ess, len(table.sizes)
        self._own, self._counts = threading.local(), {}  # type: ignore[var-annotated]
        self.around = functools.lru_cache(_REMEMBERED_NUMBERS // self.count)(self._around)

    def _count(self, members: tuple[int, ...]) -> tuple[Records, Integers]:
        """Reversing an edge often leaves a family's members as they were, so recent counts are kept."""
        if (found := self._counts.get(members)) is None:
            groups, counts = self.table.count(members, np.arange(self.count))
            found = groups.copy(), counts
            if len(self._counts) >= _REMEMBERED_COUNTS:
                self._counts = {}
            if counts.size <= _SMALL_COUNTS:
                self._counts[members] = found
        return found

    def fits(self, child: int, parents: tuple[int, ...]) -> bool:
        return math.prod(map(self.table.sizes.item, (child, *parents))) <= MOST_CELLS

    def _around(self, child: int, parents: tuple[int, ...]) -> Floats:
        """The family's score at [child], and elsewhere its score with that variable added or taken away."""
        members, out = tuple(sorted((*parents, child))), np.empty(self.count)
        if not self.fits(child, parents):
            raise TooLargeError(f"A variable and its given parents have over {MOST_CELLS:,} configurations, the limit.")
        if not hasattr(self._own, "marks"):
            self._own.marks = np.empty(2 * MOST_CELLS, np.int64)
        groups, counts = self._count(members)
        settings = self.table.rows.variables, self.score, self.ess, self.cost
        work = np.empty(counts.size + len(groups) + len(members), np.int64)
        score_neighbours(groups, counts, np.array(members), members.index(child), *settings, self._own.marks, work, out)
        return out

    def total(self, parents: Parents) -> float:
        return float(sum(self.around(child, own)[child] for child, own in enumerate(parents)))
