"""Terms that are looked up in a table, by one column's code or by those of two or three together."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.binning import bin_codes, grid_codes
from ..columns.layout import UNKNOWN, Columns
from ..columns.tallies import TALLIES, tally_codes, tally_numbers
from ..columns.tiles import PANEL, PITCH, TILE, codes_of, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import subroutine
from ..simd.memory import address_of, array_at, prefetch, scratch, window
from ..simd.vectors import LANES, load, pick, store, where
from .packed_terms import LOG_ODDS_ONLY, PackedInteractions, PackedTerms, TermKind


@subroutine
def _add_table_rows(places: Codes, table: Floats, rows: int, padded: int, sums: Floats, ahead: Integers) -> None:
    """Classes go in the lanes, so a cell costs one load and no gather. places: (LANES, PITCH), in the flat table."""
    if padded == LOG_ODDS_ONLY:
        values = window(table, 0, len(table))
        for row in range(rows):
            prefetch(ahead[row])
            log_odds = sums[row]
            for lane in range(LANES):
                log_odds += values[window(places, lane * PITCH, TILE)[row]]
            sums[row] = log_odds
        return
    for first in range(0, padded, LANES):
        for row in range(rows):
            prefetch(ahead[row])
            joint = load(sums, row * padded + first)
            for lane in range(LANES):
                joint += load(table, window(places, lane * PITCH, TILE)[row] + first)
            store(sums, row * padded + first, joint)


@subroutine
def _fill_short_panel(places: Codes, lanes: int, padded: int) -> None:
    """The lanes after the first few add a row of zeros."""
    for unused in range(lanes * PITCH, PANEL, LANES):
        store(places, unused, UNKNOWN * padded)


@subroutine
def _group_codes(codes: Codes, interactions: PackedInteractions, column: int, grouped: Codes) -> None:
    """Write a tile's groups on each of a column's axes. codes: (width,). grouped: (axes, PITCH)."""
    for axis in range(interactions.first_axes[column], interactions.first_axes[column + 1]):
        first = interactions.first_groups[axis]
        count = interactions.first_groups[axis + 1] - first
        out = window(grouped, axis * PITCH, len(codes))
        if count > 2 * LANES:
            groups = window(interactions.groups, first, count)
            for row in range(len(codes)):
                out[row] = groups[codes[row]]
            continue
        first_half = load(interactions.groups, first)
        second_half = load(interactions.groups, first + LANES)
        for row in range(0, len(codes), LANES):
            code = load(codes, row)
            store(out, row, where(code < LANES, pick(first_half, code), pick(second_half, code)))


@subroutine
def add_lookups(
    columns: Columns,
    model: PackedTerms,
    interactions: PackedInteractions | None,
    start: int,
    rows: int,
    sums: Floats,
    grouped: Codes | None,
    tallies: Integers,
) -> None:
    """Add the terms of one tile of these columns to sums (width, padded).

    While a column's codes are at hand, their groups go to grouped (axes, PITCH), so that it is binned only once.
    """
    buffer = scratch(PANEL, np.float64)
    tiles = scratch(LANES, np.int64)
    ahead = scratch(TILE, np.int64)
    spare = scratch(TILE, np.float64)
    grid_spare = scratch(TILE, np.float64)
    places = scratch(PANEL, np.uint32)
    width = width_of(rows)
    padded = len(model.intercept)
    for first in range(0, len(columns), LANES):
        panel = window(columns, first, min(LANES, len(columns) - first))
        stage_panel(panel, start, rows, buffer, tiles)
        plan_prefetch(panel, first, start, rows, ahead)
        for lane in range(len(panel)):
            term = model.terms[first + lane]
            codes = window(places, lane * PITCH, width)
            tally = window(tallies, (first + lane) * TALLIES, TALLIES)
            if term.kind == TermKind.CATEGORIES:
                codes_of(panel[lane], tiles[lane], start, rows, codes)
                tally_codes(codes, rows, tally)
            else:
                numbers = array_at(numbers_of(panel[lane], tiles[lane], start, rows, spare), width, np.float64)
                tally_numbers(numbers, rows, term.low, term.high, tally)
                if term.kind == TermKind.BINS:
                    bin_codes(numbers, window(model.cuts, term.first_cut, term.cuts), codes)
                else:
                    grid_codes(numbers, term.centre, term.scale, term.below, term.above, grid_spare, codes)
            if interactions is not None and grouped is not None:
                _group_codes(codes, interactions, first + lane, grouped)
            first_row = term.first_row
            for row in range(0, width, LANES):
                store(codes, row, (load(codes, row) + first_row) * padded)
        _fill_short_panel(places, len(panel), padded)
        _add_table_rows(places, model.table, rows, padded, sums, ahead)


@subroutine
def _find_cells(interactions: PackedInteractions, index: int, grouped: Codes, places: Codes) -> None:
    """Write where each row's cell of one interaction lies in the flat table to places (width,)."""
    x = window(grouped, interactions.axes[index, 0] * PITCH, len(places))
    y = window(grouped, interactions.axes[index, 1] * PITCH, len(places))
    z = window(grouped, interactions.axes[index, 2] * PITCH, len(places))
    x_stride = interactions.strides[index, 0]
    y_stride = interactions.strides[index, 1]
    z_stride = interactions.strides[index, 2]
    first_cell = interactions.first_cells[index]
    for row in range(0, len(places), LANES):
        cell = load(x, row) * x_stride + load(y, row) * y_stride + load(z, row) * z_stride
        store(places, row, cell + first_cell)


@subroutine
def add_interactions(
    model: PackedTerms, interactions: PackedInteractions, grouped: Codes, rows: int, sums: Floats
) -> None:
    """Add the interactions of one tile to sums (width, padded). grouped: (axes, PITCH), from `add_lookups`."""
    places = scratch(PANEL, np.uint32)
    ahead = scratch(TILE, np.int64)
    for row in range(0, TILE, LANES):  # the next tile has been asked for already
        store(ahead, row, address_of(places))
    width = width_of(rows)
    padded = len(model.intercept)
    count = len(interactions.first_cells)
    for first in range(0, count, LANES):
        lanes = min(LANES, count - first)
        for lane in range(lanes):
            _find_cells(interactions, first + lane, grouped, window(places, lane * PITCH, width))
        _fill_short_panel(places, lanes, padded)
        _add_table_rows(places, model.table, rows, padded, sums, ahead)
