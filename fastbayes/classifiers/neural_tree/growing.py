"""Grow a tree from a node, by any way of choosing splits."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from fastbayes_kernels.arrays import Floats

from .rows import WeightedRows
from .tree import Node, Split

_ROUNDING = 1e-9  # by which weights may fall short of a whole number of rows


class GrowthLimits(NamedTuple):
    accuracy: float
    max_depth: int
    min_rows: int
    max_leaves: int | None

    @property
    def min_weight(self) -> float:
        return self.min_rows * (1 - _ROUNDING)

    def allow_split(self, counts: Floats, depth: int) -> bool:
        weight = float(counts.sum())
        return depth < self.max_depth and weight >= 2 * self.min_weight and float(counts.max()) < self.accuracy * weight


class Bud(NamedTuple):
    """A node that may yet be split."""

    node: Node
    rows: WeightedRows  # in random order
    depth: int = 0
    parent_strengths: Floats | float = 0.0
    unproven: int = 0  # how many of the splits just above it showed no gain of their own

    @classmethod
    def root(cls, rows: WeightedRows, classes: int) -> Bud:
        (counts,) = rows.class_counts(np.zeros(len(rows), np.int64), 1, classes)
        return cls(Node(counts), rows)

    def fresh(self) -> Bud:
        """The same rows, with a node of their own."""
        return self._replace(node=Node(self.node.counts))

    def rows_by_branch(self, split: Split) -> list[WeightedRows]:
        branches = split.route[self.rows.codes[split.attribute]]
        return [self.rows.take(np.flatnonzero(branches == branch)) for branch in range(split.route.max() + 1)]


class Choice(NamedTuple):
    """A split, and what the buds below it inherit."""

    split: Split
    strengths: Floats | float = 0.0
    is_proven: bool = True


class Chooser(Protocol):
    def __call__(self, bud: Bud, /) -> Choice | None: ...


def grow(first: Bud, choose: Chooser, limits: GrowthLimits) -> Node:
    """Split the bud's node in place, and then its children, until `choose` or the limits refuse. Returns that node."""
    buds = [first]
    while buds:
        bud = buds.pop()
        choice = choose(bud) if limits.allow_split(bud.node.counts, bud.depth) else None
        if choice is not None:
            buds += _sprout(bud, choice)
    return first.node


def _sprout(bud: Bud, choice: Choice) -> list[Bud]:
    unproven = 0 if choice.is_proven else bud.unproven + 1
    buds = []
    for rows in bud.rows_by_branch(choice.split):
        child = Bud.root(rows, len(bud.node.counts)).node
        buds.append(Bud(child, rows, bud.depth + 1, choice.strengths, unproven))
    bud.node.split = choice.split
    bud.node.children = [child.node for child in buds]
    return buds


def leaf_buds(root: Node, rows: WeightedRows) -> Iterator[Bud]:
    """The leaves of a tree with their rows, so that they can grow on."""
    waiting = [Bud(root, rows)]
    while waiting:
        bud = waiting.pop()
        if bud.node.split is None:
            yield bud
            continue
        for child, child_rows in zip(bud.node.children, bud.rows_by_branch(bud.node.split)):
            waiting.append(Bud(child, child_rows, bud.depth + 1))
