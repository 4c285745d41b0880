"""Draw one variable at a time, for a block of samples.

A draw inverts a cumulative distribution at a 53-bit uniform number. Its top eight bits nearly always settle the
state, which is then one look-up in a guide table; only otherwise are the other bits generated. So one Philox
call serves sixteen draws, and no probability is rounded.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Codes, Floats, Integers
from .bits import lowest_bit
from .compiling import kernel, subroutine
from .memory import address_of, array_at, read, scratch, window
from .networks import Packed
from .philox import fill_words, philox
from .vectors import LANES, convert, load, splat, store

SAMPLES = 1024  # in a block
GROUP = 16 * LANES  # samples whose top bits come from one call
CELLS = 256  # in a row of a guide table
UNSETTLED = 255
_LISTED = SAMPLES + LANES
# What a random number is for. It goes in the counter, with the variable and a stream.
TOP_BITS, LOW_BITS, UPDATE, ACCEPTANCE = range(4)
States = np.ndarray  # (variables, samples) of int8 or, if a variable has over 127 states, int32


class Guide(NamedTuple):
    cumulative: Floats  # like the tables. From each row's last possible state on, it is 2
    cells: np.ndarray  # uint8: (configurations of the guided variables, CELLS), flat
    starts: Integers  # where each variable's cells start, or -1 if it has none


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
def locate(network: Packed, variable: int, own: bool, unit: int, states: States, first: int, out: Codes) -> None:
    """Each sample's place in a variable's table, from its parents and, if `own`, itself. A row counts as `unit`."""
    node = network.nodes[variable]
    for place in range(0, len(out), LANES):
        store(out, place, 0)
    for index in range(node.first_member, node.last_member - (not own)):
        member = network.members[index]
        source = window(states, member.variable * states.shape[1] + first, len(out))
        stride = member.stride if unit == node.states else member.stride // node.states * unit
        for place in range(0, len(out), LANES):
            store(out, place, load(out, place) + convert(load(source, place), np.uint32) * stride)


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

    number: that of the first sample, a multiple of GROUP. count: a multiple of LANES, up to SAMPLES.
    """
    node, start = network.nodes[variable], guide.starts[variable]
    places, tops = window(scratch(SAMPLES, np.uint32), 0, count), scratch(SAMPLES, np.uint8)
    unsettled, listed = scratch(_LISTED, np.int64), 0
    out = window(states, variable * states.shape[1] + first, count)
    groups = (count + GROUP - 1) // GROUP
    fill_words(
        key, number >> 4, counter_for(TOP_BITS, variable, stream), array_at(address_of(tops), 16 * groups, np.int64)
    )
    locate(network, variable, False, CELLS if start >= 0 else node.states, states, first, places)
    if start >= 0:
        cells, found = window(guide.cells, start, len(guide.cells) - start), scratch(SAMPLES, np.uint8)
        for place in range(0, count, LANES):
            store(places, place, load(places, place) + convert(load(tops, place), np.uint32))
        for place in range(0, count, LANES):
            own, into = window(places, place, LANES), window(found, place, LANES)
            for lane in range(LANES):
                into[lane] = cells[own[lane]]
        for place in range(0, count, LANES):
            store(out, place, load(found, place))
        for place in range(0, count, 64):
            flags = 0  # bit 8 i + j: sample 8 j + i is unsettled
            for word in range(min(8, count - place >> 3)):
                flags |= (read(address_of(found) + place + 8 * word, np.int64) >> 7 & 0x0101010101010101) << word
            while flags:
                bit = lowest_bit(flags)
                unsettled[listed], listed, flags = place + 8 * (bit & 7) + (bit >> 3), listed + 1, flags & flags - 1
    else:
        for listed in range(count):
            unsettled[listed] = listed
        listed = count
    store(unsettled, listed, splat(0))
    lows = scratch(LANES, np.int64)
    for done in range(0, listed, LANES):
        store(lows, 0, philox(key, load(unsettled, done) + number, counter_for(LOW_BITS, variable, stream))[0] >> 19)
        for lane in range(min(LANES, listed - done)):
            sample = unsettled[done + lane]
            uniform = (np.int64(tops[sample]) << 45 | lows[lane]) * 2.0**-53
            row = np.int64(places[sample] >> 8) * node.states if start >= 0 else np.int64(places[sample])
            cumulative, state, span = window(guide.cumulative, node.table + row, node.states), 0, node.states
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
