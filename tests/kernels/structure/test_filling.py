import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.structure.filling import redraw_gaps
from tests.kernels.inference.networks import random_network
from tests.kernels.sampling.test_gibbs import links_of
from tests.kernels.structure.twins import random_rows


@pytest.mark.parametrize("variable", range(6))
def test_a_gap_is_drawn_from_the_joint_given_the_rest_of_its_row(variable):
    network = random_network(2, zeros=0)
    generator = np.random.default_rng(variable)
    codes = random_rows(network.sizes, 60).codes
    gaps = np.arange(0, 60, 2)
    uniform = generator.random(len(gaps))

    expected = codes.copy()
    joint = network.joint()
    for row, number in zip(gaps, uniform):
        cell = list(codes[:, row] - FIRST_CODE)
        cell[variable] = slice(None)
        cumulative = joint[tuple(cell)].cumsum()
        expected[variable, row] = FIRST_CODE + cumulative.searchsorted(number * cumulative[-1])

    columns = generator.permutation(len(codes))
    shuffled = codes[columns.argsort()]
    odds = np.empty(network.sizes[variable])
    redraw_gaps(network.in_logs(), links_of(network.packed()), variable, columns, gaps, uniform, shuffled, odds)
    assert_array_equal(shuffled[columns], expected)
