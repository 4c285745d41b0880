"""Sets of small numbers as the bits of 64-bit words."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .arrays import Integers
from .compiling import subroutine


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not zero."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], ir.IntType(1)(1))


@subroutine
def list_bits(words: Integers, out: Integers) -> int:
    """Write the members of a set to `out` in order, and count them."""
    count = 0
    for place in range(len(words)):
        word = words[place]
        while word:
            out[count] = 64 * place + lowest_bit(word)
            word, count = word & word - 1, count + 1
    return count
