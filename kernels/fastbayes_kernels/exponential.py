"""The exponential of a vector. LLVM would call the C library once for each lane."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from .vectors import FLOATS, LANES

_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest whole number in a float's low bits
_LN2_HIGH = math.ldexp(math.floor(math.ldexp(math.log(2), 32)), -32)  # so that k times it is exact
_LN2_LOW = 1.90821492927058770002e-10
_DEGREE = 13
_UNDERFLOW = -708.0


@intrinsic
def exp(_: Any, lanes: Any) -> Any:
    """e to the power of each lane, to 2 ulp, for lanes up to 709. Below -708 it is zero; NaN stays."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, integers = arguments[0], ir.VectorType(ir.IntType(64), LANES)

        def constant(value: float) -> Any:
            return ir.Constant(x.type, [value] * LANES)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        # x = k ln 2 + r with |r| <= ln 2 / 2. Taylor's series gives e^r, and k goes into the exponent.
        rounded = multiply_add(x, constant(1 / math.log(2)), constant(_ROUNDER))
        k = builder.fsub(rounded, constant(_ROUNDER))
        r = multiply_add(k, constant(-_LN2_LOW), multiply_add(k, constant(-_LN2_HIGH), x))
        series = constant(1 / math.factorial(_DEGREE))
        for power in reversed(range(_DEGREE)):
            series = multiply_add(series, r, constant(1 / math.factorial(power)))
        exponent = builder.add(builder.bitcast(rounded, integers), ir.Constant(integers, [1023] * LANES))
        scale = builder.bitcast(builder.shl(exponent, ir.Constant(integers, [52] * LANES)), x.type)
        underflows = builder.fcmp_ordered("<", x, constant(_UNDERFLOW))
        return builder.select(underflows, constant(0.0), builder.fmul(series, scale))

    return FLOATS(FLOATS), emit
