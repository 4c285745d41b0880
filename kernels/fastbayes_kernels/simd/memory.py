"""Raw memory for kernels: scratch on the stack, reads by address, and prefetching."""

from ..arrays import CACHE_LINE as CACHE_LINE
from .chosen import implementation_of

_chosen = implementation_of("memory")

scratch = _chosen.scratch
array_at = _chosen.array_at
address_of = _chosen.address_of
read = _chosen.read
bits_of = _chosen.bits_of
prefetch = _chosen.prefetch
window = _chosen.window
