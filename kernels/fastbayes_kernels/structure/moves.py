"""The best change of one edge that keeps a graph acyclic."""

import numpy as np

from ..arrays import Floats, Integers
from ..compiling import kernel, subroutine
from ..simd.bits import list_bits
from ..simd.memory import window

FREE, REQUIRED, FORBIDDEN = range(3)
ADD, DELETE, REVERSE, NO_MOVE = range(4)


@subroutine
def _has(sets: Integers, owner: int, member: int) -> int:
    return sets[owner, member >> 6] >> (member & 63) & 1


@kernel
def find_descendants(children: Integers, below: Integers, work: Integers) -> bool:
    """children, below: (variables, words), as bits. work: scratch (3 variables,). False if there is a cycle."""
    count, words = children.shape
    waiting, order, listed = window(work, 0, count), window(work, count, count), window(work, 2 * count, count)
    placed = 0
    for variable in range(count):
        waiting[variable] = 0
    for variable in range(count):
        for index in range(list_bits(window(children, variable * words, words), listed)):
            waiting[listed[index]] += 1
    for variable in range(count):
        if not waiting[variable]:
            order[placed], placed = variable, placed + 1
    for place in range(count):
        if place == placed:
            return False
        for index in range(list_bits(window(children, order[place] * words, words), listed)):
            waiting[listed[index]] -= 1
            if not waiting[listed[index]]:
                order[placed], placed = listed[index], placed + 1
    for place in range(count - 1, -1, -1):
        variable = order[place]
        for word in range(words):
            below[variable, word] = children[variable, word]
        for index in range(list_bits(window(children, variable * words, words), listed)):
            for word in range(words):
                below[variable, word] |= below[listed[index], word]
    return True


@kernel
def best_move(
    gains: Floats,
    children: Integers,
    rules: np.ndarray,
    keys: Integers,
    graph: int,
    tabu: Integers,
    least: float,
    margin: float,
    below: Integers,
    work: Integers,
) -> tuple[int, int, int]:
    """The kind of move, and the parent and child of its edge, that gains most, and over `least`.

    Gains within `margin` are tied: the first kind wins, then the first parent, then the first child.
    gains[parent, child]: of adding or deleting that edge. rules: int8, likewise.
    keys: an edge's hash. `graph` is the hash of all edges, and no move may lead to one in `tabu`.
    """
    count, words = children.shape
    find_descendants(children, below, work)
    best, listed = (NO_MOVE, 0, 0), window(work, 0, count)
    for kind in range(NO_MOVE):
        for parent in range(count):
            own = window(gains, parent * count, count)
            span = count if kind == ADD else list_bits(window(children, parent * words, words), listed)
            for index in range(span):
                child = index if kind == ADD else listed[index]
                gain = own[np.uint64(child)] + (gains[child, parent] if kind == REVERSE else 0.0)
                if not gain > least + margin:
                    continue
                if kind == ADD:
                    legal = rules[parent, child] != FORBIDDEN and not _has(children, parent, child) | _has(
                        below, child, parent
                    )
                else:
                    legal = rules[parent, child] != REQUIRED and (kind == DELETE or rules[child, parent] != FORBIDDEN)
                for other in range(span * (kind == REVERSE)):
                    legal &= not _has(below, listed[other], child)
                for seen in tabu:
                    legal &= seen != graph ^ keys[parent, child] ^ (keys[child, parent] if kind == REVERSE else 0)
                if legal:
                    best, least = (kind, parent, child), gain
    return best
