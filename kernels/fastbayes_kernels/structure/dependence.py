"""G-tests of a partition's last variable against candidates, given its other variables.

G is twice the sum over the cells of observed x log(observed / expected). Within a stratum, the expected count is the
group's total times the candidate's margin, over the stratum's total.
"""

import math

import numpy as np

from ..arrays import Floats, Integers, Record, Records, records
from ..columns.layout import FIRST_CODE
from ..compiling import expanded, kernel
from ..simd.memory import window
from .chi_squared import upper_tail
from .contingency import add_weights
from .partitions import Partition, RowSet, entries_between, first_row

G_TEST = records(floats=("statistic", "rows", "p_value"))  # `rows` is the weight of those that have all the variables


@expanded
def _end_of_stratum(groups: Records, start: int) -> int:
    end = start + 1
    while end < len(groups) and groups[end].stratum == groups[start].stratum:
        end += 1
    return end


@expanded
def _term(observed: float, group_total: float, margin: float, stratum_total: float) -> float:
    return 2 * observed * math.log(observed * stratum_total / (group_total * margin))


@expanded
def _conclude(test: Record, statistic: float, rows: float, freedom: float) -> None:
    test.statistic = max(statistic, 0.0)
    test.rows = rows
    test.p_value = upper_tail(statistic, freedom)


@expanded
def _fill_margins(counts: Floats, start: int, end: int, first: int, margins: Floats) -> float:
    """Sum counts[start:end, first : first + states] into margins (states,). Returns their total."""
    total = 0.0
    for state in range(len(margins)):
        margins[state] = 0.0
    for group in range(start, end):
        observed = window(counts, group * counts.shape[1] + first, len(margins))
        for state in range(len(margins)):
            margins[state] += observed[state]
    for state in range(len(margins)):
        total += margins[state]
    return total


@expanded
def _add_terms(statistic: float, observed: Floats, margins: Floats, stratum_total: float) -> float:
    """The statistic with the terms of one group. observed, margins: (states,)."""
    group_total = 0.0
    for state in range(len(observed)):
        group_total += observed[state]
    for state in range(len(observed)):
        if observed[state] > 0:
            statistic += _term(observed[state], group_total, margins[state], stratum_total)
    return statistic


@kernel
def g_test_counts(
    groups: Records, counts: Floats, candidates: Integers, sizes: Integers, freedom: float, work: Floats, out: Records
) -> None:
    """Fill out (candidates,) from counts (groups, states of the candidates in turn).

    sizes: the states of every variable. freedom: the degrees for each of a candidate's states but one.
    work: scratch (most states,).
    """
    first = 0
    for index in range(len(candidates)):
        states = sizes[candidates[index]]
        margins = window(work, 0, states)
        statistic = 0.0
        rows = 0.0
        start = 0
        while start < len(groups):
            end = _end_of_stratum(groups, start)
            stratum_total = _fill_margins(counts, start, end, first, margins)
            for group in range(start, end):
                observed = window(counts, group * counts.shape[1] + first, states)
                statistic = _add_terms(statistic, observed, margins, stratum_total)
            rows += stratum_total
            start = end
        _conclude(out[index], statistic, rows, freedom * (states - 1))
        first += states


@expanded
def _take_terms(
    members: RowSet, codes: np.ndarray, observed: Floats, group_total: float, margins: Floats, stratum_total: float
) -> float:
    """The terms of one group. Its rows lead to the occupied cells of `observed`, which are set to zero again."""
    statistic = 0.0
    for entry in range(len(members.masks)):
        mask = members.masks[entry]
        while mask:
            state = np.int64(codes[first_row(members.words[entry], mask)]) - FIRST_CODE
            if state >= 0 and observed[state] > 0:
                statistic += _term(observed[state], group_total, margins[state], stratum_total)
                observed[state] = 0.0
            mask &= mask - 1
    return statistic


@expanded
def _clear(members: RowSet, codes: np.ndarray, sums: Floats) -> None:
    for entry in range(len(members.masks)):
        mask = members.masks[entry]
        while mask:
            state = np.int64(codes[first_row(members.words[entry], mask)]) - FIRST_CODE
            if state >= 0:
                sums[state] = 0.0
            mask &= mask - 1


@kernel
def g_test_rows(
    groups: Records,
    partition: Partition,
    half: int,
    codes: np.ndarray,
    weights: Floats,
    freedom: float,
    work: Floats,
    out: Records,
) -> None:
    """As `g_test_counts`, for one candidate whose table would be mostly empty. It visits rows in place of cells.

    codes: the candidate's (rows,). weights: (rows,), or none. work: zeros (2, its states). out: (1,).
    """
    states = work.shape[1]
    margins = window(work, 0, states)
    observed = window(work, states, states)
    statistic = 0.0
    rows = 0.0
    start = 0
    while start < len(groups):
        end = _end_of_stratum(groups, start)
        stratum = entries_between(partition, half, groups[start].start, groups[end - 1].end)
        stratum_total = add_weights(stratum, codes, weights, margins)
        for group in range(start, end):
            members = entries_between(partition, half, groups[group].start, groups[group].end)
            group_total = add_weights(members, codes, weights, observed)
            statistic += _take_terms(members, codes, observed, group_total, margins, stratum_total)
        _clear(stratum, codes, margins)
        rows += stratum_total
        start = end
    _conclude(out[0], statistic, rows, freedom * (states - 1))
