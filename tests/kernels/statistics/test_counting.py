import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.statistics.counting import count_codes
from tests.kernels.placing import PLACEMENTS, codes_twin, place


@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_row_is_counted_once_for_each_column(placement, is_weighted):
    generator = np.random.default_rng(0)
    columns, seen, _memory = place(generator.integers(-1, 7, (171, 10)), placement, generator)
    columns["span"] = generator.integers(1, 7, 10)
    starts = np.concatenate([[0], np.cumsum(columns["span"] + FIRST_CODE)])
    labels = generator.integers(3, size=171).astype(np.uint32)
    weights = generator.random(171 if is_weighted else 0)
    counts = np.zeros((starts[-1], 3), np.int64)
    weighted = np.zeros(counts.shape)
    count_codes(columns, starts, labels, 3, weights, counts, weighted)

    expected_counts = np.zeros_like(counts)
    expected_weighted = np.zeros_like(weighted)
    for index, span in enumerate(columns["span"]):
        cells = (starts[index] + codes_twin(seen[:, index], 0, span), labels)
        np.add.at(expected_counts, cells, 1)
        np.add.at(expected_weighted, cells, weights if is_weighted else 0)
    assert_array_equal(counts, expected_counts)
    assert_allclose(weighted, expected_weighted)
