"""Draw one variable at a time, for a block of samples.

A draw inverts a cumulative distribution at a 53-bit uniform number. Its top eight bits nearly always settle the
state, which is then one look-up in a guide table; only otherwise are the other bits generated. So one Philox
call serves sixteen draws, and no probability is rounded.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..compiling import expanded, kernel, subroutine
from ..inference.packed import Packed
from ..simd.bits import lowest_bit, select_bytes, top_bits
from ..simd.memory import address_of, array_at, prefetch, scratch, window
from ..simd.vectors import LANES, convert, load, splat, store
from .guide import CELLS, Bytes, Guide, WithoutCells
from .philox import fill_words, philox

SAMPLES = 1024  # in a block
_SAMPLES_PER_COUNTER = 16  # whose top bits are the bytes of one output
GROUP = _SAMPLES_PER_COUNTER * LANES  # samples whose top bits come from one call
BYTE_LANES = 32  # bytes in a vector
_LOW_BITS = 45
_UNSETTLED_BIT = 128
_MOST_LISTED = SAMPLES + LANES

SampleStates = np.ndarray  # (variables, samples) of int8 or, if a variable has over 127 states, of int32


class Purpose(IntEnum):
    """What a random number is for."""

    TOP_BITS = 0
    LOW_BITS = 1
    GIBBS_UPDATE = 2
    ACCEPTANCE = 3


class SampleRange(NamedTuple):
    """Consecutive samples of one stream. A sample's random numbers depend on nothing but these and its number."""

    key: int
    stream: int
    start: int  # the number of the first, a multiple of GROUP
    size: int


@subroutine
def counter_for(purpose: Purpose, variable: int, stream: int) -> int:
    """The high half of a counter: 2 bits of purpose, 16 of variable, and the stream. The low half numbers samples."""
    return (stream << 18) | (variable << 2) | purpose.value


@expanded
def states_of(states: SampleStates, variable: int, first: int, size: int) -> np.ndarray:
    """states[variable, first : first + size]."""
    return window(states, variable * states.shape[1] + first, size)


@subroutine
def _add_parents(network: Packed, variable: int, row_size: int, states: SampleStates, first: int, out: Codes) -> None:
    """Add where the row for each sample's parents starts, in a table whose rows have this size."""
    node = network.nodes[variable]
    stride = row_size
    for index in range(node.last_member - 2, node.first_member - 1, -1):
        parent = network.members[index].variable
        parent_states = states_of(states, parent, first, len(out))
        for place in range(0, len(out), LANES):
            store(out, place, load(out, place) + convert(load(parent_states, place), np.uint32) * stride)
        stride *= network.nodes[parent].states


@subroutine
def locate(network: Packed, variable: int, states: SampleStates, first: int, out: Codes) -> None:
    """Write each sample's entry in a variable's table to out (samples,), for the samples from column `first` on."""
    drawn = states_of(states, variable, first, len(out))
    for place in range(0, len(out), LANES):
        store(out, place, load(drawn, place))
    _add_parents(network, variable, network.nodes[variable].states, states, first, out)


@subroutine
def _compare_tops(
    network: Packed,
    variable: int,
    cumulative: Floats,
    states: SampleStates,
    first: int,
    tops: Bytes,
    rows: Bytes,
    found: Bytes,
) -> None:
    """Count the thresholds that each sample's top bits pass. One that they equal leaves the state unsettled.

    For a small table, choosing each sample's threshold among all rows, in vectors of bytes, beats a look-up.
    rows: scratch (SAMPLES,).
    """
    node = network.nodes[variable]
    size = len(found)
    for sample in range(size):
        rows[sample] = 0
        found[sample] = 0
    configurations = 1
    for index in range(node.last_member - 2, node.first_member - 1, -1):
        parent = network.members[index].variable
        parent_states = states_of(states, parent, first, size)
        for sample in range(size):
            rows[sample] += np.uint8(parent_states[sample]) * np.uint8(configurations)
        configurations *= network.nodes[parent].states
    thresholds = scratch(SAMPLES, np.uint8)
    for state in range(node.states - 1):
        for row in range(configurations):
            threshold = np.uint8(min(cumulative[node.table + row * node.states + state] * CELLS, CELLS - 1))
            for place in range(0, size, BYTE_LANES):
                select_bytes(address_of(rows) + place, np.uint8(row), threshold, address_of(thresholds) + place)
        for sample in range(size):
            passed = np.uint8(tops[sample] > thresholds[sample])
            unsettled = np.uint8(_UNSETTLED_BIT if tops[sample] == thresholds[sample] else 0)
            found[sample] = (found[sample] + passed) | unsettled


