"""Contingency tables by bit sets: one set of rows for each state, intersected and counted 64 rows at a time.

A partition splits the rows by some variables. A group holds only its words that are not empty, unless that is most of
them, so the work never grows much past the number of rows. Rows with a gap in any of the variables drop out.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Integers, Records, records
from ..columns.layout import FIRST_CODE
from ..compiling import kernel, subroutine
from ..simd.bits import count_bits, lowest_bit
from ..simd.memory import window
from ..simd.vectors import LANES, bits_where, load

VARIABLE = records(
    "states",
    "first_state",
    "first_set",  # -1 if it has too many states for bit sets
    "complete",  # whether it has no gaps
)
GROUP = records(
    "start",  # its entries
    "end",
    "rows",
    "cell",  # in the table of the variables, the last changing fastest. It wraps if that is too large
    "parent",  # groups that differ only in the last variable share it
)


class Rows(NamedTuple):
    variables: Records
    codes: np.ndarray  # uint16 (variables, rows padded with gaps to a multiple of 64)
    sets: Integers  # (states of the variables that have them, words)


class Partition(NamedTuple):
    """Each has two halves, on its first axis: a split reads one and writes the other."""

    groups: Records  # (2, rows + 2)
    words: np.ndarray  # uint32 (2, 2 rows + words)
    masks: Integers  # the same
    by_state: Integers  # (2, most states + 1): scratch


@kernel
def make_sets(rows: Rows) -> None:
    for variable in range(len(rows.variables)):
        own = rows.variables[variable]
        for word in range(rows.sets.shape[1] * (own.first_set >= 0)):
            codes = window(rows.codes, variable * rows.codes.shape[1] + 64 * word, 64)
            for state in range(own.states):
                bits = 0
                for place in range(0, 64, LANES):
                    bits |= bits_where(load(codes, place) == FIRST_CODE + state) << place
                rows.sets[own.first_set + state, word] = bits


@subroutine
def _intersect(
    words: np.ndarray, masks: Integers, bits: Integers, new_words: np.ndarray, new_masks: Integers
) -> tuple[int, int]:
    """Returns the entries and the rows of the result."""
    filled = rows = 0
    if len(masks) == len(bits):
        for word in range(len(bits)):
            new_masks[word], new_words[word] = masks[word] & bits[word], word
            filled, rows = filled + (new_masks[word] != 0), rows + count_bits(new_masks[word])
        if 2 * filled > len(bits) or not filled:
            return len(bits) * (filled > 0), rows
        filled = rows = 0
    for entry in range(len(masks)):
        mask = masks[entry] & bits[words[entry]]
        new_words[np.uint64(filled)], new_masks[np.uint64(filled)] = words[entry], mask
        filled, rows = filled + (mask != 0), rows + count_bits(mask)
    return filled, rows


@subroutine
def _count_by_codes(words: np.ndarray, masks: Integers, codes: np.ndarray, counts: Integers) -> None:
    for entry in range(len(masks)):
        mask = masks[entry]
        while mask:
            state, mask = np.int64(codes[64 * np.int64(words[entry]) + lowest_bit(mask)]) - FIRST_CODE, mask & mask - 1
            if state >= 0:
                counts[state] += 1


@kernel
def split_rows(rows: Rows, length: int, chosen: Integers, partition: Partition) -> int:
    """Partition the first `length` rows into the half len(chosen) % 2, and count the groups."""
    size, width, room, count = rows.sets.shape[1], rows.codes.shape[1], partition.words.shape[1], 1
    for word in range(size):
        partition.words[0, word], partition.masks[0, word] = (
            word,
            -1 if 64 * word + 64 <= length else (1 << (length & 63)) - 1,
        )
    whole = partition.groups[0, 0]
    whole.start, whole.end, whole.rows, whole.cell, whole.parent = 0, size, length, 0, 0
    for depth in range(len(chosen)):
        old, new, own, made, used = depth & 1, ~depth & 1, rows.variables[chosen[depth]], 0, 0
        codes = window(rows.codes, chosen[depth] * width, width)
        counts, ends = window(partition.by_state, 0, own.states), window(partition.by_state, own.states, own.states)
        for index in range(count):
            group = partition.groups[old, index]
            words = window(partition.words, old * room + group.start, group.end - group.start)
            masks, left = window(partition.masks, old * room + group.start, len(words)), group.rows
            if own.first_set < 0:
                for state in range(own.states):
                    counts[state] = 0
                _count_by_codes(words, masks, codes, counts)
            for state in range(own.states):
                if not left:
                    break
                if own.first_set < 0:  # an entry for each row, and one empty entry if it would pass for all words
                    entries, found, ends[state] = counts[state] + (counts[state] == size), counts[state], used
                    partition.words[new, used + found] = partition.masks[new, used + found] = 0
                else:
                    into = (
                        window(partition.words, new * room + used, room - used),
                        window(partition.masks, new * room + used, room - used),
                    )
                    entries, found = _intersect(
                        words, masks, window(rows.sets, (own.first_set + state) * size, size), *into
                    )
                    if entries == size and len(masks) != size:
                        partition.words[new, used + size] = partition.masks[new, used + size] = 0
                        entries += 1
                if found:
                    part = partition.groups[new, made]
                    part.start, part.end, part.rows, part.parent = used, used + entries, found, index
                    part.cell, made, used, left = (
                        group.cell * own.states + state,
                        made + 1,
                        used + entries,
                        left - found,
                    )
            for entry in range(len(masks) * (own.first_set < 0)):
                mask = masks[entry]
                while mask:
                    state = int(np.int64(codes[64 * np.int64(words[entry]) + lowest_bit(mask)])) - FIRST_CODE
                    if state >= 0:
                        partition.words[new, ends[state]], partition.masks[new, ends[state]] = (
                            words[entry],
                            mask & -mask,
                        )
                        ends[state] += 1
                    mask &= mask - 1
        count = made
    return count


@kernel
def count_groups(rows: Rows, partition: Partition, half: int, candidates: Integers, counts: Integers) -> None:
    """Fill counts (groups, states of the candidates in turn)."""
    size, width, room, first = rows.sets.shape[1], rows.codes.shape[1], partition.words.shape[1], 0
    for candidate in candidates:
        own = rows.variables[candidate]
        for index in range(len(counts)):
            group, out = partition.groups[half, index], window(counts, index * counts.shape[1] + first, own.states)
            words = window(partition.words, half * room + group.start, group.end - group.start)
            masks, left = window(partition.masks, half * room + group.start, len(words)), group.rows
            for state in range(own.states):
                found = 0
                if own.first_set >= 0 and left:
                    bits = window(rows.sets, (own.first_set + state) * size, size)
                    if own.complete and state == own.states - 1:
                        found = left
                    elif len(masks) == size:
                        for word in range(size):
                            found += count_bits(masks[word] & bits[word])
                    else:
                        for entry in range(len(masks)):
                            found += count_bits(masks[entry] & bits[words[entry]])
                out[state], left = found, left - found
            if own.first_set < 0:
                _count_by_codes(words, masks, window(rows.codes, candidate * width, width), out)
        first += own.states
