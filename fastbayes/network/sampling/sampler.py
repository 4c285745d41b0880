"""What every sampling method needs of a network and of its caller."""

import numpy as np

from fastbayes_kernels.sampling.drawing import CELLS, COMPARED, UNGUIDED, Guide, States, make_guide

from ..definition import Definition

_MOST_GUIDED_ROWS = 2**18  # 64 MiB of guide tables, given to the smallest tables first
_MOST_COMPARED = 32  # thresholds in a table, up to which it needs no guide
_CHUNK_DRAWS = 2**22  # a few milliseconds of work


def chunk_samples(variables: int) -> int:
    """How many samples of this many variables make one task for a thread."""
    return max(1024, min(2**18, _CHUNK_DRAWS // max(1, variables)) & -1024)


class Sampler:
    def __init__(self, definition: Definition) -> None:
        self.definition, sizes = definition, np.array(definition.sizes)
        self.dtype = np.int8 if sizes.max() <= 127 else np.int32
        rows = np.array([table.size for table in definition.tables]) // sizes
        order = np.argsort(np.where(sizes <= 127, rows, _MOST_GUIDED_ROWS + 1), kind="stable")
        order = order[(rows[order].cumsum() <= _MOST_GUIDED_ROWS) & (sizes[order] <= 127)]
        starts = np.where((rows * (sizes - 1) <= _MOST_COMPARED) & (sizes > 1), COMPARED, UNGUIDED)
        order = order[starts[order] == UNGUIDED]
        starts[order] = (rows[order].cumsum() - rows[order]) * CELLS
        cells = np.empty(rows[order].sum() * CELLS, np.uint8)
        self.guide = Guide(np.empty(len(definition.packed.tables)), cells, starts)
        make_guide(definition.packed, self.guide)

    def empty_states(self, samples: int) -> States:
        """Rows are a little longer than asked, so that they fall in different cache sets."""
        return np.empty((len(self.definition.names), -(-samples // 128) * 128 + 64), self.dtype)
