"""The arithmetic of one block of a step's product, for one row or for WIDTH rows side by side.

Forward, a step's inputs are its factors and its message is its only target. In reverse, the message's posterior
is one more factor, and every operand may be a target. Entry e of operand i lies offsets[i x size + e] entries
past the operand's address.
"""

import math
from enum import IntEnum

import numpy as np

from ..arrays import WORD, Codes, Floats, Integers, Records
from ..compiling import expanded, subroutine
from ..simd.memory import address_of, array_at, read, scratch, window
from ..simd.vectors import LANES, Vector, load, splat, store, total, where
from .job import WIDTH

NOWHERE = 1  # the distance of an operand that is no target. A real distance is a multiple of WORD
_UNBOUNDED = 2**40  # the length of an array that only its offsets delimit

Lanes = tuple[Vector, Vector, Vector, Vector]  # a number for each of WIDTH rows, in registers


class StepMode(IntEnum):
    SUM = 0
    MAXIMUM = 1
    REVERSE = 2


class OperandSpread(IntEnum):
    """How an operand's entries lie within a block. The last two need no look-up of offsets."""

    SCATTERED = 0
    CONTIGUOUS = 1
    CONSTANT = 2


@expanded
def _sum_logs(factors: Records, offsets: Codes, product: Floats) -> None:
    """The logarithm of the block's product. Every step has at least one factor."""
    size = len(product)
    for index in range(len(factors)):
        factor = array_at(factors[index].address, _UNBOUNDED, np.float64)
        places = window(offsets, index * size, size)
        for entry in range(size):
            product[entry] = factor[places[entry]] + (product[entry] if index else 0.0)


@expanded
def _multiply(factors: Records, offsets: Codes, product: Floats) -> float:
    """The block's product, but for a constant, which is returned so that it costs no pass of its own."""
    size = len(product)
    constant = 1.0
    begun = False
    for index in range(len(factors)):
        operand = factors[index]
        factor = array_at(operand.address, _UNBOUNDED, np.float64)
        places = window(offsets, index * size, size)
        if operand.spread == OperandSpread.CONSTANT:
            constant *= factor[0]
        elif not begun:
            for entry in range(size):
                product[entry] = factor[places[entry]]
            begun = True
        elif operand.spread == OperandSpread.CONTIGUOUS:
            for entry in range(size):
                product[entry] *= factor[entry]
        else:
            for entry in range(size):
                product[entry] *= factor[places[entry]]
    if not begun:
        for entry in range(size):
            product[entry] = constant
        constant = 1.0
    return constant


@expanded
def _add_product(product: Floats, constant: float, spread: int, places: Codes, target: Floats) -> None:
    size = len(product)
    if spread == OperandSpread.CONTIGUOUS:
        for entry in range(size):
            target[entry] += product[entry] * constant
    elif spread == OperandSpread.CONSTANT:
        whole = size & -LANES
        sums = splat(0.0)
        for entry in range(0, whole, LANES):
            sums += load(product, entry)
        rest = 0.0
        for entry in range(whole, size):
            rest += product[entry]
        target[0] += (total(sums) + rest) * constant
    else:
        for entry in range(size):
            target[places[entry]] += product[entry] * constant


@subroutine
def run_block_of_row(
    operands: Records, inputs: int, offsets: Codes, product: Floats, mode: StepMode, logs: bool
) -> None:
    """Multiply a block's factors into `product` (size,), and add that to its targets.

    With `logs`, factors and messages are logarithms, but the posteriors that the reverse pass adds to are not.
    """
    size = len(product)
    reverse = mode == StepMode.REVERSE
    factors = window(operands, 0, inputs + 1 if reverse else inputs)
    constant = 1.0
    if logs:
        _sum_logs(factors, offsets, product)
        if reverse:
            for entry in range(size):
                product[entry] = math.exp(product[entry])
    else:
        constant = _multiply(factors, offsets, product)

    for index in range(0 if reverse else inputs, len(operands)):
        operand = operands[np.uint64(index)]
        if operand.distance == NOWHERE:
            continue
        target = array_at(operand.address + operand.distance, _UNBOUNDED, np.float64)
        places = window(offsets, index * size, size)
        if mode == StepMode.MAXIMUM:
            for entry in range(size):
                target[places[entry]] = max(target[places[entry]], product[entry] * constant)
        elif logs and not reverse:
            for entry in range(size):
                high = max(target[places[entry]], product[entry])
                low = min(target[places[entry]], product[entry])
                target[places[entry]] = high + math.log1p(math.exp(low - high)) if low > -np.inf else high
        else:
            _add_product(product, constant, operand.spread, places, target)


@expanded
def _multiply_lanes(factors: Records, offsets: Codes, size: int, entry: int, bases: Integers, spare: Floats) -> Lanes:
    """One entry of the product, for each row. A table has one float for an entry, and the arena has WIDTH."""
    a = b = c = d = splat(1.0)
    for index in range(len(factors)):
        operand = factors[index]
        address = operand.address + operand.unit * window(offsets, index * size, size)[entry]
        if operand.unit == WORD:
            if not len(bases):
                value = read(address, np.float64)
                a = a * value
                b = b * value
                c = c * value
                d = d * value
                continue
            for lane in range(WIDTH):
                spare[lane] = read(address + WORD * bases[lane], np.float64)
            address = address_of(spare)
        factor = array_at(address, WIDTH, np.float64)
        a = a * load(factor, 0)
        b = b * load(factor, LANES)
        c = c * load(factor, 2 * LANES)
        d = d * load(factor, 3 * LANES)
    return a, b, c, d


@expanded
def _store_lanes(target: Floats, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
    store(target, 0, a)
    store(target, LANES, b)
    store(target, 2 * LANES, c)
    store(target, 3 * LANES, d)


@expanded
def _add_lanes(target: Floats, product: Lanes, mode: StepMode) -> None:
    """Add one entry of the product to an entry of the arena, or keep the greater."""
    a, b, c, d = product
    w = load(target, 0)
    x = load(target, LANES)
    y = load(target, 2 * LANES)
    z = load(target, 3 * LANES)
    if mode == StepMode.MAXIMUM:
        _store_lanes(target, where(a > w, a, w), where(b > x, b, x), where(c > y, c, y), where(d > z, d, z))
    else:
        _store_lanes(target, w + a, x + b, y + c, z + d)


@subroutine
def run_block_in_lanes(
    operands: Records, inputs: int, offsets: Codes, size: int, mode: StepMode, bases: Integers
) -> None:
    """The same for WIDTH rows. Each entry's product stays in registers until it has reached all its targets.

    bases: (WIDTH,) for a step that copies a sliced table, where each row's slice starts; or else empty.
    """
    reverse = mode == StepMode.REVERSE
    factors = window(operands, 0, inputs + 1 if reverse else inputs)
    spare = scratch(WIDTH, np.float64)
    for entry in range(size):
        product = _multiply_lanes(factors, offsets, size, entry, bases, spare)
        a, b, c, d = product
        for index in range(0 if reverse else inputs, len(operands)):
            operand = operands[np.uint64(index)]
            if operand.distance == NOWHERE:
                continue
            address = operand.address + operand.unit * window(offsets, index * size, size)[entry]
            target = array_at(address + operand.distance, _UNBOUNDED, np.float64)
            if operand.unit > WORD:
                _add_lanes(target, product, mode)
            elif not len(bases):  # all the rows count toward the same entry of a table
                target[0] += total(a + b + (c + d))
            else:
                _store_lanes(spare, a, b, c, d)
                for lane in range(WIDTH):
                    target[bases[lane]] += spare[lane]
