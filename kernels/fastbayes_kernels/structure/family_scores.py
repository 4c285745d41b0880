"""BIC, BDeu and K2 scores of a variable and its parents, on complete rows.

Each is a sum over the family's occupied cells, less a sum over the parents' occupied configurations.
"""

import math

import numpy as np

from ..arrays import Floats, Integers, Records
from ..compiling import kernel, subroutine
from ..simd.memory import window

BIC, BDEU, K2 = range(3)
MOST_CELLS = 2**22  # in one family's table


@subroutine
def _sum_terms(counts: Integers, rows: int, pitch: int, first: int, size: int, prior: float) -> float:
    """Over counts[:rows, first : first + size]: n log n or, with a prior, log Gamma(n + prior) / Gamma(prior)."""
    total, base = 0.0, math.lgamma(prior) if prior else 0.0
    for row in range(rows):
        for count in window(counts, row * pitch + first, size):
            if count > (not prior):
                total += math.lgamma(count + prior) - base if prior else count * math.log(count)
    return total


@subroutine
def _priors(score: int, ess: float, configurations: float, states: int) -> tuple[float, float]:
    """For a cell, and for a configuration."""
    cell = 0.0 if score == BIC else 1.0 if score == K2 else ess / (configurations * states)
    return cell, cell * states


@subroutine
def _sum_out(
    groups: Records, values: Integers, sizes: Integers, one: int, other: int, marks: Integers, sums: Integers
) -> int:
    """Add up the rows of `values` whose groups differ only in two of the variables (-1 for none). Returns how many
    remain.
    """
    width, count = len(values) // len(groups), 0
    for index in range(len(groups)):
        cell, stride = groups[index].cell, 1
        for member in range(len(sizes) - 1, -1, -1):
            if member in (one, other):
                cell -= groups[index].cell // stride % sizes[member] * stride
            stride *= sizes[member]
        # `marks` is never cleared: a mark counts only if the list beside it points back.
        row = marks[cell]
        if not (0 <= row < count and marks[MOST_CELLS + row] == cell):
            row, marks[cell], marks[MOST_CELLS + count], count = count, count, cell, count + 1
            for column in range(width):
                sums[row * width + column] = 0
        into, own = window(sums, row * width, width), window(values, index * width, width)
        for column in range(width):
            into[column] += own[column]
    return count


@kernel
def score_neighbours(
    groups: Records,
    counts: Integers,
    members: Integers,
    child: int,
    variables: Records,
    score: int,
    ess: float,
    cost: float,
    marks: Integers,
    work: Integers,
    out: Floats,
) -> None:
    """Score members[child] given the other members, into out[itself]; and with each variable added or taken away.

    cost: of a parameter, in BIC.
    counts: (groups, states of all variables). marks: scratch (2 MOST_CELLS,). work: scratch (counts.size + groups +
        members,).
    """
    sizes, totals = window(work, 0, len(members)), window(work, len(members), len(groups))
    sums, pitch, cells = window(work, len(members) + len(groups), counts.size), counts.shape[1], 1.0
    for member in range(len(members)):
        sizes[member] = variables[members[member]].states
        cells *= sizes[member]
    for index in range(len(groups)):
        totals[index] = groups[index].rows
    states, flat = sizes[child], window(counts, 0, counts.size)
    penalty = cost * (states - 1) * (score == BIC)
    remaining = _sum_out(groups, flat, sizes, child, -1, marks, sums)
    for variable in range(len(variables)):
        first, size = variables[variable].first_state, variables[variable].states
        cell, configuration = _priors(score, ess, cells / states * size, states)
        gain = _sum_terms(flat, len(groups), pitch, first, size, cell) - _sum_terms(
            sums, remaining, pitch, first, size, configuration
        )
        out[variable] = gain - penalty * cells / states * size if cells * size <= MOST_CELLS else -np.inf
    for member in range(len(members)):
        dropped = -1 if member == child else member
        configurations = cells / states / (1 if member == child else sizes[member])
        cell, configuration = _priors(score, ess, configurations, states)
        gain = _sum_terms(sums, _sum_out(groups, totals, sizes, dropped, -1, marks, sums), 1, 0, 1, cell)
        gain -= _sum_terms(sums, _sum_out(groups, totals, sizes, dropped, child, marks, sums), 1, 0, 1, configuration)
        out[members[member]] = gain - penalty * configurations


