"""Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), eight counters at a time.

A random number is a function of the seed and of what it is for, so no result depends on threads or batches.
"""

import numpy as np

from ..arrays import Floats, Integers
from ..compiling import subroutine
from ..simd.vectors import LANES, Vector, convert, load, splat, store

_LOW = 0xFFFFFFFF
COUNTING = np.arange(LANES)


@subroutine
def philox(key: int, low: Vector, high: int) -> tuple[Vector, Vector]:
    """The output for a 64-bit key and the two halves of a 128-bit counter, likewise in halves."""
    a, b, c, d = low, low >> 32, splat(high), splat(high) >> 32
    one, other = key & _LOW, key >> 32 & _LOW
    for _ in range(10):  # each word is the low half of a lane; the high half is ignored
        left, right = (a & _LOW) * 0xD2511F53, (c & _LOW) * 0xCD9E8D57
        a, b, c, d = (right >> 32) ^ b ^ one, right, (left >> 32) ^ d ^ other, left
        one, other = one + 0x9E3779B9, other + 0xBB67AE85
    return (a & _LOW) | b * 2**32, (c & _LOW) | d * 2**32


@subroutine
def fill_words(key: int, first: int, high: int, out: Integers) -> None:
    """Two words for each counter from `first` on. len(out) is a multiple of 16."""
    counters = load(COUNTING, 0) + first
    for place in range(0, len(out), 2 * LANES):
        one, other = philox(key, counters, high)
        store(out, place, one)
        store(out, place + LANES, other)
        counters += LANES


@subroutine
def fill_uniform(key: int, first: int, high: int, out: Floats) -> None:
    """A number in [0, 1) for each counter from `first` on. len(out) is a multiple of 8."""
    for place in range(0, len(out), LANES):
        word, _ = philox(key, load(COUNTING, 0) + (first + place), high)
        store(out, place, convert(word >> 11, np.float64) * 2.0**-53)
