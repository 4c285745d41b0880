"""Between a term's cells and its coefficients. Its basis is the Kronecker product of those of its axes."""

from enum import IntEnum

import numpy as np

from ..arrays import Floats
from ..compiling import subroutine
from ..simd.memory import window
from ..simd.vectors import LANES, load, splat, store
from .cells import IDENTITY, MOST_AXES, NO_AXIS, TermTable


class Matrix(IntEnum):
    """An axis has these, in this order."""

    BASIS = 0  # takes a gradient from cells to coefficients
    SQUARES = 1  # takes the cells' curvatures to the diagonal of the coefficients' Hessian
    TRANSPOSE = 2  # takes coefficients to the cells' values


@subroutine
def _contract(values: Floats, depth: int, rest: int, matrix: Floats, width: int, out: Floats) -> None:
    """out (rest, width) = the transpose of values (depth, rest), times matrix (depth, width).

    Whole vectors are read and written, so `matrix` and `out` need LANES floats to spare. What a vector spills into the
    next line of `out` is written over when that line's turn comes.
    """
    for line in range(rest):
        for column in range(0, width, LANES):
            sums = splat(0.0)
            for inner in range(depth):
                sums += load(matrix, inner * width + column) * values[np.uint64(inner * rest + line)]
            store(out, line * width + column, sums)


@subroutine
def _transpose(values: Floats, depth: int, rest: int, out: Floats) -> None:
    for line in range(rest):
        for inner in range(depth):
            out[np.uint64(line * depth + inner)] = values[np.uint64(inner * rest + line)]


@subroutine
def transform(terms: TermTable, term: int, kind: int, values: Floats, spare: Floats, out: Floats) -> None:
    """Multiply by one kind of Matrix along each of the term's axes. `spare` and `out` need LANES floats to spare.

    Each step contracts the first axis and moves it last, so after all of them the axes are in order again.
    """
    order = 1
    while order < MOST_AXES and terms.members[term, order] != NO_AXIS:
        order += 1
    length = len(values)
    source = window(values, 0, length)
    for member in range(order):
        axis = terms.axes[terms.members[term, member]]
        depth = axis.rank if kind == Matrix.TRANSPOSE else axis.size
        width = axis.size if kind == Matrix.TRANSPOSE else axis.rank
        rest = length // depth
        is_odd_from_last = (order - member) % 2
        target = window(out, 0, len(out)) if is_odd_from_last else window(spare, 0, len(spare))
        if axis.first_entry == IDENTITY:
            _transpose(source, depth, rest, target)
        else:
            matrix = window(terms.matrices, axis.first_entry + kind * depth * width, depth * width + LANES)
            _contract(source, depth, rest, matrix, width, target)
        length = rest * width
        source = window(target, 0, length)
