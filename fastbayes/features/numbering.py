"""Number the distinct values of a column that groups the rows."""

import numpy as np

from fastbayes_kernels.arrays import Integers

from ..tables.batch import Batch

GAP = -1


class ValueNumbers:
    """Gives each value the next number when it is first met."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}

    def of(self, batch: Batch, position: int) -> Integers:
        """For each row. A missing value gets GAP."""
        dictionary, indices = batch.dictionary(position)
        numbers = np.array([*(self._number(value, batch) for value in dictionary.to_pylist()), GAP])
        return numbers[indices.cast("int64").fill_null(GAP).to_numpy()]

    def _number(self, value: object, batch: Batch) -> int:
        if value is None or value != value or value in batch.place.markers:
            return GAP
        return self._numbers.setdefault(value, len(self._numbers))
