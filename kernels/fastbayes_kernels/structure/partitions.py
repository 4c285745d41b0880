"""Split a table's rows by the states of some variables, with one bit set of rows for each state.

A set of rows is a list of entries: the number of a word of 64 rows, and a mask of its rows. A set lists only its words
that are not empty, so the work never grows much past the number of rows. Where that is most words it lists them all, in
order, and is called dense. A set is known to be dense by its length, so any other set of that length gets one more
entry, which is empty. Rows with a gap in any of the variables drop out.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Record, Records, records
from ..columns.layout import FIRST_CODE
from ..compiling import expanded, kernel, subroutine
from ..simd.bits import count_bits, lowest_bit
from ..simd.memory import window
from ..simd.vectors import LANES, bits_where, load

WORD_ROWS = 64
NO_SETS = -1

VARIABLE = records(
    "states",
    "first_set",  # or NO_SETS, if it has too many states for bit sets
    "complete",  # whether it has no gaps
)
GROUP = records(
    "start",  # its entries
    "end",
    "rows",
    "cell",  # in the table of the variables, the last changing fastest. It wraps if that is too large
    "stratum",  # groups that differ only in the last variable share it
    floats=("weight",),  # of its rows
)


class IndexedRows(NamedTuple):
    variables: Records  # (variables,)
    codes: np.ndarray  # uint16 (variables, words x WORD_ROWS), padded with gaps
    sets: Integers  # (states of the variables that have sets, words)


class Partition(NamedTuple):
    """The first three have two halves, on their first axis: a split reads one and writes the other."""

    groups: Records  # (2, rows + 2)
    words: np.ndarray  # uint32 (2, 2 rows + words + 2)
    masks: Integers  # the same
    by_state: Integers  # scratch (2 x most states,)


class RowSet(NamedTuple):
    words: np.ndarray  # uint32 (entries,)
    masks: Integers  # (entries,)


@expanded
def entries_between(partition: Partition, half: int, start: int, end: int) -> RowSet:
    first = half * partition.words.shape[1] + start
    return RowSet(window(partition.words, first, end - start), window(partition.masks, first, end - start))


@expanded
def codes_of(rows: IndexedRows, variable: int) -> np.ndarray:
    width = rows.codes.shape[1]
    return window(rows.codes, variable * width, width)


@expanded
def bit_set(rows: IndexedRows, number: int) -> Integers:
    words = rows.sets.shape[1]
    return window(rows.sets, number * words, words)


@expanded
def first_row(word: int, mask: int) -> int:
    """The row of a mask's lowest bit, which `mask &= mask - 1` then clears."""
    return WORD_ROWS * np.int64(word) + lowest_bit(mask)


@kernel
def make_sets(rows: IndexedRows) -> None:
    """Fill the bit sets from the codes."""
    for number in range(len(rows.variables)):
        variable = rows.variables[number]
        if variable.first_set == NO_SETS:
            continue
        for word in range(rows.sets.shape[1]):
            codes = window(rows.codes, number * rows.codes.shape[1] + WORD_ROWS * word, WORD_ROWS)
            for state in range(variable.states):
                bits = 0
                for place in range(0, WORD_ROWS, LANES):
                    bits |= bits_where(load(codes, place) == FIRST_CODE + state) << place
                rows.sets[variable.first_set + state, word] = bits


@subroutine
def _intersect(members: RowSet, bits: Integers, out: RowSet) -> tuple[int, int]:
    """Returns how many entries the result has, and how many rows."""
    entries = 0
    rows = 0
    if len(members.masks) == len(bits):
        for word in range(len(bits)):
            mask = members.masks[word] & bits[word]
            out.words[word] = word
            out.masks[word] = mask
            entries += mask != 0
            rows += count_bits(mask)
        if entries == 0:
            return 0, 0
        if 2 * entries > len(bits):
            return len(bits), rows
        entries = 0
        rows = 0

    # Whether a word is empty cannot be predicted, so each is written, and an empty one is overwritten by the next.
    # An unsigned index spares the test for a negative one.
    for entry in range(len(members.masks)):
        mask = members.masks[entry] & bits[members.words[entry]]
        out.words[np.uint64(entries)] = members.words[entry]
        out.masks[np.uint64(entries)] = mask
        entries += mask != 0
        rows += count_bits(mask)
    return entries, rows


@subroutine
def count_states(members: RowSet, codes: np.ndarray, counts: np.ndarray) -> None:
    """Fill counts (states,) with the rows of each state, one row at a time."""
    for place in range(len(counts)):
        counts[place] = 0
    for entry in range(len(members.masks)):
        mask = members.masks[entry]
        while mask:
            state = np.int64(codes[first_row(members.words[entry], mask)]) - FIRST_CODE
            if state >= 0:
                counts[state] += 1
            mask &= mask - 1


