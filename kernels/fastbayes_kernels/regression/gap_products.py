"""The products of the indicators of gaps, for rows without weights.

Indicators make three quarters of all products, and are mostly zero. As sets of rows, their products with each other are
counts of bits, and those with the numbers are sums over a few rows. Only the `dense` columns are multiplied out: the
constant, the numbers and the target.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..columns.tiles import TILE
from ..compiling import expanded, subroutine
from ..simd.bits import count_bits, list_bits
from ..simd.memory import address_of, scratch, window
from ..simd.products import turn
from ..simd.vectors import LANES, load, splat, store, total
from .triangles import SPARE_COLUMNS, add_products

_WORDS = TILE // 64
_HALF_WORD = 32  # bits, which a float holds exactly


class GapProducts(NamedTuple):
    """The dense columns are shifted, and the indicators are not."""

    dense: Floats  # (dense, dense + SPARE_COLUMNS): the upper half
    mixed: Floats  # (indicators, dense rounded up to whole vectors)
    counts: Integers  # (indicators, indicators): the upper half
    sets: Integers  # scratch: (_WORDS, indicators)


def empty_gap_products(dense: int, indicators: int) -> GapProducts:
    return GapProducts(
        dense=np.zeros((dense, dense + SPARE_COLUMNS)),
        mixed=np.zeros((indicators, -(-dense // LANES) * LANES)),
        counts=np.zeros((indicators, indicators), np.int64),
        sets=np.zeros((_WORDS, indicators), np.int64),
    )


@expanded
def _as_bits(indicator: Floats, start: int, lane_values: Floats) -> int:
    """Half a word, from the zeros and ones of the rows from `start` on. lane_values: (LANES,), the powers of two."""
    bits = splat(0.0)
    for row in range(start + _HALF_WORD - LANES, start - LANES, -LANES):
        bits = bits * 2.0**LANES + load(indicator, row)
    return int(total(bits * load(lane_values, 0)))


@expanded
def _add_rows(by_row: Floats, rows: Integers, sums: Floats) -> None:
    """Add some rows of by_row, which is flat (TILE, width), to sums (width,). Four vectors share a walk over them."""
    width = len(sums)
    in_fours = width - width % (4 * LANES)
    for place in range(0, in_fours, 4 * LANES):
        sum0 = sum1 = sum2 = sum3 = splat(0.0)
        for row in rows:
            sum0 += load(by_row, row * width + place)
            sum1 += load(by_row, row * width + place + LANES)
            sum2 += load(by_row, row * width + place + 2 * LANES)
            sum3 += load(by_row, row * width + place + 3 * LANES)
        store(sums, place, load(sums, place) + sum0)
        store(sums, place + LANES, load(sums, place + LANES) + sum1)
        store(sums, place + 2 * LANES, load(sums, place + 2 * LANES) + sum2)
        store(sums, place + 3 * LANES, load(sums, place + 3 * LANES) + sum3)
    for place in range(in_fours, width, LANES):
        rest = splat(0.0)
        for row in rows:
            rest += load(by_row, row * width + place)
        store(sums, place, load(sums, place) + rest)


@expanded
def _count_shared_rows(out: GapProducts, first: int) -> None:
    """Of one indicator, with itself and with each later one."""
    indicators = len(out.counts)
    counts = window(out.counts, first * indicators + first, indicators - first)
    for word in range(_WORDS):
        sets = window(out.sets, word * indicators + first, indicators - first)
        bits = sets[0]
        for other in range(len(sets)):
            counts[other] += count_bits(bits & sets[other])


@subroutine
def add_gap_products(out: GapProducts, tile: Floats, by_row: Floats, shifts: Floats, ahead: Integers) -> None:
    """As `add_products`, for a tile that has its indicators just before its last column. shifts: (dense,).

    by_row: flat scratch, as large as the tile.
    """
    lane_values = scratch(LANES, np.float64)
    words = scratch(_WORDS, np.int64)
    rows = scratch(TILE, np.int64)
    for lane in range(LANES):
        lane_values[lane] = 1 << lane
    target = len(out.dense) - 1
    indicators, width = out.mixed.shape
    for indicator in range(indicators):
        column = window(tile, (target + indicator) * TILE, TILE)
        for word in range(_WORDS):
            high = np.int64(_as_bits(column, 64 * word + _HALF_WORD, lane_values))
            out.sets[word, indicator] = high << _HALF_WORD | _as_bits(column, 64 * word, lane_values)

    for row in range(0, TILE, LANES):  # the target closes up to the numbers
        store(tile, target * TILE + row, load(tile, (target + indicators) * TILE + row))
    add_products(out.dense, tile, shifts, ahead)
    turn(address_of(tile), TILE, width, TILE, address_of(by_row), width)
    for indicator in range(indicators):
        for word in range(_WORDS):
            words[word] = out.sets[word, indicator]
        count = list_bits(words, rows)
        if count:
            _add_rows(by_row, window(rows, 0, count), window(out.mixed, indicator * width, width))
            _count_shared_rows(out, indicator)


def all_products(parts: GapProducts, indicator_shifts: Floats) -> Floats:
    """As `add_products` gives them, with the indicators shifted too, and in their place before the target."""
    size = len(parts.dense)
    dense = np.triu(parts.dense[:, :size])
    dense += np.triu(dense, 1).T
    gaps = parts.mixed[:, 0]
    mixed = parts.mixed[:, :size] - np.outer(indicator_shifts, dense[0])
    counts = parts.counts + np.triu(parts.counts, 1).T
    among = counts - np.outer(indicator_shifts, gaps) - np.outer(mixed[:, 0], indicator_shifts)
    products = np.vstack([np.hstack([dense, mixed.T]), np.hstack([mixed, among])])
    order = np.r_[: size - 1, size : len(products), size - 1]
    return products[np.ix_(order, order)]
