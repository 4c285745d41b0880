"""Predict from a linear model."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.layout import Columns
from ..columns.tallies import TALLIES, tally_codes, tally_numbers
from ..columns.tiles import PANEL, TILE, codes_of, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import expanded, kernel
from ..simd.memory import array_at, prefetch, scratch, window
from ..simd.vectors import LANES, load, store, where


@expanded
def _add_effects(codes: Codes, rows: int, effects: Floats, first_effect: int, sums: Floats) -> None:
    for row in range(rows):
        sums[row] += effects[np.uint64(first_effect + codes[row])]


@expanded
def _add_multiple(numbers: Floats, slope: float, sums: Floats, ahead: Integers) -> None:
    """numbers, sums: (width,). ahead: (width / LANES,), this column's share of the next tile's cache lines."""
    for row in range(0, len(numbers), LANES):
        prefetch(ahead[np.uint64(row >> 3)])
        store(sums, row, load(sums, row) + load(numbers, row) * slope)


@expanded
def _add_multiple_or_effect(numbers: Floats, slope: float, gap_effect: float, sums: Floats, ahead: Integers) -> None:
    """As `_add_multiple`, for numbers with gaps."""
    for row in range(0, len(numbers), LANES):
        prefetch(ahead[np.uint64(row >> 3)])
        x = load(numbers, row)
        store(sums, row, where(x == x, load(sums, row) + x * slope, load(sums, row) + gap_effect))


@kernel
def predict_rows(
    columns: Columns,
    first_effects: Integers,
    effects: Floats,
    slopes: Floats,
    gap_effects: Floats,
    intercept: float,
    ranges: Floats,
    out: Floats,
    tallies: Integers,
) -> int:
    """Fill out (rows,) with the intercept plus a term for each column. Returns how many predictions are NaN.

    The categorical columns come first, and add effects[first_effects[column] + code]. The numeric ones add their
    multiples by slopes, or for a gap their gap_effects; both are (numeric columns,).
    ranges: (columns, 2), as in training. tallies: (columns, TALLIES).
    """
    buffer = scratch(PANEL, np.float64)
    addresses = scratch(LANES, np.int64)
    ahead = scratch(TILE, np.int64)
    codes = scratch(TILE, np.uint32)
    spare = scratch(TILE, np.float64)
    sums = scratch(TILE, np.float64)
    categorical = len(first_effects)
    unanswered = 0
    for start in range(0, len(out), TILE):
        rows = min(TILE, len(out) - start)
        width = width_of(rows)
        lines = width // LANES
        for row in range(0, width, LANES):
            store(sums, row, intercept)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, addresses)
            plan_prefetch(panel, first, start, rows, ahead)
            for lane in range(len(panel)):
                column = first + lane
                tally = window(tallies, column * TALLIES, TALLIES)
                if column < categorical:
                    codes_of(panel[lane], addresses[lane], start, rows, codes)
                    tally_codes(window(codes, 0, width), rows, tally)
                    _add_effects(codes, rows, effects, first_effects[column], sums)
                else:
                    numbers = array_at(numbers_of(panel[lane], addresses[lane], start, rows, spare), width, np.float64)
                    number = column - categorical
                    lines_ahead = window(ahead, lane * lines, lines)
                    if tally_numbers(numbers, rows, ranges[column, 0], ranges[column, 1], tally):
                        _add_multiple(numbers, slopes[number], sums, lines_ahead)
                    else:
                        _add_multiple_or_effect(numbers, slopes[number], gap_effects[number], sums, lines_ahead)

        predictions = window(out, start, rows)
        for row in range(rows):
            predictions[row] = sums[row]
            unanswered += sums[row] != sums[row]
    return unanswered
