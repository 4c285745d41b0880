"""Names for the array types that kernels take, and ways to make them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Codes = NDArray[np.uint32]
Records = NDArray[np.void]
Record = Any  # one of them, whose fields are attributes inside a kernel

CACHE_LINE = 64  # bytes
WORD = 8  # the bytes of a float64 or an int64


def records(*names: str, floats: tuple[str, ...] = ()) -> np.dtype:
    """The type of a record with these int64 fields, and then these float64 fields."""
    return np.dtype([(name, np.int64) for name in names] + [(name, np.float64) for name in floats])


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = rows * columns
    room = np.zeros(size + CACHE_LINE // WORD)
    first = (-room.ctypes.data % CACHE_LINE) // WORD
    return room[first : first + size].reshape(rows, columns)
