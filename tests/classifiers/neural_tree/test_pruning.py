"""Pruning and the search for splits, each against trying everything."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import gammaln, xlogy

from fastbayes.classifiers.neural_tree.pruning import _PRIOR_ROWS, cut_to_size, prune
from fastbayes.classifiers.neural_tree.rows import WeightedRows
from fastbayes.classifiers.neural_tree.searching import SplitSearch
from fastbayes.classifiers.neural_tree.tree import Node, Split
from fastbayes.tables.states import Bins, States
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

SPLIT_COST = 0.3
BRANCH_COST = 0.5


def random_tree(generator, depth):
    if depth == 0:
        return Node(generator.integers(1, 15, 3) ** 2 / 8)
    children = [random_tree(generator, generator.integers(depth)) for _ in range(generator.integers(2, 4))]
    return Node(sum(child.counts for child in children), Split(0, np.arange(2), False, SPLIT_COST), children)


def all_prunings(node):
    """The counts of the leaves of each, and its number of splits."""
    yield [node.counts], 0
    if node.children:
        for parts in itertools.product(*map(all_prunings, node.children)):
            yield [counts for leaves, _ in parts for counts in leaves], 1 + sum(splits for _, splits in parts)


def evidence(leaves, prior):
    by_class = gammaln(leaves + prior) - gammaln(prior)
    return by_class.sum() + (gammaln(prior.sum()) - gammaln(np.sum(leaves, axis=1) + prior.sum())).sum()


def log_likelihood(leaves):
    return xlogy(leaves, leaves / np.sum(leaves, axis=1, keepdims=True)).sum()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("max_leaves", [None, 1, 3, 5])
def test_pruning_finds_the_best_subtree(seed, max_leaves):
    root = random_tree(np.random.default_rng(seed), 4)
    shares = root.counts / root.counts.sum()
    scores = [
        (evidence(leaves, rows * shares) - SPLIT_COST * splits - BRANCH_COST * (len(leaves) - 1), len(leaves))
        for leaves, splits in all_prunings(root)
        for rows in _PRIOR_ROWS
        if len(leaves) <= (max_leaves or np.inf)
    ]
    pruned = prune(root, BRANCH_COST, max_leaves)
    assert (pruned.score, pruned.root.leaf_count) == pytest.approx(max(scores))


@pytest.mark.parametrize("seed", range(8))
def test_cutting_to_size_keeps_the_best_fit(seed):
    root = random_tree(np.random.default_rng(seed), 4)
    kept = [node.counts for node in cut_to_size(root, 4).walk() if node.split is None]
    best = max(log_likelihood(leaves) for leaves, _ in all_prunings(root) if len(leaves) <= 4)
    assert log_likelihood(kept) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_the_best_split_of_a_large_table(seed):
    """With so much weight, what it costs to name a split decides nothing."""
    generator = np.random.default_rng(seed)
    attributes = [Bins([0.0, 1.0, 2.0]), States(list("abcd"), pa.string())]
    values = [MISSING, *range(FIRST_CODE, FIRST_CODE + 4)]
    codes = np.vstack([generator.choice(values, (2, 80)), FIRST_CODE + generator.integers(2, size=80)])
    weights = generator.uniform(1e6, 1e7, 80)

    def fit(is_first):
        sides = (is_first, ~is_first)
        return log_likelihood(np.array([np.bincount(codes[2, side], weights[side], 4)[2:] for side in sides]))

    runs = [values[start:end] for start in (0, 1) for end in range(start + 1, 5)] + [values[1:]]
    subsets = [subset for size in (1, 2) for subset in itertools.combinations(values, size)]
    best = max(*(fit(np.isin(codes[0], run)) for run in runs), *(fit(np.isin(codes[1], part)) for part in subsets))
    split = SplitSearch(attributes, 2, 2, weights.sum()).best(WeightedRows(codes, weights)).split
    assert fit(split.route[codes[split.attribute]] == 0) == pytest.approx(best)
