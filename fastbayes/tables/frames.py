"""pandas DataFrames."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .batch import Batch
from .cells import is_plain
from .memory import SeparateColumns, matrix_batches
from .table import Request

# Taking a column out of a frame costs as much as copying this many of its cells, so a short frame's go together.
_SHORT, _FEWEST_TOGETHER = 2**14, 12


class FrameTable(SeparateColumns):
    def __init__(self, frame: Any) -> None:
        self.frame = frame.copy(deep=False)  # its owner may go on to add or move columns
        self.names, self.rows = tuple(map(str, frame.columns.tolist())), len(frame)

    def _column(self, position: int) -> Any:
        return self.frame.iloc[:, position]

    def row(self, index: int) -> Sequence[object]:
        return self.frame.iloc[index].tolist()

    def _block(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these columns have the middle one's type, and their matrix; none unless that saves time."""
        if self.rows <= _SHORT and len(positions) >= _FEWEST_TOGETHER:
            types = self.frame.dtypes.to_numpy()[positions]
            if is_plain(dtype := types[len(types) // 2]):
                alike = np.array([own is dtype for own in types])
                if len(chosen := positions[alike]) >= _FEWEST_TOGETHER:
                    run = (np.diff(chosen) == 1).all()  # a slice needs no copy
                    return alike, self.frame.iloc[:, slice(chosen[0], chosen[-1] + 1) if run else chosen].to_numpy()
        return np.zeros(len(positions), bool), np.empty((self.rows, 0))

    def _read(self, request: Request) -> Iterator[Batch]:
        alike, matrix = self._block(request.positions)
        if alike.all() and len(alike):
            return matrix_batches(matrix, np.arange(len(alike)), request, True)
        others = request.positions[~alike].tolist()
        if 2 * len(others) > len(self.names):  # then it is faster to take them all
            every = [cells for _, cells in self.frame.items()]
            separate = (every[at] for at in others)
        else:
            separate = (self._column(at) for at in others)
        together = iter(matrix.T)
        listed = [next(together if own else separate) for own in alike.tolist()]
        return self._slices(listed, request)
