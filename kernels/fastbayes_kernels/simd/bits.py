"""Sets of small numbers as the bits of 64-bit words, and operations on 32 bytes at once."""

from ..arrays import Integers
from ..compiling import subroutine
from .chosen import implementation_of

_chosen = implementation_of("bits")

count_bits = _chosen.count_bits
lowest_bit = _chosen.lowest_bit
highest_bit = _chosen.highest_bit
top_bits = _chosen.top_bits
select_bytes = _chosen.select_bytes


@subroutine
def list_bits(words: Integers, out: Integers) -> int:
    """Write the members of a set to `out` in order, and count them. words: (largest member // 64 + 1,)."""
    count = 0
    for place in range(len(words)):
        word = words[place]
        while word:
            out[count] = 64 * place + lowest_bit(word)
            word &= word - 1  # clears the lowest set bit
            count += 1
    return count
