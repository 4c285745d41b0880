"""Bits and bytes, on LLVM's own instructions for them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..sizes import BYTE_LANES

_I32 = ir.IntType(32)
_BYTES = ir.VectorType(ir.IntType(8), BYTE_LANES)
_NEVER_ZERO = ir.IntType(1)(1)  # a promise about the word, which spares LLVM a test


def _bytes_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _BYTES.as_pointer())


def _repeat_byte(builder: Any, byte: Any) -> Any:
    in_first_lane = builder.insert_element(_BYTES(None), byte, _I32(0))
    first_lane_everywhere = ir.VectorType(_I32, BYTE_LANES)(None)
    return builder.shuffle_vector(in_first_lane, in_first_lane, first_lane_everywhere)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """How many of a word's 64 bits are set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], _NEVER_ZERO)

    return types.int64(types.int64), emit


@intrinsic
def highest_bit(_: Any, word: Any) -> Any:
    """The place of the highest set bit of a word that is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(arguments[0].type(63), builder.ctlz(arguments[0], _NEVER_ZERO))

    return types.int64(types.int64), emit


@intrinsic
def top_bits(_: Any, address: Any) -> Any:
    """The top bit of each of the 32 bytes at an address, the first byte's lowest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_bytes_at(builder, arguments[0]), align=1)
        negative = builder.icmp_signed("<", loaded, _BYTES(None))
        return builder.zext(builder.bitcast(negative, _I32), ir.IntType(64))

    return types.int64(types.int64), emit


@intrinsic
def select_bytes(_: Any, keys: Any, key: Any, value: Any, target: Any) -> Any:
    """Among the 32 bytes at the address `target`, set to `value` those whose byte at the address `keys` is `key`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = _bytes_at(builder, arguments[0])
        wanted = _repeat_byte(builder, arguments[1])
        new = _repeat_byte(builder, arguments[2])
        out = _bytes_at(builder, arguments[3])
        matches = builder.icmp_unsigned("==", builder.load(source, align=1), wanted)
        builder.store(builder.select(matches, new, builder.load(out, align=1)), out, align=1)
        return context.get_dummy_value()

    return types.void(types.int64, types.uint8, types.uint8, types.int64), emit
