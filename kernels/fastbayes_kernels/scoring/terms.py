"""Score rows by a sum of terms: rows of a table that are looked up, and Gaussians' logarithms."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.layout import Columns
from ..columns.tiles import BLOCK, TILE, width_of
from ..compiling import kernel, subroutine
from ..simd.memory import CACHE_LINE, address_of, scratch, window
from ..simd.vectors import LANES, load, store, transpose
from .gaussians import add_gaussians
from .lookups import add_interactions, add_lookups
from .normalising import Output, normalise
from .packed_terms import LOG_ODDS_ONLY, PackedInteractions, PackedTerms

_SUMS_IN_CACHE = 1024


def work_size(classes: int) -> int:
    """How many floats of scratch `score_terms` needs."""
    return 2 * max(_SUMS_IN_CACHE, (classes + LANES) * BLOCK) + 2 * LANES


@subroutine
def _fill_with_intercept(intercept: Floats, width: int, by_row: Floats) -> None:
    """intercept: (padded,). by_row: (width, padded)."""
    padded = len(intercept)
    if padded == LOG_ODDS_ONLY:
        for row in range(0, width, LANES):
            store(by_row, row, intercept[0])
        return
    for row in range(width):
        for first in range(0, padded, LANES):
            store(by_row, row * padded + first, load(intercept, first))


@subroutine
def _turn_by_class(by_row: Floats, width: int, padded: int, by_class: Floats) -> None:
    """From (width, padded) to (padded, width), or from the log-odds to (2, width)."""
    if padded == LOG_ODDS_ONLY:
        for row in range(0, width, LANES):
            store(by_class, row, 0.0)
            store(by_class, width + row, load(by_row, row))
        return
    lines = scratch(LANES, np.int64)
    for lane in range(LANES):
        lines[lane] = address_of(by_row) + 8 * padded * lane
    for first in range(0, padded, LANES):
        for row in range(0, width, LANES):
            target = address_of(by_class) + 8 * (first * width + row)
            transpose(lines, 8 * (row * padded + first), target, 8 * width)


@kernel
def score_terms(
    columns: Columns,
    length: int,
    model: PackedTerms,
    interactions: PackedInteractions | None,
    extra: Floats,
    work: Floats,
    grouped: Codes | None,
    output: Output,
    tallies: Integers,
) -> int:
    """Score `length` rows into the output, and add to the tallies. Returns the number of impossible rows.

    interactions, grouped: where they are None, the code for interactions is not even compiled.
    extra: (length rounded up to whole vectors, padded), further terms; or empty.
    Scratch: work, of `work_size`; grouped (axes, PITCH).
    """
    classes = len(output.scores)
    padded = len(model.intercept)
    looked_up = window(columns, 0, len(columns) - len(model.densities))

    half = len(work) // 2 - LANES
    aligned = -address_of(work) % CACHE_LINE // 8
    by_class = window(work, aligned, half)
    by_row = window(work, aligned + half, half)
    tile = min(TILE, half // padded // BLOCK * BLOCK)

    impossible = 0
    for start in range(0, length, tile):
        rows = min(tile, length - start)
        width = width_of(rows)
        _fill_with_intercept(model.intercept, width, by_row)
        if len(extra):
            for entry in range(0, rows * padded, LANES):
                store(by_row, entry, load(by_row, entry) + load(extra, start * padded + entry))
        add_lookups(looked_up, model, interactions, start, rows, by_row, grouped, tallies)
        if interactions is not None and grouped is not None:
            add_interactions(model, interactions, grouped, rows, by_row)
        _turn_by_class(by_row, width, padded, by_class)
        sums = window(by_class, 0, classes * width)
        add_gaussians(columns, model, start, rows, sums, tallies)
        impossible += normalise(sums, width, start, rows, output)
    return impossible
