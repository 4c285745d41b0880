"""Exact inference for rows of evidence, with one plan for all of them or one for each.

Nothing is rescaled. Every message is a probability, so what underflows changes the total by under 1e-307:
a total above TINY is right. Any other row is flagged, to be run again in logarithms.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Codes, Floats, Integers
from ..columns.layout import FIRST_CODE, MISSING
from ..compiling import kernel, subroutine
from ..simd.memory import CACHE_LINE, address_of, scratch, window
from .factors import BLOCK, MAXIMUM, REVERSE, SUM, WIDTH, contract
from .packed import Packed
from .planning import (
    ELIMINATED,
    ENTRIES,
    FIRST,
    HIDDEN,
    MESSAGE,
    OBSERVED,
    PLACE,
    RANK,
    READY,
    REVERSED,
    ROOT,
    SIZE,
    SOURCE,
    STEPS,
    STRIDES,
    VARIABLES,
    WEIGHTED,
    Plan,
    make_plan,
)
from .tasks import Task

TINY = 1e-280
SPARE = CACHE_LINE // 8  # floats of the arena lost to alignment


class Scratch(NamedTuple):
    tile: Codes  # (variables x WIDTH,)
    bases: Integers  # the same
    offsets: Codes
    product: Floats


def empty_scratch(variables: int, most_states: int, most_operands: int) -> Scratch:
    return Scratch(
        np.zeros(variables * WIDTH, np.uint32),
        np.empty(variables * WIDTH, np.int64),
        np.empty(max(32 * BLOCK, most_states * most_operands), np.uint32),
        np.empty(max(BLOCK, most_states)),
    )


@subroutine
def _enter_evidence(
    network: Packed, plan: Plan, work: Scratch, lane: int, width: int, likelihoods: Floats, arena: Floats, logs: bool
) -> None:
    """Find where each table's slice starts, and fill in the evidence factors."""
    nodes, members, marks = network.nodes, network.members, plan.marks
    for variable in range(len(nodes)):
        mark, node = marks[variable], nodes[variable]
        if not mark.relevant:
            continue
        for row in range(width):
            base = node.table
            if mark.free < node.last_member - node.first_member:
                for index in range(np.uint64(node.first_member), np.uint64(node.last_member)):
                    member = np.uint64(members[index].variable)
                    code = np.int64(window(work.tile, member * WIDTH + lane, width)[row])
                    base += max(code - FIRST_CODE, 0) * members[index].stride * (marks[member].vertex < 0)
            window(work.bases, variable * width, width)[row] = base
        if mark.role == WEIGHTED and mark.vertex >= 0:
            codes = window(work.tile, variable * WIDTH + lane, width)
            for state in range(node.states):
                weights, likelihood = window(arena, (mark.weights + state) * width, width), 0.0 if logs else 1.0
                if mark.soft:
                    likelihood = likelihoods[node.first_state + state]
                for row in range(width):
                    allowed = (codes[row] == MISSING) | (codes[row] == FIRST_CODE + state)
                    weights[row] = likelihood if allowed else -np.inf if logs else 0.0


@subroutine
def _total_evidence(
    network: Packed, plan: Plan, bases: Integers, arena: Floats, logs: bool, totals: Floats, scales: Floats
) -> None:
    """Each row's log-probability, or NaN: the product of the fully observed tables and of the last messages.

    A joint answer is normalised in place.
    """
    width, variables = len(totals), len(network.nodes)
    for row in range(width):
        totals[row], scales[row] = 0.0, 1.0
    for turn in range(variables + int(plan.summary[STEPS])):
        step = turn - variables
        if (not plan.marks[turn].relevant or plan.marks[turn].free > 0) if step < 0 else not plan.steps[step, ROOT]:
            continue
        for row in range(width):
            if step < 0:
                value = network.tables[bases[turn * width + row]]
            else:
                first, size = plan.operands[plan.steps[step, MESSAGE], PLACE] * width + row, plan.steps[step, SIZE]
                value = arena[first]
                if plan.steps[step, ELIMINATED] < 0:
                    top, value = -np.inf, 0.0
                    for entry in range(size * logs):
                        top = max(top, arena[first + entry])
                    for entry in range(size):
                        if logs:
                            arena[first + entry] = math.exp(arena[first + entry] - top)
                        value += arena[first + entry * width]
                    for entry in range(size):
                        arena[first + entry * width] /= value
                    if logs:
                        value = top + math.log(value) if top > -np.inf else top
            if logs:
                totals[row] += value
            else:
                scales[row] *= value if value > TINY else np.nan
                if scales[row] < 1e-20:
                    totals[row], scales[row] = totals[row] + math.log(scales[row]), 1.0
    for row in range(width):
        totals[row] += math.log(scales[row])


