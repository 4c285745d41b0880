"""Draw one variable at a time, for a block of samples.

A draw inverts a cumulative distribution at a 53-bit uniform number. Its top eight bits nearly always settle the
state, which is then one look-up in a guide table; only otherwise are the other bits generated. So one Philox
call serves sixteen draws, and no probability is rounded.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..compiling import kernel, subroutine
from ..inference.packed import Packed
from ..simd.bits import lowest_bit, select_bytes, top_bits
from ..simd.memory import address_of, array_at, prefetch, scratch, window
from ..simd.vectors import LANES, convert, load, splat, store
from .philox import fill_words, philox

SAMPLES = 1024  # in a block
GROUP = 16 * LANES  # samples whose top bits come from one call
CELLS = 256  # in a row of a guide table
UNSETTLED = 255
UNGUIDED, COMPARED = -1, -2  # for a variable without cells
Bytes = np.ndarray
_LISTED = SAMPLES + LANES
# What a random number is for. It goes in the counter, with the variable and a stream.
TOP_BITS, LOW_BITS, UPDATE, ACCEPTANCE = range(4)
States = np.ndarray  # (variables, samples) of int8 or, if a variable has over 127 states, int32


class Guide(NamedTuple):
    cumulative: Floats  # like the tables. From each row's last possible state on, it is 2
    cells: np.ndarray  # uint8: (configurations of the guided variables, CELLS), flat
    starts: Integers  # where each variable's cells start, or UNGUIDED, or COMPARED


@subroutine
def counter_for(purpose: int, variable: int, stream: int) -> int:
    """The high half of a counter. The low half numbers the samples."""
    return (stream << 18) | (variable << 2) | purpose


@kernel
def make_guide(network: Packed, guide: Guide) -> None:
    """Fill in all but the starts."""
    for variable in range(len(network.nodes)):
        node = network.nodes[variable]
        end = network.nodes[variable + 1].table if variable + 1 < len(network.nodes) else len(network.tables)
        for row in range((end - node.table) // node.states):
            first = node.table + row * node.states
            table, cumulative = window(network.tables, first, node.states), window(guide.cumulative, first, node.states)
            total, last = 0.0, 0
            for state in range(node.states):
                total += table[state]
                cumulative[state], last = total, state if table[state] > 0 else last
            for state in range(last, node.states):
                cumulative[state] = 2.0
            if guide.starts[variable] >= 0:
                cells, done = window(guide.cells, guide.starts[variable] + row * CELLS, CELLS), 0
                for state in range(last + 1):
                    edge = min(cumulative[state] * CELLS, CELLS)
                    for cell in range(done, int(np.ceil(edge))):
                        cells[cell] = state if cell + 1 <= edge else UNSETTLED
                    done = int(np.ceil(edge))


@subroutine
def _add_members(
    network: Packed, first_member: int, last_member: int, unit: int, states: States, first: int, out: Codes
) -> None:
    """Strides are in units of the last member's, which counts as `unit`."""
    for index in range(last_member - 1, first_member - 1, -1):
        variable = network.members[index].variable
        source = window(states, variable * states.shape[1] + first, len(out))
        for place in range(0, len(out), LANES):
            store(out, place, load(out, place) + convert(load(source, place), np.uint32) * unit)
        unit *= network.nodes[variable].states


@subroutine
def locate(network: Packed, variable: int, states: States, first: int, out: Codes) -> None:
    """Each sample's entry in a variable's table."""
    node, own = network.nodes[variable], window(states, variable * states.shape[1] + first, len(out))
    for place in range(0, len(out), LANES):
        store(out, place, load(own, place))
    _add_members(network, node.first_member, node.last_member - 1, node.states, states, first, out)


