"""Whether a column holds whole numbers that are all different, from a sample that does not depend on their order."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

_SAMPLED_VALUES = 512
_LEAST_UNIQUE_SHARE = 0.9
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


class ValueSample(NamedTuple):
    """The values that have the least hashes. Each of them was in the sample from its first row on."""

    hashes: Integers  # in order
    occurrences: Integers
    is_whole: bool  # of all values, not only these

    @classmethod
    def of(cls, numbers: Floats) -> ValueSample:
        numbers = numbers[~np.isnan(numbers)]
        is_whole = bool((numbers == np.trunc(numbers)).all())
        hashes = _hashed(numbers)
        if len(hashes) > 8 * _SAMPLED_VALUES:  # a little more than the expected share spares the sort nearly all
            bound = 2**63 // len(hashes) * 2 * _SAMPLED_VALUES
            least = cls._of_hashes(hashes[hashes < bound], is_whole)
            if len(least.hashes) == _SAMPLED_VALUES:
                return least
        return cls._of_hashes(hashes, is_whole)

    @classmethod
    def _of_hashes(cls, hashes: Integers, is_whole: bool) -> ValueSample:
        distinct, occurrences = np.unique(hashes, return_counts=True)
        return cls(distinct[:_SAMPLED_VALUES], occurrences[:_SAMPLED_VALUES], is_whole)

    def plus(self, other: ValueSample) -> ValueSample:
        hashes, places = np.unique(np.append(self.hashes, other.hashes), return_inverse=True)
        occurrences = np.zeros(len(hashes), np.int64)
        np.add.at(occurrences, places, np.append(self.occurrences, other.occurrences))
        return ValueSample(hashes[:_SAMPLED_VALUES], occurrences[:_SAMPLED_VALUES], self.is_whole and other.is_whole)

    @property
    def is_distinct(self) -> bool:
        """Whether they are whole, and nearly all rows have their own. Real tables repeat a row now and then."""
        unique_rows = np.count_nonzero(self.occurrences == 1)
        return self.is_whole and bool(unique_rows >= _LEAST_UNIQUE_SHARE * self.occurrences.sum())


def _hashed(numbers: Floats) -> Integers:
    """Spread evenly from 0 to 2 ** 63."""
    bits = (numbers + 0.0).view(np.uint64)  # the sum makes a copy, and turns -0.0 into 0.0
    for _ in range(2):
        bits ^= bits >> _HALF
        bits *= _MIXER
    return (bits >> np.uint64(1)).view(np.int64)
