"""BIC, BDeu and K2 scores of a variable and its parents, on complete rows.

Each is a sum of terms over the family's occupied cells, less such a sum over the parents' occupied configurations.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Records
from ..compiling import expanded, kernel, subroutine
from ..simd.memory import window

MOST_CELLS = 2**22  # in one family's table


class ScoreKind(IntEnum):
    BIC = 0
    BDEU = 1
    K2 = 2


class ScoreSettings(NamedTuple):
    kind: int  # a ScoreKind's value
    ess: float  # BDeu's equivalent sample size
    cost: float  # of a free parameter; zero but for BIC


class _Axis(NamedTuple):
    """A variable's place in a family's table."""

    stride: int
    states: int


@subroutine
def sum_terms(counts: np.ndarray, rows: int, width: int, first: int, columns: int, prior: float) -> float:
    """The sum of n log n or, with a prior, of log Gamma(n + prior) / Gamma(prior).

    It runs over [:rows, first : first + columns] of flat counts, which have `width` in a row.
    """
    total = 0.0
    empty = math.lgamma(prior) if prior else 0.0
    also_zero = 0 if prior else 1  # 1 log 1 needs no logarithm, and sparse tables have many such cells
    for row in range(rows):
        for count in window(counts, row * width + first, columns):
            if (count != 0) & (count != also_zero):  # `and` would be a second unpredictable branch
                total += math.lgamma(count + prior) - empty if prior else count * math.log(count)
    return total


@subroutine
def _cell_prior(settings: ScoreSettings, cells: float) -> float:
    if settings.kind == ScoreKind.BDEU:
        return settings.ess / cells
    return 1.0 if settings.kind == ScoreKind.K2 else 0.0


@subroutine
def _axis_of(members: Integers, sizes: Integers, variable: int) -> _Axis:
    """The members are in rising order, and the last changes fastest."""
    stride = 1
    for member in members:
        if member > variable:
            stride *= sizes[member]
    return _Axis(stride, sizes[variable])


@expanded
def _offset_along(cell: int, axis: _Axis) -> int:
    return cell // axis.stride % axis.states * axis.stride if axis.states > 1 else 0


@subroutine
def _sum_out(groups: Records, values: Floats, one: _Axis, other: _Axis, marks: Integers, sums: Floats) -> int:
    """Add up the rows of flat values (groups, width) whose cells differ only along two axes. Returns their number."""
    width = len(values) // len(groups)
    row_of_cell = window(marks, 0, MOST_CELLS)
    cell_of_row = window(marks, MOST_CELLS, MOST_CELLS)
    rows = 0
    for index in range(len(groups)):
        full_cell = groups[index].cell
        cell = full_cell - _offset_along(full_cell, one) - _offset_along(full_cell, other)
        # The marks are too many to clear, so one counts only if its row points back at its cell.
        row = row_of_cell[cell]
        if not (0 <= row < rows and cell_of_row[row] == cell):
            row = rows
            rows += 1
            row_of_cell[cell] = row
            cell_of_row[row] = cell
            for column in range(width):
                sums[row * width + column] = 0.0
        target = window(sums, row * width, width)
        source = window(values, index * width, width)
        for column in range(width):
            target[column] += source[column]
    return rows


class FamilyTable(NamedTuple):
    """A family's occupied cells, each counted by the states of some candidates."""

    members: Integers  # in rising order
    groups: Records  # of the partition by the members
    candidates: Integers
    counts: Floats  # (groups, states of the candidates in turn)


@expanded
def _configurations(members: Integers, sizes: Integers, child: int) -> float:
    configurations = 1.0
    for member in members:
        if member != child:
            configurations *= sizes[member]
    return configurations


@expanded
def _score_additions(
    family: FamilyTable,
    child: int,
    sizes: Integers,
    settings: ScoreSettings,
    marks: Integers,
    sums: Floats,
    out: Floats,
) -> None:
    states = sizes[child]
    groups, width = family.counts.shape
    counts = window(family.counts, 0, groups * width)
    occupied = _sum_out(family.groups, counts, _axis_of(family.members, sizes, child), _Axis(1, 1), marks, sums)
    before = _configurations(family.members, sizes, child)
    first = 0
    for candidate in family.candidates:
        configurations = before * sizes[candidate]
        prior = _cell_prior(settings, configurations * states)
        fit = sum_terms(counts, groups, width, first, sizes[candidate], prior)
        fit -= sum_terms(sums, occupied, width, first, sizes[candidate], prior * states)
        out[candidate] = fit - settings.cost * (states - 1) * configurations
        first += sizes[candidate]


@expanded
def _score_removals(
    family: FamilyTable,
    child: int,
    sizes: Integers,
    settings: ScoreSettings,
    marks: Integers,
    work: Floats,
    out: Floats,
) -> None:
    """The child stands for no removal."""
    groups = family.groups
    weights = window(work, 0, len(groups))
    sums = window(work, len(groups), len(groups))
    for index in range(len(groups)):
        weights[index] = groups[index].weight
    child_axis = _axis_of(family.members, sizes, child)
    states = child_axis.states
    before = _configurations(family.members, sizes, child)
    for member in family.members:
        removed = _Axis(1, 1) if member == child else _axis_of(family.members, sizes, member)
        configurations = before / removed.states
        prior = _cell_prior(settings, configurations * states)
        occupied = _sum_out(groups, weights, removed, _Axis(1, 1), marks, sums)
        fit = sum_terms(sums, occupied, 1, 0, 1, prior)
        occupied = _sum_out(groups, weights, removed, child_axis, marks, sums)
        fit -= sum_terms(sums, occupied, 1, 0, 1, prior * states)
        out[member] = fit - settings.cost * (states - 1) * configurations


@kernel
def score_neighbours(
    family: FamilyTable,
    child: int,
    sizes: Integers,
    settings: ScoreSettings,
    marks: Integers,
    work: Floats,
    out: Floats,
) -> None:
    """Score the child given the other members, of which there are up to MOST_CELLS cells, into out (variables,).

    out[child] is that score, out[parent] the score without the parent, and out[candidate] the score with it.
    sizes: the states of every variable. marks: scratch (2 MOST_CELLS,). work: scratch (counts.size + 2 groups,).
    """
    _score_additions(family, child, sizes, settings, marks, work, out)
    _score_removals(family, child, sizes, settings, marks, work, out)
