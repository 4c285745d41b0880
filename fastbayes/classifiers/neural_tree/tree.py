"""A decision tree, as plain data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE

MOST_DEPTH = 100


class Split(NamedTuple):
    attribute: int
    route: Integers  # the branch for each of the attribute's codes. A number has two branches
    had_gaps: bool  # whether any training row that came here lacked the attribute
    cost: float = 0.0  # of naming its branches, in nats. Only pruning needs it, so it is not saved

    def threshold(self, cuts: Floats) -> float:
        """Of a split on a number. Any will do for one that only parts the gaps from the values."""
        first_above = self.route[FIRST_CODE:].argmax()
        return cuts[first_above - 1] if first_above else 0.0


@dataclass(eq=False)  # so that a node can be a key
class Node:
    counts: Floats  # the weight of its training rows in each class
    split: Split | None = None  # none for a leaf
    children: list[Node] = field(default_factory=list)  # one for each branch

    @property
    def leaf_count(self) -> int:
        return sum(node.split is None for node in self.walk())

    def walk(self) -> Iterator[Node]:
        """This node and all below it, depth first, with parents before their children."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)


class Condition(NamedTuple):
    """What the splits above a node require of one attribute."""

    allowed: np.ndarray  # a bool for each of its codes
    had_gaps: bool


class Leaf(NamedTuple):
    node: Node
    probabilities: Floats
    conditions: Mapping[int, Condition]  # by attribute, in the order of their first splits


def narrowed(conditions: Mapping[int, Condition], split: Split, branch: int) -> dict[int, Condition]:
    """The conditions below one branch of a split, from those above it."""
    allowed = split.route == branch
    had_gaps = split.had_gaps
    earlier = conditions.get(split.attribute)
    if earlier is not None:
        allowed &= earlier.allowed
        had_gaps |= earlier.had_gaps
    return {**conditions, split.attribute: Condition(allowed, had_gaps)}


def leaves(root: Node) -> Iterator[Leaf]:
    """A node's probabilities are its counts plus one row's worth of its parent's, so that none is zero."""
    waiting: list[tuple[Node, Floats, dict[int, Condition]]] = [(root, root.counts / root.counts.sum(), {})]
    while waiting:
        node, probabilities, conditions = waiting.pop()
        if node.split is None:
            yield Leaf(node, probabilities, conditions)
            continue
        for branch in reversed(range(len(node.children))):
            child = node.children[branch]
            smoothed = (child.counts + probabilities) / (child.counts.sum() + 1)
            waiting.append((child, smoothed, narrowed(conditions, node.split, branch)))
