"""Prune for probabilities: keep the subtree that makes the classes likeliest, after the cost of its splits."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from .evidence import log_evidence, total_entropy
from .tree import Node

# The rows' worth of the leaves' prior. Pure leaves favour the first, and a faint signal the last.
_PRIOR_ROWS = (0.25, 1.0, 4.0, 16.0, 64.0)
_ROUNDING = 1e-9  # nats, by which a split must win


class Pruned(NamedTuple):
    root: Node
    score: float  # the log evidence of its leaves, less the cost of its splits


def prune(root: Node, branch_cost: float, max_leaves: int | None = None) -> Pruned:
    """A pruned copy. Each branch of a split beyond the first costs `branch_cost`, besides the split's own cost."""
    nodes = list(root.walk())
    counts = np.array([node.counts for node in nodes])
    shares = root.counts / root.counts.sum()
    costs = {node: node.split.cost + branch_cost * (len(node.children) - 1) for node in nodes if node.split}

    candidates = []
    for rows in _PRIOR_ROWS:
        as_leaves = dict(zip(nodes, log_evidence(counts, rows * shares).tolist()))
        if max_leaves is None:
            candidates.append(_best_subtree(root, as_leaves, costs))
        else:
            candidates.append(_best_subtree_within(root, as_leaves, costs, max_leaves))
    return max(candidates, key=lambda pruned: pruned.score)


def cut_to_size(root: Node, max_leaves: int) -> Node:
    """A copy with at most so many leaves: those that fit the training rows best."""
    as_leaves = {node: -float(total_entropy(node.counts)) for node in root.walk()}
    return _best_subtree_within(root, as_leaves, dict.fromkeys(as_leaves, 0.0), max_leaves).root


def _best_subtree(root: Node, as_leaves: Mapping[Node, float], costs: Mapping[Node, float]) -> Pruned:
    best: dict[Node, Pruned] = {}
    for node in reversed(list(root.walk())):
        best[node] = Pruned(Node(node.counts), as_leaves[node])
        if node.split is None:
            continue
        as_subtree = sum(best[child].score for child in node.children) - costs[node]
        if as_subtree > as_leaves[node] + _ROUNDING:
            children = [best[child].root for child in node.children]
            best[node] = Pruned(Node(node.counts, node.split, children), as_subtree)
    return best[root]


def _best_subtree_within(
    root: Node, as_leaves: Mapping[Node, float], costs: Mapping[Node, float], max_leaves: int
) -> Pruned:
    """By dynamic programming over the number of leaves below each node (Bohanec and Bratko, 1994)."""
    scores: dict[Node, Floats] = {}  # by the number of leaves
    shares: dict[Node, list[np.ndarray]] = {}  # for each child, its leaves, by those of it and the children before
    for node in reversed(list(root.walk())):
        joint = np.zeros(1)
        shares[node] = []
        for child in node.children:
            joint, share = _share_leaves(joint, scores[child], max_leaves)
            shares[node].append(share)
        as_subtree = joint[2:] - costs.get(node, 0.0) - _ROUNDING
        scores[node] = np.concatenate([[-np.inf, as_leaves[node]], as_subtree])

    def copy(node: Node, leaves: int) -> Node:
        if leaves == 1:
            return Node(node.counts)
        children: list[Node] = []
        for child, share in zip(node.children[::-1], shares[node][::-1]):
            children.insert(0, copy(child, share[leaves]))
            leaves -= share[leaves]
        return Node(node.counts, node.split, children)

    best = int(scores[root].argmax())
    return Pruned(copy(root, best), float(scores[root][best]))


def _share_leaves(earlier: Floats, added: Floats, max_leaves: int) -> tuple[Floats, np.ndarray]:
    """For each number of leaves, the best sum of two scores, and how many of the leaves the added one takes."""
    joint = np.full(min(len(earlier) + len(added) - 1, max_leaves + 1), -np.inf)
    share = np.zeros(len(joint), np.int64)
    for leaves in range(1, min(len(added), len(joint))):
        sums = earlier[: len(joint) - leaves] + added[leaves]
        better = leaves + np.flatnonzero(sums > joint[leaves : leaves + len(sums)])
        joint[better] = sums[better - leaves]
        share[better] = leaves
    return joint, share
