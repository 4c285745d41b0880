"""The kernel that sends rows down a tree, against a walk for each row."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN
from fastbayes_kernels.columns.tallies import TALLIES, Tally
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.scoring.normalising import Form, Output
from fastbayes_kernels.scoring.trees import SPLIT, PackedTree, ThresholdBranch, descend_tree, work_size
from tests.kernels.placing import PLACEMENTS, codes_twin, place

ROWS = TILE + 21
CLASSES = 3
LEAVES = 20
SPLITS = 30
STATES = 4
START = 3


def random_tree(coded, width, generator):
    splits = []
    branches = []
    for node in range(SPLITS):
        column = generator.integers(width)
        if column < coded:
            splits.append((width, column, len(branches), np.nan))
            count = FIRST_CODE + STATES
        else:
            splits.append((column, width, len(branches), generator.integers(STATES)))  # some numbers equal it
            count = len(ThresholdBranch)
        later_nodes = list(range(node + 1, SPLITS)) * 3
        branches.extend(generator.choice([*later_nodes, *range(-LEAVES, 0)], count))
    probabilities = generator.dirichlet(np.ones(CLASSES), LEAVES)
    labels = probabilities.argmax(axis=1).astype(np.uint32)
    ranges = np.tile([1.0, 3.0], (width, 1))
    branches = np.array(branches, np.int32)
    return PackedTree(np.array(splits, SPLIT), branches, probabilities, np.log(probabilities), labels, coded, ranges)


def leaf_twin(tree, numbers, codes):
    node = 0
    while node >= 0:
        number_column, code_column, first_branch, threshold = tree.splits[node].tolist()
        if np.isnan(threshold):
            branch = codes[code_column]
        elif np.isnan(numbers[number_column]):
            branch = ThresholdBranch.MISSING
        else:
            branch = ThresholdBranch.ABOVE if numbers[number_column] > threshold else ThresholdBranch.UP_TO
        node = tree.branches[first_branch + branch]
    return ~node


@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8])
@pytest.mark.parametrize(("coded", "width"), [(2, 2), (0, 3), (11, 43)])
def test_each_row_reaches_its_leaf_and_is_tallied(coded, width, dtype, placement):
    generator = np.random.default_rng(0)
    tree = random_tree(coded, width, generator)
    matrix = generator.integers(STATES + 1, size=(ROWS, width)).astype(dtype)
    if dtype is not np.int8:
        matrix[generator.random(matrix.shape) < 0.1] = np.nan
    columns, numbers, _memory = place(matrix, placement, generator)
    columns["span"][:coded] = STATES
    codes = codes_twin(numbers, 0, STATES)
    leaves = [leaf_twin(tree, *row) for row in zip(numbers, codes)]

    for form, leaf_scores in {
        Form.PROBABILITIES: tree.probabilities,
        Form.LOG_PROBABILITIES: tree.log_probabilities,
        Form.JOINT_LOGS: tree.log_probabilities,
        Form.BEST_ONLY: None,
    }.items():
        scores = np.zeros((CLASSES, 0 if leaf_scores is None else START + ROWS))
        output = Output(int(form), scores, np.zeros(START + ROWS, np.uint32), START)
        tallies = np.zeros((width, TALLIES), np.int64)
        descend_tree(columns, ROWS, tree, np.zeros(work_size(width)), output, tallies)
        assert_array_equal(output.best[START:], tree.labels[leaves])
        if leaf_scores is not None:
            assert_array_equal(scores[:, START:], leaf_scores[leaves].T)

    is_coded = np.arange(width) < coded
    assert_array_equal(tallies[:, Tally.MISSING], (codes == MISSING).sum(axis=0))
    assert_array_equal(tallies[:, Tally.UNSEEN], (codes == UNKNOWN).sum(axis=0) * is_coded)
    assert_array_equal(tallies[:, Tally.OUT_OF_RANGE], ((numbers < 1) | (numbers > 3)).sum(axis=0) * ~is_coded)
