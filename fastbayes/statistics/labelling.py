"""The class and the weight of each row, by which statistics are split."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats

UNWEIGHTED = np.empty(0)


class Labelling(NamedTuple):
    labels: Codes  # (rows,), from 0 to below `classes`
    classes: int
    weights: Floats  # (rows,), or UNWEIGHTED

    @classmethod
    def one_class(cls, rows: int, weights: Floats = UNWEIGHTED) -> Labelling:
        return cls(np.zeros(rows, np.uint32), 1, weights)

    @property
    def is_weighted(self) -> bool:
        return len(self.weights) > 0
