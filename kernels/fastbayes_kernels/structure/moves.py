"""The best change of one edge that keeps a graph acyclic."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..compiling import expanded, kernel, subroutine
from ..simd.bits import list_bits
from ..simd.memory import window


class Move(IntEnum):
    NONE = 0
    ADD = 1
    DELETE = 2
    REVERSE = 3


class EdgeRules(NamedTuple):
    """What is known of each edge [parent, child]. A loop, and the reverse of a required edge, are forbidden."""

    required: np.ndarray  # bool (variables, variables)
    forbidden: np.ndarray  # the same


class BitGraph(NamedTuple):
    children: Integers  # (variables, words): each variable's, as bits
    descendants: Integers  # the same, after `find_descendants`
    work: Integers  # scratch (3 variables,)


@subroutine
def _contains(sets: Integers, owner: int, member: int) -> bool:
    return (sets[owner, member >> 6] >> (member & 63)) & 1 == 1


@subroutine
def _list_children(children: Integers, parent: int, out: Integers) -> int:
    words = children.shape[1]
    return list_bits(window(children, parent * words, words), out)


@expanded
def _order_parents_first(children: Integers, order: Integers, waiting: Integers, listed: Integers) -> int:
    """Kahn's method. Returns how many variables it has placed: all, unless there is a cycle."""
    for variable in range(len(children)):
        waiting[variable] = 0  # its parents that are not placed yet
    for variable in range(len(children)):
        for index in range(_list_children(children, variable, listed)):
            waiting[listed[index]] += 1
    placed = 0
    for variable in range(len(children)):
        if waiting[variable] == 0:
            order[placed] = variable
            placed += 1
    visited = 0
    while visited < placed:
        for index in range(_list_children(children, order[visited], listed)):
            child = listed[index]
            waiting[child] -= 1
            if waiting[child] == 0:
                order[placed] = child
                placed += 1
        visited += 1
    return placed


@kernel
def find_descendants(graph: BitGraph) -> bool:
    """Fill the descendants. Returns False, and leaves them, if there is a cycle."""
    variables, words = graph.children.shape
    order = window(graph.work, 0, variables)
    waiting = window(graph.work, variables, variables)
    listed = window(graph.work, 2 * variables, variables)
    if _order_parents_first(graph.children, order, waiting, listed) < variables:
        return False
    for place in range(variables - 1, -1, -1):
        variable = order[place]
        for word in range(words):
            graph.descendants[variable, word] = graph.children[variable, word]
        for index in range(_list_children(graph.children, variable, listed)):
            for word in range(words):
                graph.descendants[variable, word] |= graph.descendants[listed[index], word]
    return True


@subroutine
def _is_among(key: int, keys: Integers) -> bool:
    matches = 0
    for other in keys:
        matches += other == key
    return matches > 0


@expanded
def _may_add(graph: BitGraph, rules: EdgeRules, parent: int, child: int) -> bool:
    if rules.forbidden[parent, child] or _contains(graph.children, parent, child):
        return False
    return not _contains(graph.descendants, child, parent)


@expanded
def _may_reverse(graph: BitGraph, rules: EdgeRules, parent: int, child: int, siblings: Integers) -> bool:
    """Another path from the parent to the child would become a cycle."""
    other_paths = 0
    for sibling in siblings:
        other_paths += _contains(graph.descendants, sibling, child)
    return other_paths == 0 and not rules.forbidden[child, parent]


@kernel
def best_move(
    gains: Floats,
    graph: BitGraph,
    rules: EdgeRules,
    edge_keys: Integers,
    graph_key: int,
    tabu: Integers,
    least: float,
    margin: float,
) -> tuple[int, int, int]:
    """The Move that gains most, and over `least`, with the parent and child of its edge.

    Gains within `margin` are tied: the first kind of move wins, then the first parent, then the first child.
    gains: (parent, child), of adding or deleting that edge. edge_keys: likewise, each edge's hash.
    graph_key: the exclusive or of the graph's edges' keys. No move may lead to a key that is in `tabu`.
    """
    variables = len(gains)
    find_descendants(graph)
    best = (Move.NONE.value, 0, 0)
    to_beat = least + margin

    for parent in range(variables):
        from_parent = window(gains, parent * variables, variables)
        for child in range(variables):
            if not from_parent[child] > to_beat:
                continue
            if _may_add(graph, rules, parent, child) and not _is_among(graph_key ^ edge_keys[parent, child], tabu):
                best = (Move.ADD.value, parent, child)
                to_beat = from_parent[child] + margin

    for move in (Move.DELETE.value, Move.REVERSE.value):
        for parent in range(variables):
            children = window(graph.work, 0, _list_children(graph.children, parent, graph.work))
            for child in children:
                gain = gains[parent, child]
                key = graph_key ^ edge_keys[parent, child]
                if move == Move.REVERSE:
                    gain += gains[child, parent]
                    key ^= edge_keys[child, parent]
                if not gain > to_beat or rules.required[parent, child] or _is_among(key, tabu):
                    continue
                if move == Move.DELETE or _may_reverse(graph, rules, parent, child, children):
                    best = (move, parent, child)
                    to_beat = gain + margin
    return best
