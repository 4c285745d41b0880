"""What exact inference works on: rows of evidence, the room for their answers, and scratch."""

from typing import NamedTuple

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..simd.vectors import LANES

WIDTH = 4 * LANES  # rows that run side by side
BLOCK = 512  # entries of a product that are worked on at a time
OPERANDS_OF_FULL_BLOCK = 32  # a step with more operands has smaller blocks, so that their offsets stay in cache


class InferenceJob(NamedTuple):
    task: int  # a Task's value
    codes: Codes  # (columns, rows)
    likelihoods: Floats  # for each state of each variable, none above 1; or empty if no variable is soft
    weights: Floats  # (rows,) for the counts; or empty for ones
    out: Floats  # as the Task says
    log_probabilities: Floats  # (rows,). NaN marks a row that underflowed


class InferenceScratch(NamedTuple):
    tile: Codes  # (variables x WIDTH,): the codes of the next WIDTH rows
    bases: Integers  # (variables x width,): where each row's slice of each table starts
    offsets: Codes  # (operands x entries of a block,)
    product: Floats  # (entries of a block,)


class RowGroup(NamedTuple):
    """Rows that one run of a plan answers. Each entry of the arena is `width` floats, one for each of them."""

    start: int  # the first row
    rows: int  # at the end of a job, these may be fewer than the width
    width: int  # WIDTH, or 1
    lane: int  # the first row's place in the tile
    logs: bool  # whether tables, likelihoods and messages are logarithms


def empty_scratch(variables: int, most_states: int) -> InferenceScratch:
    most_operands = 2 * variables + 4
    # A block has at least one whole dimension, however many states that has.
    most_offsets = max(OPERANDS_OF_FULL_BLOCK * BLOCK, most_operands * most_states)
    return InferenceScratch(
        tile=np.zeros(variables * WIDTH, np.uint32),
        bases=np.empty(variables * WIDTH, np.int64),
        offsets=np.empty(most_offsets, np.uint32),
        product=np.empty(max(BLOCK, most_states)),
    )
