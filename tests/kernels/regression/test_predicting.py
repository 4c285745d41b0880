import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN
from fastbayes_kernels.columns.tallies import TALLIES, Tally
from fastbayes_kernels.regression.predicting import predict_rows
from tests.kernels.placing import PLACEMENTS, codes_twin, place

ROWS = 299
LEVELS = 4


@pytest.mark.parametrize(("categorical", "numeric"), [(0, 9), (2, 0), (3, 7)])
@pytest.mark.parametrize("placement", PLACEMENTS)
def test_a_prediction_is_a_sum_of_effects_and_multiples(categorical, numeric, placement):
    generator = np.random.default_rng(0)
    values = generator.choice(LEVELS + 1, (ROWS, categorical), p=[0.24] * LEVELS + [0.04])
    matrix = np.column_stack([values, generator.normal(size=(ROWS, numeric))])
    matrix[200] = np.nan
    columns, seen, _memory = place(matrix, placement, generator)
    columns["span"][:categorical] = LEVELS
    effects = generator.normal(size=(categorical, FIRST_CODE + LEVELS))
    effects[:, UNKNOWN] = np.nan
    slopes, gap_effects = generator.normal(size=(2, numeric))
    ranges = np.tile([-2.0, 1.5], (len(columns), 1))

    out = np.empty(ROWS)
    tallies = np.zeros((len(columns), TALLIES), np.int64)
    first_effects = np.arange(categorical) * (FIRST_CODE + LEVELS)
    unanswered = predict_rows(columns, first_effects, effects.ravel(), slopes, gap_effects, 0.5, ranges, out, tallies)

    codes = codes_twin(seen[:, :categorical], 0, LEVELS)
    numbers = seen[:, categorical:]
    expected = 0.5 + effects[np.arange(categorical), codes].sum(axis=1)
    expected += np.where(np.isnan(numbers), gap_effects, numbers * slopes).sum(axis=1)
    assert_allclose(out, expected, atol=1e-12)
    assert unanswered == np.isnan(expected).sum()
    assert_array_equal(tallies[:categorical, Tally.MISSING], (codes == MISSING).sum(axis=0))
    assert_array_equal(tallies[:categorical, Tally.UNSEEN], (codes == UNKNOWN).sum(axis=0))
    assert_array_equal(tallies[categorical:, Tally.MISSING], np.isnan(numbers).sum(axis=0))
    assert_array_equal(tallies[categorical:, Tally.OUT_OF_RANGE], ((numbers < -2) | (numbers > 1.5)).sum(axis=0))
