"""How a kernel finds a column's cells, and the codes that it gives them.

A column is a record of type `COLUMN`. Since its type is data, one compiled kernel serves NumPy arrays in
either order and Arrow arrays with their null bitmaps.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..compiling import kernel

COLUMN = np.dtype(
    [
        ("address", np.int64),  # of the first row
        ("stride", np.int64),  # bytes from row to row
        ("type", np.int64),  # a position in TYPES
        ("validity", np.int64),  # the address of Arrow's null bitmap, or 0
        ("first_bit", np.int64),  # the first row's place in that bitmap
        # Read as codes, the whole numbers from `base` to `base + span - 1` have a code each.
        # They fit in an int32.
        ("base", np.int64),
        ("span", np.int64),
        ("lookup", np.int64),  # the address of FIRST_CODE + span uint32s that replace the codes, or 0
    ]
)
Columns = NDArray[np.void]
Column = Any  # one record
TYPES = tuple(np.dtype(name) for name in ("float64", "int64", "float32", "int32", "int8"))
FLOAT64, INT64, FLOAT32, INT32, INT8 = range(len(TYPES))
MISSING, UNKNOWN, FIRST_CODE = 0, 1, 2


@kernel
def describe_matrix(
    address: int,
    stride: int,
    spacing: int,
    dtype: int,
    chosen: Integers,
    positions: Integers,
    windows: Integers,
    out: Columns,
) -> None:
    """Records for the columns chosen[positions] of a 2-D array. NumPy would take longer than scoring a row."""
    for index in range(len(out)):
        column = out[index]
        column.address, column.stride, column.type = address + spacing * chosen[positions[index]], stride, dtype
        column.validity = column.first_bit = column.base = column.span = column.lookup = 0
        if index < len(windows):
            column.base, column.span, column.lookup = windows[index, 0], windows[index, 1], windows[index, 2]
