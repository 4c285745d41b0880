"""Write whole columns out, as codes or as numbers."""

import numpy as np

from ..arrays import Codes, Floats
from ..compiling import kernel
from ..simd.memory import array_at, prefetch, scratch, window
from ..simd.vectors import LANES, load, store
from .binning import bin_tile
from .layout import Columns
from .tiles import PANEL, TILE, codes_of, numbers_of, stage_panel

_STRETCH = 32 * TILE  # rows of one panel at a time, since the hardware can prefetch only a few streams


@kernel
def encode(columns: Columns, out: np.ndarray) -> None:
    """Write each cell's code to out (columns, rows)."""
    buffer, tiles, codes = scratch(PANEL, np.float64), scratch(LANES, np.int64), scratch(TILE, np.uint32)
    length = out.shape[1]
    for stretch in range(0, length, _STRETCH):
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            for start in range(stretch, min(stretch + _STRETCH, length), TILE):
                rows = min(TILE, length - start)
                stage_panel(panel, start, rows, buffer, tiles)
                for lane in range(len(panel)):
                    codes_of(panel[lane], tiles[lane], start, rows, codes)
                    target = window(out, (first + lane) * length + start, rows)
                    for row in range(rows & -LANES, rows):
                        target[row] = codes[row]
                    for row in range(0, rows & -LANES, LANES):
                        store(target, row, load(codes, row))


@kernel
def encode_bins(column: Columns, cuts: Floats, out: Codes) -> int:
    """Write the code of each cell of one column among the bins, and count the infinities."""
    buffer, tiles, codes = scratch(PANEL, np.float64), scratch(LANES, np.int64), scratch(TILE, np.uint32)
    spare, infinite = scratch(TILE, np.float64), 0
    for start in range(0, len(out), TILE):
        rows = min(TILE, len(out) - start)
        numbers = array_at(bin_tile(column, start, rows, cuts, buffer, tiles, spare, codes), rows, np.float64)
        for row in range(rows):
            window(out, start, rows)[row] = codes[row]
            infinite += abs(numbers[row]) == np.inf
    return infinite


@kernel
def copy_numbers(columns: Columns, out: Floats) -> None:
    """Write each cell to out (columns, rows), with NaN for a gap."""
    buffer, tiles, spare = scratch(PANEL, np.float64), scratch(LANES, np.int64), scratch(TILE, np.float64)
    length = out.shape[1]
    for start in range(0, length, TILE):
        rows = min(TILE, length - start)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            for lane in range(len(panel)):
                for row in range(start + TILE + lane, start + 2 * TILE, len(panel)):
                    prefetch(panel[len(panel) - 1].address + row * panel[0].stride)
                numbers = array_at(numbers_of(panel[lane], tiles[lane], start, rows, spare), rows, np.float64)
                target = window(out, (first + lane) * length + start, rows)
                for row in range(rows):
                    target[row] = numbers[row]
