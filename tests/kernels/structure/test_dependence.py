import numpy as np
import pytest
from scipy import stats
from scipy.special import xlogy

from fastbayes.network.learning import tabulating
from fastbayes_kernels.structure.chi_squared import chi_squared_tail
from tests.kernels.structure.twins import contingency_table, random_rows

SIZES = [2, 3, 50, 4, 2]


def g_test(table):
    """Of the last two axes, given the others."""
    strata = table.reshape(-1, *table.shape[-2:])
    statistic = 0.0
    for observed in strata[strata.any(axis=(1, 2))]:
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
        statistic += 2 * (xlogy(observed, observed) - xlogy(observed, expected)).sum()
    freedom = len(strata) * (strata.shape[1] - 1) * (strata.shape[2] - 1)
    return statistic, table.sum(), stats.chi2.sf(statistic, freedom)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("room", [0, 40, 10**6], ids=["by rows", "in batches", "at once"])
@pytest.mark.parametrize("given", [[], [4], [2], [4, 1]])
def test_g_tests_agree_with_the_formula(given, room, is_weighted):
    rows = random_rows(SIZES, 300, is_weighted, with_gaps=[1, 2])
    table = tabulating.Tabulator(rows, SIZES)
    table._room = room
    candidates = [candidate for candidate in range(1, len(SIZES)) if candidate not in given]
    tests = table.g_tests(0, candidates, given)
    for candidate, test in zip(candidates, tests.tolist(), strict=True):
        assert test == pytest.approx(g_test(contingency_table(rows, SIZES, [*given, 0, candidate])))


@pytest.mark.parametrize("freedom", [1, 2, 7, 100, 10_000, 10**7])
def test_the_chi_squared_tail(freedom):
    for tail in (1 - 1e-9, 0.9, 0.5, 0.05, 1e-12, 1e-200):
        assert chi_squared_tail(stats.chi2.isf(tail, freedom), float(freedom)) == pytest.approx(tail, rel=1e-6)
