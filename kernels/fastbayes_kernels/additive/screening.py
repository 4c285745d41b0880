"""What terms that are not yet in the model would gain in marginal likelihood."""

import math

import numpy as np

from ..arrays import Floats
from ..compiling import kernel, subroutine
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, count_lanes, load, splat, store
from .backfitting import OVERLAP, ScratchLine, redundancy
from .bases import Matrix, transform
from .cells import MOST_AXES, NO_AXIS, PlacedRows, TermTable, copies_for, join_copies, sum_term

TRIED_VARIANCES = 4.0 ** np.arange(-6, LANES - 6)
_TYPICAL_VARIANCE = 0.25  # of the first shape, for the step along which redundancy is measured
_LARGE_PRODUCT = 1e100


@subroutine
def _find_spectrum(terms: TermTable, term: int, spectra: Floats, out: Floats) -> int:
    """The Kronecker product of the axes' spectra. Returns its length."""
    out[0] = 1.0
    length = 1
    for member in range(MOST_AXES):
        if terms.members[term, member] == NO_AXIS:
            break
        axis = terms.axes[terms.members[term, member]]
        spectrum = window(spectra, axis.first_direction, axis.rank)
        for index in range(length - 1, -1, -1):  # backward, so that no entry is overwritten before it is read
            factor = out[index]
            line = window(out, index * axis.rank, axis.rank)
            for direction in range(axis.rank):
                line[direction] = factor * spectrum[direction]
        length *= axis.rank
    return length


@subroutine
def _add_evidence(gradient: Floats, curvatures: Floats, spectrum: Floats, overlap: float, gains: Floats) -> None:
    """Add the log of the Bayes factor for each of the TRIED_VARIANCES, as if the Hessian were diagonal."""
    variances = load(TRIED_VARIANCES, 0)
    products = scratch(LANES, np.float64)
    fit = splat(0.0)
    product = splat(1.0)  # of the determinant's factors, so that few logarithms are needed
    for index in range(len(spectrum)):
        prior = variances * spectrum[index]
        factor = prior * (overlap * curvatures[index]) + 1.0
        fit += prior * gradient[index] / factor * gradient[index]
        product *= factor
        if index == len(spectrum) - 1 or count_lanes(product > _LARGE_PRODUCT):
            store(products, 0, product)
            for lane in range(LANES):
                gains[lane] -= math.log(products[lane]) / (2 * overlap)
            product = splat(1.0)
    store(gains, 0, load(gains, 0) + fit * 0.5)


@kernel
def screen(
    candidates: TermTable,
    spectra: Floats,
    rows: PlacedRows,
    residuals: Floats,
    curvatures: Floats,
    sums: Floats,
    lines: Floats,
    gains: Floats,
) -> None:
    """Add each candidate's gain, under each shape of prior and each of the TRIED_VARIANCES.

    spectra: (shapes, all directions). residuals, curvatures: (planes, rows). gains: (candidates, shapes, LANES).
    sums and lines: scratch, as for a sweep.
    """
    planes = len(residuals)
    shapes, all_directions = spectra.shape
    overlap = 1.0 if planes == 1 else OVERLAP
    pitch = lines.shape[1]
    gradient = window(lines, ScratchLine.GRADIENT * pitch, pitch)
    diagonal = window(lines, ScratchLine.CURVATURE * pitch, pitch)
    spare = window(lines, ScratchLine.SPARE * pitch, pitch)
    for term in range(len(candidates.members)):
        cell_count = candidates.first_cells[term + 1] - candidates.first_cells[term]
        cell_gradient = window(lines, ScratchLine.CELL_GRADIENT * pitch, cell_count)
        cell_curvatures = window(lines, ScratchLine.FACTORS * pitch, cell_count)
        copies = copies_for(cell_count)
        plane_size = 2 * copies * cell_count
        sum_term(candidates, term, cell_count, rows, residuals, curvatures, sums)

        for plane in range(planes):
            join_copies(window(sums, plane * plane_size, plane_size), copies, cell_gradient, cell_curvatures)
            transform(candidates, term, Matrix.BASIS.value, cell_gradient, spare, gradient)
            transform(candidates, term, Matrix.SQUARES.value, cell_curvatures, spare, diagonal)
            count = _find_spectrum(candidates, term, window(spectra, 0, all_directions), spare)
            direction = window(lines, ScratchLine.PROBE * pitch, count)
            for index in range(count):
                direction[index] = gradient[index] / (diagonal[index] + 1.0 / (_TYPICAL_VARIANCE * spare[index]))
            repeats = redundancy(candidates, term, direction, diagonal, cell_curvatures, lines)

            for shape in range(shapes):
                count = _find_spectrum(candidates, term, window(spectra, shape * all_directions, all_directions), spare)
                tried = window(gains, (term * shapes + shape) * LANES, LANES)
                _add_evidence(gradient, diagonal, window(spare, 0, count), overlap * repeats, tried)
