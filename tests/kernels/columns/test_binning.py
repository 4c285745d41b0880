import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastbayes_kernels.columns.binning import GRID_BITS, bin_codes, grid_codes
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.compiling import kernel


@kernel
def write_bin_codes(numbers, cuts, out):
    bin_codes(numbers, cuts, out)


@kernel
def write_grid_codes(numbers, centre, scale, below, above, spare, out):
    grid_codes(numbers, centre, scale, below, above, spare, out)


@pytest.mark.parametrize("count", [0, 1, 48, 49, 64, 203])
def test_a_code_counts_the_cuts_below_a_number(count):
    generator = np.random.default_rng(count)
    cuts = np.sort(generator.normal(size=count))
    numbers = generator.choice([*cuts, *generator.normal(size=50)], 128)
    numbers[:3] = [np.nan, np.inf, -np.inf]
    codes = np.empty(128, np.uint32)
    write_bin_codes(numbers, cuts, codes)
    assert_array_equal(codes, np.where(np.isnan(numbers), MISSING, FIRST_CODE + (cuts < numbers[:, None]).sum(axis=1)))


def test_a_grid_cuts_each_doubling_of_the_distance_evenly():
    numbers = np.random.default_rng(0).standard_cauchy(256)
    numbers[:4] = [np.nan, np.inf, -np.inf, 0.5]
    below = 300
    above = 500
    codes = np.empty(256, np.uint32)
    write_grid_codes(numbers, 0.5, 2.0, below, above, np.empty(256), codes)

    doublings, cells = np.divmod(np.arange(1, above), 2**GRID_BITS)
    distances = (2.0**doublings * (1 + cells / 2**GRID_BITS) - 1) / 2.0
    steps = distances.searchsorted(abs(numbers - 0.5), side="right")
    expected = np.where(numbers < 0.5, np.maximum(below - 1 - steps, 0), below + steps)
    assert_array_equal(codes, np.where(np.isnan(numbers), MISSING, FIRST_CODE + expected))
