"""Local search: hill climbing, tabu search, and repeated climbing from disturbed graphs."""

import math
from collections.abc import Callable
from itertools import combinations, islice

import numpy as np

from fastbayes_kernels.structure.moves import FORBIDDEN, NO_MOVE, REQUIRED, REVERSE, best_move, find_descendants

from ....randomness import generator_for
from ....threads import ordered_map
from .rules import Parents
from .scores import Scores

_NO_TABU = np.empty(0, np.int64)
_TABU_LENGTH = 50
_PATIENCE = 4  # fruitless disturbances for each variable
_MOST_PATIENCE, _MOST_PAIRS = 1000, 2000


class Search:
    def __init__(
        self,
        scores: Scores,
        rules: np.ndarray,
        max_parents: int,
        start: Parents,
        on_step: Callable[[], None] | None = None,
    ) -> None:
        self.scores, self.rules, self.max_parents, self.on_step, count = scores, rules, max_parents, on_step, len(rules)
        self.parents: Parents = [()] * count
        self.gains, self.own = np.empty((count, count)), [0.0] * count
        self.children, self.graph = np.zeros((count, -(-count // 64)), np.int64), 0
        self.keys = generator_for(0).integers(2**62, size=(count, count))
        self.below, self.work = self.children.copy(), np.empty(3 * count, np.int64)
        for child, _ in enumerate(ordered_map(lambda child: scores.around(child, start[child]), range(count))):
            self._set(child, start[child])
        self.margin = max(1e-8, 1e-13 * abs(self.score))

    @property
    def score(self) -> float:
        return math.fsum(self.own)

    def _flip(self, parent: int, child: int) -> None:
        self.children.view(np.uint64)[parent, child >> 6] ^= np.uint64(1 << (child & 63))
        self.graph ^= self.keys.item(parent, child)

    def _link(self, child: int, parents: tuple[int, ...]) -> None:
        for parent in set(parents).symmetric_difference(self.parents[child]):
            self._flip(parent, child)
        self.parents[child] = parents

    def _set(self, child: int, parents: tuple[int, ...]) -> None:
        self._link(child, parents)
        around = self.scores.around(child, parents)
        self.own[child] = own = around.item(child)
        np.subtract(around, own, out=self.gains[:, child])
        if len(parents) >= self.max_parents:
            self.gains[np.isin(np.arange(len(around)), parents, invert=True), child] = -np.inf

    def _toggled(self, parent: int, child: int) -> tuple[int, ...]:
        return tuple(sorted({parent}.symmetric_difference(self.parents[child])))

    def _step(self, least: float, tabu: np.ndarray = _NO_TABU) -> bool:
        arguments = self.keys, self.graph, tabu, least, self.margin, self.below, self.work
        kind, parent, child = best_move(self.gains, self.children, self.rules, *arguments)
        if kind != NO_MOVE:
            self._set(child, self._toggled(parent, child))
        if kind == REVERSE:
            self._set(parent, self._toggled(child, parent))
        if self.on_step:
            self.on_step()
        return kind != NO_MOVE

    def _restore(self, parents: Parents) -> None:
        for child, own in enumerate(parents):
            if own != self.parents[child]:
                self._set(child, own)

    def climb(self) -> Parents:
        while self._step(0.0):
            pass
        return list(self.parents)

    def tabu(self) -> Parents:
        """Go on past the top, never to a recent graph, until that many steps bring nothing better."""
        best, top, recent, fruitless = self.climb(), self.score, [self.graph], 0
        while fruitless < _TABU_LENGTH and self._step(-np.inf, np.array(recent[-_TABU_LENGTH:])):
            recent.append(self.graph)
            fruitless += 1
            if self.score > top + self.margin:
                best, top, fruitless = list(self.parents), self.score, 0
        self._restore(best)
        return self.climb()

    def iterate(self, generator: np.random.Generator) -> Parents:
        """Disturb the graph around one variable, climb again, and keep the result unless it is worse."""
        self.climb()
        self._add_interactions()
        best, top, fruitless, count = self.climb(), self.score, 0, len(self.parents)
        turns: list[int] = []
        while fruitless < min(_MOST_PATIENCE, max(60, _PATIENCE * count)):
            turns = turns or generator.permutation(count).tolist()
            self._disturb(turns.pop(), generator)
            self.climb()
            fruitless = 0 if self.score > top + self.margin else fruitless + 1
            if self.score >= top - self.margin:
                best, top = list(self.parents), max(top, self.score)
            else:
                self._restore(best)
        return best

    def _add_interactions(self) -> None:
        """In a concept such as XOR no single edge helps, so each root is also offered two parents at once."""
        roots = [variable for variable, own in enumerate(self.parents) if not own]
        for one, child in islice(combinations(roots, 2), _MOST_PAIRS * (self.max_parents > 1)):
            if self.parents[child] or self.rules[one, child] == FORBIDDEN or not self.scores.fits(child, (one,)):
                continue
            scores = np.where(self.rules[:, child] == FORBIDDEN, -np.inf, self.scores.around(child, (one,)))
            scores[one] = -np.inf
            if scores[other := int(scores.argmax())] > self.own[child] + self.margin:
                self._link(child, tuple(sorted((one, other))))
                self._set(child, self.parents[child] if find_descendants(self.children, self.below, self.work) else ())

    def _disturb(self, centre: int, generator: np.random.Generator) -> None:
        """Reverse some edges near a variable. One that cannot turn is deleted."""
        before, near = list(self.parents), {centre, *self.parents[centre]}
        near.update(child for child, own in enumerate(before) if centre in own)
        if generator.random() < 0.5:
            near.update([parent for child in near for parent in before[child]])
        edges = [(parent, child) for child in sorted(near) for parent in before[child] if parent in near]
        for at in generator.permutation(len(edges))[: generator.integers(2, 7)].tolist():
            parent, child = edges[at]
            if self.rules[parent, child] == REQUIRED:
                continue
            self._link(child, self._toggled(parent, child))
            turned = self._toggled(child, parent)
            if (
                self.rules[child, parent] != FORBIDDEN
                and len(turned) <= self.max_parents
                and self.scores.fits(parent, turned)
            ):
                self._link(parent, turned)
                if not find_descendants(self.children, self.below, self.work):
                    self._link(parent, self._toggled(child, parent))
        for child in near:
            self._set(child, self.parents[child])
