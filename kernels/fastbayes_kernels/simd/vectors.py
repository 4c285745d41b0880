"""Eight numbers as one value.

Vectors take arithmetic and comparison operators, with a vector of the same type, a mask or a number on the right. A
number takes the vector's type, integers wrap around, and `>>` shifts zeros in. A comparison gives a mask, for `where`;
added to a vector, a mask counts as ones and zeros. Loads and stores index a contiguous array as if it were flat.
"""

from typing import Any

from .chosen import implementation_of
from .sizes import LANES as LANES

Vector = Any  # for annotations: vectors exist only inside kernels

_chosen = implementation_of("vectors")

splat = _chosen.splat
convert = _chosen.convert
load = _chosen.load
store = _chosen.store
transpose = _chosen.transpose
where = _chosen.where
pick = _chosen.pick
mask_of = _chosen.mask_of
bits_where = _chosen.bits_where
count_lanes = _chosen.count_lanes
total = _chosen.total