@expanded
def _describe(group: Record, start: int, entries: int, rows: int, cell: int, stratum: int) -> None:
    group.start = start
    group.end = start + entries
    group.rows = rows
    group.cell = cell
    group.stratum = stratum
    group.weight = rows


@expanded
def _write_entry(partition: Partition, half: int, entry: int, word: int, mask: int) -> None:
    partition.words[half, entry] = word
    partition.masks[half, entry] = mask


@expanded
def _split_by_sets(
    rows: IndexedRows, number: int, partition: Partition, half: int, stratum: int, groups: int, used: int
) -> tuple[int, int]:
    """Split one group into `half`, which has this many groups and entries so far. Returns how many it has then."""
    variable = rows.variables[number]
    whole = partition.groups[1 - half, stratum]
    members = entries_between(partition, 1 - half, whole.start, whole.end)
    dense = rows.sets.shape[1]
    remaining = whole.rows
    for state in range(variable.states):
        if remaining == 0:
            break
        out = entries_between(partition, half, used, partition.words.shape[1])
        entries, count = _intersect(members, bit_set(rows, variable.first_set + state), out)
        if entries == dense and len(members.masks) != dense:
            _write_entry(partition, half, used + entries, 0, 0)
            entries += 1
        if count:
            _describe(
                partition.groups[half, groups], used, entries, count, whole.cell * variable.states + state, stratum
            )
            groups += 1
            used += entries
            remaining -= count
    return groups, used


@expanded
def _distribute(members: RowSet, codes: np.ndarray, partition: Partition, half: int, ends: Integers) -> None:
    """Give each row an entry of its own, at the end of its state's entries."""
    for entry in range(len(members.masks)):
        word = members.words[entry]
        mask = members.masks[entry]
        while mask:
            state = np.int64(codes[first_row(word, mask)]) - FIRST_CODE
            if state >= 0:
                _write_entry(partition, half, ends[state], word, mask & -mask)
                ends[state] += 1
            mask &= mask - 1


@expanded
def _split_by_codes(
    rows: IndexedRows, number: int, partition: Partition, half: int, stratum: int, groups: int, used: int
) -> tuple[int, int]:
    """As `_split_by_sets`, by a counting sort."""
    states = rows.variables[number].states
    whole = partition.groups[1 - half, stratum]
    members = entries_between(partition, 1 - half, whole.start, whole.end)
    codes = codes_of(rows, number)
    counts = window(partition.by_state, 0, states)
    ends = window(partition.by_state, states, states)
    count_states(members, codes, counts)
    for state in range(states):
        entries = counts[state]
        if entries == 0:
            continue
        if entries == rows.sets.shape[1]:
            _write_entry(partition, half, used + entries, 0, 0)
            entries += 1
        _describe(partition.groups[half, groups], used, entries, counts[state], whole.cell * states + state, stratum)
        ends[state] = used
        groups += 1
        used += entries
    _distribute(members, codes, partition, half, ends)
    return groups, used


@kernel
def split_rows(rows: IndexedRows, length: int, variables: Integers, partition: Partition) -> int:
    """Partition the first `length` rows into the half `len(variables) % 2`. Returns how many groups there are."""
    words = rows.sets.shape[1]
    for word in range(words):
        is_full = WORD_ROWS * (word + 1) <= length
        _write_entry(partition, 0, word, word, -1 if is_full else (1 << length % WORD_ROWS) - 1)
    _describe(partition.groups[0, 0], 0, words, length, 0, 0)

    groups = 1
    half = 0
    for variable in variables:
        strata = groups
        half = 1 - half
        groups = 0
        used = 0
        for stratum in range(strata):
            if rows.variables[variable].first_set == NO_SETS:
                groups, used = _split_by_codes(rows, variable, partition, half, stratum, groups, used)
            else:
                groups, used = _split_by_sets(rows, variable, partition, half, stratum, groups, used)
    return groups


@kernel
def weigh_groups(partition: Partition, half: int, groups: int, weights: Floats) -> None:
    """Set the weight of each group, which is otherwise the number of its rows. weights: (rows,)."""
    for index in range(groups):
        group = partition.groups[half, index]
        members = entries_between(partition, half, group.start, group.end)
        total = 0.0
        for entry in range(len(members.masks)):
            mask = members.masks[entry]
            while mask:
                total += weights[first_row(members.words[entry], mask)]
                mask &= mask - 1
        group.weight = total
