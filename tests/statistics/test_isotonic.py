import numpy as np
import pytest
from sklearn.isotonic import isotonic_regression

from fastbayes.statistics.isotonic import isotonic


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    values = generator.normal(np.linspace(0, seed, 40), size=(3, 40))
    weights = generator.uniform(0.1, 5, (3, 40))
    expected = [isotonic_regression(line, sample_weight=line_weights) for line, line_weights in zip(values, weights)]
    np.testing.assert_allclose(isotonic(values, weights), expected)
