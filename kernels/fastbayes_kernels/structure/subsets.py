"""The terms of a score, summed over the cells of every set of variables, for the exact search.

Sets are visited depth first, and each one's cells refine those of the set without its last variable. A cell that holds
one row's weight holds one row in every larger set too, so its term is known and the row is dropped.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Records, records
from ..compiling import expanded, kernel, subroutine
from ..simd.memory import window
from .family_scores import MOST_CELLS, sum_terms

SHARED_PRIOR = -1.0  # stands for BDeu's, the equivalent sample size over the set's cells
_DROPPED = -1

LEVEL = records(
    "variable",  # the set's last
    "cells",  # in its table
    "occupied",  # cells that hold rows which were not dropped
    "kept",  # those rows
    "dropped",  # the other rows
)


class DistinctRows(NamedTuple):
    states: np.ndarray  # uint16 (variables, rows), from zero
    weights: np.ndarray  # (rows,): int64 if they are whole, and otherwise float64
    sizes: Integers  # (variables,)
    lone_weight: int  # 1 if the weights are whole. Otherwise 0, since no weight then shows that a row is alone


class SubsetShare(NamedTuple):
    """The sets of up to `largest` variables, whose members below `first_free` are the bits of `prefix`."""

    prefix: int
    first_free: int
    largest: int


class Refinements(NamedTuple):
    """Scratch. The first three have a level for each size of set."""

    levels: Records  # (variables + 1,)
    rows: np.ndarray  # uint32 (variables + 1, rows): those that are kept
    cells: np.ndarray  # the same: the number of each one's cell, among the occupied
    totals: np.ndarray  # like the weights (rows + 1,): of the latest set's occupied cells
    marks: np.ndarray  # like the weights (the lesser of MOST_CELLS and rows x most states,)


@expanded
def _start(table: DistinctRows, work: Refinements) -> None:
    """Level 0 is the empty set, whose one cell holds every row."""
    work.totals[0] = 0
    for row in range(len(table.weights)):
        work.rows[0, row] = row
        work.cells[0, row] = 0
        work.totals[0] += table.weights[row]
    level = work.levels[0]
    level.variable = -1
    level.cells = 1
    level.occupied = 1
    level.kept = len(table.weights)
    level.dropped = 0


@expanded
def _number_cells(marks: np.ndarray, lone_weight: int, totals: np.ndarray) -> int:
    """Move each cell's weight from its mark to `totals`, and leave its number there, or _DROPPED."""
    occupied = 0
    for key in range(len(marks)):
        # Which cells stay cannot be predicted, so each is written, and the next overwrites one that does not stay.
        # An unsigned index spares the test for a negative one.
        weight = marks[key]
        stays = weight > lone_weight
        totals[np.uint64(occupied)] = weight
        marks[key] = occupied if stays else _DROPPED
        occupied += stays
    return occupied


@expanded
def _refine(table: DistinctRows, variable: int, depth: int, work: Refinements) -> None:
    """Make level depth + 1 from level `depth` and a further variable."""
    length = len(table.weights)
    size = table.sizes[variable]
    states = window(table.states, variable * length, length)
    coarse = work.levels[depth]
    rows = window(work.rows, depth * length, coarse.kept)
    cells = window(work.cells, depth * length, coarse.kept)
    new_rows = window(work.rows, (depth + 1) * length, length)
    new_cells = window(work.cells, (depth + 1) * length, length)
    marks = window(work.marks, 0, coarse.occupied * size)

    for key in range(len(marks)):
        marks[key] = 0
    for index in range(len(rows)):
        new_cells[index] = cells[index] * size + states[rows[index]]
        marks[new_cells[index]] += table.weights[rows[index]]
    occupied = _number_cells(marks, table.lone_weight, work.totals)
    kept = 0
    for index in range(len(rows)):
        cell = np.int64(marks[new_cells[index]])
        new_rows[np.uint64(kept)] = rows[index]
        new_cells[np.uint64(kept)] = cell
        kept += cell != _DROPPED

    fine = work.levels[depth + 1]
    fine.variable = variable
    fine.cells = coarse.cells * size
    fine.occupied = occupied
    fine.kept = kept
    fine.dropped = length - kept


@subroutine
def _write_sums(work: Refinements, depth: int, priors: Floats, ess: float, members: int, out: Floats) -> None:
    level = work.levels[depth]
    for index in range(len(priors)):
        prior = ess / level.cells if priors[index] == SHARED_PRIOR else priors[index]
        lone_term = math.log(prior) if prior else 0.0
        out[index, members] = sum_terms(work.totals, level.occupied, 1, 0, 1, prior) + level.dropped * lone_term


@expanded
def _next_variable(sizes: Integers, share: SubsetShare, cells: int, start: int) -> int:
    """The first from `start` on that may join a set of this many cells, or else the number of variables."""
    variable = start
    while variable < len(sizes):
        is_in_share = variable >= share.first_free or (share.prefix >> variable) & 1 == 1
        if is_in_share and cells * sizes[variable] <= MOST_CELLS:
            break
        variable += 1
    return variable


@kernel
def sum_subsets(
    table: DistinctRows, share: SubsetShare, priors: Floats, ess: float, work: Refinements, out: Floats
) -> None:
    """Fill out (priors, sets as bits) for the share's sets that have up to MOST_CELLS cells."""
    fixed = (1 << share.first_free) - 1
    _start(table, work)
    depth = 0
    members = 0
    if share.prefix == 0:
        _write_sums(work, depth, priors, ess, members, out)
    variable = 0
    while True:
        variable = _next_variable(table.sizes, share, work.levels[depth].cells, variable)
        if variable < len(table.sizes) and depth < share.largest:
            _refine(table, variable, depth, work)
            depth += 1
            members |= 1 << variable
            if members & fixed == share.prefix:
                _write_sums(work, depth, priors, ess, members, out)
        else:
            variable = work.levels[depth].variable
            if variable < share.first_free:
                return
            depth -= 1
            members ^= 1 << variable
        variable += 1