@expanded
def _look_up_tops(
    network: Packed, variable: int, cells: Bytes, states: SampleStates, first: int, tops: Bytes, found: Bytes
) -> None:
    """Read each sample's state from the variable's guide table, with which `cells` starts."""
    size = len(found)
    places = window(scratch(SAMPLES, np.uint32), 0, size)
    for place in range(0, size, LANES):
        store(places, place, load(tops, place))
    _add_parents(network, variable, CELLS, states, first, places)
    for place in range(0, size, BYTE_LANES):  # an inner loop of fixed length is unrolled
        source = window(places, place, BYTE_LANES)
        target = window(found, place, BYTE_LANES)
        for lane in range(BYTE_LANES):
            target[lane] = cells[source[lane]]


@expanded
def _list_unsettled(found: Bytes, all_unsettled: bool, unsettled: Integers) -> int:
    """List the samples whose top bit is set in `found`, and count them. A vector of zeros follows the list."""
    listed = 0
    for place in range(0, len(found), 2 * BYTE_LANES):
        address = address_of(found) + place
        prefetch(address + SAMPLES)  # where the next block of this variable will go
        flags = 2**BYTE_LANES - 1 if all_unsettled else top_bits(address)
        if place + BYTE_LANES < len(found):
            flags |= (-1 if all_unsettled else top_bits(address + BYTE_LANES)) << BYTE_LANES
        while flags:
            unsettled[np.uint64(listed)] = place + lowest_bit(flags)
            listed += 1
            flags &= flags - 1
    store(unsettled, listed, splat(0))
    return listed


@expanded
def _invert(cumulative: Floats, uniform: float) -> int:
    """The first state whose cumulative probability is above a number, by a binary search without branches."""
    state = 0
    span = len(cumulative)
    while span > 1:
        half = span >> 1
        is_beyond = int(cumulative[np.uint64(state + half - 1)] <= uniform)
        state += half * is_beyond
        span -= half
    return state


@expanded
def _settle(
    network: Packed,
    cumulative: Floats,
    variable: int,
    samples: SampleRange,
    states: SampleStates,
    first: int,
    tops: Bytes,
    unsettled: Integers,
    listed: int,
) -> None:
    """Draw the listed samples' low bits, and find their states from the whole numbers."""
    node = network.nodes[variable]
    out = states_of(states, variable, first, samples.size)
    counter = counter_for(Purpose.LOW_BITS, variable, samples.stream)
    lows = scratch(LANES, np.int64)
    for done in range(0, listed, LANES):
        words, _ = philox(samples.key, load(unsettled, done) + samples.start, counter)
        store(lows, 0, words >> (64 - _LOW_BITS))
        for lane in range(min(LANES, listed - done)):
            sample = np.uint64(window(unsettled, done, LANES)[lane])
            uniform = ((np.int64(tops[sample]) << _LOW_BITS) | lows[lane]) * 2.0**-53
            row = node.table
            for index in range(np.uint64(node.first_member), np.uint64(node.last_member - 1)):
                parent = network.members[index]
                row += parent.stride * states_of(states, parent.variable, first, samples.size)[sample]
            out[sample] = _invert(window(cumulative, row, node.states), uniform)


@subroutine
def draw_variable(
    network: Packed, guide: Guide, variable: int, samples: SampleRange, states: SampleStates, first: int
) -> None:
    """Draw into states[variable], from column `first` on, given the parents' states in those columns.

    samples: a multiple of BYTE_LANES of them, up to SAMPLES.
    """
    size = samples.size
    tops = scratch(SAMPLES, np.uint8)
    groups = (size + GROUP - 1) // GROUP
    words = array_at(address_of(tops), 2 * LANES * groups, np.int64)
    counter = counter_for(Purpose.TOP_BITS, variable, samples.stream)
    fill_words(samples.key, samples.start // _SAMPLES_PER_COUNTER, counter, words)

    # States are found as bytes: in place if that is their type, and otherwise in scratch.
    out = states_of(states, variable, first, size)
    address = address_of(out) if out.itemsize == 1 else address_of(scratch(SAMPLES, np.uint8))
    found = array_at(address, size, np.uint8)
    start = guide.starts[variable]
    if start == WithoutCells.COMPARED:
        _compare_tops(network, variable, guide.cumulative, states, first, tops, scratch(SAMPLES, np.uint8), found)
    elif start >= 0:
        cells = window(guide.cells, start, len(guide.cells) - start)
        _look_up_tops(network, variable, cells, states, first, tops, found)
    if out.itemsize > 1:
        for place in range(0, size, LANES):
            store(out, place, load(found, place))

    unsettled = scratch(_MOST_LISTED, np.int64)
    listed = _list_unsettled(found, start == WithoutCells.SEARCHED, unsettled)
    _settle(network, guide.cumulative, variable, samples, states, first, tops, unsettled, listed)


@kernel
def draw_forward(network: Packed, guide: Guide, samples: SampleRange, states: SampleStates, first: int) -> None:
    """Draw all variables, parents first, into states[:, first : first + samples.size]. That is a multiple of GROUP."""
    for done in range(0, samples.size, SAMPLES):
        block = SampleRange(samples.key, samples.stream, samples.start + done, min(SAMPLES, samples.size - done))
        for variable in range(len(network.nodes)):
            draw_variable(network, guide, variable, block, states, first + done)
