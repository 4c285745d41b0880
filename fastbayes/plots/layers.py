"""Lay out a DAG in layers, after Sugiyama: parents above children, with few crossings."""

from collections.abc import Hashable, Mapping
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..network.graph import DAG, Edge

_GAP, _BEND_WIDTH = 0.22, 0.02
_SWEEPS = 24
Links = dict[Hashable, list[Hashable]]


class Layers(NamedTuple):
    level: dict[str, int]
    x: dict[Hashable, float]  # of each centre
    routes: dict[Edge, list[Hashable]]  # an edge's ends, and between them a bend in each layer that it passes


def lay_out(graph: DAG, widths: Mapping[str, float]) -> Layers:
    level: dict[str, int] = {}
    for name in graph.order:
        level[name] = max((level[parent] + 1 for parent in graph.parents[name]), default=0)
    for name in reversed(graph.order):
        if len(graph.children[name]) > len(graph.parents[name]):  # moving it down shortens more edges than it lengthens
            level[name] = min(level[child] for child in graph.children[name]) - 1
    layers: list[list[Hashable]] = [[] for _ in range(max(level.values()) + 1)]
    for name in graph.variables:
        layers[level[name]].append(name)
    routes: dict[Edge, list[Hashable]] = {}
    for parent, child in graph.edges:
        bends = [(parent, child, depth) for depth in range(level[parent] + 1, level[child])]
        routes[parent, child] = [parent, *bends, child]
        for bend in bends:
            layers[bend[2]].append(bend)
    above: Links = {item: [] for layer in layers for item in layer}
    below: Links = {item: [] for item in above}
    for upper, lower in (pair for route in routes.values() for pair in pairwise(route)):
        above[lower].append(upper)
        below[upper].append(lower)
    layers = _untangle(layers, above, below)
    x: dict[Hashable, float] = dict.fromkeys(above, 0.0)
    for sweep in range(_SWEEPS):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            wishes = [fmean(x[other] for other in above[item] + below[item] or [item]) for item in layer]
            x |= zip(layer, _pack(wishes, [widths[i] if isinstance(i, str) else _BEND_WIDTH for i in layer]))
    return Layers(level, x, routes)


def _untangle(layers: list[list[Hashable]], above: Links, below: Links) -> list[list[Hashable]]:
    """Sort each layer by its neighbours' mean place, down and up in turn, and keep the order with fewest crossings."""
    place = {item: (at + 0.5) / len(layer) for layer in layers for at, item in enumerate(layer)}
    best, fewest = layers, np.inf
    for sweep in range(_SWEEPS):
        links = below if sweep % 2 else above
        for layer in layers[:: -1 if sweep % 2 else 1]:
            layer.sort(key=lambda item: fmean(place[other] for other in links[item] or [item]))
            place |= {item: (at + 0.5) / len(layer) for at, item in enumerate(layer)}
        spans = ([(place[item], place[other]) for item in layer for other in below[item]] for layer in layers)
        crossings = sum((a - c) * (b - d) < 0 for own in spans for (a, b), (c, d) in combinations(own[:300], 2))
        if crossings < fewest:
            best, fewest = [list(layer) for layer in layers], crossings
    return best


def _pack(wishes: list[float], widths: list[float]) -> list[float]:
    """The centres nearest to the wishes that keep their order and do not overlap, by pooling neighbours."""
    offsets = np.cumsum(np.add(widths, _GAP)) - np.divide(widths, 2)
    pools: list[list[float]] = []
    for wish in wishes - offsets:
        pools.append([wish])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    return (offsets + [middle for pool in pools for middle in [fmean(pool)] * len(pool)]).tolist()
