"""Terms that are the logarithms of normal densities."""

import numpy as np

from ..arrays import Floats, Integers
from ..columns.layout import Columns
from ..columns.tallies import TALLIES, tally_numbers
from ..columns.tiles import BLOCK, PANEL, PITCH, TILE, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import subroutine
from ..simd.memory import array_at, prefetch, scratch, window
from ..simd.vectors import LANES, load, splat, store, where
from .packed_terms import DENSITY_FIELDS, Density, PackedTerms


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
def add_gaussians(columns: Columns, model: PackedTerms, start: int, rows: int, sums: Floats, tallies: Integers) -> None:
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
