"""Count discrete columns against the class."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.layout import Columns
from ..columns.tiles import PANEL, TILE, codes_of, plan_prefetch, stage_panel
from ..compiling import kernel
from ..simd.memory import prefetch, scratch, window
from ..simd.vectors import LANES


@kernel
def count_codes(
    columns: Columns,
    starts: Integers,
    context: Codes,
    contexts: int,
    weights: Floats,
    counts: Integers,
    weighted: Floats,
) -> None:
    """Count the rows of each column j at counts[starts[j] + code, context[row]].

    starts: (columns + 1,). context: (rows,), below `contexts`.
    counts: (codes of all columns, contexts), under 2**32 cells a column.
    Unless `weights` is empty, they are summed in `weighted`, which has the shape of `counts`.
    """
    buffer, tiles, codes = scratch(PANEL, np.float64), scratch(LANES, np.int64), scratch(TILE, np.uint32)
    ahead, width = scratch(TILE, np.int64), np.uint32(contexts)
    for start in range(0, len(context), TILE):
        rows = min(TILE, len(context) - start)
        tile = window(context, start, rows)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            plan_prefetch(panel, first, start, rows, ahead)
            for lane in range(len(panel)):
                codes_of(panel[lane], tiles[lane], start, rows, codes)
                for row in range(rows):
                    codes[row] = codes[row] * width + tile[row]
                offset = starts[first + lane] * contexts
                cells = starts[first + lane + 1] * contexts - offset
                table, groups = window(counts, offset, cells), rows >> 3
                for group in range(groups):
                    prefetch(ahead[np.uint64(lane * groups + group)])
                    for row in range(LANES):
                        table[window(codes, group * LANES, LANES)[row]] += 1
                for row in range(groups * LANES, rows):
                    table[codes[row]] += 1
                if len(weights):
                    for row in range(rows):
                        window(weighted, offset, cells)[codes[row]] += window(weights, start, rows)[row]
