"""How much evidence weighted rows hold.

Whole weights are counts of rows. Any others are taken for sampling or class weights, which change what the rows stand
for and add no evidence. They are scaled to add up to Kish's effective sample size, or the fit would learn their noise.
"""

from typing import NamedTuple

from fastbayes_kernels.arrays import Floats

_MOST_COUNTED_ROWS = 1e13  # no table counts more, and a large float is whole whatever it stands for


class WeightSums(NamedTuple):
    total: float
    squares: float
    are_whole: bool

    @classmethod
    def of(cls, weights: Floats) -> WeightSums:
        return cls(float(weights.sum()), float(weights @ weights), bool((weights == weights.round()).all()))

    def plus(self, other: WeightSums) -> WeightSums:
        return WeightSums(self.total + other.total, self.squares + other.squares, self.are_whole and other.are_whole)

    @property
    def scale(self) -> float:
        """What to multiply the weights by."""
        return 1.0 if self.are_whole and self.total < _MOST_COUNTED_ROWS else self.total / self.squares
