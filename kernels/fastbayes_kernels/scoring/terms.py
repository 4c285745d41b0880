"""Naive Bayes scoring: log-likelihoods summed tile by tile, then normalised."""

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.binning import bin_codes, grid_codes
from ..columns.layout import FIRST_CODE, MISSING, UNKNOWN, Columns
from ..columns.tallies import GAPS, TALLIES, UNSEEN, tally_numbers
from ..columns.tiles import BLOCK, PANEL, PITCH, TILE, codes_of, numbers_of, plan_prefetch, stage_panel, width_of
from ..compiling import kernel, subroutine
from ..simd.memory import CACHE_LINE, address_of, array_at, prefetch, scratch, window
from ..simd.vectors import LANES, count_lanes, load, splat, store, total, transpose, where
from .normalising import normalise

ATTRIBUTE = np.dtype(
    [
        ("kind", np.int64),
        ("start", np.int64),  # its first row in the table, or a Gaussian's in the densities
        ("first", np.int64),  # its first place among the cuts
        ("cuts", np.int64),  # how many it has
        ("low", np.float64),  # the training range
        ("high", np.float64),
        ("centre", np.float64),  # of a grid, whose cells below and above it are in `first` and `cuts`
        ("scale", np.float64),
    ]
)
CATEGORICAL, BINNED, GRID, GAUSSIAN = range(4)
MEAN, SCALE, PEAK = range(3)

_SUMS_IN_CACHE = 1024


def work_size(classes: int) -> int:
    """How many floats of scratch `score_rows` needs."""
    return 2 * max(_SUMS_IN_CACHE, (classes + LANES) * BLOCK) + 2 * LANES


@subroutine
def _add_gaussians(tiles: Integers, densities: Floats, width: int, sums: Floats, ahead: Integers) -> None:
    """Rows go in the lanes; a block of them stays in registers while a panel's columns are added.

    tiles: the columns' addresses. densities: (columns, classes, 3). sums: (classes, width).
    """
    classes, step = len(sums) // width, 0
    for label in range(classes):
        for row in range(0, width, BLOCK):
            own, peaks = window(sums, label * width + row, BLOCK), 0.0
            a, b, c, d = load(own, 0), load(own, LANES), load(own, 2 * LANES), load(own, 3 * LANES)
            for lane in range(len(tiles)):
                prefetch(ahead[np.uint64(step + lane & TILE - 1)])
                density = window(densities, 3 * (lane * classes + label), 3)
                mean, scale = splat(density[MEAN]), density[SCALE]
                x = array_at(tiles[lane] + 8 * row, BLOCK, np.float64)
                s, t = (mean - load(x, 0)) * scale, (mean - load(x, LANES)) * scale
                u, v = (mean - load(x, 2 * LANES)) * scale, (mean - load(x, 3 * LANES)) * scale
                a, b, c, d, peaks = a - s * s, b - t * t, c - u * u, d - v * v, peaks + density[PEAK]
            step += LANES
            store(own, 0, a + peaks)
            store(own, LANES, b + peaks)
            store(own, 2 * LANES, c + peaks)
            store(own, 3 * LANES, d + peaks)


