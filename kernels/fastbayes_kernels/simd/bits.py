"""Sets of small numbers as the bits of 64-bit words."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..arrays import Integers
from ..compiling import subroutine

_I32, _BYTES = ir.IntType(32), ir.VectorType(ir.IntType(8), 32)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not zero."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], ir.IntType(1)(1))


@intrinsic
def highest_bit(_: Any, word: Any) -> Any:
    """The place of the highest set bit of a word that is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(arguments[0].type(63), builder.ctlz(arguments[0], ir.IntType(1)(1)))

    return types.int64(types.int64), emit


@intrinsic
def top_bits(_: Any, address: Any) -> Any:
    """The top bit of each of the 32 bytes at an address."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(builder.inttoptr(arguments[0], _BYTES.as_pointer()), align=1)
        negative = builder.icmp_signed("<", loaded, _BYTES(None))
        return builder.zext(builder.bitcast(negative, _I32), ir.IntType(64))

    return types.int64(types.int64), emit


@intrinsic
def select_bytes(_: Any, keys: Any, key: Any, value: Any, target: Any) -> Any:
    """Among the 32 bytes at the address `target`, set to `value` those whose byte at `keys` is `key`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, out = (builder.inttoptr(arguments[at], _BYTES.as_pointer()) for at in (0, 3))
        first = (builder.insert_element(_BYTES(None), arguments[at], _I32(0)) for at in (1, 2))
        wanted, new = (builder.shuffle_vector(own, own, ir.VectorType(_I32, 32)(None)) for own in first)
        chosen = builder.icmp_unsigned("==", builder.load(source, align=1), wanted)
        builder.store(builder.select(chosen, new, builder.load(out, align=1)), out, align=1)
        return context.get_dummy_value()

    return types.void(types.int64, types.uint8, types.uint8, types.int64), emit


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
