import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastbayes_kernels.columns.layout import MISSING
from fastbayes_kernels.structure.families import count_families
from tests.kernels.inference.networks import random_network
from tests.kernels.structure.twins import contingency_table, random_rows


@pytest.mark.parametrize("length", [0, 40, 1100])
@pytest.mark.parametrize("kind", ["complete", "weighted", "gaps", "hidden"])
def test_families_are_counted_over_the_rows_that_have_them(kind, length):
    network = random_network(1)
    rows = random_rows(network.sizes, length, kind == "weighted", with_gaps=[0, 3] if kind == "gaps" else [])
    observed = [5, 3, 0, 2, 4, 1]
    if kind == "hidden":
        rows.codes[observed.pop()] = MISSING
    rows_of = np.full(len(network.sizes), -1)
    rows_of[observed] = range(len(observed))

    packed = network.packed()
    counts = np.ones(len(packed.tables))
    is_complete = kind in ("complete", "weighted")
    count_families(packed, rows_of, rows.codes[observed], is_complete, rows.weights, counts)
    expected = [contingency_table(rows, network.sizes, family).ravel() for family in network.families]
    assert_array_equal(counts, 1 + np.concatenate(expected))
