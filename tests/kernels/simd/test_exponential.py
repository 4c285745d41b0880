import numba
import numpy as np

from fastbayes_kernels.simd.exponential import exp
from fastbayes_kernels.simd.vectors import LANES, load, store


@numba.njit
def exp_in_place(x):
    for start in range(0, len(x), LANES):
        store(x, start, exp(load(x, start)))


def test_it_is_within_two_ulp():
    x = np.concatenate([np.linspace(-708, 709, 400_000), np.linspace(-1, 1, 80_000)])
    exp_in_place(found := x.copy())
    np.testing.assert_array_max_ulp(found, np.exp(x), 2)


def test_its_edges():
    exp_in_place(x := np.array([0.0, -0.0, -709, -1e300, -np.inf, np.nan, 0, 0]))
    np.testing.assert_array_equal(x, [1, 1, 0, 0, 0, np.nan, 1, 1])
