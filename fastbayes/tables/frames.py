"""pandas DataFrames."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .batch import Batch
from .cells import is_plain
from .memory import SeparateColumns, matrix_batches
from .table import Request

# Taking a column out of a frame costs as much as copying this many of its cells, so a short frame's go together.
_SHORT = 2**14
_FEWEST_TOGETHER = 12  # columns


class FrameTable(SeparateColumns):
    """A DataFrame, whose columns of plain numbers are read where they lie."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame.copy(deep=False)  # its owner may go on to add or move columns
        self.names = tuple(map(str, frame.columns.tolist()))
        self.rows = len(frame)

    def _column(self, position: int) -> Any:
        return self.frame.iloc[:, position]

    def row(self, index: int) -> Sequence[object]:
        return self.frame.iloc[index].tolist()

    def _block(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these columns have the middle one's type, and their matrix; none unless that saves time."""
        if self.rows <= _SHORT and len(positions) >= _FEWEST_TOGETHER:
            types = self.frame.dtypes.to_numpy()[positions]
            middle_type = types[len(types) // 2]
            if is_plain(middle_type):
                alike = np.array([dtype is middle_type for dtype in types])
                chosen = positions[alike]
                if len(chosen) >= _FEWEST_TOGETHER:
                    return alike, self._matrix_of(chosen)
        return np.zeros(len(positions), bool), np.empty((self.rows, 0))

    def _matrix_of(self, positions: np.ndarray) -> np.ndarray:
        if (np.diff(positions) == 1).all():  # a slice needs no copy
            return self.frame.iloc[:, positions[0] : positions[-1] + 1].to_numpy()
        return self.frame.iloc[:, positions].to_numpy()

    def _read(self, request: Request) -> Iterator[Batch]:
        alike, matrix = self._block(request.positions)
        if alike.all() and len(alike):
            return matrix_batches(matrix, np.arange(len(alike)), request, typed=True)
        others = request.positions[~alike].tolist()
        if 2 * len(others) > len(self.names):  # then it is faster to take them all
            every = [cells for _, cells in self.frame.items()]
            separate = (every[position] for position in others)
        else:
            separate = (self._column(position) for position in others)
        together = iter(matrix.T)
        listed = [next(together if is_alike else separate) for is_alike in alike.tolist()]
        return self._slices(listed, request)
