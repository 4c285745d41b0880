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

    starts: (columns + 1,). context: (rows,), below `contexts`; usually the class.
    counts: (codes of all columns, contexts), under 2**32 cells a column.
    Unless `weights` is empty, they are summed in `weighted`, which has the shape of `counts`.
    """
    buffer = scratch(PANEL, np.float64)
    tiles = scratch(LANES, np.int64)
    ahead = scratch(TILE, np.int64)
    cells = scratch(TILE, np.uint32)  # each row's code, and then its cell in the column's table
    width = np.uint32(contexts)
    for start in range(0, len(context), TILE):
        rows = min(TILE, len(context) - start)
        groups = rows >> 3  # of eight rows, with one prefetch each
        tile_context = window(context, start, rows)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            plan_prefetch(panel, first, start, rows, ahead)
            for lane in range(len(panel)):
                codes_of(panel[lane], tiles[lane], start, rows, cells)
                for row in range(rows):
                    cells[row] = cells[row] * width + tile_context[row]

                offset = starts[first + lane] * contexts
                size = starts[first + lane + 1] * contexts - offset
                table = window(counts, offset, size)
                for group in range(groups):
                    prefetch(ahead[np.uint64(lane * groups + group)])
                    group_cells = window(cells, group * LANES, LANES)
                    for row in range(LANES):
                        table[group_cells[row]] += 1
                for row in range(groups * LANES, rows):
                    table[cells[row]] += 1

                if len(weights):
                    weighted_table = window(weighted, offset, size)
                    tile_weights = window(weights, start, rows)
                    for row in range(rows):
                        weighted_table[cells[row]] += tile_weights[row]
