"""A vector as a NumPy array of eight lanes. It refuses the operands that would not compile."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import WORD
from ...interpreting.numbers import as_number, cast
from ..sizes import LANES
from .memory import array_at, window


def _lanes_of(value: Any, dtype: Any) -> np.ndarray:
    """A number or a vector as eight lanes of this type."""
    if isinstance(value, PlainVector):
        return cast(value.lanes, dtype)
    return np.full(LANES, cast(value, dtype))


def _operator(operation: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Callable[..., Any]:
    def apply(left: PlainVector, right: Any) -> PlainVector:
        if isinstance(right, PlainVector) and right.lanes.dtype not in (left.lanes.dtype, np.bool_):
            raise TypeError(f"Vectors of {left.lanes.dtype} and of {right.lanes.dtype} do not mix.")
        return PlainVector(operation(left.lanes, _lanes_of(right, left.lanes.dtype)))

    return apply


def _shift_zeros_in(lanes: np.ndarray, places: np.ndarray) -> np.ndarray:
    unsigned = np.dtype(f"u{lanes.itemsize}")
    return (lanes.view(unsigned) >> places.view(unsigned)).view(lanes.dtype)


class PlainVector:
    """Eight numbers of one type, which never change. A mask is a vector of booleans."""

    __array_ufunc__ = None  # a number may not stand on the left

    def __init__(self, lanes: np.ndarray) -> None:
        self.lanes = lanes

    def __repr__(self) -> str:
        return f"vector({self.lanes.tolist()}, {self.lanes.dtype})"

    __add__ = _operator(np.add)
    __sub__ = _operator(np.subtract)
    __mul__ = _operator(np.multiply)
    __truediv__ = _operator(np.divide)
    __and__ = _operator(np.bitwise_and)
    __or__ = _operator(np.bitwise_or)
    __xor__ = _operator(np.bitwise_xor)
    __rshift__ = _operator(_shift_zeros_in)
    __lt__ = _operator(np.less)
    __le__ = _operator(np.less_equal)
    __gt__ = _operator(np.greater)
    __ge__ = _operator(np.greater_equal)
    __eq__ = _operator(np.equal)


def splat(value: Any) -> PlainVector:
    """The same number in every lane, in the number's type."""
    return PlainVector(_lanes_of(value, np.asarray(value).dtype.str))


def convert(vector: PlainVector, dtype: Any) -> PlainVector:
    """The lanes in another number type. Floats may become integers only if they fit."""
    return PlainVector(_lanes_of(vector, dtype))


def load(array: np.ndarray, index: int) -> PlainVector:
    """Eight neighbouring elements."""
    return PlainVector(np.array(window(array, index, LANES)))


def store(array: np.ndarray, index: int, value: Any) -> None:
    """Write a vector, or one number eight times, in the array's type."""
    window(array, index, LANES)[:] = _lanes_of(value, array.dtype)


def transpose(lines: np.ndarray, offset: int, target: int, pitch: int) -> None:
    """Transpose an 8 x 8 block of 8-byte elements.

    Its lines start at the addresses `lines + offset`, and are written `pitch` bytes apart from `target` on.
    """
    word = np.dtype(f"i{WORD}")
    block = np.array([array_at(lines[line] + offset, LANES, word) for line in range(LANES)])
    for column in range(LANES):
        array_at(target + column * pitch, LANES, word)[:] = block[:, column]


def where(mask: PlainVector, chosen: Any, otherwise: Any) -> PlainVector:
    """`chosen` in the lanes where the mask holds, `otherwise` in the rest. One may be a number."""
    dtype = (chosen if isinstance(chosen, PlainVector) else otherwise).lanes.dtype
    return PlainVector(np.where(mask.lanes, _lanes_of(chosen, dtype), _lanes_of(otherwise, dtype)))


def pick(vector: PlainVector, places: PlainVector) -> PlainVector:
    """vector[place % 8] for each of the places."""
    return PlainVector(vector.lanes[places.lanes % LANES])


def mask_of(bits: int) -> PlainVector:
    """The low eight bits of an integer as a mask, the lowest first."""
    return PlainVector(np.array([(int(bits) >> lane) & 1 for lane in range(LANES)], bool))


def bits_where(mask: PlainVector) -> np.int64:
    """A mask as the low eight bits of an integer."""
    return np.int64(np.packbits(mask.lanes, bitorder="little")[0])


def count_lanes(mask: PlainVector) -> np.int64:
    """In how many lanes the mask holds."""
    return np.int64(np.count_nonzero(mask.lanes))


def total(vector: PlainVector) -> Any:
    """The sum of the lanes, in their type. The upper half is added to the lower, until one lane is left."""
    lanes = vector.lanes
    while len(lanes) > 1:
        half = len(lanes) // 2
        lanes = lanes[:half] + lanes[half:]
    return as_number(lanes[0])
