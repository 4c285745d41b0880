"""Send rows down a decision tree."""

import numpy as np

from ..arrays import Codes, Floats, Integers, Records, records
from ..columns.layout import MISSING, UNKNOWN, Columns
from ..columns.tallies import TALLIES, Tally, tally_numbers
from ..columns.tiles import PANEL, TILE, codes_of, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import kernel
from ..simd.memory import address_of, array_at, prefetch, read, scratch, window
from ..simd.vectors import LANES, load, splat, total

NODE = records(
    "numbers",  # the column whose number it compares, or any
    "codes",  # the column whose code it reads, or the number of columns for none
    "branches",  # where its branches start
    floats=("threshold",),  # NaN unless it compares
)
GAP, ABOVE, UP_TO = range(3)  # the branches of a comparison
_AHEAD = 4 * TILE


@kernel
def descend_tree(
    columns: Columns,
    discrete: int,
    ranges: Floats,
    nodes: Records,
    branches: np.ndarray,
    scores: Floats,
    labels: Codes,
    length: int,
    place: int,
    work: Floats,
    addresses: Integers,
    out: Floats,
    best: Codes,
    tallies: Integers,
) -> None:
    """Write each row's leaf's scores (leaves, classes) and label, from `place` on. `out` may have no rows.

    The first `discrete` columns are read as codes. ranges: (columns, 2), of training. branches: a later node, or
    ~leaf. work: zeros (columns + 1, TILE). addresses: scratch (columns + 1,).
    All rows of a tile take one step together, so that no step waits on the last, and nothing is mispredicted.
    """
    buffer, tiles = scratch(PANEL, np.float64), scratch(LANES, np.int64)
    at, active = scratch(TILE, np.int32), scratch(TILE, np.uint32)
    ahead = window(scratch(_AHEAD, np.int64), 0, min(4, (len(columns) + LANES - 1) // LANES) * TILE)
    for index in range(len(addresses)):
        addresses[index] = address_of(work) + 8 * TILE * index
    for start in range(0, length, TILE):
        rows = min(TILE, length - start)
        width = width_of(rows)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            plan_prefetch(panel, first, start, rows, window(ahead, min(first // LANES, 3) * TILE, TILE))
            for index in range(first, first + len(panel)):
                own, tally, tile = (
                    window(work, index * TILE, TILE),
                    window(tallies, index * TALLIES, TALLIES),
                    tiles[index - first],
                )
                if index < discrete:
                    codes, gaps, unseen = (
                        array_at(address_of(own), TILE, np.uint32),
                        splat(np.uint32(0)),
                        splat(np.uint32(0)),
                    )
                    codes_of(columns[index], tile, start, rows, codes)
                    for row in range(0, width, LANES):
                        gaps += load(codes, row) == MISSING
                        unseen += load(codes, row) == UNKNOWN
                    tally[Tally.MISSING] += total(gaps) - (width - rows)
                    tally[Tally.UNSEEN] += total(unseen)
                    continue
                addresses[index] = numbers_of(columns[index], tile, start, rows, own)
                numbers = array_at(addresses[index], width, np.float64)
                tally_numbers(numbers, rows, ranges[index, 0], ranges[index, 1], tally)
                if 0 <= addresses[index] - address_of(buffer) < 8 * PANEL:  # the next panel will overwrite it
                    for row in range(width):
                        own[row] = numbers[row]
                    addresses[index] = address_of(own)
        for row in range(rows):
            at[row], active[row] = 0, row
        count, fetched = rows, 0
        while count:
            kept = 0
            for index in range(count):
                row = active[index]
                node = nodes[np.uint32(at[row])]
                number = read(addresses[np.uint64(node.numbers)] + 8 * np.int64(row), np.float64)
                code = np.int64(read(address_of(work) + 8 * TILE * node.codes + 4 * np.int64(row), np.uint32))
                at[row] = branches[
                    np.uint64(
                        node.branches + code + ABOVE * (number > node.threshold) + UP_TO * (number <= node.threshold)
                    )
                ]
            for index in range(count):  # apart from the steps, which would otherwise wait on these stores
                row = active[index]
                active[np.uint64(kept)], kept = row, kept + (at[row] >= 0)
            for line in range(fetched, min(fetched + TILE, len(ahead))):
                prefetch(ahead[np.uint64(line)])
            count, fetched = kept, fetched + TILE
        for row in range(rows):
            window(best, place + start, rows)[row] = labels[np.uint32(~at[row])]
        for label in range(len(out) * (out.shape[1] > 0)):
            into = window(out, label * out.shape[1] + place + start, rows)
            for row in range(rows):
                into[row] = scores[np.uint32(~at[row]), label]
