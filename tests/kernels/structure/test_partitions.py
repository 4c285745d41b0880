import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastbayes.network.learning import tabulating
from tests.kernels.structure.twins import contingency_table, random_rows

SIZES = [2, 1, 3, 50, 5, 2]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("length", [1, 63, 64, 130, 700])
@pytest.mark.parametrize("in_sets", [0, 3, 48])
def test_groups_and_their_counts_agree_with_plain_counting(length, in_sets, is_weighted, monkeypatch):
    monkeypatch.setattr(tabulating, "_MOST_STATES_IN_SETS", in_sets)
    rows = random_rows(SIZES, length, is_weighted, with_gaps=[2, 3], seed=length)
    table = tabulating.Tabulator(rows, SIZES)
    generator = np.random.default_rng(0)
    for size in [0, 1, 1, 2, 2, 2, 3, 3, 4, 5]:
        order = generator.permutation(len(SIZES)).tolist()
        variables = order[:size]
        groups = table.groups(variables)
        totals = contingency_table(rows, SIZES, variables).ravel()
        assert_array_equal(groups["cell"], np.flatnonzero(totals))
        assert_array_equal(groups["weight"], totals[groups["cell"]])

        candidates = order[size:]
        (batch,) = table.batches(groups, candidates)
        expected = [contingency_table(rows, SIZES, [*variables, one]).reshape(-1, SIZES[one]) for one in candidates]
        assert_array_equal(table.count(groups, batch), np.hstack(expected)[groups["cell"]])
