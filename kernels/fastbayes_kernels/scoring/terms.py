"""Score rows by a sum of terms, one for each column: a row of a table that is looked up, or a Gaussian's logarithm."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Codes, Floats, Integers, Records, records
from ..columns.binning import bin_codes, grid_codes
from ..columns.layout import UNKNOWN, Columns
from ..columns.tallies import TALLIES, tally_codes, tally_numbers
from ..columns.tiles import BLOCK, PANEL, PITCH, TILE, codes_of, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import kernel, subroutine
from ..simd.memory import CACHE_LINE, address_of, array_at, prefetch, scratch, window
from ..simd.vectors import LANES, load, splat, store, transpose, where
from .normalising import Output, normalise

TERM = records(
    "kind",  # a TermKind
    "first_row",  # in the table
    "first_cut",  # of bins, among all the cuts
    "cuts",
    "below",  # the cells of a grid on each side of its centre
    "above",
    floats=("centre", "scale", "low", "high"),  # of a grid; and the training range
)
_SUMS_IN_CACHE = 1024


class TermKind(IntEnum):
    CATEGORIES = 0
    BINS = 1
    GRID = 2
    GAUSSIAN = 3


class Density(IntEnum):
    """A Gaussian's term in one class is PEAK - ((x - MEAN) * SCALE) ** 2, or IF_MISSING."""

    MEAN = 0
    SCALE = 1
    PEAK = 2
    IF_MISSING = 3


DENSITY_FIELDS = len(Density)


class PackedTerms(NamedTuple):
    """`padded` is the number of classes, rounded up to whole vectors."""

    terms: Records  # a TERM for each column, with the Gaussians last
    cuts: Floats
    table: Floats  # (codes of all looked-up columns, padded). Each column's row for UNKNOWN is zero
    densities: Floats  # (Gaussians, classes, DENSITY_FIELDS)
    intercept: Floats  # (padded,)


def work_size(classes: int) -> int:
    """How many floats of scratch `score_terms` needs."""
    return 2 * max(_SUMS_IN_CACHE, (classes + LANES) * BLOCK) + 2 * LANES


@subroutine
def _add_table_rows(places: Codes, table: Floats, rows: int, padded: int, sums: Floats, ahead: Integers) -> None:
    """Classes go in the lanes, so a cell costs one load and no gather. places: (LANES, PITCH), in the flat table."""
    for first in range(0, padded, LANES):
        for row in range(rows):
            prefetch(ahead[row])
            joint = load(sums, row * padded + first)
            for lane in range(LANES):
                joint += load(table, window(places, lane * PITCH, TILE)[row] + first)
            store(sums, row * padded + first, joint)


@subroutine
def _add_lookups(columns: Columns, model: PackedTerms, start: int, rows: int, sums: Floats, tallies: Integers) -> None:
    """Add the looked-up terms of one tile of these columns to sums (width, padded)."""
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
            first_row = term.first_row
            for row in range(0, width, LANES):
                store(codes, row, (load(codes, row) + first_row) * padded)
        for unused in range(len(panel) * PITCH, PANEL, LANES):  # a short panel's other lanes add a row of zeros
            store(places, unused, UNKNOWN * padded)
        _add_table_rows(places, model.table, rows, padded, sums, ahead)


@subroutine
def _add_complete_gaussians(tiles: Integers, densities: Floats, width: int, sums: Floats, ahead: Integers) -> None:
    """Rows go in the lanes; a block of four vectors stays in registers while a panel's columns are added.

    tiles: the columns' addresses. densities: (columns, classes, DENSITY_FIELDS). sums: (classes, width).
    """
    classes = len(sums) // width
    step = 0
    for label in range(classes):
        for row in range(0, width, BLOCK):
            block = window(sums, label * width + row, BLOCK)
            sum_0 = load(block, 0)
            sum_1 = load(block, LANES)
            sum_2 = load(block, 2 * LANES)
            sum_3 = load(block, 3 * LANES)
            peaks = 0.0
            for lane in range(len(tiles)):
                prefetch(ahead[np.uint64((step + lane) & (TILE - 1))])
                density = window(densities, DENSITY_FIELDS * (lane * classes + label), DENSITY_FIELDS)
                mean = splat(density[Density.MEAN])
                scale = density[Density.SCALE]
                x = array_at(tiles[lane] + 8 * row, BLOCK, np.float64)
                z_0 = (mean - load(x, 0)) * scale
                z_1 = (mean - load(x, LANES)) * scale
                z_2 = (mean - load(x, 2 * LANES)) * scale
                z_3 = (mean - load(x, 3 * LANES)) * scale
                sum_0 -= z_0 * z_0
                sum_1 -= z_1 * z_1
                sum_2 -= z_2 * z_2
                sum_3 -= z_3 * z_3
                peaks += density[Density.PEAK]
            step += LANES
            store(block, 0, sum_0 + peaks)
            store(block, LANES, sum_1 + peaks)
            store(block, 2 * LANES, sum_2 + peaks)
            store(block, 3 * LANES, sum_3 + peaks)


