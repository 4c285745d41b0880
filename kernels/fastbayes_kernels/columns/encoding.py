"""Write whole columns out, as codes or as numbers."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..compiling import kernel
from ..simd.memory import array_at, prefetch, scratch, window
from ..simd.vectors import LANES, load, store
from .binning import bin_tile
from .layout import Columns
from .tallies import TALLIES, tally_codes, tally_numbers
from .tiles import PANEL, TILE, codes_of, numbers_of, stage_panel, width_of

_STRETCH = 32 * TILE  # rows of one panel at a time, since the hardware can prefetch only a few streams


@kernel
def encode(columns: Columns, out: np.ndarray, tallies: Integers) -> None:
    """Write each cell's code to out (columns, rows), and add to tallies (columns, TALLIES)."""
    buffer = scratch(PANEL, np.float64)
    tiles = scratch(LANES, np.int64)
    codes = scratch(TILE, np.uint32)
    length = out.shape[1]
    for stretch in range(0, length, _STRETCH):
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            for start in range(stretch, min(stretch + _STRETCH, length), TILE):
                rows = min(TILE, length - start)
                in_vectors = rows - rows % LANES
                stage_panel(panel, start, rows, buffer, tiles)
                for lane in range(len(panel)):
                    codes_of(panel[lane], tiles[lane], start, rows, codes)
                    tally_codes(
                        window(codes, 0, width_of(rows)), rows, window(tallies, (first + lane) * TALLIES, TALLIES)
                    )
                    target = window(out, (first + lane) * length + start, rows)
                    for row in range(0, in_vectors, LANES):
                        store(target, row, load(codes, row))
                    for row in range(in_vectors, rows):
                        target[row] = codes[row]


@kernel
def encode_bins(column: Columns, cuts: Floats, low: float, high: float, out: Codes, tally: Integers) -> None:
    """Write the code of each cell of one column among the bins to out (rows,), and add to its tally (TALLIES,)."""
    buffer = scratch(PANEL, np.float64)
    tiles = scratch(LANES, np.int64)
    codes = scratch(TILE, np.uint32)
    spare = scratch(TILE, np.float64)
    for start in range(0, len(out), TILE):
        rows = min(TILE, len(out) - start)
        address = bin_tile(column, start, rows, cuts, buffer, tiles, spare, codes)
        tally_numbers(array_at(address, width_of(rows), np.float64), rows, low, high, tally)
        target = window(out, start, rows)
        for row in range(rows):
            target[row] = codes[row]


@kernel
def copy_numbers(columns: Columns, out: Floats) -> None:
    """Write each cell to out (columns, rows), with NaN for a missing value."""
    buffer = scratch(PANEL, np.float64)
    tiles = scratch(LANES, np.int64)
    spare = scratch(TILE, np.float64)
    length = out.shape[1]
    for start in range(0, length, TILE):
        rows = min(TILE, length - start)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            for lane in range(len(panel)):
                for row in range(start + TILE + lane, start + 2 * TILE, len(panel)):
                    prefetch(panel[len(panel) - 1].address + row * panel[0].stride)
                address = numbers_of(panel[lane], tiles[lane], start, rows, spare)
                numbers = array_at(address, rows, np.float64)
                target = window(out, (first + lane) * length + start, rows)
                for row in range(rows):
                    target[row] = numbers[row]
