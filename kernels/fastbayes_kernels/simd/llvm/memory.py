"""Raw memory, on LLVM's pointers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from ...arrays import CACHE_LINE

_I32 = ir.IntType(32)
_I64 = ir.IntType(64)

# The options of LLVM's prefetch instruction.
_FOR_READING = _I32(0)
_INTO_SECOND_LEVEL = _I32(2)
_AS_DATA = _I32(1)


def _flat_array(context: Any, builder: Any, array_type: Any, data: Any, size: Any) -> Any:
    array = context.make_array(array_type)(context, builder)
    item_size = _I64(context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    data = builder.bitcast(data, array.data.type)
    populate_array(array, data=data, shape=[size], strides=[item_size], itemsize=item_size, meminfo=None)
    return array._getvalue()


@intrinsic(prefer_literal=True)
def scratch(_: Any, size: Any, dtype: Any) -> Any:
    """An uninitialised array of constant size, on a cache line of the calling function's stack."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(dtype.dtype), size=size.literal_value)
        data.align = CACHE_LINE
        return _flat_array(context, builder, array_type, data, _I64(size.literal_value))

    return array_type(size, dtype), emit


@intrinsic
def array_at(_: Any, address: Any, size: Any, dtype: Any) -> Any:
    """The `size` elements that start at an address, as an array."""
    array_type = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        return _flat_array(context, builder, array_type, data, arguments[1])

    return array_type(types.int64, types.int64, dtype), emit


@intrinsic
def address_of(_: Any, array: Any) -> Any:
    """The address of an array's first element."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, arguments[0]).data, _I64)

    return types.int64(array), emit


@intrinsic
def read(_: Any, address: Any, dtype: Any) -> Any:
    """The value at an address, which need not be aligned."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], context.get_data_type(dtype.dtype).as_pointer())
        return builder.load(pointer, align=1)

    return dtype.dtype(types.int64, dtype), emit


@intrinsic
def bits_of(_: Any, value: Any) -> Any:
    """A float64's bits, as a signed integer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], _I64)

    return types.int64(types.float64), emit


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Ask for the cache line at an address. Any address is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        builder.call(function, [pointer, _FOR_READING, _INTO_SECOND_LEVEL, _AS_DATA])
        return context.get_dummy_value()

    return types.void(types.int64), emit


@intrinsic
def window(_: Any, array: Any, first: Any, size: Any) -> Any:
    """`array.ravel()[first : first + size]`, without the clamping that makes a slice slow to compile."""
    array_type = types.Array(array.dtype, 1, "C", readonly=not array.mutable)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = context.make_array(array)(context, builder, arguments[0])
        if context.enable_boundscheck:
            end = builder.add(arguments[1], arguments[2])
            limit = builder.add(fields.nitems, _I64(1))
            for position in (arguments[1], end):
                cgutils.do_boundscheck(context, builder, position, limit)
        data = builder.gep(fields.data, [arguments[1]], inbounds=True)
        return _flat_array(context, builder, array_type, data, arguments[2])

    return array_type(array, types.int64, types.int64), emit
