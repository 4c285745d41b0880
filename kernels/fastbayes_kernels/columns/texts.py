"""Number the distinct strings of an Arrow array, in the order in which they first occur.

Categories are mostly short, so a string's first 16 bytes are its key, and are compared as two words without a branch
on its length. That is several times faster than a general hash table.
"""

import numpy as np

from ..arrays import Integers, Records, records
from ..compiling import kernel, subroutine
from ..simd.memory import address_of, read, scratch, window

ENTRY = records("first", "second", "length", "start")
VIEW = 16  # bytes; up to _INLINE of a string lie in its view, and longer ones in a buffer
_INLINE, _KEY = 12, 16
_MASKS = 2 * (_KEY + 1)
_SLOT_BITS = 14
_SLOTS = 2**_SLOT_BITS
MOST_DISTINCT = _SLOTS // 4
_MIX, _REMIX = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


@subroutine
def _word(address: int, count: int) -> int:
    """The next `count` bytes, or eight at most."""
    if count >= 8:
        return read(address, np.int64)
    word = 0
    for at in range(count):
        word |= int(np.int64(read(address + at, np.uint8))) << 8 * at
    return word


@subroutine
def _slot_for(first: int, second: int, rest: int) -> int:
    return (first + rest) * _MIX + (second ^ first >> 32) * _REMIX >> 64 - _SLOT_BITS & _SLOTS - 1


@subroutine
def _find(address: int, length: int, table: np.ndarray, entries: Records, text: np.ndarray, used: Integers) -> int:
    """Any string's number, which is the next one if it is new; or -1 without room. used: of entries, and of text."""
    first, second, rest = _word(address, length), _word(address + 8, length - 8), length
    for at in range(_KEY, length, 8):  # the last word overlaps the one before
        rest = ((rest ^ rest >> 32) + read(address + min(at, length - 8), np.int64)) * _MIX
    slot = _slot_for(first, second, rest)
    while table[slot] >= 0:
        entry = entries[table[slot]]
        differs = entry.first ^ first | entry.second ^ second | entry.length ^ length
        for at in range(_KEY, length * (differs == 0), 8):
            last = min(at, length - 8)
            differs |= read(address_of(text) + entry.start + last, np.int64) ^ read(address + last, np.int64)
        if not differs:
            return table[slot]
        slot = slot + 1 & _SLOTS - 1
    count, start = used[0], used[1]
    if count == len(entries) or start + length > len(text):
        return -1
    entry = entries[count]
    entry.first, entry.second, entry.length, entry.start = first, second, length, start
    for at in range(length):
        text[start + at] = read(address + at, np.uint8)
    table[slot], used[0], used[1] = count, count + 1, start + length
    return count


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
    """Write each row's number to `codes`, and the distinct strings to `text`. Returns their count, or -1 without room.

    places: the address of the first row's offset or view, which is `size` bytes long.
    buffers: (data buffers, 2), where each starts and ends. validity: the null bitmap's address, or 0.
    entries: at most MOST_DISTINCT of ENTRY. offsets: one more, for where each string starts in `text`.
    """
    table, masks, used = scratch(_SLOTS, np.int16), scratch(_MASKS, np.int64), scratch(2, np.int64)
    for slot in range(_SLOTS):
        table[slot] = -1
    for at in range(_MASKS):  # the two masks for each length
        bits = 4 * max(0, min((at >> 1) - 8 * (at & 1), 8))
        masks[at] = (1 << bits << bits) - 1
    used[0] = used[1] = 0
    data, data_end = buffers[0, 0], buffers[0, 1]
    for row in range(len(codes)):
        if validity and not read(validity + (first_bit + row >> 3), np.uint8) >> (first_bit + row & 7) & 1:
            codes[row] = 0
            continue
        place, end = places + row * size, data_end
        if size == 4:
            address, length = data + read(place, np.int32), read(place + 4, np.int32) - read(place, np.int32)
        elif size == 8:
            address, length = data + read(place, np.int64), read(place + 8, np.int64) - read(place, np.int64)
        elif read(place, np.int32) <= _INLINE:
            address, length, end = place + 4, read(place, np.int32), places + len(codes) * size
        else:
            own = window(buffers, 2 * np.int64(read(place + 8, np.int32)), 2)
            address, length, end = own[0] + read(place + 12, np.int32), read(place, np.int32), own[1]
        if length <= _KEY and address + _KEY <= end:
            pair = window(masks, 2 * length, 2)
            first, second = read(address, np.int64) & pair[0], read(address + 8, np.int64) & pair[1]
            code = table[np.uint64(_slot_for(first, second, length))]
            if code >= 0:
                entry = entries[np.uint64(code)]
                if not entry.first ^ first | entry.second ^ second | entry.length ^ length:
                    codes[row] = code
                    continue
        codes[row] = _find(address, length, table, entries, text, used)
        if codes[row] < 0:
            return -1
    for at in range(used[0] + 1):
        offsets[at] = entries[at].start if at < used[0] else used[1]
    return used[0]
