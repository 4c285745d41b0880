"""Count the groups of a partition by the states of further variables, the candidates."""

import numpy as np

from ..arrays import Floats, Integers, Record
from ..columns.layout import FIRST_CODE
from ..compiling import expanded, kernel, subroutine
from ..simd.bits import count_bits
from ..simd.memory import window
from .partitions import (
    NO_SETS,
    IndexedRows,
    Partition,
    RowSet,
    bit_set,
    codes_of,
    count_states,
    entries_between,
    first_row,
)


@expanded
def _count_common(members: RowSet, bits: Integers) -> int:
    count = 0
    if len(members.masks) == len(bits):
        for word in range(len(bits)):
            count += count_bits(members.masks[word] & bits[word])
    else:
        for entry in range(len(members.masks)):
            count += count_bits(members.masks[entry] & bits[members.words[entry]])
    return count


@expanded
def _count_by_sets(rows: IndexedRows, variable: Record, members: RowSet, size: int, counts: Floats) -> None:
    """Of a group of `size` rows. Without gaps, the last state has the rows that the others leave."""
    remaining = size
    for state in range(variable.states):
        if remaining == 0 or (variable.complete != 0 and state == variable.states - 1):
            count = remaining
        else:
            count = _count_common(members, bit_set(rows, variable.first_set + state))
        counts[state] = count
        remaining -= count


@kernel
def count_candidates(rows: IndexedRows, partition: Partition, half: int, candidates: Integers, counts: Floats) -> None:
    """Fill counts (groups, states of the candidates in turn) with numbers of rows."""
    first = 0
    for candidate in candidates:
        variable = rows.variables[candidate]
        for index in range(len(counts)):
            group = partition.groups[half, index]
            members = entries_between(partition, half, group.start, group.end)
            by_state = window(counts, index * counts.shape[1] + first, variable.states)
            if variable.first_set == NO_SETS:
                count_states(members, codes_of(rows, candidate), by_state)
            else:
                _count_by_sets(rows, variable, members, group.rows, by_state)
        first += variable.states


@subroutine
def add_weights(members: RowSet, codes: np.ndarray, weights: Floats, sums: Floats) -> float:
    """Add each row's weight, or 1 if there are none, to sums (states,). Returns the total that was added."""
    total = 0.0
    for entry in range(len(members.masks)):
        mask = members.masks[entry]
        while mask:
            row = first_row(members.words[entry], mask)
            state = np.int64(codes[row]) - FIRST_CODE
            if state >= 0:
                weight = weights[row] if len(weights) else 1.0
                sums[state] += weight
                total += weight
            mask &= mask - 1
    return total


@kernel
def weigh_candidates(
    rows: IndexedRows, partition: Partition, half: int, candidates: Integers, weights: Floats, counts: Floats
) -> None:
    """As `count_candidates`, with sums of weights (rows,). The counts must start at zero."""
    first = 0
    for candidate in candidates:
        states = rows.variables[candidate].states
        for index in range(len(counts)):
            group = partition.groups[half, index]
            members = entries_between(partition, half, group.start, group.end)
            by_state = window(counts, index * counts.shape[1] + first, states)
            add_weights(members, codes_of(rows, candidate), weights, by_state)
        first += states