@subroutine
def _trace_back(network: Packed, plan: Plan, work: Scratch, row: int, width: int, arena: Floats, logs: bool) -> None:
    """Choose each eliminated variable's best state, given the later ones'. It is left in its mark's dimension."""
    steps, operands, marks = plan.steps, plan.operands, plan.marks
    for step in range(int(plan.summary[STEPS]) - 1, -1, -1):
        variable = steps[step, ELIMINATED]
        if variable < 0:
            continue
        products = window(work.product, 0, network.nodes[variable].states)
        for operand in range(steps[step, FIRST], steps[step, MESSAGE]):
            source, entry = operands[operand, SOURCE], 0
            for dimension in range(1, steps[step, RANK]):
                entry += marks[steps[step, VARIABLES + dimension]].dimension * operands[operand, STRIDES + dimension]
            for state in range(len(products)):
                if source >= 0:
                    value = network.tables[work.bases[source * width + row] + entry]
                else:
                    value = arena[(operands[operand, PLACE] + entry) * width + row]
                if operand > steps[step, FIRST]:
                    value = value + products[state] if logs else value * products[state]
                products[state], entry = value, entry + operands[operand, STRIDES]
        best = 0
        for state in range(len(products)):
            best = state if products[state] > products[best] else best
        marks[variable].dimension = best


@subroutine
def _write_answers(
    network: Packed,
    plan: Plan,
    work: Scratch,
    task: int,
    lane: int,
    width: int,
    values: Floats,
    totals: Floats,
    logs: bool,
    out: Floats,
    first: int,
) -> None:
    """values: the arena, or for marginals its posteriors. A row that failed gets NaN."""
    nodes, marks, steps, count = network.nodes, plan.marks, plan.steps, int(plan.summary[STEPS])
    if task == Task.EXPLANATION:
        for row in range(len(totals)):
            _trace_back(network, plan, work, row, width, values, logs)
            for variable in range(len(nodes)):
                if marks[variable].wanted >= 0:
                    given: Any = max(np.int64(work.tile[variable * WIDTH + lane + row]) - FIRST_CODE, 0)
                    state = marks[variable].dimension if marks[variable].vertex >= 0 else given
                    out[marks[variable].wanted, first + row] = state if totals[row] > -np.inf else np.nan
        return
    for step in range(count if task == Task.MARGINALS else min(count, 1)):
        variable, place, size, target = (
            steps[step, ELIMINATED],
            plan.operands[steps[count - 1, MESSAGE], PLACE],
            len(out),
            0,
        )
        if task == Task.MARGINALS:
            if variable < 0 or marks[variable].wanted < 0:
                continue
            place, size = plan.operands[steps[step, MESSAGE] + 1, PLACE], nodes[variable].states
            target = marks[variable].wanted
        sums = scratch(WIDTH, np.float64)  # one but for rounding; dividing by them makes what is certain exactly 1
        for row in range(len(totals)):
            sums[row] = 0.0 if totals[row] > -np.inf else np.nan
        for entry in range(size):
            for row in range(len(totals)):
                sums[row] += window(values, (place + entry) * width, width)[row]
        for entry in range(size):
            source, into = window(values, (place + entry) * width, width), (target + entry) * out.shape[1] + first
            for row in range(len(totals)):
                window(out, into, len(totals))[row] = source[row] / sums[row]
    for variable in range(len(nodes) * (task == Task.MARGINALS)):
        if marks[variable].wanted >= 0 and marks[variable].vertex < 0:
            for state in range(nodes[variable].states):
                for row in range(len(totals)):
                    certain = max(np.int64(work.tile[variable * WIDTH + lane + row]) - FIRST_CODE, 0) == state
                    out[marks[variable].wanted + state, first + row] = certain if totals[row] > -np.inf else np.nan


