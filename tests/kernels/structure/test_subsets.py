import numpy as np
import pytest
from scipy.special import gammaln, xlogy

from fastbayes.features.discrete import CodedRows
from fastbayes.network.learning.structure.exact import scratch_for
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.structure.subsets import SHARED_PRIOR, DistinctRows, SubsetShare, sum_subsets
from tests.kernels.structure.twins import contingency_table, random_rows

SIZES = [3, 2, 1, 4, 6]
PRIORS = np.array([0.0, 2.0, SHARED_PRIOR])
ESS = 3.0


def sums_of_terms(counts):
    with_priors = [(gammaln(counts + prior) - gammaln(prior)).sum() for prior in (2.0, ESS / counts.size)]
    return [xlogy(counts, counts).sum(), *with_priors]


@pytest.mark.parametrize("weights", [[1, 1, 1, 4], [0.5, 0.5, 1.0, 2.25]], ids=["whole", "fractional"])
@pytest.mark.parametrize(("first_free", "largest"), [(0, 5), (2, 5), (3, 2)])
def test_each_share_fills_in_its_own_sets(first_free, largest, weights):
    codes = np.unique(random_rows(SIZES, 60).codes, axis=1)
    rows = CodedRows(codes, np.random.default_rng(0).choice(weights, codes.shape[1]))
    lone_weight = int(rows.weights.dtype == np.int64)
    table = DistinctRows(np.ascontiguousarray(codes - FIRST_CODE), rows.weights, np.array(SIZES), lone_weight)
    for prefix in range(2**first_free):
        sums = np.full((len(PRIORS), 2 ** len(SIZES)), np.nan)
        sum_subsets(table, SubsetShare(prefix, first_free, largest), PRIORS, ESS, scratch_for(table), sums)
        for members in range(2 ** len(SIZES)):
            variables = [variable for variable in range(len(SIZES)) if (members >> variable) & 1]
            if members % 2**first_free == prefix and len(variables) <= largest:
                assert sums[:, members] == pytest.approx(sums_of_terms(contingency_table(rows, SIZES, variables)))
            else:
                assert np.isnan(sums[:, members]).all()
