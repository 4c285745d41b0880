import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastbayes_kernels.statistics.histograms import (
    COUNTS,
    HIGH,
    LOW,
    fill,
    fill_bins,
    hash_table,
    join,
    least_shift,
    measure,
)
from tests.kernels.placing import PLACEMENTS, place

ROWS = 400
CLASSES = 3


def key_twin(value, shift):
    (magnitude,) = struct.unpack("q", struct.pack("d", abs(value)))
    return (-1 - magnitude if value < 0 else magnitude) >> shift


def cells_twin(values, labels, weights, group_of):
    """A cell for each group of the values that are present, in order."""
    cells = {}
    for value, label, weight in zip(values, labels, weights):
        if not np.isnan(value):
            cell = cells.setdefault(group_of(value), [value, value] + [0.0] * CLASSES)
            cell[LOW] = min(cell[LOW], value)
            cell[HIGH] = max(cell[HIGH], value)
            cell[COUNTS + label] += weight
    return np.array(sorted(cells.values()))


def in_order(cells):
    return cells[cells[:, LOW].argsort()]


def make_rows(placement):
    generator = np.random.default_rng(0)
    values = generator.normal(size=(ROWS, 2)).round(2)
    values[:4, 0] = [-0.0, 0.0, np.nan, 1e300]
    columns, seen, memory = place(values, placement, generator)
    labels = generator.integers(CLASSES, size=ROWS).astype(np.uint32)
    return columns[:1], seen[:, 0], labels, generator.random(ROWS), memory


@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize("shift", [0, 49])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_values_with_one_key_share_a_cell(placement, shift, is_weighted):
    column, values, labels, weights, _memory = make_rows(placement)
    cells = np.zeros((ROWS, COUNTS + CLASSES))
    table = hash_table(ROWS)
    join(cells, 0, shift, table)
    row, used = fill(column, labels, weights if is_weighted else np.empty(0), 0, cells, 0, shift, table)
    assert row == ROWS
    weights = weights if is_weighted else np.ones(ROWS)
    assert_allclose(in_order(cells[:used]), cells_twin(values, labels, weights, lambda x: key_twin(x, shift)))

    used = join(cells, used, 51, table)
    expected = cells_twin(values, labels, weights, lambda x: key_twin(x, 51))
    assert_allclose(in_order(cells[:used]), expected)
    totals = expected[:, COUNTS:].sum(axis=1)
    heaviest = totals[expected[:, LOW] < expected[:, HIGH]].max()
    assert_allclose(measure(cells[:used]), [np.nanmin(values), np.nanmax(values), totals.sum(), heaviest])


def test_filling_stops_before_a_tile_that_might_not_fit():
    column, _, labels, weights, _memory = make_rows("column-major")
    cells = np.zeros((150, COUNTS + CLASSES))
    table = hash_table(len(cells))
    join(cells, 0, 0, table)
    assert fill(column, labels, weights, 0, cells, 0, 0, table)[0] == 128


@pytest.mark.parametrize("limit", [2, 3, 20, 99, 100])
def test_the_shift_is_the_least_that_keeps_to_the_limit(limit):
    values = np.sort(np.random.default_rng(0).normal(size=100))
    enough = [shift for shift in range(64) if len({key_twin(value, shift) for value in values}) <= limit]
    assert least_shift(values, limit) == enough[0]


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_fixed_cuts_give_a_cell_for_each_bin(placement):
    column, values, labels, weights, _memory = make_rows(placement)
    cuts = np.array([-1.0, 0.0, 0.5])
    cells = np.tile([np.inf, -np.inf] + [0.0] * CLASSES, (4, 1))
    fill_bins(column, labels, weights, cuts, cells)
    assert_array_equal(cells, cells_twin(values, labels, weights, lambda x: (cuts < x).sum()))
