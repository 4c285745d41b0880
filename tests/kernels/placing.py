"""Put the same numbers before a kernel in each of the ways that a column can lie in memory."""

import numpy as np

from fastbayes_kernels.columns.layout import COLUMN, TYPES

PLACEMENTS = ["row-major", "column-major", "null bitmaps"]


def place(matrix, placement, generator):
    """A record for each column, the floats that a kernel should see, and the memory, which the caller must keep."""
    stored = np.array(matrix, order="C" if placement == "row-major" else "F")
    seen = stored.astype(float)
    rows, count = stored.shape
    columns = np.zeros(count, COLUMN)
    columns["address"] = stored.ctypes.data + stored.strides[1] * np.arange(count)
    columns["stride"] = stored.strides[0]
    columns["type"] = TYPES.index(stored.dtype)
    if placement != "null bitmaps":
        return columns, seen, stored
    first_bit = 11
    valid = generator.random((count, first_bit + rows)) < 0.8
    bitmaps = np.packbits(valid, axis=1, bitorder="little")
    columns["validity"] = bitmaps.ctypes.data + bitmaps.strides[0] * np.arange(count)
    columns["first_bit"] = first_bit
    seen[~valid[:, first_bit:].T] = np.nan
    return columns, seen, (stored, bitmaps)


def codes_twin(numbers, base, span):
    """Missing is 0, a value outside the window or not whole is 1, and the window's values count on from 2."""
    inside = np.isin(numbers, np.arange(base, base + span))
    return np.select([np.isnan(numbers), inside], [0, 2 + numbers - base], 1).astype(np.int64)
