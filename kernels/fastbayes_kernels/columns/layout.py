"""How a kernel finds a column's cells, and the codes that it gives them.

A column is a record of type `COLUMN`. Since its type is data, one compiled kernel serves NumPy arrays in
either order and Arrow arrays with their null bitmaps.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Integers
from ..compiling import kernel


class CellType(IntEnum):
    """The number types that kernels read, the widest first."""

    FLOAT64 = 0
    INT64 = 1
    FLOAT32 = 2
    INT32 = 3
    INT8 = 4


TYPES = tuple(np.dtype(member.name.lower()) for member in CellType)

COLUMN = np.dtype(
    [
        ("address", np.int64),  # of the first row
        ("stride", np.int64),  # bytes from row to row
        ("type", np.int64),  # a CellType
        ("validity", np.int64),  # the address of Arrow's null bitmap, or 0
        ("first_bit", np.int64),  # the first row's place in that bitmap
        # Read as codes, the whole numbers from `base` to `base + span - 1` have a code each.
        # That is the column's window. It fits in an int32.
        ("base", np.int64),
        ("span", np.int64),
        ("lookup", np.int64),  # the address of FIRST_CODE + span uint32s that replace the codes, or 0
    ]
)
Columns = NDArray[np.void]
Column = Any  # one record

# Codes. They are plain ints, since they index arrays and count on from FIRST_CODE.
MISSING = 0  # a null or NaN
UNKNOWN = 1  # a value that has no code of its own
FIRST_CODE = 2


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
    """Records for the columns chosen[positions] of a 2-D array. NumPy would take longer than scoring a row.

    stride, spacing: bytes from row to row, and from column to column. dtype: a CellType.
    windows: (the first few columns, 3), the base, span and lookup of each. positions, out: (columns,).
    """
    for index in range(len(out)):
        column = out[index]
        column.address = address + spacing * chosen[positions[index]]
        column.stride = stride
        column.type = dtype
        column.validity = column.first_bit = 0
        if index < len(windows):
            column.base = windows[index, 0]
            column.span = windows[index, 1]
            column.lookup = windows[index, 2]
        else:
            column.base = column.span = column.lookup = 0
