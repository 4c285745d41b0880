"""Teach Numba a vector type, with its conversions and operators.

LLVM lowers eight float64 lanes to one AVX-512 register, two of AVX2 or four of NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from ..sizes import LANES

_I32 = ir.IntType(32)

# The builder's instruction for each operator. For floats, its name takes an "f" in front.
_ARITHMETIC = {
    operator.add: "add",
    operator.iadd: "add",
    operator.sub: "sub",
    operator.isub: "sub",
    operator.mul: "mul",
    operator.imul: "mul",
    operator.truediv: "div",
    operator.and_: "and_",
    operator.iand: "and_",
    operator.or_: "or_",
    operator.ior: "or_",
    operator.xor: "xor",
    operator.rshift: "lshr",
}
_COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">=", operator.eq: "=="}


class VectorType(types.Type):
    """Numba's type for eight numbers of type `dtype`."""

    def __init__(self, dtype: types.Type) -> None:
        super().__init__(f"fastbayes.vector({dtype})")
        self.dtype = dtype


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.dtype].get_value_type(), LANES))


FLOATS = VectorType(types.float64)
MASK = VectorType(types.boolean)


def number_type(given: Any) -> Any:
    """The type of a number, where a member of an IntEnum counts as its value."""
    return given.dtype if isinstance(given, types.IntEnumMember) else given


def from_scalars(builder: Any, scalars: list[Any]) -> Any:
    """A vector of these eight values."""
    lanes = ir.Constant(ir.VectorType(scalars[0].type, LANES), ir.Undefined)
    for lane, scalar in enumerate(scalars):
        lanes = builder.insert_element(lanes, scalar, _I32(lane))
    return lanes


def coerce(context: Any, builder: Any, value: Any, source: Any, target: VectorType) -> Any:
    """A number or a vector as a vector of the target type. Floats become integers only if they fit."""
    if not isinstance(source, VectorType):
        return from_scalars(builder, [context.cast(builder, value, number_type(source), target.dtype)] * LANES)
    lanes = context.get_value_type(target)
    if value.type == lanes:
        return value
    to_floats = isinstance(target.dtype, types.Float)
    if isinstance(source.dtype, types.Float):
        return builder.fpext(value, lanes) if to_floats else builder.fptosi(value, lanes)
    signed = getattr(source.dtype, "signed", False)
    if to_floats:
        return builder.sitofp(value, lanes) if signed else builder.uitofp(value, lanes)
    if lanes.element.width < value.type.element.width:
        return builder.trunc(value, lanes)
    return builder.sext(value, lanes) if signed else builder.zext(value, lanes)


def _calculate(builder: Any, function: Any, dtype: Any, left: Any, right: Any) -> Any:
    instruction = _ARITHMETIC[function]
    if isinstance(dtype, types.Float):
        return getattr(builder, f"f{instruction}")(left, right, flags=["contract"])
    return getattr(builder, instruction)(left, right)


def _compare(builder: Any, function: Any, dtype: Any, left: Any, right: Any) -> Any:
    symbol = _COMPARISONS[function]
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered(symbol, left, right)
    if dtype.signed:
        return builder.icmp_signed(symbol, left, right)
    return builder.icmp_unsigned(symbol, left, right)


def _define_operator(function: Any, apply: Callable[..., Any]) -> None:
    def result_type(left: Any, right: Any) -> Any:
        if not isinstance(left, VectorType):
            return None
        if right not in (left, MASK) and not isinstance(number_type(right), types.Number):
            return None
        return MASK if function in _COMPARISONS else left

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left_type, right_type = signature.args
        right = coerce(context, builder, arguments[1], right_type, left_type)
        return apply(builder, function, left_type.dtype, arguments[0], right)

    type_callable(function)(lambda context: result_type)
    lower_builtin(function, VectorType, types.Any)(emit)


for _function in _ARITHMETIC:
    _define_operator(_function, _calculate)
for _function in _COMPARISONS:
    _define_operator(_function, _compare)
