"""Count models: sum rows by class, and score rows against weights, sparse or dense.

A threshold that is not NaN turns each value into 1 if it lies above, and 0 if not. Kernels that return a flaw return
the place of the first value that is not finite, is below `least` or has an index out of range; or -1.
"""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.tiles import TILE
from ..compiling import kernel, subroutine
from ..simd.memory import address_of, prefetch, window
from ..simd.products import multiply, turn
from ..simd.vectors import LANES, count_lanes, load, splat, store, where
from .normalising import normalise

LOWEST = -float(np.finfo(float).max)
_AHEAD = 12


@kernel
def add_sparse(
    starts: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    rows: Integers,
    labels: Codes,
    weights: Floats,
    threshold: float,
    least: float,
    counts: Floats,
) -> int:
    """Add these rows to counts (classes, features). In order of class, one class's counts stay in cache."""
    features = counts.shape[1]
    for index in range(len(rows)):
        row, coming = rows[index], starts[rows[min(index + 2, len(rows) - 1)]]
        for line in range(8):
            prefetch(address_of(values) + values.itemsize * coming + 64 * line)
            prefetch(address_of(indices) + indices.itemsize * coming + 32 * line)
        own, weight = window(counts, np.int64(labels[row]) * features, features), weights[row] if len(weights) else 1.0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            value, feature = np.float64(values[entry]), np.uint64(indices[entry])
            if not least <= value < np.inf or feature >= np.uint64(features):
                return np.int64(entry)  # type: ignore[return-value]
            own[feature] += weight * (value if threshold != threshold else np.float64(value > threshold))
    return -1


@subroutine
def _copy_checked(values: Floats, threshold: float, least: float, weight: float, adding: bool, out: Floats) -> int:
    whole, sound = len(values) & -LANES, splat(0.0) == 0.0
    for place in range(0, whole, LANES):
        prefetch(address_of(values) + 8 * place + 2048)
        x = load(values, place)
        sound = sound & (x >= least) & (x < np.inf)
        x = x if threshold != threshold else where(x > threshold, splat(1.0), 0.0)
        store(out, place, load(out, place) + x * weight if adding else x)
    for place in range(whole if count_lanes(sound) == LANES else 0, len(values)):
        if not least <= values[place] < np.inf:
            return place
        value = values[place] if threshold != threshold else np.float64(values[place] > threshold)
        out[place] = out[place] + value * weight if adding else value
    return -1


@kernel
def add_dense(values: Floats, labels: Codes, weights: Floats, threshold: float, least: float, counts: Floats) -> int:
    features = values.shape[1]
    for row in range(len(values)):
        own, weight = window(counts, np.int64(labels[row]) * features, features), weights[row] if len(weights) else 1.0
        flaw = _copy_checked(window(values, row * features, features), threshold, least, weight, True, own)
        if flaw >= 0:
            return row * features + flaw
    return -1


@kernel
def weigh_sparse(
    starts: np.ndarray, indices: np.ndarray, values: np.ndarray, threshold: float, table: Floats, sums: Floats
) -> int:
    """Add to sums (rows, padded classes) each entry's row of table (features, padded), times its value or, if there
    are no values, once.
    """
    features, padded = table.shape
    for row in range(len(starts) - 1):
        first, last = np.int64(starts[row]), np.int64(starts[row + 1])
        for column in range(0, padded, 3 * LANES):
            second, third = LANES * (padded - column > LANES), 2 * LANES * (padded - column > 2 * LANES)
            own = window(sums, row * padded + column, min(3 * LANES, padded - column))
            a, b, c = load(own, 0), load(own, second), load(own, third)
            for entry in range(first, last):
                coming = address_of(table) + 8 * (
                    np.int64(indices[np.uint64(min(entry + _AHEAD, len(indices) - 1))]) * padded + column
                )
                prefetch(coming)
                prefetch(coming + 8 * second)
                prefetch(coming + 8 * third)
                value, feature = (
                    np.float64(values[np.uint64(entry)]) if len(values) else 1.0,
                    np.int64(indices[np.uint64(entry)]),
                )
                if not abs(value) < np.inf or np.uint64(feature) >= np.uint64(features):
                    return entry
                value, weights = (
                    value if threshold != threshold else np.float64(value > threshold),
                    window(table, feature * padded + column, len(own)),
                )
                a, b, c = (
                    a + load(weights, 0) * value,
                    b + load(weights, second) * value,
                    c + load(weights, third) * value,
                )
            store(own, third, c)
            store(own, second, b)
            store(own, 0, a)
    return -1


@kernel
def weigh_dense(values: Floats, threshold: float, table: Floats, work: Floats, sums: Floats) -> int:
    """The same for values (rows, features). work: scratch (16 features,)."""
    features, padded = table.shape
    for start in range(0, len(values), 16):
        rows = min(16, len(values) - start)
        flaw = _copy_checked(window(values, start * features, rows * features), threshold, LOWEST, 1.0, False, work)
        if flaw >= 0:
            return start * features + flaw
        multiply(
            work, features, 1, window(table, 0, table.size), padded, window(sums, start * padded, rows * padded), True
        )
    return -1


@kernel
def conclude(sums: Floats, form: int, place: int, work: Floats, out: Floats, best: Codes) -> int:
    """Normalise sums (rows, padded classes) as `normalise` does. work: zeros (padded x TILE,)."""
    impossible, padded = 0, sums.shape[1]
    for start in range(0, len(sums), TILE):
        rows = min(TILE, len(sums) - start)
        turn(address_of(sums) + 8 * start * padded, padded, rows, padded, address_of(work), TILE)
        impossible += normalise(work, TILE, form, place + start, rows, out, best)
    return impossible
