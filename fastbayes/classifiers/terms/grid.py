"""A grid on which a function of a number is tabulated.

It is even near its centre, and its cells double in width with each doubling of the distance, so it also spans heavy
tails. The kernel reads a number's cell off the bits of a float.
"""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.binning import GRID_BITS

_ONE = np.float64(1).view(np.int64)
_STEP_BITS = 52 - GRID_BITS  # of a float's fraction, which stay the same within a cell


class Grid(NamedTuple):
    """A number beyond its ends counts as in the last cell."""

    centre: float
    scale: float  # one over the width of its even part
    below: int  # cells on each side of the centre
    above: int

    @classmethod
    def spanning(cls, low: float, high: float, centre: float, scale: float, most_doublings: int) -> Grid:
        reach = np.minimum(abs(np.array([low, high]) - centre) * scale, 2.0**most_doublings)
        below, above = ((((reach + 1).view(np.int64) - _ONE) >> _STEP_BITS) + 1).tolist()
        return cls(centre, scale, below, above)

    def edges(self) -> Floats:
        steps = np.arange(-self.below, self.above + 1)
        distances = ((abs(steps) << _STEP_BITS) + _ONE).view(float) - 1
        return self.centre + np.sign(steps) * distances / self.scale

    def middles(self) -> Floats:
        edges = self.edges()
        return edges[:-1] / 2 + edges[1:] / 2

    def cuts(self) -> Floats:
        """The greatest float in each cell but the last. The kernel rounds, so these are not quite the edges."""
        middles = self.middles()
        low = middles[:-1]
        high = middles[1:]
        cells = np.arange(len(low))
        while True:
            between = low + (high - low) / 2
            if ((between == low) | (between == high)).all():
                return low
            is_inside = self._cells_of(between) <= cells
            low = np.where(is_inside, between, low)
            high = np.where(is_inside, high, between)

    def _cells_of(self, numbers: Floats) -> Integers:
        offsets = (numbers - self.centre) * self.scale
        steps = ((abs(offsets) + 1).view(np.int64) - _ONE) >> _STEP_BITS
        return np.where(offsets < 0, self.below - 1 - steps, self.below + steps)
