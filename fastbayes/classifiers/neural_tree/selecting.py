"""The default method's tree: the counts and the networks each grow one, and the evidence chooses between them."""

import math
from collections.abc import Sequence

import numpy as np

from fastbayes_kernels.arrays import Floats

from .choosers import ByCounts, ByStrengths, TrainedNetworks
from .evidence import attribute_cost, total_entropy
from .growing import Bud, Chooser, GrowthLimits, grow, leaf_buds
from .pruning import Pruned, cut_to_size, prune
from .rows import WeightedRows
from .searching import SplitSearch
from .tree import Node

# Many splits are real, but add too little to be worth reading. These give the least gain from the nats at stake.
_PER_ROOT_OF_STAKE = 0.2
_SHARE_OF_STAKE = 0.003
_UNEXPLAINED_FACTOR = 4
_FEW_LEAVES = 6  # are easy to read, however little each adds
_NEGLIGIBLE_SHARE = 1.5e-4  # of the entropy. Splits that gain less are not even grown,
_NEGLIGIBLE_PER_LEAF = 5e-3  # unless many leaves are asked for
_CLEAR_LEAD = 1.25  # of the networks' tree over the greedy one, in what it gains
_MOST_MARGIN = 2.5  # nats
_ROWS_WITHOUT_MARGIN = 100


def select_tree(
    guide: TrainedNetworks, rows: WeightedRows, classes: int, limits: GrowthLimits, is_pruned: bool
) -> Node:
    """The rows must be in random order."""
    search = SplitSearch(guide.attributes, classes, limits.min_weight, rows.total_weight)
    cost = attribute_cost(len(guide.attributes))
    candidates, least_gain = _grow_candidates(guide, search, Bud.root(rows, classes), limits)
    root = _best_of(candidates, cost + least_gain, limits.max_leaves).root
    if limits.max_leaves is None and root.leaf_count < _FEW_LEAVES:
        root = _if_clearly_better(_best_of(candidates, cost, _FEW_LEAVES).root, root, cost)
    root = _if_clearly_better(root, Node(root.counts), cost)
    if is_pruned:
        return root
    _extend(root, rows, ByCounts(search, -math.inf, limits.max_depth), limits)
    return root if limits.max_leaves is None else cut_to_size(root, limits.max_leaves)


def _grow_candidates(
    guide: TrainedNetworks, search: SplitSearch, start: Bud, limits: GrowthLimits
) -> tuple[list[Node], float]:
    """Trees that still need pruning, and what a split must gain to be worth reading. With `max_leaves`, any is."""
    cost = attribute_cost(len(guide.attributes))
    counts = start.node.counts
    negligible_share = min(_NEGLIGIBLE_SHARE, _NEGLIGIBLE_PER_LEAF / (limits.max_leaves or 1))
    by_counts = ByCounts(search, max(cost, negligible_share * _rarest_entropy(counts)), limits.max_depth)
    greedy = prune(grow(start.fresh(), by_counts, limits), cost)
    least_gain = _least_gain(greedy.root)
    # The many faint splits of the first tree overstate what is at stake.
    least_gain = _least_gain(prune(greedy.root, cost + least_gain / 2).root)

    by_strengths = ByStrengths(guide, search, limits.min_weight, cost + least_gain / 2)
    guided = prune(grow(start.fresh(), by_strengths, limits), cost)
    baseline = prune(Node(counts), cost).score
    if guided.score - baseline > _CLEAR_LEAD * (greedy.score - baseline):  # only the whole shows such a concept
        least_gain = max(_margin(guided.root), _SHARE_OF_STAKE * _at_stake(guided.root))
    least_gain = max(least_gain, _margin(greedy.root) / 2) if limits.max_leaves is None else 0.0

    # Each goes on where the other way of choosing sees more.
    candidates = []
    for tree, other_way in ((greedy, by_strengths), (guided, ByCounts(search, cost + least_gain, limits.max_depth))):
        root = prune(tree.root, cost + least_gain).root
        _extend(root, start.rows, other_way, limits)
        candidates.append(root)
    return candidates, least_gain


def _extend(root: Node, rows: WeightedRows, choose: Chooser, limits: GrowthLimits) -> None:
    for bud in leaf_buds(root, rows):
        grow(bud, choose, limits)


def _best_of(candidates: Sequence[Node], branch_cost: float, max_leaves: int | None) -> Pruned:
    return max((prune(root, branch_cost, max_leaves) for root in candidates), key=lambda pruned: pruned.score)


def _if_clearly_better(larger: Node, smaller: Node, branch_cost: float) -> Node:
    lead = prune(larger, branch_cost).score - prune(smaller, branch_cost).score
    return larger if lead > _margin(larger) else smaller


def _margin(root: Node) -> float:
    """The nats by which the best of many trees must win. A small table has the benefit of the doubt."""
    return float(np.clip(math.log(root.counts.sum() / _ROWS_WITHOUT_MARGIN), 0, _MOST_MARGIN))


def explained_share(root: Node) -> float:
    """Of the entropy of the classes, among the training rows."""
    return 1 - _unexplained(root) / (float(total_entropy(root.counts)) or 1)


def _unexplained(root: Node) -> float:
    return sum(float(total_entropy(node.counts)) for node in root.walk() if node.split is None)


def _at_stake(root: Node) -> float:
    """The nats beside which a split's gain is small or large.

    They go by the least of what the tree gains, what it leaves unexplained, and what the rarest class has to gain.
    So an exact concept is learned in full, and a rare class is not lost beside common ones.
    """
    unexplained = _unexplained(root)
    gained = float(total_entropy(root.counts)) - unexplained
    return max(0.0, min(gained, _UNEXPLAINED_FACTOR * unexplained, _rarest_entropy(root.counts)))


def _rarest_entropy(counts: Floats) -> float:
    """All that could be gained by telling the rarest class from the others."""
    rarest = counts[counts > 0].min()
    return float(total_entropy(np.array([rarest, counts.sum() - rarest])))


def _least_gain(root: Node) -> float:
    """With more classes, the evidence itself asks more of each leaf."""
    stake = _at_stake(root)
    other_classes = max(1, len(root.counts) - 1)
    return max(_PER_ROOT_OF_STAKE * math.sqrt(stake) / other_classes, _SHARE_OF_STAKE * stake)
