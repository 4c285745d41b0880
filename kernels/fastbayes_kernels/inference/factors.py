"""One step of a plan: a product of factors, added into a message or, in reverse, into their posteriors.

The product is never stored whole. Its innermost dimensions form a block, for which each operand's offsets are
listed once; an odometer walks the other dimensions.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import WORD, Codes, Integers, Record, Records
from ..compiling import expanded, subroutine
from ..simd.memory import scratch, window
from .blocks import NOWHERE, OperandSpread, StepMode, run_block_in_lanes, run_block_of_row
from .job import BLOCK, OPERANDS_OF_FULL_BLOCK, InferenceScratch, RowGroup
from .plan import MOST_DIMENSIONS, NONE, OperandSource


class StepAddresses(NamedTuple):
    """Where operands lie. With addresses, one loop can read tables and messages alike."""

    tables: int
    arena: int
    posteriors: int  # shaped like the arena
    counts: int  # shaped like the tables; or 0 if nothing is counted


@expanded
def _choose_block(states: Integers, operands: int) -> tuple[int, int]:
    """The first dimension that is inside the block, and the block's size."""
    inner = len(states)
    size = 1
    while inner:
        larger = size * states[inner - 1]
        if size > 1 and larger * max(operands, OPERANDS_OF_FULL_BLOCK) > OPERANDS_OF_FULL_BLOCK * BLOCK:
            break
        inner -= 1
        size = larger
    return inner, size


@subroutine
def _list_offsets(operand: Record, states: Integers, inner: int, offsets: Codes) -> None:
    """Write where each entry of a block lies in an operand to offsets (size,), and note the operand's spread."""
    offsets[0] = 0
    filled = 1
    contiguous = True
    constant = True
    for dimension in range(len(states) - 1, inner - 1, -1):
        stride = operand.stride_along[dimension]
        contiguous = contiguous and stride == filled
        constant = constant and stride == 0
        for state in range(1, states[dimension]):
            later = window(offsets, state * filled, filled)
            for entry in range(filled):
                later[entry] = offsets[entry] + state * stride
        filled *= states[dimension]
    if constant:
        operand.spread = OperandSpread.CONSTANT
    elif contiguous:
        operand.spread = OperandSpread.CONTIGUOUS
    else:
        operand.spread = OperandSpread.SCATTERED


@expanded
def _point_at_table(operand: Record, addresses: StepAddresses, base: int) -> None:
    operand.address = addresses.tables + WORD * base
    operand.unit = WORD
    operand.distance = addresses.counts - addresses.tables if addresses.counts else NOWHERE


@expanded
def _point_at_arena(operand: Record, addresses: StepAddresses, width: int, mode: StepMode) -> None:
    operand.address = addresses.arena + WORD * width * operand.place
    operand.unit = WORD * width
    if mode != StepMode.REVERSE:
        operand.distance = 0
    elif operand.source == OperandSource.ARENA:
        operand.distance = addresses.posteriors - addresses.arena
    else:
        operand.distance = NOWHERE


@expanded
def _next_block(operands: Records, states: Integers, counters: Integers, inner: int) -> bool:
    """Turn the odometer, and move the operands' addresses with it. Returns whether there was another block."""
    for turn in range(inner):
        # The eliminated variable turns fastest, so a block of the message stays in cache until it is complete.
        dimension = inner - turn if turn else 0
        counters[dimension] += 1
        move = 1 if counters[dimension] < states[dimension] else 1 - states[dimension]
        for index in range(len(operands)):
            operand = operands[index]
            operand.address += move * operand.unit * operand.stride_along[dimension]
        if move == 1:
            return True
        counters[dimension] = 0
    return False


@subroutine
def run_step(
    nodes: Records,
    step: Record,
    all_operands: Records,
    work: InferenceScratch,
    addresses: StepAddresses,
    group: RowGroup,
    mode: StepMode,
    with_marginal: bool,
) -> None:
    """Add a step's product to its targets, which must have been cleared.

    In reverse, the message's posterior must already be divided by the message.
    with_marginal: whether the marginal of the eliminated variable is a target too.
    """
    width = group.width
    inputs = step.message - step.first_operand
    operands = window(all_operands, step.first_operand, inputs + 2 if with_marginal else inputs + 1)
    states = window(scratch(MOST_DIMENSIONS, np.int64), 0, step.rank)
    counters = scratch(MOST_DIMENSIONS, np.int64)
    for dimension in range(step.rank):
        states[dimension] = nodes[step.variables[dimension]].states
        counters[dimension] = 0
    inner, size = _choose_block(states, len(operands))

    copies_table = step.eliminated == NONE and not step.is_root
    row_bases = window(work.bases, 0, 0)
    for index in range(len(operands)):
        operand = operands[index]
        _list_offsets(operand, states, inner, window(work.offsets, index * size, size))
        if operand.source < 0:
            _point_at_arena(operand, addresses, width, mode)
            continue
        base = work.bases[operand.source * width]
        if copies_table and width > 1:  # each row has a slice of its own
            row_bases = window(work.bases, operand.source * width, width)
            base = 0
        _point_at_table(operand, addresses, base)
    if mode == StepMode.REVERSE:
        message = operands[inputs]
        message.address += addresses.posteriors - addresses.arena
        message.distance = NOWHERE

    more = True
    while more:
        if width == 1:
            run_block_of_row(operands, inputs, work.offsets, window(work.product, 0, size), mode, group.logs)
        else:
            run_block_in_lanes(operands, inputs, work.offsets, size, mode, row_bases)
        more = _next_block(operands, states, counters, inner)
