"""Looking up complete rows, against indexing the whole joint distribution."""

import numpy as np
import pytest

from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.inference.complete_rows import look_up_rows
from fastbayes_kernels.scoring.normalising import Form, Output
from tests.kernels.inference.networks import random_network

ROWS = TILE + 5


def look_up(network, rows_of, states, form, lines):
    output = Output(int(form), np.empty((lines, ROWS)), np.empty(ROWS, np.uint32), 0)
    codes = (states + FIRST_CODE).astype(np.uint32)
    look_up_rows(network.in_logs(), np.array(rows_of), codes, np.empty(lines * TILE), output)
    return output


def random_states(sizes, seed):
    generator = np.random.default_rng(seed)
    return np.array([generator.integers(size, size=ROWS) for size in sizes])


@pytest.mark.parametrize("seed", range(3))
def test_the_log_probability_of_each_row(seed):
    network = random_network(seed)
    states = random_states(network.sizes, seed)
    output = look_up(network, range(len(states)), states, Form.JOINT_LOGS, 1)
    np.testing.assert_allclose(np.exp(output.scores[0]), network.joint()[tuple(states)], rtol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_the_posterior_of_the_one_unobserved_variable(seed):
    network = random_network(seed)
    states = np.delete(random_states(network.sizes, seed), 1, axis=0)
    output = look_up(network, [0, -1, 1, 2, 3, 4], states, Form.PROBABILITIES, network.sizes[1])
    joint = np.moveaxis(network.joint(), 1, -1)[tuple(states)].T
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(output.scores, joint / joint.sum(axis=0), rtol=1e-12, atol=1e-300)
    assert np.array_equal(output.best, np.where(joint.any(axis=0), joint.argmax(axis=0), len(joint)))