@subroutine
def _add_incomplete_gaussian(numbers: Floats, densities: Floats, sums: Floats, ahead: Integers) -> None:
    """densities: (classes, DENSITY_FIELDS). sums: (classes, len(numbers)). ahead: this column's share."""
    width = len(numbers)
    for row in range(0, width, LANES):
        prefetch(ahead[row // LANES])
        x = load(numbers, row)
        for label in range(len(densities) // DENSITY_FIELDS):
            density = window(densities, DENSITY_FIELDS * label, DENSITY_FIELDS)
            z = (x - density[Density.MEAN]) * density[Density.SCALE]
            term = where(x == x, splat(density[Density.PEAK]) - z * z, density[Density.IF_MISSING])
            store(sums, label * width + row, load(sums, label * width + row) + term)


@subroutine
def _add_gaussians(
    columns: Columns, model: PackedTerms, start: int, rows: int, sums: Floats, tallies: Integers
) -> None:
    """Add the Gaussian terms of one tile to sums (classes, width). Their columns are the last."""
    buffer = scratch(PANEL, np.float64)
    spare = scratch(PANEL, np.float64)
    tiles = scratch(LANES, np.int64)
    ahead = scratch(TILE, np.int64)
    width = width_of(rows)
    first_gaussian = len(columns) - len(model.densities)
    column_size = model.densities.shape[1] * DENSITY_FIELDS
    for first in range(first_gaussian, len(columns), LANES):
        panel = window(columns, first, min(LANES, len(columns) - first))
        densities = window(model.densities, (first - first_gaussian) * column_size, len(panel) * column_size)
        stage_panel(panel, start, rows, buffer, tiles)
        plan_prefetch(panel, first, start, rows, ahead)
        complete = True
        for lane in range(len(panel)):
            term = model.terms[first + lane]
            tiles[lane] = numbers_of(panel[lane], tiles[lane], start, rows, window(spare, lane * PITCH, TILE))
            numbers = array_at(tiles[lane], width, np.float64)
            complete &= tally_numbers(
                numbers, rows, term.low, term.high, window(tallies, (first + lane) * TALLIES, TALLIES)
            )
        if complete:
            _add_complete_gaussians(window(tiles, 0, len(panel)), densities, width, sums, ahead)
            continue
        vectors = width // LANES
        for lane in range(len(panel)):
            numbers = array_at(tiles[lane], width, np.float64)
            density = window(densities, lane * column_size, column_size)
            _add_incomplete_gaussian(numbers, density, sums, window(ahead, lane * vectors, vectors))


@subroutine
def _turn_by_class(by_row: Floats, width: int, padded: int, by_class: Floats) -> None:
    """From (width, padded) to (padded, width)."""
    lines = scratch(LANES, np.int64)
    for lane in range(LANES):
        lines[lane] = address_of(by_row) + 8 * padded * lane
    for first in range(0, padded, LANES):
        for row in range(0, width, LANES):
            target = address_of(by_class) + 8 * (first * width + row)
            transpose(lines, 8 * (row * padded + first), target, 8 * width)


@kernel
def score_terms(
    columns: Columns, length: int, model: PackedTerms, extra: Floats, work: Floats, output: Output, tallies: Integers
) -> int:
    """Score `length` rows into the output, and add to the tallies. Returns the number of impossible rows.

    extra: (length, padded), further terms; or empty. work: scratch, of `work_size`.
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
        for row in range(width):
            for first in range(0, padded, LANES):
                store(by_row, row * padded + first, load(model.intercept, first))
        if len(extra):
            for entry in range(0, rows * padded, LANES):
                store(by_row, entry, load(by_row, entry) + load(extra, start * padded + entry))
        _add_lookups(looked_up, model, start, rows, by_row, tallies)
        _turn_by_class(by_row, width, padded, by_class)
        sums = window(by_class, 0, classes * width)
        _add_gaussians(columns, model, start, rows, sums, tallies)
        impossible += normalise(sums, width, start, rows, output)
    return impossible
