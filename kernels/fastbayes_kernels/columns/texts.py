"""Number the distinct strings of an Arrow array, in the order in which they first occur.

Categories are mostly short, so a string's first 16 bytes are its key, and are compared as two words without a branch
on its length. That is several times faster than a general hash table.
"""

import numpy as np

from ..arrays import WORD, Integers, Records, records
from ..compiling import inlined, kernel, subroutine
from ..simd.memory import address_of, read, scratch, window

ENTRY = records(
    "first",  # the two words of a distinct string's key, padded with zeros
    "second",
    "length",
    "start",  # where its copy starts in the text
)
_KEY = 2 * WORD  # bytes
_MASKS = 2 * (_KEY + 1)  # one for each word of a key, for each length

# Arrow's view of a string is its length, and then either the string, or its prefix, buffer and place in that buffer.
VIEW = 16  # bytes
_LONGEST_IN_VIEW = 12
_VIEW_TEXT = 4
_VIEW_BUFFER = 8
_VIEW_PLACE = 12

_SLOT_BITS = 14
_SLOTS = 2**_SLOT_BITS
_EMPTY = -1
MOST_DISTINCT = _SLOTS // 4
NO_ROOM = -1
_MIX = 0x2545F4914F6CDD1D
_REMIX = 0x5851F42D4C957F2D

# The two counts in `used`.
_ENTRIES = 0
_BYTES = 1


@subroutine
def _word(address: int, count: int) -> int:
    """The next `count` bytes, or eight at most."""
    if count >= WORD:
        return read(address, np.int64)
    word = 0
    for place in range(count):
        word |= int(np.int64(read(address + place, np.uint8))) << (8 * place)
    return word


@subroutine
def _slot_for(first: int, second: int, rest: int) -> int:
    """Where the search starts, for the two words of a key and a hash of the rest of the string."""
    mixed = (first + rest) * _MIX + (second ^ (first >> 32)) * _REMIX
    return (mixed >> (64 - _SLOT_BITS)) & (_SLOTS - 1)


@subroutine
def _find_or_add(
    address: int, length: int, table: np.ndarray, entries: Records, text: np.ndarray, used: Integers
) -> int:
    """Any string's number, which is the next one if it is new; or NO_ROOM."""
    first = _word(address, length)
    second = _word(address + WORD, length - WORD)
    rest = length
    for place in range(_KEY, length, WORD):  # the last word overlaps the one before
        word = read(address + min(place, length - WORD), np.int64)
        rest = ((rest ^ (rest >> 32)) + word) * _MIX

    slot = _slot_for(first, second, rest)
    while table[slot] != _EMPTY:
        entry = entries[table[slot]]
        differences = (entry.first ^ first) | (entry.second ^ second) | (entry.length ^ length)
        if not differences:
            copy = address_of(text) + entry.start
            for place in range(_KEY, length, WORD):
                offset = min(place, length - WORD)
                differences |= read(copy + offset, np.int64) ^ read(address + offset, np.int64)
        if not differences:
            return table[slot]
        slot = (slot + 1) & (_SLOTS - 1)

    number = used[_ENTRIES]
    start = used[_BYTES]
    if number == len(entries) or start + length > len(text):
        return NO_ROOM
    entry = entries[number]
    entry.first = first
    entry.second = second
    entry.length = length
    entry.start = start
    for place in range(length):
        text[start + place] = read(address + place, np.uint8)
    table[slot] = number
    used[_ENTRIES] = number + 1
    used[_BYTES] = start + length
    return number


@inlined
def _locate(
    place: int, size: int, places_end: int, data: int, data_end: int, buffers: Integers
) -> tuple[int, int, int]:
    """The address and length of the string whose offset or view is at `place`, and the end of its buffer."""
    if size == 4:
        start = read(place, np.int32)
        return data + start, read(place + 4, np.int32) - start, data_end
    if size == 8:
        start = read(place, np.int64)
        return data + start, read(place + 8, np.int64) - start, data_end
    length = np.int64(read(place, np.int32))
    if length <= _LONGEST_IN_VIEW:
        return place + _VIEW_TEXT, int(length), places_end
    limits = window(buffers, 2 * np.int64(read(place + _VIEW_BUFFER, np.int32)), 2)
    return limits[0] + read(place + _VIEW_PLACE, np.int32), int(length), limits[1]


@kernel
def number_texts(
    places: int,
    size: int,
    buffers: Integers,
    validity: int,
    first_bit: int,
    entries: Records,
    text: np.ndarray,
    offsets: np.ndarray,
    codes: np.ndarray,
) -> int:
    """Write each row's number to codes (rows,), and the distinct strings to `text`. Returns their count, or NO_ROOM.

    places: the address of the first row's offset or view, which is `size` bytes long.
    buffers: (data buffers, 2), where each starts and ends. validity: the null bitmap's address, or 0.
    entries: at most MOST_DISTINCT of ENTRY. offsets: one more, for where each string starts in `text`.
    """
    table = scratch(_SLOTS, np.int16)
    for slot in range(_SLOTS):
        table[slot] = _EMPTY
    masks = scratch(_MASKS, np.int64)
    for index in range(_MASKS):  # for the length index // 2, the bytes of the word index % 2 that are in the string
        half_bits = 4 * max(0, min((index >> 1) - WORD * (index & 1), WORD))
        masks[index] = (1 << half_bits << half_bits) - 1  # one shift by 64 would be undefined
    used = scratch(2, np.int64)
    used[_ENTRIES] = used[_BYTES] = 0

    data = buffers[0, 0]
    data_end = buffers[0, 1]
    places_end = places + len(codes) * size
    for row in range(len(codes)):
        bit = first_bit + row
        if validity and not (read(validity + (bit >> 3), np.uint8) >> (bit & 7)) & 1:
            codes[row] = 0
            continue
        address, length, end = _locate(places + row * size, size, places_end, data, data_end, buffers)
        if length <= _KEY and address + _KEY <= end:
            # The usual case: a short string that has been seen, and lies in the first slot tried.
            pair = window(masks, 2 * length, 2)
            first = read(address, np.int64) & pair[0]
            second = read(address + WORD, np.int64) & pair[1]
            code = table[np.uint64(_slot_for(first, second, length))]
            if code >= 0:
                entry = entries[np.uint64(code)]
                if not (entry.first ^ first) | (entry.second ^ second) | (entry.length ^ length):
                    codes[row] = code
                    continue
        codes[row] = _find_or_add(address, length, table, entries, text, used)
        if codes[row] == NO_ROOM:
            return NO_ROOM

    distinct = used[_ENTRIES]
    for number in range(distinct):
        offsets[number] = entries[number].start
    offsets[distinct] = used[_BYTES]
    return distinct
