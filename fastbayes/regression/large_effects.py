"""Keep the residuals' digits where the levels explain nearly all of the target.

Levels are summed as products, so their share of the target's squares is subtracted from it. Effects of a million would
leave nothing of a noise of 0.01. Such effects are taken off the target as `offsets`, and the rest is summed.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..features.identifiers import FEWEST_ROWS
from .factorising import factorise_numbers
from .sums import RowSums

_LEAST_UNEXPLAINED = 1e-4  # of the squares that the numbers leave
_LEAST_PROGRESS = 0.1  # of the remaining squares, in one step
_ROUNDING = 1e-14  # of a sum of squares
_NULL = 1e-11  # an eigenvalue of the levels' correlations
_SAFE_GROWTH = 4  # of the unexplained squares, when two parts are added


class _LevelsBesideNumbers:
    """The levels' indicators and the target, each without its part along the numbers."""

    def __init__(self, sums: RowSums) -> None:
        self.sums = sums
        self.numbers = factorise_numbers(sums, has_intercept=True, ridge=0.0)
        self.along_numbers = self.numbers.rotate(sums.level_sums)
        self.with_target = sums.level_sums[:, -1] - self.numbers.rotated_target @ self.along_numbers

    def gram_times(self, effects: Floats) -> Floats:
        return self.sums.sum_by_level(effects) - (self.along_numbers @ effects) @ self.along_numbers

    def added_squares(self, effects: Floats) -> float:
        """What the unexplained squares gain when these effects are added to the target."""
        squares = effects @ self.gram_times(effects)
        if squares < _LEAST_UNEXPLAINED * (effects**2 @ self.sums.level_weights):
            effects = self._without_cancelling(effects)
            squares = effects @ self.gram_times(effects)
        return float(squares + 2 * effects @ self.with_target)

    def _without_cancelling(self, effects: Floats) -> Floats:
        """In few rows, effects can cancel each other or a number. That part of them would add nothing but rounding."""
        present = np.flatnonzero(self.sums.level_weights)
        roots = np.sqrt(self.sums.level_weights[present])
        along = self.along_numbers[:, present]
        gram = self.sums.pair_weights()[np.ix_(present, present)] + np.diag(roots**2) - along.T @ along
        values, vectors = np.linalg.eigh(gram / np.outer(roots, roots), "U")
        vectors = vectors[:, values > _NULL]
        rest = np.zeros(len(effects))
        rest[present] = vectors @ (effects[present] * roots @ vectors) / roots
        return rest


def find_large_effects(sums: RowSums) -> Floats | None:
    """Offsets that would save digits, or None. Conjugate gradients go on for as long as each step explains much."""
    if not sums.levels:
        return None
    levels = _LevelsBesideNumbers(sums)
    scaling = _preconditioner(sums)
    effects = np.zeros(len(scaling))
    gradient = levels.with_target
    direction = scaling * gradient
    size = float(gradient @ direction)
    total = levels.numbers.unexplained
    remaining = total
    while remaining > _ROUNDING * total:
        product = levels.gram_times(direction)
        curvature = float(direction @ product)
        if not curvature > _ROUNDING * (direction**2 @ sums.level_weights):  # the numbers explain it as well
            break
        step = size / curvature
        effects += step * direction
        remaining -= step * size
        if step * size < _LEAST_PROGRESS * remaining:
            break
        gradient = gradient - step * product
        earlier_size = size
        size = float(gradient @ (scaling * gradient))
        direction = scaling * gradient + size / earlier_size * direction
    return sums.offsets + effects if remaining < _LEAST_UNEXPLAINED * total else None


def _preconditioner(sums: RowSums) -> Floats:
    """One over each level's weight. It is zero for a likely identifier, which would explain any target."""
    counts = np.diff(sums.first_levels)
    may_move = (counts - 1 <= max(FEWEST_ROWS, sums.rows) // 2).repeat(counts) & (sums.level_weights > 0)
    return np.divide(1, sums.level_weights, out=np.zeros(len(may_move)), where=may_move)


def with_offsets(sums: RowSums, offsets: Floats) -> RowSums:
    """The sums of the same rows, with other offsets. Digits that are lost already do not come back."""
    change = sums.offsets - offsets
    if not change.any():
        return sums
    # What all of a column's levels share goes to the constant, where nothing is squared.
    starts = sums.first_levels[:-1]
    means = np.add.reduceat(change * sums.level_weights, starts) / sums.total_weight
    centred = change - means.repeat(np.diff(sums.first_levels))

    levels = _LevelsBesideNumbers(sums)
    numbers = levels.numbers
    unexplained = numbers.unexplained + levels.added_squares(centred)
    slopes = np.linalg.solve(numbers.triangle, numbers.rotated_target + levels.along_numbers @ centred)
    triangle = sums.triangle.copy()
    triangle[:, -1] = triangle[:, numbers.terms] @ slopes + triangle[:, 0] * means.sum()
    triangle[-1, -1] = np.sqrt(max(unexplained, 0.0))
    level_sums = sums.level_sums.copy()
    level_sums[:, -1] += sums.sum_by_level(change)
    return replace(sums, triangle=triangle, level_sums=level_sums, offsets=offsets)


def without_offsets(sums: RowSums) -> RowSums:
    return with_offsets(sums, np.zeros(len(sums.offsets))) if sums.levels else sums


def without_columns(sums: RowSums, names: Collection[str]) -> RowSums:
    """As if the rows had not had these columns. No trace of them is left."""
    if not names:
        return sums
    return with_offsets(sums, sums.offsets * sums.levels_outside(names)).without(names)


def add_sums(one: RowSums, other: RowSums, order: Sequence[str]) -> RowSums:
    """`order` is that of the table's columns."""
    one, other = one.aligned_with(other, order)
    total = without_offsets(one).plus(without_offsets(other))
    has_offsets = one.offsets.any() or other.offsets.any()
    apart = one.triangle[-1, -1] ** 2 + other.triangle[-1, -1] ** 2
    if not has_offsets and total.triangle[-1, -1] ** 2 <= _SAFE_GROWTH * apart:
        return total
    offsets = find_large_effects(total)
    return total if offsets is None else with_offsets(one, offsets).plus(with_offsets(other, offsets))
