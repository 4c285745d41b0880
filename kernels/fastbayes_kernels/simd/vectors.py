"""Eight numbers as one value, on LLVM's portable vector types.

LLVM lowers eight float64 lanes to one AVX-512 register, two of AVX2 or four of NEON. Vectors take
arithmetic and comparison operators, with a vector of the same type or a number on the right. A comparison
gives a mask, for `where`. Loads and stores index a contiguous array as if it were flat.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8

Vector = Any  # for annotations: vectors exist only in compiled code

_I32, _I64 = ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        super().__init__(f"fastbayes.vector({dtype})")
        self.dtype = dtype


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.dtype].get_value_type(), LANES))


FLOATS, MASK = VectorType(types.float64), VectorType(types.boolean)


def _from_scalars(builder: Any, scalars: list[Any]) -> Any:
    lanes = ir.Constant(ir.VectorType(scalars[0].type, LANES), ir.Undefined)
    for lane, scalar in enumerate(scalars):
        lanes = builder.insert_element(lanes, scalar, _I32(lane))
    return lanes


def _coerce(context: Any, builder: Any, value: Any, source: Any, target: VectorType) -> Any:
    """A number or a vector as a vector of the target type. Floats become integers only if they fit."""
    if not isinstance(source, VectorType):
        return _from_scalars(builder, [context.cast(builder, value, source, target.dtype)] * LANES)
    old, new, lanes = source.dtype, target.dtype, context.get_value_type(target)
    if value.type == lanes:
        return value
    if isinstance(old, types.Float):
        return (builder.fpext if isinstance(new, types.Float) else builder.fptosi)(value, lanes)
    signed = getattr(old, "signed", False)
    if isinstance(new, types.Float):
        return (builder.sitofp if signed else builder.uitofp)(value, lanes)
    if lanes.element.width < value.type.element.width:
        return builder.trunc(value, lanes)
    return (builder.sext if signed else builder.zext)(value, lanes)


def _define_operator(name: str, symbol: str) -> None:
    compares = not symbol.isidentifier()

    def result(left: Any, right: Any) -> Any:
        if isinstance(left, VectorType) and (right in (left, MASK) or isinstance(right, types.Number)):
            return MASK if compares else left
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = signature.args
        a, b = arguments[0], _coerce(context, builder, arguments[1], right, left)
        if isinstance(left.dtype, types.Float):
            if compares:
                return builder.fcmp_ordered(symbol, a, b)
            return getattr(builder, f"f{symbol}")(a, b, flags=["contract"])
        if compares:
            return (builder.icmp_signed if left.dtype.signed else builder.icmp_unsigned)(symbol, a, b)
        return getattr(builder, symbol)(a, b)

    type_callable(getattr(operator, name))(lambda context: result)
    lower_builtin(getattr(operator, name), VectorType, types.Any)(emit)


for _name, _symbol in {
    **{"add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "iadd": "add", "isub": "sub"},
    **{"imul": "mul", "and_": "and_", "or_": "or_", "xor": "xor", "rshift": "lshr"},
    **{"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="},
}.items():
    _define_operator(_name, _symbol)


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
        return _from_scalars(builder, [arguments[0]] * LANES)

    return VectorType(value)(value), emit


@intrinsic
def convert(_: Any, lanes: Any, dtype: Any) -> Any:
    """The lanes in another number type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _coerce(context, builder, arguments[0], lanes, signature.return_type)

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
        value = _coerce(context, builder, arguments[2], lanes, VectorType(array.dtype))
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
        sources = [builder.add(builder.load(builder.gep(first, [_I64(k)])), arguments[1]) for k in range(LANES)]
        targets = [builder.add(builder.mul(arguments[3], _I64(k)), arguments[2]) for k in range(LANES)]

        def at(line: Any, element: int, size: int) -> Any:
            lanes = ir.VectorType(ir.DoubleType(), size)
            return builder.inttoptr(builder.add(line, _I64(8 * element)), lanes.as_pointer())

        def shuffle(a: Any, b: Any, order: list[int]) -> Any:
            return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, 4), order))

        # Pairs are joined as they are loaded, which leaves one cheap shuffle for four elements.
        for row in (0, 4):
            for column in range(0, LANES, 2):
                pairs = [builder.load(at(sources[row + line], column, 2), align=1) for line in range(4)]
                even, odd = (shuffle(pairs[line], pairs[line + 2], [0, 1, 2, 3]) for line in (0, 1))
                builder.store(shuffle(even, odd, [0, 4, 2, 6]), at(targets[column], row, 4), align=1)
                builder.store(shuffle(even, odd, [1, 5, 3, 7]), at(targets[column + 1], row, 4), align=1)
        return context.get_dummy_value()

    return types.void(lines, *[types.int64] * 3), emit


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where the mask holds, `otherwise` in the rest. One may be a number."""
    result = chosen if isinstance(chosen, VectorType) else otherwise

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = (_coerce(context, builder, arguments[at], signature.args[at], result) for at in (1, 2))
        return builder.select(arguments[0], a, b)

    return result(MASK, chosen, otherwise), emit


@intrinsic
def pick(_: Any, lanes: Any, places: Any) -> Any:
    """lanes[place % 8] for each of the places. With 32-bit lanes, AVX2 does that in one instruction."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wrapped = builder.and_(arguments[1], ir.Constant(arguments[1].type, [LANES - 1] * LANES))
        chosen = (builder.extract_element(wrapped, _I32(lane)) for lane in range(LANES))
        return _from_scalars(builder, [builder.extract_element(arguments[0], place) for place in chosen])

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
        value, half = arguments[0], LANES
        while half := half // 2:
            order = ir.Constant(ir.VectorType(_I32, LANES), [lane ^ half for lane in range(LANES)])
            value = add(value, builder.shuffle_vector(value, value, order))
        return builder.extract_element(value, _I32(0))

    return lanes.dtype(lanes), emit
