"""Functions of vectors, on LLVM's portable vector instructions."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...arrays import WORD
from ..sizes import LANES
from .vector_type import MASK, VectorType, coerce, from_scalars, number_type

_I32 = ir.IntType(32)
_I64 = ir.IntType(64)


def _element(context: Any, builder: Any, array_type: Any, array: Any, index: Any, span: Any) -> Any:
    """Point at a flat index. Under NUMBA_BOUNDSCHECK, the element `span` further on must exist too."""
    fields = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for position in (index, builder.add(index, span)):
            cgutils.do_boundscheck(context, builder, position, fields.nitems)
    return builder.gep(fields.data, [index], inbounds=True)


def _lanes_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = _element(context, builder, signature.args[0], arguments[0], arguments[1], _I64(LANES - 1))
    return builder.bitcast(first, context.get_value_type(VectorType(signature.args[0].dtype)).as_pointer())


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return from_scalars(builder, [arguments[0]] * LANES)

    return VectorType(number_type(value))(value), emit


@intrinsic
def convert(_: Any, lanes: Any, dtype: Any) -> Any:
    """The lanes in another number type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return coerce(context, builder, arguments[0], lanes, signature.return_type)

    return VectorType(dtype.dtype)(lanes, dtype), emit


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Eight neighbouring elements."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_lanes_at(context, builder, signature, arguments), align=1)

    return VectorType(array.dtype)(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write a vector, or one number eight times, in the array's type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = coerce(context, builder, arguments[2], lanes, VectorType(array.dtype))
        builder.store(value, _lanes_at(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, lanes), emit


@intrinsic
def transpose(_: Any, lines: Any, offset: Any, target: Any, pitch: Any) -> Any:
    """Transpose an 8 x 8 block of 8-byte elements.

    Its lines start at the addresses `lines + offset`, and are written `pitch` bytes apart from `target` on.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _element(context, builder, lines, arguments[0], _I64(0), _I64(LANES - 1))
        starts = [builder.load(builder.gep(first, [_I64(line)])) for line in range(LANES)]
        sources = [builder.add(start, arguments[1]) for start in starts]
        targets = [builder.add(builder.mul(arguments[3], _I64(line)), arguments[2]) for line in range(LANES)]

        def pointer(line: Any, element: int, size: int) -> Any:
            lanes = ir.VectorType(ir.DoubleType(), size)
            return builder.inttoptr(builder.add(line, _I64(WORD * element)), lanes.as_pointer())

        def shuffle(a: Any, b: Any, order: list[int]) -> Any:
            return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, 4), order))

        # Pairs are joined as they are loaded, which leaves one cheap shuffle for four elements.
        for row in (0, 4):
            for column in range(0, LANES, 2):
                pairs = [builder.load(pointer(sources[row + line], column, 2), align=1) for line in range(4)]
                even = shuffle(pairs[0], pairs[2], [0, 1, 2, 3])
                odd = shuffle(pairs[1], pairs[3], [0, 1, 2, 3])
                builder.store(shuffle(even, odd, [0, 4, 2, 6]), pointer(targets[column], row, 4), align=1)
                builder.store(shuffle(even, odd, [1, 5, 3, 7]), pointer(targets[column + 1], row, 4), align=1)
        return context.get_dummy_value()

    return types.void(lines, types.int64, types.int64, types.int64), emit


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where the mask holds, `otherwise` in the rest. One may be a number."""
    result = chosen if isinstance(chosen, VectorType) else otherwise

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if_true = coerce(context, builder, arguments[1], signature.args[1], result)
        if_false = coerce(context, builder, arguments[2], signature.args[2], result)
        return builder.select(arguments[0], if_true, if_false)

    return result(MASK, chosen, otherwise), emit


@intrinsic
def pick(_: Any, lanes: Any, places: Any) -> Any:
    """lanes[place % 8] for each of the places. With 32-bit lanes, AVX2 does that in one instruction."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wrapped = builder.and_(arguments[1], ir.Constant(arguments[1].type, [LANES - 1] * LANES))
        chosen = (builder.extract_element(wrapped, _I32(lane)) for lane in range(LANES))
        return from_scalars(builder, [builder.extract_element(arguments[0], place) for place in chosen])

    return lanes(lanes, places), emit


@intrinsic
def mask_of(_: Any, bits: Any) -> Any:
    """The low eight bits of an integer as a mask, the lowest first."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.trunc(arguments[0], ir.IntType(LANES)), context.get_value_type(MASK))

    return MASK(types.int64), emit


@intrinsic
def bits_where(_: Any, condition: Any) -> Any:
    """A mask as the low eight bits of an integer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(LANES)), _I64)

    return types.int64(MASK), emit


@intrinsic
def count_lanes(_: Any, condition: Any) -> Any:
    """In how many lanes the mask holds."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(builder.zext(builder.bitcast(arguments[0], ir.IntType(LANES)), _I64))

    return types.int64(MASK), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        add = builder.fadd if isinstance(lanes.dtype, types.Float) else builder.add
        value = arguments[0]
        for half in (LANES // 2, LANES // 4, LANES // 8):
            order = ir.Constant(ir.VectorType(_I32, LANES), [lane ^ half for lane in range(LANES)])
            value = add(value, builder.shuffle_vector(value, value, order))
        return builder.extract_element(value, _I32(0))

    return lanes.dtype(lanes), emit
