"""Plan variable elimination: drop barren variables, slice out the evidence, order the rest.

A plan is a list of steps. Each multiplies some factors and sums one variable out, leaving a message in the
arena. It depends on which variables are observed, but not on their states.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers, Records, records
from ..compiling import kernel, subroutine
from ..simd.memory import window
from .ordering import MOST_NEIGHBOURS, VERTEX, eliminate, scratch_words
from .packed import Packed

HIDDEN, OBSERVED, WEIGHTED = range(3)  # a WEIGHTED variable's evidence is a factor, which each row fills in
MARK = records(
    # Given for each variable:
    "role",
    "column",  # its row among the codes, or -1
    "soft",  # whether it has a likelihood
    "wanted",  # where its answer goes, or -1
    "kept",  # 0, or its place from 1 among the variables of a joint answer
    # Found by the planner:
    "relevant",
    "vertex",  # -1 if it is sliced out
    "free",  # how many of its family are not
    "weights",  # the place of its evidence factor in the arena
    "dimension",
)
MOST_DIMENSIONS = MOST_NEIGHBOURS + 1
# A step's operands are its inputs, then its message, then the marginal of the variable that it eliminates.
RANK, FIRST, MESSAGE, ELIMINATED, SIZE, ROOT, REVERSED, VARIABLES = range(8)
# An operand is the table of the variable SOURCE, or lies at PLACE in the arena. The next four are scratch.
SOURCE, PLACE, ADDRESS, UNIT, DISTANCE, SHAPE, STRIDES = range(7)
IN_ARENA, NOT_REVERSED = -1, -2  # for SOURCE; the reverse pass need not reach the second kind
STEPS, VERTICES, ENTRIES, PRODUCTS, LARGEST, READY = range(6)  # the summary. ENTRIES are the arena's

_MOST_ATTEMPTS = 48
_PRODUCTS_PER_VERTEX = 2000  # another attempt is worth its time if this many products are at stake


class Plan(NamedTuple):
    marks: Records
    vertices: Records
    steps: Integers
    operands: Integers
    summary: Floats
    work: Integers


def empty_plan(variables: int, members: int) -> Plan:
    return Plan(
        np.zeros(variables, MARK),
        np.zeros(variables, VERTEX),
        np.empty((2 * variables + 1, VARIABLES + MOST_DIMENSIONS), np.int64),
        np.empty((8 * variables + 2, STRIDES + MOST_DIMENSIONS), np.int64),
        np.zeros(READY + 1),
        np.empty(members + (MOST_NEIGHBOURS + 6) * variables + 2 + scratch_words(variables), np.int64),
    )


@subroutine
def _find_vertices(network: Packed, plan: Plan, families: Integers) -> tuple[int, int]:
    """Only ancestors of evidence and of wanted variables matter. Returns the vertices, and the length of `families`."""
    nodes, members, marks, count, listed = network.nodes, network.members, plan.marks, 0, 0
    for variable in range(len(nodes)):
        marks[variable].relevant = marks[variable].role != HIDDEN or marks[variable].wanted >= 0
    for variable in range(len(nodes) - 1, -1, -1):
        if marks[variable].relevant:
            for member in range(nodes[variable].first_member, nodes[variable].last_member):
                marks[members[member].variable].relevant = 1
    for variable in range(len(nodes)):
        mark, node = marks[variable], nodes[variable]
        mark.vertex, mark.free = -1, 0
        if mark.relevant:
            if mark.kept or (mark.role != OBSERVED and node.states > 1):
                vertex = plan.vertices[count]
                vertex.variable, vertex.states, vertex.kept = variable, node.states, mark.kept
                mark.vertex, count = count, count + 1
            before = listed
            for member in range(node.first_member, node.last_member):
                families[listed] = marks[members[member].variable].vertex
                listed += families[listed] >= 0
            mark.free, families[listed] = listed - before, -1
            listed += mark.free > 0
    return count, listed


@subroutine
def _begin_operand(operands: Integers, operand: int, rank: int, source: int, place: int) -> None:
    operands[operand, SOURCE], operands[operand, PLACE] = source, place
    for dimension in range(rank):
        operands[operand, STRIDES + dimension] = 0


@kernel
def make_plan(network: Packed, plan: Plan, in_lanes: bool, counting: bool, effort: float, room: float) -> None:
    """Plan for the marks' roles. The steps are written only if the arena's entries are within `room`.

    in_lanes: rows will run side by side, so a table that evidence slices is first copied for each of them.
    counting: the reverse pass must reach every table.
    effort: how many rows will share the plan, which says how long a search for a good order may take.
    """
    nodes, members, marks = network.nodes, network.members, plan.marks
    steps, operands, summary, variables = plan.steps, plan.operands, plan.summary, len(nodes)
    families = window(plan.work, 0, len(members) + variables)
    scopes = window(plan.work, len(families), MOST_NEIGHBOURS * variables)
    # Each position has a linked list of factors: v is a variable's table, n + v its evidence, 2n + s a step's message.
    heads = window(plan.work, len(families) + len(scopes), variables + 1)
    links = window(plan.work, len(families) + len(scopes) + len(heads), 4 * variables + 1)
    used = len(families) + len(scopes) + len(heads) + len(links)
    work = window(plan.work, used, len(plan.work) - used)
    count, listed = _find_vertices(network, plan, families)
    vertices, families = window(plan.vertices, 0, count), window(families, 0, listed)

    attempt, best, least, searching = 0, 0, np.inf, True
    while True:
        products, messages, largest = eliminate(vertices, families, attempt if searching else best, work, scopes)
        if not searching:
            break
        if products < least:
            best, least = attempt, products
        attempt += 1
        searching = attempt < _MOST_ATTEMPTS and attempt * count * _PRODUCTS_PER_VERTEX < least * effort
        if not searching and best == attempt - 1:
            break
    eliminated, joint = 0, 1.0
    for vertex in range(count):
        eliminated += vertices[vertex].kept == 0
        joint *= vertices[vertex].states if vertices[vertex].kept else 1
    summary[VERTICES], summary[ENTRIES], summary[READY] = count, messages + joint, 0
    summary[PRODUCTS], summary[LARGEST] = products + joint, max(largest, joint)
    if summary[ENTRIES] > room:
        return

    for position in range(eliminated + 1):
        heads[position] = -1
    step = operand = place = 0
    # First come the variables, whose factors join the lists; then the positions, whose lists become steps.
    for turn in range(variables + eliminated + (count > eliminated)):
        dimensions, rank, summed = window(steps, step * steps.shape[1] + VARIABLES, MOST_DIMENSIONS), 0, -1
        if turn < variables:
            mark, factor, earliest = marks[turn], turn, eliminated
            if not mark.free:
                continue
            if mark.role == WEIGHTED and mark.vertex >= 0:
                position = min(vertices[mark.vertex].position, eliminated)
                links[variables + turn], heads[position] = heads[position], variables + turn
                mark.weights, place = place, place + nodes[turn].states
            for member in range(nodes[turn].first_member, nodes[turn].last_member):
                if marks[members[member].variable].vertex >= 0:
                    dimensions[rank], rank = members[member].variable, rank + 1
                    earliest = min(earliest, vertices[marks[members[member].variable].vertex].position)
            if not in_lanes or rank == nodes[turn].last_member - nodes[turn].first_member:
                links[turn], heads[earliest] = heads[earliest], turn
                continue
            links[turn] = -1
        elif turn - variables < eliminated:
            # Every table is laid out in elimination order, so large messages are often contiguous in a product.
            vertex, factor = vertices[turn - variables].order, heads[turn - variables]
            summed, rank = vertices[vertex].variable, vertices[vertex].degree + 1
            dimensions[0] = summed
            for index in range(1, rank):
                neighbour = vertices[scopes[vertex * MOST_NEIGHBOURS + index - 1]]
                while vertices[marks[dimensions[index - 1]].vertex].position > neighbour.position:
                    dimensions[index], index = dimensions[index - 1], index - 1
                dimensions[index] = neighbour.variable
            earliest = min(vertices[marks[dimensions[min(1, rank - 1)]].vertex].position, eliminated)
        else:
            factor, rank, earliest = heads[eliminated], count - eliminated, -1
            for vertex in range(count):
                if vertices[vertex].kept:
                    dimensions[vertices[vertex].kept - 1] = vertices[vertex].variable
        for dimension in range(rank):
            marks[dimensions[dimension]].dimension = dimension
        steps[step, RANK], steps[step, FIRST], steps[step, ELIMINATED] = rank, operand, summed
        reverse = counting or (summed >= 0 and marks[summed].wanted >= 0)
        while factor >= 0:
            _begin_operand(operands, operand, rank, factor, 0)
            strides = window(operands, operand * operands.shape[1] + STRIDES, rank)
            if factor < variables:
                for member in range(nodes[factor].first_member, nodes[factor].last_member):
                    if marks[members[member].variable].vertex >= 0:
                        strides[marks[members[member].variable].dimension] = members[member].stride
            elif factor < 2 * variables:
                mark = marks[factor - variables]
                operands[operand, SOURCE], operands[operand, PLACE] = NOT_REVERSED, mark.weights
                strides[mark.dimension] = 1
            else:
                earlier = factor - 2 * variables
                message = steps[earlier, MESSAGE]
                operands[operand, SOURCE] = IN_ARENA if steps[earlier, REVERSED] else NOT_REVERSED
                operands[operand, PLACE], reverse = operands[message, PLACE], reverse or steps[earlier, REVERSED] > 0
                for dimension in range(steps[earlier, ELIMINATED] >= 0, steps[earlier, RANK]):
                    own = marks[steps[earlier, VARIABLES + dimension]].dimension
                    strides[own] = operands[message, STRIDES + dimension]
            factor, operand = links[factor], operand + 1
        _begin_operand(operands, operand, rank, IN_ARENA, place)
        strides, size = window(operands, operand * operands.shape[1] + STRIDES, rank), 1
        for dimension in range(rank - 1, (summed >= 0) - 1, -1):
            strides[dimension], size = size, size * nodes[dimensions[dimension]].states
        _begin_operand(operands, operand + 1, rank, IN_ARENA, place + size)
        operands[operand + 1, STRIDES] = 1
        steps[step, MESSAGE], steps[step, SIZE], steps[step, REVERSED] = operand, size, reverse
        steps[step, ROOT] = earliest < 0 or (summed >= 0 and rank == 1)
        if not steps[step, ROOT]:
            links[2 * variables + step], heads[earliest] = heads[earliest], 2 * variables + step
        place += size + (nodes[summed].states if summed >= 0 else 0)
        step, operand = step + 1, operand + 2
    summary[STEPS], summary[ENTRIES], summary[READY] = step, place, 1
