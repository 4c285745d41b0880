import numpy as np

from fastbayes_kernels.compiling import INTERPRETED, kernel
from fastbayes_kernels.simd.exponential import exp, logistic_of_minus
from fastbayes_kernels.simd.vectors import LANES, load, store

POINTS = 800 if INTERPRETED else 400_000


@kernel
def exp_in_place(x):
    for start in range(0, len(x), LANES):
        store(x, start, exp(load(x, start)))


@kernel
def logistic_in_place(x):
    for start in range(0, len(x), LANES):
        store(x, start, logistic_of_minus(load(x, start)))


def test_it_is_within_two_ulp():
    x = np.concatenate([np.linspace(-708, 709, POINTS), np.linspace(-1, 1, POINTS // 5)])
    found = x.copy()
    exp_in_place(found)
    np.testing.assert_array_max_ulp(found, np.exp(x), 2)


def test_its_edges():
    x = np.array([0.0, -0.0, -709, -1e300, -np.inf, np.nan, 0, 0])
    exp_in_place(x)
    np.testing.assert_array_equal(x, [1, 1, 0, 0, 0, np.nan, 1, 1])


def test_the_logistic_function_keeps_its_precision_in_the_tail():
    x = np.linspace(-700, 700, POINTS)
    found = x.copy()
    logistic_in_place(found)
    np.testing.assert_allclose(found, 1 / (1 + np.exp(x)), rtol=2e-15)
