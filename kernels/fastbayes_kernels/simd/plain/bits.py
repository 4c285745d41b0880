"""Bits and bytes, on Python's integers and NumPy's arrays."""

import numpy as np

from ..sizes import BYTE_LANES
from .memory import array_at


def _unsigned(word: int) -> int:
    return int(word) % 2**64


def count_bits(word: int) -> np.int64:
    """How many of a word's 64 bits are set."""
    return np.int64(_unsigned(word).bit_count())


def lowest_bit(word: int) -> np.int64:
    """The place of the lowest set bit of a word that is not zero."""
    bits = _unsigned(word)
    return highest_bit(bits & -bits)


def highest_bit(word: int) -> np.int64:
    """The place of the highest set bit of a word that is not zero."""
    return np.int64(_unsigned(word).bit_length() - 1)


def top_bits(address: int) -> np.int64:
    """The top bit of each of the 32 bytes at an address, the first byte's lowest."""
    is_set = np.asarray(array_at(address, BYTE_LANES, np.int8)) < 0
    return np.int64(sum(1 << int(place) for place in np.flatnonzero(is_set)))


def select_bytes(keys: int, key: int, value: int, target: int) -> None:
    """Among the 32 bytes at the address `target`, set to `value` those whose byte at the address `keys` is `key`."""
    matches = np.asarray(array_at(keys, BYTE_LANES, np.uint8)) == int(key) % 256
    array_at(target, BYTE_LANES, np.uint8)[matches] = value
