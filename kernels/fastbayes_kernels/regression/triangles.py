"""Two ways to add a tile of rows to a least-squares problem.

Householder reflections update the triangle R of a QR factorisation. Unlike the normal equations, they do not square the
condition number. The products for the normal equations take a third of the time, and serve for rows that prove well
conditioned.
"""

import math

import numpy as np

from ..arrays import Floats, Integers
from ..columns.tiles import TILE
from ..compiling import expanded, subroutine
from ..simd.memory import prefetch, window
from ..simd.vectors import LANES, load, splat, store, total

SPARE_COLUMNS = 3  # of zeros, after a tile's, so that columns can go four at a time
_CACHED_COLUMNS = 24  # of a tile
# With fewer rows than columns, each reflection leaves a smaller rounding error. Under this, its inverse overflows.
_LEAST_SQUARES = float(np.finfo(np.float64).tiny)
_LINES_A_STEP = 4  # that are prefetched. A burst of more requests would be dropped


@expanded
def _prefetch_some(ahead: Integers, step: int) -> None:
    for line in range(step * _LINES_A_STEP, min((step + 1) * _LINES_A_STEP, len(ahead))):
        prefetch(ahead[np.uint64(line)])


@expanded
def _sum_of_squares(column: Floats) -> float:
    """column: (TILE,). With two sums, no multiply-add waits for the one before it."""
    even = odd = splat(0.0)
    for row in range(0, TILE, 2 * LANES):
        even += load(column, row) * load(column, row)
        odd += load(column, row + LANES) * load(column, row + LANES)
    return total(even + odd)


@expanded
def _reflect_four(lead: float, vector: Floats, scale: float, heads: Floats, columns: Floats) -> None:
    """Apply the reflection I + scale v v' to four columns, where v is `lead` on top of vector (TILE,).

    Each column is one of heads (4,), from the triangle, on top of its part of columns (4 x TILE,).
    """
    dot0 = dot1 = dot2 = dot3 = splat(0.0)
    for row in range(0, TILE, LANES):
        v = load(vector, row)
        dot0 += v * load(columns, row)
        dot1 += v * load(columns, TILE + row)
        dot2 += v * load(columns, 2 * TILE + row)
        dot3 += v * load(columns, 3 * TILE + row)
    factor0 = (total(dot0) + lead * heads[0]) * scale
    factor1 = (total(dot1) + lead * heads[1]) * scale
    factor2 = (total(dot2) + lead * heads[2]) * scale
    factor3 = (total(dot3) + lead * heads[3]) * scale

    heads[0] += factor0 * lead
    heads[1] += factor1 * lead
    heads[2] += factor2 * lead
    heads[3] += factor3 * lead
    for row in range(0, TILE, LANES):
        v = load(vector, row)
        store(columns, row, load(columns, row) + v * factor0)
        store(columns, TILE + row, load(columns, TILE + row) + v * factor1)
        store(columns, 2 * TILE + row, load(columns, 2 * TILE + row) + v * factor2)
        store(columns, 3 * TILE + row, load(columns, 3 * TILE + row) + v * factor3)


@subroutine
def reflect(triangle: Floats, tile: Floats, ahead: Integers) -> None:
    """Fold a flat tile (size + SPARE_COLUMNS, TILE) into triangle (size, size + SPARE_COLUMNS).

    The tile is overwritten. ahead: the addresses of the next tile's cache lines.
    """
    size, pitch = triangle.shape
    step = 0
    for column in range(size):
        vector = window(tile, column * TILE, TILE)
        top = window(triangle, column * pitch, pitch)
        squares = _sum_of_squares(vector)
        if not squares > _LEAST_SQUARES:
            continue
        old = top[column]
        new = -math.copysign(math.sqrt(old * old + squares), old)  # of the opposite sign, so that nothing cancels
        top[column] = new
        lead = old - new
        scale = 1 / (new * lead)
        for first in range(column + 1, size, 4):
            _reflect_four(lead, vector, scale, window(top, first, 4), window(tile, first * TILE, 4 * TILE))
            _prefetch_some(ahead, step)
            step += 1


@expanded
def _add_two_by_two(products: Floats, tile: Floats, left: int, right: int) -> None:
    """The products of the two columns from `left` on with the two from `right` on. Each load serves twice."""
    lefts = window(tile, left * TILE, 2 * TILE)
    rights = window(tile, right * TILE, 2 * TILE)
    dot00 = dot01 = dot10 = dot11 = splat(0.0)
    for row in range(0, TILE, LANES):
        left0 = load(lefts, row)
        left1 = load(lefts, TILE + row)
        right0 = load(rights, row)
        right1 = load(rights, TILE + row)
        dot00 += left0 * right0
        dot01 += left0 * right1
        dot10 += left1 * right0
        dot11 += left1 * right1

    size, pitch = products.shape
    upper = window(products, left * pitch + right, 2)
    upper[0] += total(dot00)
    upper[1] += total(dot01)
    if left + 1 < size:
        lower = window(products, (left + 1) * pitch + right, 2)
        lower[0] += total(dot10)
        lower[1] += total(dot11)


@subroutine
def add_products(products: Floats, tile: Floats, shifts: Floats, ahead: Integers) -> None:
    """Add the products of a tile's columns to the upper half of `products`. The shapes are those of `reflect`.

    First each column loses its multiple, in shifts (size,), of the first column.
    """
    size = len(products)
    for column in range(1, size):
        for row in range(0, TILE, LANES):
            store(tile, column * TILE + row, load(tile, column * TILE + row) - load(tile, row) * shifts[column])

    step = 0
    for begin in range(0, size, _CACHED_COLUMNS):
        end = min(begin + _CACHED_COLUMNS, size)
        for left in range(0, end, 2):
            for right in range(max(left, begin), end, 2):
                _add_two_by_two(products, tile, left, right)
                _prefetch_some(ahead, step)
                step += 1
