from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.regression.gap_products import all_products, empty_gap_products
from fastbayes_kernels.regression.least_squares import (
    UNEXPECTED_GAP,
    RegressionRows,
    accumulate,
    empty_accumulators,
    empty_tiles,
)
from tests.kernels.placing import PLACEMENTS, place

ROWS = 299
NO_GAP_PRODUCTS = empty_gap_products(0, 0)


def design_twin(numbers, codes, levels, fills, drops_gaps):
    """Which rows count, and a constant, the filled numbers, their indicators, the target, and the levels."""
    is_gap = np.isnan(numbers)
    counts = ~is_gap.any(axis=1) & (codes >= FIRST_CODE).all(axis=0) if drops_gaps else ~is_gap[:, -1]
    filled = np.where(is_gap, fills, numbers)
    dummies = [column[:, None] == [*range(FIRST_CODE, FIRST_CODE + n), MISSING] for column, n in zip(codes, levels)]
    parts = [np.ones(ROWS), filled[:, :-1], is_gap[:, ~np.isnan(fills)], filled[:, -1], *dummies]
    return counts, np.column_stack(parts)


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
@pytest.mark.parametrize("drops_gaps", [False, True])
def test_the_sums_are_those_of_a_dense_design(columns, levels, placement, is_weighted, by_products, drops_gaps):
    generator = np.random.default_rng(0)
    matrix = generator.normal(3, 1, (ROWS, columns))
    matrix[[200, 298], ::3] = np.nan
    matrix[210, -1] = np.nan
    fills = np.full(columns, np.nan)
    records, seen, _memory = place(matrix, placement, generator)
    if not drops_gaps:
        fills[:-1][np.isnan(seen[:, :-1]).any(axis=0)] = 2.5
    codes = random_codes(levels, generator)
    first_levels = np.cumsum([0, *(count + 1 for count in levels)])
    weights = generator.uniform(0.1, 2, ROWS) if is_weighted else np.ones(ROWS)
    size = 1 + columns + np.isfinite(fills).sum()
    shifts = np.append(0, generator.normal(3, 1, size - 1)) if by_products else np.empty(0)

    observations = RegressionRows(records, codes, first_levels, weights[: ROWS * is_weighted], fills, drops_gaps)
    out = empty_accumulators(observations)
    rows = accumulate(observations, shifts, out, empty_tiles(observations), NO_GAP_PRODUCTS)

    counts, design = design_twin(seen, codes, levels, fills, drops_gaps)
    assert rows == counts.sum()
    products = design[counts].T * weights[counts] @ design[counts]
    triangle = out.triangle[:, :size]
    if by_products:
        shifted = design[counts, :size] - shifts
        assert_allclose(np.triu(triangle), np.triu(shifted.T * weights[counts] @ shifted), atol=1e-9)
    else:
        assert_array_equal(triangle, np.triu(triangle))
        assert_allclose(triangle.T @ triangle, products[:size, :size], atol=1e-9)
    assert_allclose(out.level_sums[:, :size], products[size:, :size], atol=1e-9)
    tables = [products[start:end, end:].ravel() for start, end in pairwise(size + first_levels)]
    assert_allclose(out.pairs, np.concatenate([[], *tables]), atol=1e-9)
    assert_array_equal(out.lows.min(axis=1), np.nanmin(seen, axis=0))
    assert_array_equal(out.highs.max(axis=1), np.nanmax(seen, axis=0))
    assert_array_equal(out.gaps, np.isnan(seen).sum(axis=0))


@pytest.mark.parametrize("columns", [2, 9, 45])
@pytest.mark.parametrize("placement", PLACEMENTS)
def test_indicators_as_sets_give_the_same_products(columns, placement):
    generator = np.random.default_rng(0)
    matrix = generator.normal(3, 1, (ROWS, columns))
    matrix[generator.random(matrix.shape) < generator.random(columns)] = np.nan
    records, seen, _memory = place(matrix, placement, generator)
    fills = np.append(generator.normal(size=columns - 1), np.nan)
    codes = np.empty((0, ROWS), np.uint32)
    observations = RegressionRows(records, codes, np.zeros(1, np.int64), np.empty(0), fills, False)
    shifts = np.append(0, generator.random(2 * columns - 1))
    parts = empty_gap_products(columns + 1, columns - 1)
    dense_shifts = np.append(shifts[:columns], shifts[-1])
    accumulate(observations, dense_shifts, empty_accumulators(observations), empty_tiles(observations), parts)

    counts, design = design_twin(seen, codes, [], fills, False)
    shifted = design[counts] - shifts
    assert_allclose(all_products(parts, shifts[columns:-1]), shifted.T @ shifted, atol=1e-9)


def test_it_stops_at_a_gap_without_a_fill():
    matrix = np.ones((ROWS, 2))
    matrix[200, 0] = np.nan
    records, _, _memory = place(matrix, PLACEMENTS[0], np.random.default_rng(0))
    codes = np.empty((0, ROWS), np.uint32)
    observations = RegressionRows(records, codes, np.zeros(1, np.int64), np.empty(0), np.full(2, np.nan), False)
    out = empty_accumulators(observations)
    assert accumulate(observations, np.empty(0), out, empty_tiles(observations), NO_GAP_PRODUCTS) == UNEXPECTED_GAP
