"""Count models: sum rows by class, and score rows against weights, sparse or dense.

A kernel that reads values returns the place of the first one that the `Reading` refuses, or whose column is out of
range; or else NO_FLAW.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.tiles import TILE
from ..compiling import kernel, subroutine
from ..simd.memory import CACHE_LINE, address_of, prefetch, window
from ..simd.products import multiply, turn
from ..simd.vectors import LANES, count_lanes, load, splat, store, where
from .normalising import Output, normalise

NO_FLAW = -1
DENSE_ROWS = 16  # scored together
_ENTRIES_AHEAD = 12
_ROWS_AHEAD = 2
_LINES_AHEAD = 8
_BYTES_AHEAD = 2048


class Reading(NamedTuple):
    """How values are taken."""

    threshold: float  # unless it is NaN, a value counts as 1 if it lies above, and as 0 if not
    least: float  # a value below this is refused, as is one that is not finite


class SparseRows(NamedTuple):
    """Row i has the entries from starts[i] up to starts[i + 1]."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray  # in scoring it may be empty, for ones


@subroutine
def _as_count(value: float, threshold: float) -> float:
    return value if threshold != threshold else np.float64(value > threshold)


@kernel
def add_sparse(
    matrix: SparseRows, rows: Integers, labels: Codes, weights: Floats, reading: Reading, counts: Floats
) -> int:
    """Add these rows to counts (classes, features). If they come in order of class, its counts stay in cache."""
    starts, columns, values = matrix
    features = counts.shape[1]
    for index in range(len(rows)):
        coming = starts[rows[min(index + _ROWS_AHEAD, len(rows) - 1)]]
        for line in range(_LINES_AHEAD):
            prefetch(address_of(values) + values.itemsize * coming + CACHE_LINE * line)
            prefetch(address_of(columns) + columns.itemsize * coming + CACHE_LINE // 2 * line)

        row = rows[index]
        of_class = window(counts, np.int64(labels[row]) * features, features)
        weight = weights[row] if len(weights) else 1.0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            value = np.float64(values[entry])
            feature = np.uint64(np.int64(columns[entry]))
            if not reading.least <= value < np.inf or feature >= np.uint64(features):
                return np.int64(entry)  # type: ignore[return-value]
            of_class[feature] += weight * _as_count(value, reading.threshold)
    return NO_FLAW


@subroutine
def _take_values(values: Floats, reading: Reading, weight: float, adding: bool, out: Floats) -> int:
    """Write the values as counts to `out` or, if `adding`, add them times the weight."""
    threshold, least = reading
    in_vectors = len(values) - len(values) % LANES
    sound = splat(0.0) == 0.0
    for place in range(0, in_vectors, LANES):
        prefetch(address_of(values) + 8 * place + _BYTES_AHEAD)
        x = load(values, place)
        sound = sound & (x >= least) & (x < np.inf)
        if threshold == threshold:
            x = where(x > threshold, splat(1.0), 0.0)
        store(out, place, load(out, place) + x * weight if adding else x)

    first_unchecked = in_vectors if count_lanes(sound) == LANES else 0
    for place in range(first_unchecked, len(values)):
        if not least <= values[place] < np.inf:
            return place
        count = _as_count(values[place], threshold)
        out[place] = out[place] + count * weight if adding else count
    return NO_FLAW


@kernel
def add_dense(values: Floats, labels: Codes, weights: Floats, reading: Reading, counts: Floats) -> int:
    """Add values (rows, features) to counts (classes, features)."""
    features = values.shape[1]
    for row in range(len(values)):
        of_class = window(counts, np.int64(labels[row]) * features, features)
        weight = weights[row] if len(weights) else 1.0
        flaw = _take_values(window(values, row * features, features), reading, weight, True, of_class)
        if flaw != NO_FLAW:
            return row * features + flaw
    return NO_FLAW


@kernel
def weigh_sparse(matrix: SparseRows, threshold: float, table: Floats, sums: Floats) -> int:
    """Add to sums (rows, padded classes) each entry's row of table (features, padded classes), times its count.

    Up to three vectors of classes stay in registers. Where fewer are left, the spare ones repeat the first.
    """
    starts, columns, values = matrix
    features, padded = table.shape
    for row in range(len(starts) - 1):
        for label in range(0, padded, 3 * LANES):
            second = LANES if padded - label > LANES else 0
            third = 2 * LANES if padded - label > 2 * LANES else 0
            of_row = window(sums, row * padded + label, min(3 * LANES, padded - label))
            sum_0 = load(of_row, 0)
            sum_1 = load(of_row, second)
            sum_2 = load(of_row, third)
            for entry in range(np.int64(starts[row]), np.int64(starts[row + 1])):
                coming_feature = np.int64(columns[np.uint64(min(entry + _ENTRIES_AHEAD, len(columns) - 1))])
                coming = address_of(table) + 8 * (coming_feature * padded + label)
                prefetch(coming)
                prefetch(coming + 8 * second)
                prefetch(coming + 8 * third)

                value = np.float64(values[np.uint64(entry)]) if len(values) else 1.0
                feature = np.int64(columns[np.uint64(entry)])
                if not abs(value) < np.inf or np.uint64(feature) >= np.uint64(features):
                    return entry
                count = _as_count(value, threshold)
                weights = window(table, feature * padded + label, len(of_row))
                sum_0 += load(weights, 0) * count
                sum_1 += load(weights, second) * count
                sum_2 += load(weights, third) * count
            store(of_row, third, sum_2)
            store(of_row, second, sum_1)
            store(of_row, 0, sum_0)
    return NO_FLAW


@kernel
def weigh_dense(values: Floats, reading: Reading, table: Floats, work: Floats, sums: Floats) -> int:
    """As `weigh_sparse`, for values (rows, features). work: scratch (DENSE_ROWS * features,)."""
    features, padded = table.shape
    weights = window(table, 0, table.size)
    for start in range(0, len(values), DENSE_ROWS):
        rows = min(DENSE_ROWS, len(values) - start)
        flaw = _take_values(window(values, start * features, rows * features), reading, 1.0, False, work)
        if flaw != NO_FLAW:
            return start * features + flaw
        multiply(work, features, 1, weights, padded, window(sums, start * padded, rows * padded), True)
    return NO_FLAW


@kernel
def normalise_rows(sums: Floats, work: Floats, output: Output) -> int:
    """Write sums (rows, padded classes) as `normalise` does. work: zeros (padded classes * TILE,)."""
    padded = sums.shape[1]
    impossible = 0
    for start in range(0, len(sums), TILE):
        rows = min(TILE, len(sums) - start)
        turn(address_of(sums) + 8 * start * padded, padded, rows, padded, address_of(work), TILE)
        impossible += normalise(work, TILE, start, rows, output)
    return impossible
