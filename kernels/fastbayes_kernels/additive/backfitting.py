"""A Newton step for each term in turn, under a Gaussian prior whose variances are given for each coefficient."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..compiling import kernel, subroutine
from ..simd.exponential import exp
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, load, store
from .bases import Matrix, transform
from .cells import (
    NO_AXIS,
    STRIP,
    PlacedRows,
    TermTable,
    add_pairs,
    clear,
    copies_for,
    find_cells,
    join_copies,
    spread_over_copies,
)

LONGEST_STEP = 2.0  # in log-odds. A quadratic is a poor guide much further than this

# All planes step at once, so two classes that are confused would each take the whole step between them.
OVERLAP = 1.5

_ROUNDING = 1e-15
_MIXER = 0x2C1B3C6D


class CellField(IntEnum):
    """The objective is the rows' log-normalisers - OBSERVED . VALUE + DAMPING . VALUE ** 2 / 2, less the log-prior."""

    VALUE = 0
    OBSERVED = 1  # the weight of the plane's class in the cell
    DAMPING = 2
    CURVATURE = 3  # as at the term's last step


class CoefficientField(IntEnum):
    VALUE = 0
    CURVATURE = 1  # the diagonal of the likelihood's Hessian, as at the term's last step
    OVERLAP = 2  # how many coefficients move the same rows as this one, in effect


class ScratchLine(IntEnum):
    """The lines of scratch. Each has room for the largest term, and LANES floats more."""

    CELL_GRADIENT = 0
    GRADIENT = 1
    CURVATURE = 2
    SPARE = 3
    PROBE = 4
    CHANGES = 5
    FACTORS = 6  # and one more line for each further plane


class Fit(NamedTuple):
    cells: Floats  # (CellField, planes, all cells)
    coefficients: Floats  # (CoefficientField, planes, all coefficients)
    variances: Floats  # (all coefficients,)
    odds: Floats  # (planes, rows): e to the sum of the terms. Odds spare each row an exponential in each step
    weights: Floats  # (rows,)


@subroutine
def _sum_expected(terms: TermTable, term: int, rows: PlacedRows, fit: Fit, sums: Floats) -> None:
    """Sum each class's weighted probability p, and p (1 - p), into sums (planes, cells, copies, 2)."""
    planes = len(fit.odds)
    cell_count = terms.first_cells[term + 1] - terms.first_cells[term]
    copies = copies_for(cell_count)
    plane_size = 2 * copies * cell_count
    room = scratch(STRIP, np.uint32)
    inverse_totals = scratch(STRIP, np.float64)
    expected = scratch(STRIP, np.float64)
    curvatures = scratch(STRIP, np.float64)
    unlisted_odds = 1.0 if planes == 1 else 0.0  # of the first of two classes

    clear(window(sums, 0, planes * plane_size))
    for start in range(0, rows.count, STRIP):
        length = min(STRIP, rows.count - start)
        cells = window(room, 0, length)
        find_cells(terms, term, rows, start, cells)
        spread_over_copies(cells, copies)

        for row in range(length):
            inverse_totals[row] = unlisted_odds
        for plane in range(planes):
            odds = window(fit.odds, plane * rows.count + start, length)
            for row in range(length):
                inverse_totals[row] += odds[row]
        for row in range(length):
            inverse_totals[row] = 1.0 / inverse_totals[row]

        weights = window(fit.weights, start, length)
        for plane in range(planes):
            odds = window(fit.odds, plane * rows.count + start, length)
            for row in range(length):
                probability = odds[row] * inverse_totals[row]
                expected[row] = weights[row] * probability
                curvatures[row] = expected[row] * (1.0 - probability)
            add_pairs(cells, expected, curvatures, window(sums, plane * plane_size, plane_size))


@subroutine
def redundancy(
    terms: TermTable, term: int, direction: Floats, curvatures: Floats, cell_curvatures: Floats, lines: Floats
) -> float:
    """The true curvature along a direction, over what the Hessian's diagonal makes of it; at least one.

    It is large where related columns leave most cells empty, so that many coefficients move the same rows.
    """
    pitch = lines.shape[1]
    changes = window(lines, ScratchLine.CHANGES * pitch, pitch)
    transform(terms, term, Matrix.TRANSPOSE.value, direction, window(lines, ScratchLine.SPARE * pitch, pitch), changes)
    by_diagonal = 0.0
    for index in range(len(direction)):
        by_diagonal += curvatures[index] * direction[index] * direction[index]
    in_truth = 0.0
    for cell in range(len(cell_curvatures)):
        in_truth += cell_curvatures[cell] * changes[cell] * changes[cell]
    return in_truth / by_diagonal if in_truth > by_diagonal > 0 else 1.0


@subroutine
def _redundancy_for_noise(
    terms: TermTable, term: int, variances: Floats, curvatures: Floats, cell_curvatures: Floats, lines: Floats
) -> float:
    """Along the step that pure noise would cause. Each cell's sign is a hash, so that fits repeat."""
    pitch = lines.shape[1]
    noise = window(lines, ScratchLine.CHANGES * pitch, len(cell_curvatures))
    for cell in range(len(noise)):
        mixed = (cell + 1) * _MIXER & 0xFFFFFFFF
        is_odd = ((mixed ^ (mixed >> 15)) * _MIXER >> 31) & 1
        noise[cell] = math.sqrt(cell_curvatures[cell]) * (1 - 2 * is_odd)
    direction = window(lines, ScratchLine.PROBE * pitch, pitch)
    transform(terms, term, Matrix.BASIS.value, noise, window(lines, ScratchLine.SPARE * pitch, pitch), direction)
    for index in range(len(variances)):
        direction[index] /= curvatures[index] + 1.0 / variances[index]
    return redundancy(terms, term, window(direction, 0, len(variances)), curvatures, cell_curvatures, lines)


