"""Send rows down a decision tree."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import CACHE_LINE, WORD, Codes, Floats, Integers, Records, records
from ..columns.layout import Columns
from ..columns.tallies import TALLIES, tally_codes, tally_numbers
from ..columns.tiles import PANEL, TILE, codes_of, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import kernel, subroutine
from ..simd.memory import address_of, array_at, prefetch, read, scratch, window
from ..simd.vectors import LANES
from .normalising import Form, Output

# Every node both compares a number and reads a code, so that no row has to ask which kind of node it is at.
# The part that a node does not need reads the column after the last, which is all zeros.
SPLIT = records(
    "number_column",
    "code_column",
    "first_branch",
    floats=("threshold",),  # NaN for a node that reads a code
)
_CODE_BYTES = 4
_PREFETCHED_PANELS = 4
_PREFETCHED_LINES = _PREFETCHED_PANELS * TILE


class ThresholdBranch(IntEnum):
    """The branches of a node that compares a number with its threshold. Other nodes have one for each code."""

    MISSING = 0
    ABOVE = 1
    UP_TO = 2


class PackedTree(NamedTuple):
    splits: Records  # a SPLIT for each inner node, with the root first
    branches: NDArray[np.int32]  # each leads to a later node, or to the leaf ~branch if it is negative
    probabilities: Floats  # (leaves, classes)
    log_probabilities: Floats
    labels: Codes  # (leaves,)
    coded_columns: int  # the first so many are read as codes, and the rest as numbers
    ranges: Floats  # (columns, 2), of training


def work_size(columns: int) -> int:
    """How many floats of scratch `descend_tree` needs: a tile and an address for each column and one more."""
    return (columns + 1) * (TILE + 1) + CACHE_LINE // WORD


@subroutine
def _read_tile(
    columns: Columns,
    tree: PackedTree,
    start: int,
    rows: int,
    cells: Floats,
    addresses: Integers,
    ahead: Integers,
    tallies: Integers,
) -> None:
    """Read and tally one tile of every column, and list in `ahead` the cache lines that a later tile needs.

    cells: (columns, TILE). A column's codes go there. Its numbers may stay where they are, so `addresses` says where.
    """
    buffer = scratch(PANEL, np.float64)
    tiles = scratch(LANES, np.int64)
    width = width_of(rows)
    for first in range(0, len(columns), LANES):
        panel = window(columns, first, min(LANES, len(columns) - first))
        stage_panel(panel, start, rows, buffer, tiles)
        panel_ahead = window(ahead, min(first // LANES, _PREFETCHED_PANELS - 1) * TILE, TILE)
        plan_prefetch(panel, first, start, rows, panel_ahead)
        for lane in range(len(panel)):
            index = first + lane
            column_cells = window(cells, index * TILE, TILE)
            tally = window(tallies, index * TALLIES, TALLIES)
            if index < tree.coded_columns:
                codes = array_at(address_of(column_cells), width, np.uint32)
                codes_of(panel[lane], tiles[lane], start, rows, codes)
                tally_codes(codes, rows, tally)
                continue
            addresses[index] = numbers_of(panel[lane], tiles[lane], start, rows, column_cells)
            numbers = array_at(addresses[index], width, np.float64)
            tally_numbers(numbers, rows, tree.ranges[index, 0], tree.ranges[index, 1], tally)
            if 0 <= addresses[index] - address_of(buffer) < WORD * PANEL:  # the buffer does not outlast this panel
                for row in range(width):
                    column_cells[row] = numbers[row]
                addresses[index] = address_of(column_cells)


@kernel
def descend_tree(
    columns: Columns, length: int, tree: PackedTree, work: Floats, output: Output, tallies: Integers
) -> None:
    """Score `length` rows into the output, and add to the tallies. work: zeros, of `work_size`.

    All rows of a tile take one step together, so that no step waits on the last, and nothing is mispredicted.
    """
    aligned = -address_of(work) % CACHE_LINE // WORD
    cells = window(work, aligned, (len(columns) + 1) * TILE)
    addresses = array_at(address_of(cells) + WORD * len(cells), len(columns) + 1, np.int64)
    for index in range(len(addresses)):
        addresses[index] = address_of(cells) + WORD * TILE * index
    panels = min(_PREFETCHED_PANELS, (len(columns) + LANES - 1) // LANES)
    ahead = window(scratch(_PREFETCHED_LINES, np.int64), 0, panels * TILE)
    reached = scratch(TILE, np.int32)  # each row's node, or ~leaf
    active = scratch(TILE, np.uint32)  # the rows that are not at a leaf
    leaf_scores = tree.probabilities if output.form == Form.PROBABILITIES else tree.log_probabilities

    for start in range(0, length, TILE):
        rows = min(TILE, length - start)
        _read_tile(columns, tree, start, rows, cells, addresses, ahead, tallies)
        for row in range(rows):
            reached[row] = 0
            active[row] = row
        active_rows = rows
        fetched = 0
        while active_rows:
            for index in range(active_rows):
                row = active[index]
                split = tree.splits[np.uint32(reached[row])]
                number = read(addresses[np.uint64(split.number_column)] + WORD * np.int64(row), np.float64)
                codes_address = address_of(cells) + WORD * TILE * split.code_column
                code = np.int64(read(codes_address + _CODE_BYTES * np.int64(row), np.uint32))
                # Arithmetic, since the processor could not predict an `if`. With NaN both are zero.
                is_above = np.int64(number > split.threshold)
                is_up_to = np.int64(number <= split.threshold)
                branch = code + ThresholdBranch.ABOVE.value * is_above + ThresholdBranch.UP_TO.value * is_up_to
                reached[row] = tree.branches[np.uint64(split.first_branch + branch)]
            kept = 0
            for index in range(active_rows):  # apart from the steps, which would otherwise wait on these stores
                row = active[index]
                active[np.uint64(kept)] = row
                kept += reached[row] >= 0
            active_rows = kept
            for line in range(fetched, min(fetched + TILE, len(ahead))):
                prefetch(ahead[np.uint64(line)])
            fetched += TILE

        first = output.start + start
        best = window(output.best, first, rows)
        for row in range(rows):
            best[row] = tree.labels[np.uint32(~reached[row])]
        if output.form == Form.BEST_ONLY:
            continue
        classes, all_rows = output.scores.shape
        for label in range(classes):
            scores = window(output.scores, label * all_rows + first, rows)
            for row in range(rows):
                scores[row] = leaf_scores[np.uint32(~reached[row]), label]
