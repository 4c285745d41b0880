"""One step of a plan: a product of factors, added into a message or, in reverse, into their posteriors.

The product is never stored. Its innermost dimensions form a block, for which each operand's offsets are listed
once; an odometer walks the others. A step runs for one row, or for WIDTH rows side by side.
"""

import math

import numpy as np

from ..arrays import Codes, Floats, Integers, Records
from ..compiling import subroutine
from ..simd.memory import address_of, array_at, read, scratch, window
from ..simd.vectors import LANES, load, splat, store, total, where
from .planning import (
    ADDRESS,
    DISTANCE,
    ELIMINATED,
    FIRST,
    IN_ARENA,
    MESSAGE,
    MOST_DIMENSIONS,
    PLACE,
    RANK,
    ROOT,
    SHAPE,
    SOURCE,
    STRIDES,
    UNIT,
    VARIABLES,
)

WIDTH = 4 * LANES
BLOCK = 512
SUM, MAXIMUM, REVERSE = range(3)
_SCATTERED, _CONTIGUOUS, _CONSTANT = range(3)  # how an operand lies in the block
_NOWHERE = 1  # for the DISTANCE from where an operand is read to where it is added to
_UNBOUNDED = 2**40  # the length of an array that only its offsets delimit


@subroutine
def _list_offsets(operand: Integers, states: Integers, inner: int, offsets: Codes) -> None:
    offsets[0], filled, contiguous, constant = 0, 1, True, True
    for dimension in range(len(states) - 1, inner - 1, -1):
        stride = operand[STRIDES + dimension]
        contiguous, constant = contiguous and stride == filled, constant and stride == 0
        for state in range(1, states[dimension]):
            later = window(offsets, state * filled, filled)
            for entry in range(filled):
                later[entry] = offsets[entry] + state * stride
        filled *= states[dimension]
    operand[SHAPE] = _CONSTANT if constant else _CONTIGUOUS if contiguous else _SCATTERED


