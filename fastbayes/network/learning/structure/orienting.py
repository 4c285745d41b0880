"""Partly directed graphs, as matrices in which [a, b] and [b, a] are both set for an edge without a direction."""

import numpy as np

from fastbayes_kernels.structure.moves import EdgeRules


def _parents(edges: np.ndarray, variable: int) -> np.ndarray:
    return edges[:, variable] & ~edges[variable]


def _children(edges: np.ndarray, variable: int) -> np.ndarray:
    return edges[variable] & ~edges[:, variable]


def _leads_to(edges: np.ndarray, start: int, end: int) -> bool:
    """By directed edges alone."""
    reached = {start}
    waiting = [start]
    while waiting and end not in reached:
        children = np.flatnonzero(_children(edges, waiting.pop()))
        fresh = set(children.tolist()) - reached
        waiting += fresh
        reached |= fresh
    return end in reached


def orient(edges: np.ndarray, parent: int, child: int) -> bool:
    """Direct an open edge, unless that closes a cycle. Returns whether it did."""
    is_open = edges[parent, child] and edges[child, parent]
    if not is_open or _leads_to(edges, child, parent):
        return False
    edges[child, parent] = False
    return True


def apply_rules(edges: np.ndarray, rules: EdgeRules) -> None:
    """Direct each open edge that has a forbidden direction, or drop it if it cannot take the other."""
    for parent, child in np.argwhere(edges & edges.T & rules.forbidden.T).tolist():
        if not orient(edges, parent, child):
            edges[parent, child] = False
            edges[child, parent] = False


def _is_compelled(edges: np.ndarray, apart: np.ndarray, a: int, b: int) -> bool:
    """Whether one of Meek's four rules directs the open edge a - b towards b."""
    if (_parents(edges, a) & apart[b]).any():  # c -> a, and c is apart from b
        return True
    into_b = _parents(edges, b)
    if (_children(edges, a) & into_b).any():  # a -> c -> b
        return True
    open_at_a = edges[a] & edges[:, a]
    between = open_at_a & into_b
    if apart[np.ix_(between, between)].any():  # a - c -> b and a - d -> b, and c is apart from d
        return True
    middles = np.flatnonzero(into_b & ~apart[a])
    into_middles = (edges[:, middles] & ~edges[middles].T).any(axis=1)
    return bool((open_at_a & into_middles & apart[b]).any())  # a - c -> d -> b, and c is apart from b but d joins a


def propagate(edges: np.ndarray) -> None:
    """Direct each edge whose other direction would make a cycle or a new collider."""
    apart = ~(edges | edges.T | np.eye(len(edges), dtype=bool))
    changed = True
    while changed:
        changed = False
        for a, b in np.argwhere(edges & edges.T).tolist():
            if _is_compelled(edges, apart, a, b):
                changed |= orient(edges, a, b)


def _makes_no_collider(edges: np.ndarray, sink: int) -> bool:
    """Whether the far end of each of its open edges is joined to all its other neighbours."""
    neighbours = np.flatnonzero(edges[:, sink])
    among = edges[np.ix_(neighbours, neighbours)]
    joined = among | among.T | np.eye(len(neighbours), dtype=bool)
    is_open = edges[sink, neighbours]
    return bool(joined[is_open].all())


def extend(edges: np.ndarray) -> np.ndarray:
    """Direct all edges, without a cycle and, where that is possible, without a new collider (Dor and Tarsi)."""
    directed = edges & ~edges.T
    remaining = edges.copy()
    waiting = list(reversed(range(len(edges))))
    while waiting:
        sinks = [variable for variable in waiting if not _children(remaining, variable).any()]
        harmless = (sink for sink in sinks if _makes_no_collider(remaining, sink))
        sink = next(harmless, sinks[0])
        directed[:, sink] |= remaining[:, sink]
        remaining[sink] = False
        remaining[:, sink] = False
        waiting.remove(sink)
    return directed
