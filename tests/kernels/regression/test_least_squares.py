from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.regression.least_squares import RegressionRows, accumulate, empty_accumulators, empty_tiles
from tests.kernels.placing import PLACEMENTS, place

ROWS = 299


def sums_twin(numbers, codes, first_levels, weights):
    """The complete rows' count, and their products as one matrix: a constant, the numbers, and then indicators."""
    is_complete = ~np.isnan(numbers).any(axis=1) & (codes >= FIRST_CODE).all(axis=0)
    indicators = [
        column[:, None] == FIRST_CODE + np.arange(levels) for column, levels in zip(codes, np.diff(first_levels))
    ]
    design = np.column_stack([np.ones(ROWS), numbers, *indicators])[is_complete]
    return is_complete.sum(), design.T @ (design * weights[is_complete, None])


def random_codes(levels, generator):
    codes = np.empty((len(levels), ROWS), np.uint32)
    for column, count in enumerate(levels):
        codes[column] = FIRST_CODE + generator.integers(count, size=ROWS)
        codes[column, 130 + column] = MISSING  # after a tile without any
    return codes


@pytest.mark.parametrize(("columns", "levels"), [(1, []), (2, [3]), (9, [4, 1, 6]), (26, [])])
@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("by_products", [False, True])
def test_the_sums_are_those_of_a_dense_design(columns, levels, placement, is_weighted, by_products):
    generator = np.random.default_rng(0)
    matrix = generator.normal(3, 1, (ROWS, columns))
    matrix[200, 0] = np.nan
    records, seen, _memory = place(matrix, placement, generator)
    codes = random_codes(levels, generator)
    first_levels = np.cumsum([0, *levels])
    weights = generator.uniform(0.1, 2, ROWS) if is_weighted else np.ones(ROWS)
    size = columns + 1
    shifts = np.append(0, generator.normal(3, 1, columns)) if by_products else np.empty(0)

    observations = RegressionRows(records, codes, first_levels, weights if is_weighted else np.empty(0))
    out = empty_accumulators(observations)
    rows = accumulate(observations, shifts, out, empty_tiles(observations))

    expected_rows, products = sums_twin(seen, codes, first_levels, weights)
    assert rows == expected_rows
    triangle = out.triangle[:, :size]
    if by_products:
        _, shifted = sums_twin(seen - shifts[1:], codes, first_levels, weights)
        assert_allclose(np.triu(triangle), np.triu(shifted[:size, :size]), atol=1e-9)
    else:
        assert_array_equal(triangle, np.triu(triangle))
        assert_allclose(triangle.T @ triangle, products[:size, :size], atol=1e-9)
    assert_allclose(out.level_sums[:, :size], products[size:, :size], atol=1e-9)
    tables = [products[start:end, end:].ravel() for start, end in pairwise(size + first_levels)]
    assert_allclose(out.pairs, np.concatenate([[], *tables]), atol=1e-9)
    assert_array_equal(out.lows.min(axis=1), np.nanmin(seen, axis=0))
    assert_array_equal(out.highs.max(axis=1), np.nanmax(seen, axis=0))
    assert_array_equal(out.gaps, np.isnan(seen).sum(axis=0))