@subroutine
def _step(terms: TermTable, term: int, plane: int, fit: Fit, sums: Floats, lines: Floats) -> None:
    """Step along the gradient over the Hessian's diagonal, as far as is best. Leaves the cells' factors."""
    _, planes, all_cells = fit.cells.shape
    all_coefficients = len(fit.variances)
    first_cell = plane * all_cells + terms.first_cells[term]
    cell_count = terms.first_cells[term + 1] - terms.first_cells[term]
    values = window(fit.cells, CellField.VALUE * planes * all_cells + first_cell, cell_count)
    observed = window(fit.cells, CellField.OBSERVED * planes * all_cells + first_cell, cell_count)
    damping = window(fit.cells, CellField.DAMPING * planes * all_cells + first_cell, cell_count)
    cell_curvatures = window(fit.cells, CellField.CURVATURE * planes * all_cells + first_cell, cell_count)

    first = terms.first_coefficients[term]
    count = terms.first_coefficients[term + 1] - first
    variances = window(fit.variances, first, count)
    coefficients = window(fit.coefficients, plane * all_coefficients + first, count)
    kept_curvatures = window(fit.coefficients, (planes + plane) * all_coefficients + first, count)
    overlaps = window(fit.coefficients, (2 * planes + plane) * all_coefficients + first, count)

    pitch = lines.shape[1]
    cell_gradient = window(lines, ScratchLine.CELL_GRADIENT * pitch, cell_count)
    gradient = window(lines, ScratchLine.GRADIENT * pitch, pitch)
    curvatures = window(lines, ScratchLine.CURVATURE * pitch, pitch)
    spare = window(lines, ScratchLine.SPARE * pitch, pitch)
    changes = window(lines, (ScratchLine.FACTORS + plane) * pitch, pitch)

    overlap = 1.0 if planes == 1 else OVERLAP
    join_copies(sums, copies_for(cell_count), cell_gradient, cell_curvatures)
    for cell in range(cell_count):
        expected = cell_gradient[cell]
        cell_gradient[cell] = observed[cell] - expected - damping[cell] * values[cell]
        # Where p rounds to one, the cell must still count as one that has rows.
        cell_curvatures[cell] = overlap * max(cell_curvatures[cell], _ROUNDING * expected) + damping[cell]
    transform(terms, term, Matrix.BASIS.value, cell_gradient, spare, gradient)
    transform(terms, term, Matrix.SQUARES.value, cell_curvatures, spare, curvatures)

    repeats = 1.0
    if terms.members[term, 1] != NO_AXIS:
        repeats = _redundancy_for_noise(terms, term, variances, curvatures, cell_curvatures, lines)

    direction = window(gradient, 0, count)
    slope = 0.0
    bend = 0.0
    for index in range(count):
        precision = 1.0 / variances[index]
        ascent = gradient[index] - coefficients[index] * precision
        direction[index] = ascent / (repeats * curvatures[index] + precision)
        slope += direction[index] * ascent
        bend += direction[index] * direction[index] * precision
        kept_curvatures[index] = curvatures[index] / overlap
        overlaps[index] = overlap * repeats
    transform(terms, term, Matrix.TRANSPOSE.value, direction, spare, changes)

    largest = 0.0
    for cell in range(cell_count):
        bend += cell_curvatures[cell] * changes[cell] * changes[cell]
        largest = max(largest, abs(changes[cell]) if cell_curvatures[cell] > 0 else 0.0)
    length = min(slope / bend, LONGEST_STEP / largest) if bend > 0 else 0.0

    for index in range(count):
        coefficients[index] += length * direction[index]
    for cell in range(cell_count):
        values[cell] += length * changes[cell]
    for cell in range(0, cell_count, LANES):
        store(changes, cell, exp(load(changes, cell) * length))


@subroutine
def _scale_odds(terms: TermTable, term: int, rows: PlacedRows, factors: Floats, pitch: int, odds: Floats) -> None:
    """Multiply each row's odds by its cell's factor. factors: (planes, pitch), flat."""
    room = scratch(STRIP, np.uint32)
    for start in range(0, rows.count, STRIP):
        cells = window(room, 0, min(STRIP, rows.count - start))
        find_cells(terms, term, rows, start, cells)
        for plane in range(len(odds)):
            table = window(factors, plane * pitch, pitch)
            strip = window(odds, plane * rows.count + start, len(cells))
            for row in range(len(cells)):
                strip[row] *= table[cells[row]]


@kernel
def sweep(terms: TermTable, first: int, last: int, rows: PlacedRows, fit: Fit, sums: Floats, lines: Floats) -> None:
    """One step for each term from `first` up to `last`. `sums`, of `sums_size`, and `lines` are scratch."""
    planes = len(fit.odds)
    pitch = lines.shape[1]
    for term in range(first, last):
        if terms.members[term, 0] == NO_AXIS:
            continue
        _sum_expected(terms, term, rows, fit, sums)
        cell_count = terms.first_cells[term + 1] - terms.first_cells[term]
        plane_size = 2 * copies_for(cell_count) * cell_count
        for plane in range(planes):
            _step(terms, term, plane, fit, window(sums, plane * plane_size, plane_size), lines)
        _scale_odds(terms, term, rows, window(lines, ScratchLine.FACTORS * pitch, planes * pitch), pitch, fit.odds)
