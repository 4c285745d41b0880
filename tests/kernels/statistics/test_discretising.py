import numpy as np
import pytest

from fastbayes_kernels.statistics.discretising import X_LOG_X, split_by_description_length
from fastbayes_kernels.statistics.histograms import COUNTS


def entropy_and_classes(counts):
    totals = counts.sum(axis=0)
    shares = totals[totals > 0] / totals.sum()
    return -shares @ np.log2(shares), len(shares)


def ends_twin(counts):
    """Fayyad and Irani (1993), as they state it."""
    if len(counts) == 1:
        return [1]
    rows = counts.sum()

    def entropy_after(cut):
        return sum(part.sum() / rows * entropy_and_classes(part)[0] for part in (counts[:cut], counts[cut:]))

    cut = min(range(1, len(counts)), key=entropy_after)
    entropy, classes = entropy_and_classes(counts)
    delta = np.log2(3**classes - 2) - classes * entropy
    delta += np.prod(entropy_and_classes(counts[:cut])) + np.prod(entropy_and_classes(counts[cut:]))
    if entropy - entropy_after(cut) <= (np.log2(rows - 1) + delta) / rows:
        return [len(counts)]
    return ends_twin(counts[:cut]) + [cut + end for end in ends_twin(counts[cut:])]


def split(counts):
    count, classes = counts.shape
    cells = np.column_stack([np.zeros((count, COUNTS)), counts])
    running = np.empty((2, classes))
    sides = np.empty((2, count, 3))
    entries = np.empty((counts.size + 1, 3), np.int64)
    ends = np.empty(count, np.int64)
    return ends[: split_by_description_length(cells, X_LOG_X, running, sides, entries, ends)].tolist()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("weight", [1, 0.7, 300])
def test_cuts_are_those_of_the_paper(seed, weight):
    generator = np.random.default_rng(seed)
    shares = generator.dirichlet(np.full(2 + seed, 0.4), 5).repeat(8, axis=0)
    counts = weight * generator.multinomial(generator.integers(2, 30, 40), shares)
    expected = ends_twin(counts)
    assert len(expected) > 1
    assert split(counts) == expected


def test_one_class_or_one_cell_is_one_bin():
    assert split(np.array([[3.0, 0.0]] * 5)) == [5]
    assert split(np.array([[3.0, 4.0]])) == [1]
