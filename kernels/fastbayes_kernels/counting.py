"""Count discrete columns against the class, or write out their slots."""

import numpy as np

from .arrays import Codes, Floats, Integers
from .columns import (
    PANEL,
    TILE,
    Columns,
    bin_tile,
    plan_prefetch,
    slots_of,
    stage_panel,
)
from .compiling import kernel
from .memory import array_at, prefetch, scratch, window
from .vectors import LANES, load, store

_STRETCH = 32 * TILE  # rows of one panel at a time, since the hardware can prefetch only a few streams


@kernel
def encode(columns: Columns, out: np.ndarray) -> None:
    """Write each cell's slot to out (columns, rows)."""
    buffer, tiles, slots = scratch(PANEL, np.float64), scratch(LANES, np.int64), scratch(TILE, np.uint32)
    length = out.shape[1]
    for stretch in range(0, length, _STRETCH):
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            for start in range(stretch, min(stretch + _STRETCH, length), TILE):
                rows = min(TILE, length - start)
                stage_panel(panel, start, rows, buffer, tiles)
                for lane in range(len(panel)):
                    slots_of(panel[lane], tiles[lane], start, rows, slots)
                    target = window(out, (first + lane) * length + start, rows)
                    for row in range(rows & -LANES, rows):
                        target[row] = slots[row]
                    for row in range(0, rows & -LANES, LANES):
                        store(target, row, load(slots, row))


@kernel
def encode_bins(column: Columns, cuts: Floats, out: Codes) -> int:
    """Write the slot of each cell of one column among the bins, and count the infinities."""
    buffer, tiles, slots = scratch(PANEL, np.float64), scratch(LANES, np.int64), scratch(TILE, np.uint32)
    spare, infinite = scratch(TILE, np.float64), 0
    for start in range(0, len(out), TILE):
        rows = min(TILE, len(out) - start)
        numbers = array_at(bin_tile(column, start, rows, cuts, buffer, tiles, spare, slots), rows, np.float64)
        for row in range(rows):
            window(out, start, rows)[row] = slots[row]
            infinite += abs(numbers[row]) == np.inf
    return infinite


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
