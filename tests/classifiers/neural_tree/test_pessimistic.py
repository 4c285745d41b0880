import numpy as np
import pytest

from fastbayes.classifiers.neural_tree.pessimistic import prune_pessimistically
from fastbayes.classifiers.neural_tree.tree import Node, Split


@pytest.mark.parametrize(
    ("leaves", "is_kept"),
    [
        ([[6, 0], [9, 0], [0, 1]], False),
        ([[4, 2], [1, 1], [4, 2]], False),
        ([[6, 0], [9, 0], [0, 3]], True),
        ([[60, 40], [40, 60]], True),
    ],
)
def test_a_split_is_kept_only_if_it_is_expected_to_save_errors(leaves, is_kept):
    counts = np.array(leaves, float)
    root = Node(counts.sum(axis=0), Split(0, np.arange(len(counts)), False), [Node(leaf) for leaf in counts])
    prune_pessimistically(root)
    assert bool(root.children) == is_kept
    assert (root.split is not None) == is_kept