@subroutine
def _compare_tops(
    network: Packed, variable: int, cumulative: Floats, states: States, first: int, tops: Bytes, rows: Bytes, out: Bytes
) -> None:
    """For a small table, choosing each sample's thresholds among all rows, in vectors of bytes, beats a look-up."""
    node, count, thresholds, unit = network.nodes[variable], len(out), scratch(SAMPLES, np.uint8), 1
    for sample in range(count):
        rows[sample] = out[sample] = 0
    for index in range(node.last_member - 2, node.first_member - 1, -1):
        source = window(states, network.members[index].variable * states.shape[1] + first, count)
        for sample in range(count):
            rows[sample] += np.uint8(source[sample]) * np.uint8(unit)
        unit *= network.nodes[network.members[index].variable].states
    for state in range(node.states - 1):
        for row in range(unit):
            own, threshold = (
                np.uint8(row),
                np.uint8(min(cumulative[node.table + row * node.states + state] * CELLS, CELLS - 1)),
            )
            for place in range(0, count, 4 * LANES):
                select_bytes(address_of(rows) + place, own, threshold, address_of(thresholds) + place)
        for sample in range(count):
            top, threshold = tops[sample], thresholds[sample]
            out[sample] = (out[sample] + np.uint8(top > threshold)) | np.uint8(128 if top == threshold else 0)


@subroutine
def draw_variable(
    network: Packed,
    guide: Guide,
    variable: int,
    key: int,
    stream: int,
    number: int,
    states: States,
    first: int,
    count: int,
) -> None:
    """Draw into states[variable, first : first + count], given the parents' states there.

    number: that of the first sample, a multiple of GROUP. count: a multiple of 32, up to SAMPLES.
    """
    node, start = network.nodes[variable], guide.starts[variable]
    tops, out = scratch(SAMPLES, np.uint8), window(states, variable * states.shape[1] + first, count)
    found = array_at(address_of(out) if out.itemsize == 1 else address_of(scratch(SAMPLES, np.uint8)), count, np.uint8)
    words = array_at(address_of(tops), 16 * ((count + GROUP - 1) // GROUP), np.int64)
    fill_words(key, number >> 4, counter_for(TOP_BITS, variable, stream), words)
    if start == COMPARED:
        _compare_tops(network, variable, guide.cumulative, states, first, tops, scratch(SAMPLES, np.uint8), found)
    elif start >= 0:
        cells, places = (
            window(guide.cells, start, len(guide.cells) - start),
            window(scratch(SAMPLES, np.uint32), 0, count),
        )
        for place in range(0, count, LANES):
            store(places, place, load(tops, place))
        _add_members(network, node.first_member, node.last_member - 1, CELLS, states, first, places)
        for place in range(0, count, 4 * LANES):
            own, into = window(places, place, 4 * LANES), window(found, place, 4 * LANES)
            for lane in range(4 * LANES):
                into[lane] = cells[own[lane]]
    unsettled, listed = scratch(_LISTED, np.int64), 0
    for place in range(0, count * (out.itemsize > 1), LANES):
        store(out, place, load(found, place))
    for place in range(0, count, 64):
        prefetch(address_of(found) + place + SAMPLES)
        flags = top_bits(address_of(found) + place) if start != UNGUIDED else 2**32 - 1
        if place + 32 < count:
            flags |= (top_bits(address_of(found) + place + 32) if start != UNGUIDED else -1) << 32
        while flags:
            unsettled[np.uint64(listed)], listed, flags = place + lowest_bit(flags), listed + 1, flags & flags - 1
    store(unsettled, listed, splat(0))
    lows = scratch(LANES, np.int64)
    for done in range(0, listed, LANES):
        store(lows, 0, philox(key, load(unsettled, done) + number, counter_for(LOW_BITS, variable, stream))[0] >> 19)
        for lane in range(min(LANES, listed - done)):
            sample, row = np.uint64(window(unsettled, done, LANES)[lane]), node.table
            uniform = (np.int64(tops[sample]) << 45 | lows[lane]) * 2.0**-53
            for index in range(np.uint64(node.first_member), np.uint64(node.last_member - 1)):
                member = network.members[index]
                row += member.stride * window(states, member.variable * states.shape[1] + first, count)[sample]
            cumulative, state, span = window(guide.cumulative, row, node.states), 0, node.states
            while span > 1:
                state += (span >> 1) * (cumulative[np.uint64(state + (span >> 1) - 1)] <= uniform)
                span -= span >> 1
            out[sample] = state


@kernel
def draw_forward(network: Packed, guide: Guide, key: int, number: int, states: States, first: int, count: int) -> None:
    """Samples `number` on of all variables, into states[:, first : first + count]. Both are multiples of GROUP."""
    for done in range(0, count, SAMPLES):
        for variable in range(len(network.nodes)):
            size = min(SAMPLES, count - done)
            draw_variable(network, guide, variable, key, 0, number + done, states, first + done, size)
