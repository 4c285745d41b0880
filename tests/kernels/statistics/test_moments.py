import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastbayes_kernels.simd.vectors import LANES
from fastbayes_kernels.statistics.moments import START, sum_moments
from tests.kernels.placing import PLACEMENTS, place


def moments_twin(values, weights):
    present = ~np.isnan(values)
    if not present.any():
        return START
    values = values[present]
    weights = weights[present]
    deviations = values - values[0]
    return [values[0], weights.sum(), weights @ deviations, weights @ deviations**2, values.min(), values.max()]


@pytest.mark.parametrize("dtype", [np.float64, np.int32])
@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_sums_are_taken_around_the_first_value_of_each_class(dtype, placement, is_weighted):
    generator = np.random.default_rng(0)
    matrix = generator.normal(1e8, 10, (299, 11)).astype(dtype)
    if dtype == np.float64:
        matrix[200, 2] = np.nan  # after a tile without any
        matrix[:, 9] = np.nan
    columns, seen, _memory = place(matrix, placement, generator)
    labels = generator.choice([0, 2, 3], 299).astype(np.uint32)
    weights = generator.random(299) if is_weighted else np.ones(299)
    sums = np.tile(START[:, None], (2, 4, 1, LANES))
    sum_moments(columns, labels, weights if is_weighted else np.empty(0), np.empty(4, np.int64), sums)
    for column in range(11):
        for label in range(4):
            expected = moments_twin(seen[labels == label, column], weights[labels == label])
            assert_allclose(sums[column // LANES, label, :, column % LANES], expected, rtol=1e-12, atol=1e-9)