@kernel
def sum_subsets(
    codes: np.ndarray,
    weights: Integers,
    sizes: Integers,
    prefix: int,
    first: int,
    largest: int,
    priors: Floats,
    ess: float,
    levels: np.ndarray,
    work: Integers,
    out: Floats,
) -> None:
    """For each set of variables, as bits, the sum over its cells for each prior, into out (priors, sets).

    It visits the sets of up to `largest` variables whose members below `first` are `prefix`, refining a smaller set's
    cells. A row alone in its cell is dropped, as its term is known. A prior below zero stands for ess / cells.
    codes: (variables, distinct rows). levels: scratch (variables + 1, 2, rows) uint32, for rows and their cells.
    work: scratch (rows x (most states + 1) + 4 variables + 4,).
    """
    variables, length = codes.shape
    chosen, active = window(work, 0, variables + 1), window(work, variables + 1, variables + 1)
    spans, singles = window(work, 2 * variables + 2, variables + 1), window(work, 3 * variables + 3, variables + 1)
    totals, marks = (
        window(work, 4 * variables + 4, length),
        window(work, 4 * variables + 4 + length, len(work) - 4 * variables - 4 - length),
    )
    totals[0] = 0
    for row in range(length):
        levels[0, 0, row], levels[0, 1, row], totals[0] = row, 0, totals[0] + weights[row]
    depth, members, variable, active[0], spans[0], singles[0], fresh = 0, 0, 0, length, 1, 0, True
    while True:
        if fresh and members & (1 << first) - 1 == prefix:
            cells = 1.0
            for level in range(depth):
                cells *= sizes[chosen[level]]
            for index in range(len(priors)):
                prior = priors[index] if priors[index] >= 0 else ess / cells
                out[index, members] = _sum_terms(totals, spans[depth], 1, 0, 1, prior) + singles[depth] * math.log(
                    prior or 1.0
                )
        fresh = False
        while variable < first and not prefix >> variable & 1:
            variable += 1
        if variable >= variables or depth == largest:
            if not depth or chosen[depth - 1] < first:
                return
            depth -= 1
            members, variable = members ^ 1 << chosen[depth], chosen[depth] + 1
            continue
        count, size, own = active[depth], sizes[variable], window(codes, variable * length, length)
        rows, old = window(levels, 2 * depth * length, count), window(levels, (2 * depth + 1) * length, count)
        kept_rows, new = (
            window(levels, (2 * depth + 2) * length, length),
            window(levels, (2 * depth + 3) * length, length),
        )
        for key in range(spans[depth] * size):
            marks[key] = 0
        for index in range(count):
            new[index] = old[index] * size + own[rows[index]]
            marks[new[index]] += weights[rows[index]]
        span = kept = 0
        for key in range(spans[depth] * size):
            weight = marks[key]
            totals[np.uint64(min(span, length - 1))] = (
                weight if weight > 1 else totals[np.uint64(min(span, length - 1))]
            )
            marks[key], span = span if weight > 1 else -1, span + (weight > 1)
        for index in range(count):
            cell = marks[new[index]]
            kept_rows[np.uint64(kept)], new[np.uint64(kept)], kept = rows[index], cell, kept + (cell >= 0)
        chosen[depth], members, singles[depth + 1] = variable, members | 1 << variable, singles[depth] + count - kept
        depth, variable, fresh = depth + 1, variable + 1, True
        active[depth], spans[depth] = kept, span
