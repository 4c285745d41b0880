"""Count discrete columns against the class."""

import numpy as np

from .arrays import Codes, Floats, Integers
from .columns import (
    PANEL,
    TILE,
    Columns,
    plan_prefetch,
    slots_of,
    stage_panel,
)
from .compiling import kernel
from .memory import prefetch, scratch, window
from .vectors import LANES


@kernel
def count_slots(
    columns: Columns,
    starts: Integers,
    context: Codes,
    contexts: int,
    weights: Floats,
    counts: Integers,
    weighted: Floats,
) -> None:
    """Count the rows of each column j at counts[starts[j] + slot, context[row]].

    starts: (columns + 1,). context: (rows,), below `contexts`.
    counts: (slots of all columns, contexts), under 2**32 cells a column.
    Unless `weights` is empty, they are summed in `weighted`, which has the shape of `counts`.
    """
    buffer, tiles, slots = scratch(PANEL, np.float64), scratch(LANES, np.int64), scratch(TILE, np.uint32)
    ahead, width = scratch(TILE, np.int64), np.uint32(contexts)
    for start in range(0, len(context), TILE):
        rows = min(TILE, len(context) - start)
        tile = window(context, start, rows)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            plan_prefetch(panel, first, start, rows, ahead)
            for lane in range(len(panel)):
                slots_of(panel[lane], tiles[lane], start, rows, slots)
                for row in range(rows):
                    slots[row] = slots[row] * width + tile[row]
                offset = starts[first + lane] * contexts
                cells = starts[first + lane + 1] * contexts - offset
                table, groups = window(counts, offset, cells), rows >> 3
                for group in range(groups):
                    prefetch(ahead[np.uint64(lane * groups + group)])
                    for row in range(LANES):
                        table[window(slots, group * LANES, LANES)[row]] += 1
                for row in range(groups * LANES, rows):
                    table[slots[row]] += 1
                if len(weights):
                    for row in range(rows):
                        window(weighted, offset, cells)[slots[row]] += window(weights, start, rows)[row]
