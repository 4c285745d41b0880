"""Bring rows of evidence into a plan, and find how probable they are.

Nothing is rescaled. Every message is a probability, so what underflows changes the total by under 1e-307:
a total above TINY is right. Any other row is flagged, to be run again in logarithms.
"""

import math

import numpy as np

from ..arrays import Codes, Floats, Integers, Records
from ..columns.layout import FIRST_CODE, MISSING
from ..compiling import expanded, subroutine
from ..simd.memory import scratch, window
from .job import WIDTH, InferenceScratch, RowGroup
from .packed import Packed
from .plan import NONE, EliminationPlan, Treatment

TINY = 1e-280
_SMALLEST_SCALE = 1e-20  # times TINY, this does not underflow


@subroutine
def state_of(code: int) -> int:
    """An observed variable's state. One that has a single state is sliced out even where it is missing."""
    return max(code - FIRST_CODE, 0)


@expanded
def read_tile(marks: Records, codes: Codes, group: RowGroup, last: int, tile: Codes) -> None:
    """Copy up to WIDTH rows of codes (columns, rows) to the tile. Side by side, spare lanes repeat the last row."""
    given = min(WIDTH, last - group.start)
    for variable in range(len(marks)):
        line = window(tile, variable * WIDTH, WIDTH)
        column = marks[variable].column
        for row in range(given if group.width == 1 else WIDTH):
            line[row] = codes[column, group.start + min(row, given - 1)] if column >= 0 else MISSING


@expanded
def set_treatments(marks: Records, tile: Codes, lane: int) -> bool:
    """Treat each variable as one row's evidence requires. Returns whether any treatment has changed."""
    changed = False
    for variable in range(len(marks)):
        mark = marks[variable]
        observed = tile[variable * WIDTH + lane] != MISSING
        if mark.soft or (observed and mark.kept):  # a kept variable needs its dimension in the answer
            treatment = Treatment.WEIGHTED
        elif observed:
            treatment = Treatment.OBSERVED
        else:
            treatment = Treatment.HIDDEN
        changed |= mark.treatment != treatment
        mark.treatment = treatment
    return changed


@subroutine
def enter_evidence(
    network: Packed, marks: Records, work: InferenceScratch, group: RowGroup, likelihoods: Floats, arena: Floats
) -> None:
    """Find where each row's slice of each table starts, and fill in the factors of evidence."""
    width = group.width
    certain = 0.0 if group.logs else 1.0
    impossible = -np.inf if group.logs else 0.0
    for variable in range(len(network.nodes)):
        mark = marks[variable]
        node = network.nodes[variable]
        if not mark.relevant:
            continue
        for row in range(width):
            base = node.table
            if mark.free < node.last_member - node.first_member:
                # Unsigned indices need no test for wrapping, and the mask avoids a branch on the evidence.
                for index in range(np.uint64(node.first_member), np.uint64(node.last_member)):
                    member = network.members[index]
                    code = window(work.tile, member.variable * WIDTH + group.lane, width)[row]
                    is_sliced = int(marks[np.uint64(member.variable)].vertex < 0)
                    base += state_of(code) * member.stride * is_sliced
            window(work.bases, variable * width, width)[row] = base
        if mark.treatment == Treatment.WEIGHTED and mark.vertex >= 0:
            codes = window(work.tile, variable * WIDTH + group.lane, width)
            for state in range(node.states):
                factor = window(arena, (mark.evidence_place + state) * width, width)
                likelihood = likelihoods[node.first_state + state] if mark.soft else certain
                for row in range(width):
                    allowed = (codes[row] == MISSING) | (codes[row] == FIRST_CODE + state)
                    factor[row] = likelihood if allowed else impossible


@expanded
def _normalise_joint(arena: Floats, first: int, size: int, width: int, logs: bool) -> float:
    """Turn one row's joint answer into probabilities. Returns their former sum, or with `logs` its logarithm."""
    top = -np.inf
    if logs:
        for entry in range(size):
            top = max(top, arena[first + entry * width])
        for entry in range(size):
            arena[first + entry * width] = math.exp(arena[first + entry * width] - top)
    mass = 0.0
    for entry in range(size):
        mass += arena[first + entry * width]
    for entry in range(size):
        arena[first + entry * width] /= mass
    if not logs:
        return mass
    return top + math.log(mass) if top > -np.inf else top


@expanded
def _multiply_in(value: float, logs: bool, totals: Floats, scales: Floats, row: int) -> None:
    """A row's probability is exp(total) x scale, so that most factors cost no logarithm."""
    if logs:
        totals[row] += value
    else:
        scales[row] *= value if value > TINY else np.nan
        if scales[row] < _SMALLEST_SCALE:
            totals[row] += math.log(scales[row])
            scales[row] = 1.0


@subroutine
def total_evidence(
    tables: Floats, plan: EliminationPlan, bases: Integers, arena: Floats, logs: bool, totals: Floats
) -> None:
    """After the forward pass, write each row's log-probability to totals (width,), or NaN if it underflowed.

    It is the product of the fully observed tables and of the roots' messages. A joint answer is normalised in place.
    """
    width = len(totals)
    scales = scratch(WIDTH, np.float64)
    for row in range(width):
        totals[row] = 0.0
        scales[row] = 1.0
    for variable in range(len(plan.marks)):
        if plan.marks[variable].relevant and not plan.marks[variable].free:
            for row in range(width):
                _multiply_in(tables[bases[variable * width + row]], logs, totals, scales, row)
    for number in range(plan.summary[0].steps):
        step = plan.steps[number]
        if not step.is_root:
            continue
        for row in range(width):
            first = plan.operands[step.message].place * width + row
            if step.eliminated == NONE:
                value = _normalise_joint(arena, first, step.message_size, width, logs)
            else:
                value = arena[first]
            _multiply_in(value, logs, totals, scales, row)
    for row in range(width):
        totals[row] += math.log(scales[row])
