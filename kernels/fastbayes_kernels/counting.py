"""Count discrete columns: against the class, or in a network's families."""

import numpy as np

from .arrays import Codes, Floats, Integers
from .columns import (
    FIRST_SLOT,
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
from .networks import Packed
from .vectors import LANES


@kernel
def encode(columns: Columns, out: np.ndarray) -> None:
    """Write each cell's slot to out (columns, rows)."""
    buffer, tiles, slots = scratch(PANEL, np.float64), scratch(LANES, np.int64), scratch(TILE, np.uint32)
    length = out.shape[1]
    for start in range(0, length, TILE):
        rows = min(TILE, length - start)
        for first in range(0, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            for lane in range(len(panel)):
                slots_of(panel[lane], tiles[lane], start, rows, slots)
                target = window(out, (first + lane) * length + start, rows)
                for row in range(rows):
                    target[row] = slots[row]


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


_STRETCH, _SPREAD_CELLS, _COPIES = 1024, 4096, 4


@kernel
def count_families(network: Packed, rows_of: Integers, slots: np.ndarray, weights: Floats, counts: Floats) -> None:
    """Add each row to each family that it has in full. counts: laid out like the tables.

    rows_of: each variable's row of slots, or -1. Neighbouring rows often share a cell, and would wait on each other,
    so a small table is counted in several copies.
    """
    places, copies, length = scratch(_STRETCH, np.uint32), scratch(_SPREAD_CELLS, np.uint32), slots.shape[1]
    for node in network.nodes:
        cells, present = network.members[node.first_member].stride, True
        cells *= network.nodes[network.members[node.first_member].variable].states
        for index in range(node.first_member, node.last_member):
            present &= rows_of[network.members[index].variable] >= 0
        table, spread = window(counts, node.table, cells), not len(weights) and (cells + 1) * _COPIES <= _SPREAD_CELLS
        for cell in range((cells + 1) * _COPIES * spread):
            copies[cell] = 0
        for start in range(0, length * present, _STRETCH):
            rows, gap = min(_STRETCH, length - start), np.uint32(cells)
            for row in range(_STRETCH):
                places[row] = 0 if row < rows else gap
            for index in range(node.first_member, node.last_member):
                own = window(slots, rows_of[network.members[index].variable] * length + start, rows)
                stride = np.uint32(network.members[index].stride)
                for row in range(rows):
                    place = np.uint32(places[row] + np.uint32(own[row] - FIRST_SLOT) * stride)
                    places[row] = min(place, gap) if own[row] else gap
            for row in range(0, rows * spread, _COPIES):
                for copy in range(_COPIES):
                    window(copies, copy * (cells + 1), cells + 1)[window(places, row, _COPIES)[copy]] += 1
            for row in range(rows * (not spread)):
                if places[row] < gap:
                    table[places[row]] += weights[start + row] if len(weights) else 1.0
        for copy in range(_COPIES * spread):
            for cell in range(cells):
                table[cell] += copies[copy * (cells + 1) + cell]