@subroutine
def _add_gaussian_with_gaps(numbers: Floats, densities: Floats, sums: Floats, ahead: Integers) -> None:
    """densities: (classes, 3). sums: (classes, len(numbers)). ahead: this column's share."""
    width = len(numbers)
    for row in range(0, width, LANES):
        prefetch(ahead[row >> 3])
        x = load(numbers, row)
        for label in range(len(densities) // 3):
            density = window(densities, 3 * label, 3)
            z = (x - density[MEAN]) * density[SCALE]
            term = where(x == x, splat(density[PEAK]) - z * z, 0.0)
            store(sums, label * width + row, load(sums, label * width + row) + term)


@subroutine
def _add_table_rows(places: Codes, table: Floats, rows: int, padded: int, sums: Floats, ahead: Integers) -> None:
    """Classes go in the lanes, so a cell costs one load and no gather. places: (8, PITCH)."""
    for first in range(0, padded, LANES):
        for row in range(rows):
            prefetch(ahead[row])
            joint = load(sums, row * padded + first)
            for lane in range(LANES):
                joint += load(table, window(places, lane * PITCH, TILE)[row] + first)
            store(sums, row * padded + first, joint)


@kernel
def score_rows(
    columns: Columns,
    attributes: Columns,
    discrete: int,
    cuts: Floats,
    table: Floats,
    densities: Floats,
    log_prior: Floats,
    extra: Floats,
    length: int,
    place: int,
    output: int,
    work: Floats,
    out: Floats,
    best: Codes,
    tallies: Integers,
) -> int:
    """Score `length` rows into out (classes, rows) and best (rows,), from `place` on; see `normalise`.

    Returns the number of impossible rows.
    attributes: one ATTRIBUTE for each column; the first `discrete` are categorical or binned.
    table: (codes of all discrete attributes, classes padded to whole vectors), log-probabilities.
    Each attribute's UNKNOWN row is zero, and its MISSING row too unless a gap is a value.
    densities: (Gaussians, classes, 3), for the MEAN, the SCALE 1 / sqrt(2 variance), and the log PEAK.
    extra: (rows, classes padded), further log-likelihoods; or empty.
    log_prior: (classes padded,). tallies: (columns, TALLIES), added to. work: see `work_size`.
    """
    classes, padded = len(out), len(log_prior)
    half, aligned = (len(work) >> 1) - LANES, -address_of(work) % CACHE_LINE >> 3
    by_class, by_row = window(work, aligned, half), window(work, aligned + half, half)
    tile = min(TILE, half // padded & -BLOCK)
    buffer, spare, places = scratch(PANEL, np.float64), scratch(PANEL, np.float64), scratch(PANEL, np.uint32)
    tiles, ahead = scratch(LANES, np.int64), scratch(TILE, np.int64)
    impossible = 0
    for start in range(0, length, tile):
        rows = min(tile, length - start)
        width = width_of(rows)
        for row in range(width):
            for first in range(0, padded, LANES):
                store(by_row, row * padded + first, load(log_prior, first))
        for entry in range(0, rows * padded * (len(extra) > 0), LANES):
            store(by_row, entry, load(by_row, entry) + load(extra, start * padded + entry))
        for first in range(0, discrete, LANES):
            panel = window(columns, first, min(LANES, discrete - first))
            stage_panel(panel, start, rows, buffer, tiles)
            plan_prefetch(panel, first, start, rows, ahead)
            for lane in range(len(panel)):
                column, attribute = panel[lane], attributes[first + lane]
                codes, tally = (
                    window(places, lane * PITCH, width),
                    window(tallies, (first + lane) * TALLIES, TALLIES),
                )
                if attribute.kind != CATEGORICAL:
                    numbers = array_at(numbers_of(column, tiles[lane], start, rows, spare), width, np.float64)
                    tally_numbers(numbers, rows, attribute.low, attribute.high, tally)
                    if attribute.kind == BINNED:
                        bin_codes(numbers, window(cuts, attribute.first, attribute.cuts), codes)
                    else:
                        own = attribute.centre, attribute.scale, attribute.first, attribute.cuts
                        grid_codes(numbers, *own, window(spare, PITCH, TILE), codes)
                else:
                    codes_of(column, tiles[lane], start, rows, codes)
                least, offset = splat(np.uint32(FIRST_CODE)), attribute.start
                for row in range(0, width, LANES):
                    code = load(codes, row)
                    least = where(code < least, code, least)
                    store(codes, row, (code + offset) * padded)
                if attribute.kind == CATEGORICAL and count_lanes(least < FIRST_CODE):
                    gaps = unseen = splat(np.uint32(0))
                    for row in range(0, width, LANES):
                        gaps += load(codes, row) == (MISSING + offset) * padded
                        unseen += load(codes, row) == (UNKNOWN + offset) * padded
                    tally[GAPS] += total(gaps) - (width - rows)
                    tally[UNSEEN] += total(unseen)
            for unused in range(len(panel) * PITCH, PANEL, LANES):
                store(places, unused, UNKNOWN * padded)
            _add_table_rows(places, table, rows, padded, by_row, ahead)
        for lane in range(LANES):
            tiles[lane] = address_of(by_row) + 8 * padded * lane
        for first in range(0, padded, LANES):
            for row in range(0, width, LANES):
                target = address_of(by_class) + 8 * (first * width + row)
                transpose(tiles, 8 * (row * padded + first), target, 8 * width)
        sums = window(by_class, 0, classes * width)
        for first in range(discrete, len(columns), LANES):
            panel = window(columns, first, min(LANES, len(columns) - first))
            stage_panel(panel, start, rows, buffer, tiles)
            plan_prefetch(panel, first, start, rows, ahead)
            own_densities = window(densities, 3 * classes * (first - discrete), 3 * classes * len(panel))
            complete = True
            for lane in range(len(panel)):
                attribute = attributes[first + lane]
                tiles[lane] = numbers_of(panel[lane], tiles[lane], start, rows, window(spare, lane * PITCH, TILE))
                numbers = array_at(tiles[lane], width, np.float64)
                tally = window(tallies, (first + lane) * TALLIES, TALLIES)
                complete &= tally_numbers(numbers, rows, attribute.low, attribute.high, tally)
            if complete:
                _add_gaussians(window(tiles, 0, len(panel)), own_densities, width, sums, ahead)
                continue
            for lane in range(len(panel)):
                _add_gaussian_with_gaps(
                    array_at(tiles[lane], width, np.float64),
                    window(own_densities, 3 * classes * lane, 3 * classes),
                    sums,
                    window(ahead, lane * (width >> 3), width >> 3),
                )
        impossible += normalise(sums, width, output, place + start, rows, out, best)
    return impossible
