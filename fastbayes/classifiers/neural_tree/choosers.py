"""Three ways to choose a node's split: by the rows' counts, by the networks' strengths, and as published."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

from ...tables.states import Bins, States
from . import branching
from .coding import Coding
from .evidence import grouping_cost, threshold_costs, total_entropy
from .feed_forward import FeedForward
from .growing import Bud, Choice
from .rows import WeightedRows
from .searching import SplitSearch
from .strengths import MOST_LEVELS, Variation, derivative_strengths, finite_strengths, promised_gain
from .tree import Split

_INHERITED = 0.25  # of an attribute's strength at the parent, which steadies small nodes
_MANY_BINS = 4 * MOST_LEVELS
_GAIN_BY_CHANCE = 3.0  # nats, of the best threshold, after its cost
_FEW_LEVELS = 3
_MOST_UNPROVEN = 1  # splits in a row that are tried for what may lie below them


class ByCounts(NamedTuple):
    """The greedy choice. It stops soon after splits cease to gain `least_gain`."""

    search: SplitSearch
    least_gain: float
    max_depth: int

    def __call__(self, bud: Bud) -> Choice | None:
        if total_entropy(bud.node.counts) <= self.least_gain:
            return None
        proposal = self.search.best(bud.rows)
        if proposal is None:
            return None
        is_proven = proposal.gain > self.least_gain
        if not is_proven and bud.unproven >= _MOST_UNPROVEN:
            return None
        is_shallow = self.max_depth - bud.depth <= _FEW_LEVELS
        split = self._widened(proposal.split, bud) if is_shallow else proposal.split
        return Choice(split, is_proven=is_proven)

    def _widened(self, split: Split, bud: Bud) -> Split:
        """With few levels left, a category takes at once all the branches that it would earn one after another."""
        if self.search.is_binned[split.attribute]:
            return split
        for branch, rows in enumerate(bud.rows_by_branch(split)):
            further = self.search.best(rows, np.array([split.attribute]))
            if further is not None and further.gain > max(self.least_gain, _GAIN_BY_CHANCE):
                is_moved = (split.route == branch) & (further.split.route == 1)
                route = np.where(is_moved, branch + 1, split.route + (split.route > branch))
                return self._widened(split._replace(route=route, cost=split.cost + further.split.cost), bud)
        return split


class TrainedNetworks(NamedTuple):
    """The trained networks, and what they read."""

    networks: Sequence[FeedForward]
    coding: Coding
    attributes: Sequence[States]


class ByStrengths(NamedTuple):
    """The attribute that decides the networks' output most strongly, as long as they promise `least_gain`."""

    guide: TrainedNetworks
    search: SplitSearch
    min_weight: float
    least_gain: float

    def __call__(self, bud: Bud) -> Choice | None:
        networks, coding, attributes = self.guide
        if total_entropy(bud.node.counts) <= self.least_gain:
            return None
        if promised_gain(networks, coding, bud.rows) <= self.least_gain:
            return None
        strengths, variations = finite_strengths(networks, coding, attributes, bud.rows)
        scores = np.where(strengths > 0, strengths + _INHERITED * bud.parent_strengths, 0.0)
        for attribute in _ranked(scores):
            split_on = self._split_number if isinstance(attributes[attribute], Bins) else self._split_category
            weights = bud.rows.code_counts(attribute, len(attributes[attribute]))
            split = split_on(attribute, variations[attribute], weights, bud.rows)
            if split is not None:
                return Choice(split, strengths)
        return None

    def _split_number(self, attribute: int, variation: Variation, weights: Floats, rows: WeightedRows) -> Split | None:
        """Where the best threshold gains no more than chance, as at the root of XOR, the networks place it."""
        proposal = self.search.best(rows, np.array([attribute]))
        if proposal is None:
            return None
        bins = np.count_nonzero(weights)
        if proposal.gain > _GAIN_BY_CHANCE or (bins <= _MANY_BINS and not weights[MISSING]):
            return proposal.split
        branches = branching.branches_at_largest_step(variation, weights)
        cost = threshold_costs(np.array([len(variation.outputs)])).item()
        return _checked_split(attribute, branches, weights, self.min_weight, cost) or proposal.split

    def _split_category(self, attribute: int, variation: Variation, weights: Floats, _: WeightedRows) -> Split | None:
        branches = branching.branches_of_alike_values(variation, len(weights))
        cost = grouping_cost(int(np.count_nonzero(variation.levels.shares)), int(branches.max()) + 1)
        return _checked_split(attribute, branches, weights, self.min_weight, cost)


class ByDerivatives(NamedTuple):
    """The paper's choice: the greatest mean derivative, and a branch for each value."""

    guide: TrainedNetworks
    min_weight: float

    def __call__(self, bud: Bud) -> Choice | None:
        networks, coding, attributes = self.guide
        for attribute in _ranked(derivative_strengths(networks, coding, bud.rows)):
            states = attributes[attribute]
            codes = bud.rows.codes[attribute]
            class_counts = bud.rows.class_counts(codes, FIRST_CODE + len(states), len(bud.node.counts))
            weights = bud.rows.code_counts(attribute, len(states))
            if isinstance(states, Bins):
                branches = branching.branches_at_threshold(class_counts, self.min_weight)
            else:
                branches = branching.branch_for_each_value(weights)
            split = _checked_split(attribute, branches, weights, self.min_weight, 0.0)
            if split is not None:
                return Choice(split)
        return None


def _ranked(scores: Floats) -> list[int]:
    """The attributes with a score above zero, best first."""
    return np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist()


def _checked_split(attribute: int, branches: Integers, weights: Floats, min_weight: float, cost: float) -> Split | None:
    """None unless two branches have enough rows. weights: of each code."""
    if np.count_nonzero(branching.branch_weights(branches, weights) >= min_weight) < 2:
        return None
    return Split(attribute, branching.complete_route(branches, weights), bool(weights[MISSING]), cost)
