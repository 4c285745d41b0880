"""Names for the array types that kernels take."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Codes = NDArray[np.uint32]
Records = NDArray[np.void]


def records(*names: str, floats: tuple[str, ...] = ()) -> np.dtype:
    return np.dtype([(name, np.int64) for name in names] + [(name, np.float64) for name in floats])


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    room = np.zeros(rows * columns + 8)
    first = -room.ctypes.data % 64 // 8
    return room[first : first + rows * columns].reshape(rows, columns)
