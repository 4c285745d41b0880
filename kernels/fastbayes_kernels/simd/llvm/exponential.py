"""The exponential of a vector. LLVM would call the C library once for each lane."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from ..sizes import LANES
from .vector_type import FLOATS

_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest whole number in a float's low bits
_LN2_HIGH = math.ldexp(math.floor(math.ldexp(math.log(2), 32)), -32)  # so that k times it is exact
_LN2_LOW = 1.90821492927058770002e-10
_DEGREE = 13
_UNDERFLOW = -708.0
_EXPONENT_BIAS = 1023
_FRACTION_BITS = 52


def _constant(value: float) -> Any:
    return ir.Constant(ir.VectorType(ir.DoubleType(), LANES), [value] * LANES)


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    series = _constant(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        series = _multiply_add(builder, series, x, _constant(coefficient))
    return series


def _reduce(builder: Any, x: Any) -> tuple[Any, Any]:
    """r and 2^k, for x = k ln 2 + r with |r| <= ln 2 / 2."""
    integers = ir.VectorType(ir.IntType(64), LANES)
    rounded = _multiply_add(builder, x, _constant(1 / math.log(2)), _constant(_ROUNDER))
    k = builder.fsub(rounded, _constant(_ROUNDER))
    roughly = _multiply_add(builder, k, _constant(-_LN2_HIGH), x)
    r = _multiply_add(builder, k, _constant(-_LN2_LOW), roughly)
    exponent = builder.add(builder.bitcast(rounded, integers), ir.Constant(integers, [_EXPONENT_BIAS] * LANES))
    return r, builder.bitcast(builder.shl(exponent, ir.Constant(integers, [_FRACTION_BITS] * LANES)), x.type)


@intrinsic
def exp(_: Any, lanes: Any) -> Any:
    """e to the power of each lane, to 2 ulp, for lanes up to 709. Below -708 it is zero; NaN stays."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        r, scale = _reduce(builder, arguments[0])
        series = _polynomial(builder, r, [1 / math.factorial(power) for power in range(_DEGREE + 1)])
        underflows = builder.fcmp_ordered("<", arguments[0], _constant(_UNDERFLOW))
        return builder.select(underflows, _constant(0.0), builder.fmul(series, scale))

    return FLOATS(FLOATS), emit


@intrinsic
def logistic_of_minus(_: Any, lanes: Any) -> Any:
    """1 / (1 + e^x), for |x| up to 700. Padé's approximant of e^r shares its division, and halves the series."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        r, scale = _reduce(builder, arguments[0])
        square = builder.fmul(r, r)
        even = _polynomial(builder, square, [1, 5 / 44, 1 / 792, 1 / 665280])
        odd = builder.fmul(r, _polynomial(builder, square, [1 / 2, 1 / 66, 1 / 15840]))
        below = builder.fsub(even, odd)
        return builder.fdiv(below, _multiply_add(builder, scale, builder.fadd(even, odd), below))

    return FLOATS(FLOATS), emit
