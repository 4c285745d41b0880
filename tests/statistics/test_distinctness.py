import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastbayes.statistics.distinctness import ValueSample


@pytest.mark.parametrize("distinct", [30, 5000, 100_000])
def test_the_sample_does_not_depend_on_how_the_rows_are_split(distinct):
    numbers = np.random.default_rng(0).integers(distinct, size=50_000).astype(float)
    whole = ValueSample.of(numbers)
    first, second, third = map(ValueSample.of, np.split(np.sort(numbers), [7, 30_000]))
    added = third.plus(first).plus(second)
    assert_array_equal(added.hashes, whole.hashes)
    assert_array_equal(added.occurrences, whole.occurrences)
    assert not whole.is_distinct


def test_only_different_whole_numbers_are_distinct():
    numbers = np.arange(100_000.0)
    assert ValueSample.of(np.append(numbers, [np.nan, np.nan])).is_distinct
    assert not ValueSample.of(np.append(numbers, 0.5)).is_distinct
    assert not ValueSample.of(numbers).plus(ValueSample.of(numbers[::10])).is_distinct
