import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastbayes_kernels.columns.layout import COLUMN, MISSING, TYPES, UNKNOWN, CellType, describe_matrix
from fastbayes_kernels.columns.tiles import PANEL, TILE, codes_of, numbers_of, stage_panel, width_of
from fastbayes_kernels.compiling import kernel
from fastbayes_kernels.simd.memory import array_at, scratch
from fastbayes_kernels.simd.vectors import LANES
from tests.kernels.placing import PLACEMENTS, codes_twin, place


@kernel
def read_panel(panel, start, rows, numbers, codes):
    buffer = scratch(PANEL, np.float64)
    tiles = scratch(LANES, np.int64)
    spare = scratch(TILE, np.float64)
    stage_panel(panel, start, rows, buffer, tiles)
    for lane in range(len(panel)):
        codes_of(panel[lane], tiles[lane], start, rows, codes[lane])
        found = array_at(numbers_of(panel[lane], tiles[lane], start, rows, spare), TILE, np.float64)
        for row in range(width_of(rows)):
            numbers[lane, row] = found[row]


def read_tile(columns, start, rows):
    """The numbers and the codes of a tile, (rows padded to whole blocks, columns)."""
    numbers = np.zeros((len(columns), width_of(rows)))
    codes = np.zeros(numbers.shape, np.uint32)
    read_panel(columns, start, rows, numbers, codes)
    return numbers.T, codes.T


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("placement", PLACEMENTS)
def test_every_type_and_placement_reads_alike(dtype, placement):
    generator = np.random.default_rng(0)
    choices = list(range(-5, 12))
    if dtype.kind == "f":
        choices += [0.5, np.nan, np.inf]
    matrix = generator.choice(choices, (140, LANES)).astype(dtype)
    if dtype == np.int64:
        matrix[20, :4] = 2**32 + 5  # its low half lies in the window
    columns, seen, _memory = place(matrix, placement, generator)
    columns["base"] = [-3, 0, 4, 4, -3, 0, 0, 4]
    columns["span"] = [6, 6, 6, 0, 0, 0, 6, 6]
    for start, rows, count in [(3, TILE, LANES), (9, 1, LANES), (97, 43, LANES), (0, 32, 3)]:
        expected = np.full((width_of(rows), count), np.nan)
        expected[:rows] = seen[start : start + rows, :count]
        numbers, codes = read_tile(columns[:count], start, rows)
        assert_array_equal(numbers, expected)
        for lane, column in enumerate(columns[:count]):
            assert_array_equal(codes[:, lane], codes_twin(expected[:, lane], column["base"], column["span"]))


@pytest.mark.parametrize("span", [1, 6, 14, 15, 40])
def test_a_lookup_replaces_the_codes(span):
    generator = np.random.default_rng(span)
    columns, seen, _memory = place(generator.integers(-1, span + 1, (100, 1)), "null bitmaps", generator)
    lookup = np.array([MISSING, UNKNOWN, *generator.integers(1000, size=span)], np.uint32)
    columns["span"] = span
    columns["lookup"] = lookup.ctypes.data
    assert_array_equal(read_tile(columns, 0, 100)[1][:100], lookup[codes_twin(seen, 0, span)])


def test_a_matrix_is_described_column_by_column():
    columns = np.ones(2, COLUMN)
    chosen = np.array([4, 7, 9])
    describe_matrix(1000, 80, 8, int(CellType.INT64), chosen, np.array([2, 0]), np.array([[3, 5, 77]]), columns)
    assert columns.tolist() == [(1072, 80, 1, 0, 0, 3, 5, 77), (1032, 80, 1, 0, 0, 0, 0, 0)]