@kernel
def infer(
    network: Packed,
    plan: Plan,
    work: Scratch,
    arena: Floats,
    task: int,
    width: int,
    logs: bool,
    codes: Codes,
    likelihoods: Floats,
    weights: Floats,
    first: int,
    last: int,
    out: Floats,
    log_probabilities: Floats,
) -> int:
    """Answer rows `first` to `last` - 1 of codes (columns, rows). Returns `last`, or a row that needs more arena.

    width: WIDTH to run the given plan with rows side by side; or 1, to plan whenever a row's gaps differ.
    logs: the tables and likelihoods (one for each state of each variable, at most 1) are logarithms. Width 1 only.
    weights: (rows,) for the counts, or empty for ones.
    """
    nodes, marks, steps, summary = network.nodes, plan.marks, plan.steps, plan.summary
    passes = 2 if task in (Task.MARGINALS, Task.COUNTS) else 1
    arena = window(arena, -address_of(arena) % CACHE_LINE >> 3, len(arena) - SPARE)
    totals, scales = window(scratch(WIDTH, np.float64), 0, width), scratch(WIDTH, np.float64)
    for start in range(first, last, width):
        lane, rows = (start - first) % WIDTH, min(width, last - start)
        for variable in range(len(nodes) * (lane == 0)):
            tile, column, given = (
                window(work.tile, variable * WIDTH, WIDTH),
                marks[variable].column,
                min(WIDTH, last - start),
            )
            for row in range(given if width == 1 else WIDTH):
                tile[row] = codes[column, start + min(row, given - 1)] if column >= 0 else MISSING
        if width == 1:
            changed = summary[READY] == 0
            for variable in range(len(nodes)):
                mark, observed = marks[variable], work.tile[variable * WIDTH + lane] != MISSING
                role = WEIGHTED if mark.soft or (observed and mark.kept) else OBSERVED if observed else HIDDEN
                changed, mark.role = changed | (role != mark.role), role
            if changed:
                make_plan(network, plan, width > 1, task == Task.COUNTS, float(passes), float(len(arena) // passes))
        if not summary[READY] or summary[ENTRIES] * width * passes > len(arena):
            return start
        count, entries = int(summary[STEPS]), int(summary[ENTRIES]) * width
        posteriors = window(arena, entries, entries * (passes - 1))
        _enter_evidence(network, plan, work, lane, width, likelihoods, arena, logs)
        for turn in range(passes * count + 1):
            if turn == count:
                _total_evidence(network, plan, work.bases, arena, logs, totals, scales)
                for row in range(width):
                    counted = row < rows and totals[row] > -np.inf
                    scales[row] = 0.0 if not counted else weights[start + row] if len(weights) else 1.0
                for entry in range(len(posteriors)):
                    posteriors[entry] = 0.0
                continue
            forward = turn < count
            step = window(steps, (turn if forward else 2 * count - turn) * steps.shape[1], steps.shape[1])
            place, size = plan.operands[step[MESSAGE], PLACE] * width, step[SIZE] * width
            message = window(arena, place, size)
            if forward:
                for entry in range(size):
                    message[entry] = -np.inf if logs else 0.0
            elif step[REVERSED]:
                ratio = window(posteriors, place, size)
                for row in range(width * step[ROOT]):
                    ratio[row] = scales[row]
                for entry in range(size * logs):
                    ratio[entry] = math.log(ratio[entry]) - message[entry] if ratio[entry] > 0 else -np.inf
                for entry in range(size * (not logs)):
                    ratio[entry] = ratio[entry] / message[entry] if ratio[entry] > 0 else 0.0
            else:
                continue
            contract(
                nodes,
                step,
                plan.operands,
                address_of(network.tables),
                work.bases,
                address_of(arena),
                work.offsets,
                work.product,
                width,
                REVERSE if not forward else MAXIMUM if task == Task.EXPLANATION else SUM,
                logs,
                address_of(posteriors),
                address_of(out) if task == Task.COUNTS else 0,
                not forward
                and task == Task.MARGINALS
                and step[ELIMINATED] >= 0
                and marks[step[ELIMINATED]].wanted >= 0,
            )
        for row in range(rows):
            log_probabilities[start + row] = totals[row]
        if task != Task.COUNTS:
            values = posteriors if task == Task.MARGINALS else arena
            _write_answers(network, plan, work, task, lane, width, values, window(totals, 0, rows), logs, out, start)
            continue
        for variable in range(len(nodes)):
            for row in range(rows * (marks[variable].relevant and not marks[variable].free)):
                out[0, work.bases[variable * width + row]] += scales[row]
    return last
