"""Check the quotes of a large text at the speed of reading it, with one bit for each byte.

A byte is within quotes if an odd number of them come before it, which a few shifts of whole words find for all bytes
at once. Listing the places of the quotes takes about twice as long.
"""

from collections.abc import Iterator

import numpy as np

_SLICE = 2**18
_WORD = np.dtype("<u8")
_ALL_SET = np.iinfo(np.uint64).max


class QuoteMasks:
    """Of some whole lines. Bit i of a mask stands for byte i."""

    def __init__(self, text: np.ndarray, separators: bytes, quote: bytes, line_ends: bytes) -> None:
        quotes = _where(text, quote)
        self.line_ends = _where(text, line_ends)
        self.quoted = _running_parity(quotes)  # from each opening quote up to its closing one
        self._opening = quotes & self.quoted
        self._closing = quotes & ~self.quoted
        self._ordinary = ~(quotes | self.line_ends | _where(text, separators))
        self._ordinary[-1] &= np.uint64((1 << len(text) % 64) - 1)  # the bits past the end stand for nothing

    @property
    def are_strict(self) -> bool:
        """Whether quotes open only at the start of a cell and close only at its end, or are doubled."""
        opens_late = self._opening & _after(self._ordinary)
        closes_early = _after(self._closing) & self._ordinary
        return not opens_late.any() and not closes_early.any()

    @property
    def ends_in_quotes(self) -> bool:
        return bool(self.quoted[-1] >> 63)

    @property
    def has_quoted_line_end(self) -> bool:
        return bool((self.line_ends & self.quoted).any())

    def end_of_records(self) -> int:
        """The place after the last line end that is outside quotes."""
        ends = self.line_ends & ~self.quoted
        words = np.flatnonzero(ends)
        return 64 * int(words[-1]) + int(ends[words[-1]]).bit_length() if len(words) else 0


def in_slices(text: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each with its start. Flags for a whole chunk would be fresh memory, whose page faults outlast the work."""
    for start in range(0, len(text), _SLICE):
        yield start, text[start : start + _SLICE]


def _where(text: np.ndarray, characters: bytes) -> np.ndarray:
    mask = np.zeros(len(text) // 64 + 1, _WORD)
    packed = mask.view(np.uint8)
    for start, part in in_slices(text):
        flags = part == characters[0]
        for character in characters[1:]:
            flags |= part == character
        bits = np.packbits(flags, bitorder="little")
        packed[start // 8 : start // 8 + len(bits)] = bits
    return mask


def _running_parity(mask: np.ndarray) -> np.ndarray:
    """Set where an odd number of bits are, up to and including that one."""
    parity = mask.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        parity ^= parity << shift
    parity[1:] ^= np.bitwise_xor.accumulate(parity[:-1] >> 63) * np.uint64(_ALL_SET)
    return parity


def _after(mask: np.ndarray) -> np.ndarray:
    """Set where the byte before is."""
    moved = mask << 1
    moved[1:] |= mask[:-1] >> 63
    return moved
