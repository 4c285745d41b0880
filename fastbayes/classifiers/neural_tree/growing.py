"""Grow a tree: at each node, split on the attribute that decides the networks' output most strongly."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

from ...tables.states import Bins, States
from .branching import UNDECIDED, branch_for_each_value, branches_at_threshold, branches_of_alike_values
from .coding import Coding
from .feed_forward import FeedForward
from .rows import WeightedRows
from .strengths import Variation, derivative_strengths, finite_strengths
from .tree import Node, Split

_INHERITED = 0.25  # of an attribute's strength at the parent, which steadies small nodes
_ROUNDING = 1e-9  # by which weights may fall short of a whole number of rows


class GrowthLimits(NamedTuple):
    accuracy: float
    max_depth: int
    min_rows: int

    @property
    def min_weight(self) -> float:
        return self.min_rows * (1 - _ROUNDING)

    def allow_split(self, counts: Floats, depth: int) -> bool:
        weight = float(counts.sum())
        return depth < self.max_depth and weight >= 2 * self.min_weight and float(counts.max()) < self.accuracy * weight


class _Bud(NamedTuple):
    """A node that may yet be split."""

    node: Node
    positions: Integers  # of its rows
    depth: int
    parent_strengths: Floats


class Grower(NamedTuple):
    attributes: Sequence[States]
    classes: int
    coding: Coding
    networks: Sequence[FeedForward]
    limits: GrowthLimits
    is_original: bool

    def grow(self, all_rows: WeightedRows) -> Node:
        """The rows must be in random order."""
        (counts,) = all_rows.class_counts(np.zeros(len(all_rows), np.int64), 1, self.classes)
        root = Node(counts)
        buds = [_Bud(root, np.arange(len(all_rows)), 0, np.zeros(len(self.attributes)))]
        while buds:
            bud = buds.pop()
            if self.limits.allow_split(bud.node.counts, bud.depth):
                buds += self._split(bud, all_rows.take(bud.positions))
        return root

    def _split(self, bud: _Bud, rows: WeightedRows) -> list[_Bud]:
        """Give the node its children, if any attribute can split its rows."""
        variations: dict[int, Variation] = {}
        if self.is_original:
            strengths = derivative_strengths(self.networks, self.coding, rows)
            scores = strengths
        else:
            strengths, variations = finite_strengths(self.networks, self.coding, self.attributes, rows)
            scores = np.where(strengths > 0, strengths + _INHERITED * bud.parent_strengths, 0.0)
        split = self._best_split(scores, variations, rows)
        if split is None:
            return []

        branches = split.route[rows.codes[split.attribute]]
        counts = rows.class_counts(branches, int(split.route.max()) + 1, self.classes)
        bud.node.split = split
        bud.node.children = [Node(branch_counts) for branch_counts in counts]
        return [
            _Bud(child, bud.positions[branches == branch], bud.depth + 1, strengths)
            for branch, child in enumerate(bud.node.children)
        ]

    def _best_split(self, scores: Floats, variations: Mapping[int, Variation], rows: WeightedRows) -> Split | None:
        ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        for attribute in ranked.tolist():
            route = self._route(attribute, variations.get(attribute), rows)
            if route is not None:
                had_gaps = bool((rows.codes[attribute] == MISSING).any())
                return Split(attribute, route, had_gaps)
        return None

    def _route(self, attribute: int, variation: Variation | None, rows: WeightedRows) -> Integers | None:
        """Each code's branch, if two have enough rows. Gaps, and values of which nothing is known, take the largest."""
        states = self.attributes[attribute]
        counts = rows.state_counts(attribute, len(states))
        if isinstance(states, Bins):
            by_code = rows.class_counts(rows.codes[attribute], FIRST_CODE + len(states), self.classes)
            branches = branches_at_threshold(by_code[FIRST_CODE:], variation, self.limits.min_weight)
        elif variation is None:
            branches = branch_for_each_value(counts)
        else:
            branches = branches_of_alike_values(variation, len(states))

        is_decided = branches != UNDECIDED
        branch_weights = np.bincount(branches[is_decided], counts[is_decided])
        if np.count_nonzero(branch_weights >= self.limits.min_weight) < 2:
            return None
        route = np.full(FIRST_CODE + len(states), branch_weights.argmax())
        route[FIRST_CODE:][is_decided] = branches[is_decided]
        return route
