"""Partly directed graphs, as matrices in which [a, b] and [b, a] are both set for an edge without a direction."""

import numpy as np

from fastbayes_kernels.structure.moves import FORBIDDEN


def leads_to(edges: np.ndarray, start: int, end: int) -> bool:
    """By directed edges alone."""
    reached, waiting = {start}, [start]
    while waiting and end not in reached:
        at = waiting.pop()
        waiting += (fresh := set(np.flatnonzero(edges[at] & ~edges[:, at]).tolist()) - reached)
        reached |= fresh
    return end in reached


def orient(edges: np.ndarray, parent: int, child: int) -> bool:
    """Direct an open edge, unless that closes a cycle."""
    possible = bool(edges[parent, child] and edges[child, parent]) and not leads_to(edges, child, parent)
    edges[child, parent] &= not possible
    return possible


def apply_rules(edges: np.ndarray, rules: np.ndarray) -> None:
    for parent, child in np.argwhere(edges & edges.T & (rules.T == FORBIDDEN)).tolist():
        if not orient(edges, parent, child):
            edges[parent, child] = edges[child, parent] = False


def propagate(edges: np.ndarray) -> None:
    """Meek's four rules: direct each edge whose other direction would make a cycle or a new collider."""
    apart, changed = ~(edges | edges.T | np.eye(len(edges), dtype=bool)), True
    while changed:
        changed = False
        for a, b in np.argwhere(edges & edges.T).tolist():
            into_a, into_b, beside_a = edges[:, a] & ~edges[a], edges[:, b] & ~edges[b], edges[a] & edges[:, a]
            middles = np.flatnonzero(into_b & ~apart[a])
            if (
                (into_a & apart[b]).any()
                or (edges[a] & ~edges[:, a] & into_b).any()
                or apart[np.ix_(beside_a & into_b, beside_a & into_b)].any()
                or ((edges[:, middles] & ~edges[middles].T).any(axis=1) & beside_a & apart[b]).any()
            ):
                changed |= orient(edges, a, b)


def extend(edges: np.ndarray) -> np.ndarray:
    """Direct all edges, without a cycle and, where that is possible, without a new collider (Dor and Tarsi)."""
    left, result, waiting = edges.copy(), edges & ~edges.T, list(range(len(edges)))[::-1]

    def makes_no_collider(sink: int) -> bool:
        near = np.flatnonzero(left[:, sink])
        joined = left[np.ix_(near, near)] | left[np.ix_(near, near)].T | np.eye(len(near), dtype=bool)
        return bool(joined[left[sink, near]].all())

    while waiting:
        sinks = [variable for variable in waiting if not (left[variable] & ~left[:, variable]).any()]
        sink = next(filter(makes_no_collider, sinks), sinks[0])
        result[:, sink] |= left[:, sink]
        left[sink], left[:, sink] = False, False
        waiting.remove(sink)
    return result