@subroutine
def _block_of_row(
    operands: Integers, fields: int, inputs: int, offsets: Codes, product: Floats, mode: int, logs: bool
) -> None:
    size, constant, begun = len(product), 0.0 if logs else 1.0, False
    for index in range(inputs + (mode == REVERSE)):
        operand, own = window(operands, index * fields, fields), window(offsets, index * size, size)
        factor = array_at(operand[ADDRESS], _UNBOUNDED, np.float64)
        if logs:
            for entry in range(size):
                product[entry] = factor[own[entry]] + (product[entry] if begun else 0.0)
        elif operand[SHAPE] == _CONSTANT:
            constant *= factor[0]
            continue
        elif not begun:
            for entry in range(size):
                product[entry] = factor[own[entry]]
        elif operand[SHAPE] == _CONTIGUOUS:
            for entry in range(size):
                product[entry] *= factor[entry]
        else:
            for entry in range(size):
                product[entry] *= factor[own[entry]]
        begun = True
    if not begun or (logs and mode == REVERSE):
        for entry in range(size):
            product[entry] = math.exp(product[entry]) if begun else constant
        constant = 1.0
    for index in range(0 if mode == REVERSE else inputs, len(operands) // fields):
        operand, own = window(operands, index * fields, fields), window(offsets, index * size, size)
        if operand[DISTANCE] == _NOWHERE:
            continue
        out = array_at(operand[ADDRESS] + operand[DISTANCE], _UNBOUNDED, np.float64)
        if mode == MAXIMUM or (logs and mode == SUM):
            for entry in range(size):
                old, new = out[own[entry]], product[entry] if logs else product[entry] * constant
                high, low = max(old, new), min(old, new)
                out[own[entry]] = high + math.log1p(math.exp(low - high)) if mode == SUM and low > -np.inf else high
        elif operand[SHAPE] == _CONTIGUOUS:
            for entry in range(size):
                out[entry] += product[entry] * constant
        elif operand[SHAPE] == _CONSTANT:
            sums, whole, rest = splat(0.0), size & -LANES, 0.0
            for entry in range(0, whole, LANES):
                sums += load(product, entry)
            for entry in range(whole, size):
                rest += product[entry]
            out[0] += (total(sums) + rest) * constant
        else:
            for entry in range(size):
                out[own[entry]] += product[entry] * constant


@subroutine
def _block_in_lanes(
    operands: Integers, fields: int, inputs: int, offsets: Codes, size: int, mode: int, bases: Integers
) -> None:
    """Each entry's product stays in registers. `bases` is not empty for the step that copies a sliced table."""
    spare, count = scratch(WIDTH, np.float64), len(operands) // fields
    for entry in range(size):
        a = b = c = d = splat(1.0)
        for index in range(inputs + (mode == REVERSE)):
            operand = window(operands, index * fields, fields)
            address = operand[ADDRESS] + operand[UNIT] * window(offsets, index * size, size)[entry]
            if operand[UNIT] == 8:
                if not len(bases):
                    value = read(address, np.float64)
                    a, b, c, d = a * value, b * value, c * value, d * value
                    continue
                for lane in range(WIDTH):
                    spare[lane] = read(address + 8 * bases[lane], np.float64)
                address = address_of(spare)
            factor = array_at(address, WIDTH, np.float64)
            a, b = a * load(factor, 0), b * load(factor, LANES)
            c, d = c * load(factor, 2 * LANES), d * load(factor, 3 * LANES)
        for index in range(0 if mode == REVERSE else inputs, count):
            operand = window(operands, index * fields, fields)
            if operand[DISTANCE] == _NOWHERE:
                continue
            address = operand[ADDRESS] + operand[UNIT] * window(offsets, index * size, size)[entry]
            out = array_at(address + operand[DISTANCE], _UNBOUNDED, np.float64)
            if operand[UNIT] == 8 and not len(bases):
                out[0] += total(a + b + (c + d))
                continue
            sums = out if operand[UNIT] > 8 else spare
            w, x, y, z = a, b, c, d
            if operand[UNIT] > 8:
                w, x, y, z = load(out, 0), load(out, LANES), load(out, 2 * LANES), load(out, 3 * LANES)
                if mode == MAXIMUM:
                    w, x, y, z = where(a > w, a, w), where(b > x, b, x), where(c > y, c, y), where(d > z, d, z)
                else:
                    w, x, y, z = w + a, x + b, y + c, z + d
            store(sums, 0, w)
            store(sums, LANES, x)
            store(sums, 2 * LANES, y)
            store(sums, 3 * LANES, z)
            if operand[UNIT] == 8:
                for lane in range(WIDTH):
                    out[bases[lane]] += spare[lane]


@subroutine
def contract(
    nodes: Records,
    step: Integers,
    all_operands: Integers,
    tables: int,
    bases: Integers,
    arena: int,
    offsets: Codes,
    product: Floats,
    width: int,
    mode: int,
    logs: bool,
    posteriors: int,
    counts: int,
    marginal: bool,
) -> None:
    """Run a step. Its destinations must be cleared beforehand.

    tables, arena: their addresses. bases: (variables x width,), where each row's slice of a table starts.
    offsets, product: scratch. In reverse, the message's posterior must already be divided by the message; and
    posteriors, counts: the addresses of arrays shaped like the arena and the tables (0 for no counts);
    marginal: whether that of the eliminated variable is wanted.
    """
    rank, fields, inputs = step[RANK], all_operands.shape[1], step[MESSAGE] - step[FIRST]
    count = inputs + 1 + marginal
    operands = window(all_operands, step[FIRST] * fields, count * fields)
    states, counters = window(scratch(MOST_DIMENSIONS, np.int64), 0, rank), scratch(MOST_DIMENSIONS, np.int64)
    for dimension in range(rank):
        states[dimension], counters[dimension] = nodes[step[VARIABLES + dimension]].states, 0
    inner, size = rank, 1
    while inner and (size == 1 or size * states[inner - 1] * max(count, 32) <= 32 * BLOCK):
        inner, size = inner - 1, size * states[inner - 1]
    sliced = window(bases, 0, 0)
    for index in range(count):
        operand = window(operands, index * fields, fields)
        _list_offsets(operand, states, inner, window(offsets, index * size, size))
        source = operand[SOURCE]
        if source >= 0:
            if width > 1 and step[ELIMINATED] < 0 and not step[ROOT]:
                sliced = window(bases, source * width, width)
            operand[ADDRESS], operand[UNIT] = tables + 8 * bases[source * width] * (len(sliced) == 0), 8
            operand[DISTANCE] = counts - tables if counts else _NOWHERE
        else:
            operand[ADDRESS], operand[UNIT] = arena + 8 * width * operand[PLACE], 8 * width
            operand[DISTANCE] = 0 if mode != REVERSE else posteriors - arena if source == IN_ARENA else _NOWHERE
    if mode == REVERSE:
        operands[inputs * fields + ADDRESS] += posteriors - arena
        operands[inputs * fields + DISTANCE] = _NOWHERE
    while True:
        if width == 1:
            _block_of_row(operands, fields, inputs, offsets, window(product, 0, size), mode, logs)
        else:
            _block_in_lanes(operands, fields, inputs, offsets, size, mode, sliced)
        # The eliminated variable turns fastest, so a block of the message stays in cache until it is complete.
        for turn in range(inner):
            dimension = inner - turn if turn else 0
            counters[dimension] += 1
            move = 1 if counters[dimension] < states[dimension] else 1 - states[dimension]
            for index in range(count):
                operand = window(operands, index * fields, fields)
                operand[ADDRESS] += move * operand[UNIT] * operand[STRIDES + dimension]
            if move == 1:
                break
            counters[dimension] = 0
        else:
            return
