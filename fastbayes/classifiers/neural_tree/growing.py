"""Grow a tree: at each node, split on the attribute that decides the networks' output most strongly."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.neural.jacobians import ROWS, vary

from ...tables.states import Bins, States
from .coding import Coding, as_tiles
from .feed_forward import FeedForward
from .training import attribute_strengths
from .tree import Node

MOST_DEPTH = 100
_MOST_VARIED_ROWS, _MOST_LEVELS, _MOST_VALUES = 256, 8, 40
_INHERITED = 0.25  # of an attribute's strength at the parent, which steadies small nodes
_ALIKE = 0.15  # values share a branch if swapping them matters less than this share of the largest swap
_FLAT = 0.02  # no split where no attribute moves the output by this much


class _Variation(NamedTuple):
    """The outputs of a node's rows, had an attribute each of some codes."""

    codes: Integers
    shares: Floats  # of the node's rows that each stands for
    outputs: Floats  # (codes, outputs x rows)


class Grower:
    def __init__(
        self,
        states: list[States],
        codes: np.ndarray,
        weights: Floats,
        coding: Coding,
        networks: list[FeedForward],
        original: bool,
    ) -> None:
        """The last of the states and codes is the class. The rows must be in random order."""
        self.states, self.codes, self.weights, self.coding, self.networks = states, codes, weights, coding, networks
        self.original, self.starts, self.classes = original, coding.starts.tolist(), len(states[-1])
        self.labels = codes[-1].astype(np.int64) - FIRST_CODE

    def _counts(self, rows: Integers) -> Floats:
        return np.bincount(self.labels[rows], self.weights[rows], self.classes).astype(float)

    def grow(self, accuracy: float, max_depth: int, min_rows: int) -> Node:
        root = Node(self._counts(rows := np.arange(self.codes.shape[1])))
        waiting = [(root, rows, np.zeros(len(self.states) - 1), 0)]
        while waiting:
            node, rows, inherited, depth = waiting.pop()
            if depth >= max_depth or len(rows) < 2 * min_rows or node.counts.max() >= accuracy * node.counts.sum():
                continue
            strengths, variations = self._strengths(self.codes[:, rows])
            scores = np.where(strengths > 0, strengths + (not self.original) * _INHERITED * inherited, 0.0)
            for attribute in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist():
                if (route := self._route(attribute, rows, variations.get(attribute), min_rows)) is not None:
                    node.attribute, node.route, node.had_gaps = attribute, route, not self.codes[attribute, rows].all()
                    branches = route[self.codes[attribute, rows]]
                    parts = [rows[branches == branch] for branch in range(route.max() + 1)]
                    node.children = [Node(self._counts(part)) for part in parts]
                    waiting += [(child, part, strengths, depth + 1) for child, part in zip(node.children, parts)]
                    break
        return root

    def _strengths(self, codes: np.ndarray) -> tuple[Floats, dict[int, _Variation]]:
        """The paper takes the derivative. Its finite form, the change when an attribute takes another of the
        node's values, also sees a step between two flat stretches. Numbers count their mean change, and categories
        half of their largest; for two balanced values those agree.
        """
        if self.original:
            return attribute_strengths(self.networks, self.coding.inputs(codes[:, :10_000]), self.coding.starts), {}
        levels = {at: found for at in range(len(codes) - 1) if (found := self._levels(at, codes[at])) is not None}
        strengths, sample, variations = np.zeros(len(codes) - 1), codes[:, :_MOST_VARIED_ROWS], {}
        spans = [
            (0, 0),
            *((self.starts[at], self.starts[at + 1] - self.starts[at]) for at, own in levels.items() for _ in own[0]),
        ]
        choices = np.concatenate([[0.0], *(self.coding.tables[at][own[0]].ravel() for at, own in levels.items())])[1:]
        tiles, rows = as_tiles(self.coding.inputs(sample)), sample.shape[1]
        outputs = np.zeros((len(spans), self.coding.targets.shape[1], len(tiles) * ROWS))
        for network in self.networks:
            vary(network._net, tiles, np.array(spans), choices, np.zeros(3 * ROWS * sum(network.sizes)), outputs)
        outputs = outputs[:, :, :rows].reshape(len(spans), -1) / (rows * len(self.networks) * min(2, outputs.shape[1]))
        changes, first = abs(outputs - outputs[0]).sum(axis=1), 1
        for at, (chosen, shares) in levels.items():
            variations[at] = _Variation(chosen, shares, outputs[first : first + len(chosen)])
            strengths[at], first = shares @ changes[first : first + len(chosen)], first + len(chosen)
            if not isinstance(self.states[at], Bins):
                strengths[at] = abs(variations[at].outputs[shares > 0] - outputs[0]).max(axis=0).sum() / 2
        return strengths * (strengths.max(initial=0) >= _FLAT), variations

    def _levels(self, attribute: int, codes: np.ndarray) -> tuple[Integers, Floats] | None:
        counts = np.bincount(codes, minlength=FIRST_CODE + len(self.states[attribute]))
        counts[:FIRST_CODE] = 0
        if len(present := counts.nonzero()[0]) < 2:
            return None
        if not isinstance(self.states[attribute], Bins):
            chosen = FIRST_CODE + np.sort(np.argsort(-counts[FIRST_CODE:], kind="stable")[:_MOST_VALUES])
            return chosen, counts[chosen] / counts.sum()
        edges = np.linspace(0, len(present), min(_MOST_LEVELS, len(present)) + 1).astype(int)
        return present[(edges[:-1] + edges[1:]) // 2], np.add.reduceat(counts[present], edges[:-1]) / counts.sum()

    def _route(self, attribute: int, rows: Integers, variation: _Variation | None, min_rows: int) -> Integers | None:
        """Each code's branch. Gaps, and values of which nothing is known, take the largest."""
        codes, size = self.codes[attribute, rows].astype(np.int64), FIRST_CODE + len(self.states[attribute])
        counts = np.bincount(codes, minlength=size)
        counts[:FIRST_CODE] = 0
        if isinstance(self.states[attribute], Bins):
            table = np.bincount(codes * self.classes + self.labels[rows], self.weights[rows], size * self.classes)
            route = _threshold(table.astype(float).reshape(size, -1), counts, variation, min_rows)
        else:
            route = np.where(counts, (counts > 0).cumsum() - 1, -1) if variation is None else _group(variation, size)
        sizes = np.bincount(route[route >= 0], counts[route >= 0])
        if np.count_nonzero(sizes >= min_rows) < 2:
            return None
        route[:FIRST_CODE] = -1
        return np.where(route < 0, sizes.argmax(), route)


def _threshold(table: Floats, counts: Integers, variation: _Variation | None, min_rows: int) -> Integers:
    """By information gain. Where that is no more than chance, as at the root of XOR, by the network's largest step."""
    present = counts.nonzero()[0]
    below, left = table[present].cumsum(axis=0), counts[present].cumsum()[:-1]
    if not (allowed := (left >= min_rows) & (counts.sum() - left >= min_rows)).any():
        return np.zeros(len(counts), np.int64)

    def cost(part: Floats) -> Floats:
        return -(part * np.log(np.maximum(part, 1e-300) / np.maximum(part.sum(axis=-1, keepdims=True), 1e-300))).sum(
            axis=-1
        )

    gains = np.where(allowed, cost(below[-1]) - cost(below[:-1]) - cost(np.maximum(below[-1] - below[:-1], 0)), -np.inf)
    best = int(gains.argmax())
    if (
        variation is not None
        and len(present) > 4 * _MOST_LEVELS
        and gains[best] < np.log(len(present)) + table.shape[1]
    ):
        step = int(abs(np.diff(variation.outputs, axis=0)).sum(axis=1).argmax())
        middle = int(present.searchsorted(variation.codes[step : step + 2].mean())) - 1
        best = middle if allowed[middle] else best
    return (np.arange(len(counts)) > (present[best] + present[best + 1] - 1) // 2).astype(np.int64)


def _group(variation: _Variation, size: int) -> Integers:
    """Join values between which the networks hardly differ. A value absent from the node joins the most alike."""
    distances = np.array([abs(variation.outputs - own).sum(axis=1) for own in variation.outputs])
    present = np.flatnonzero(variation.shares)
    apart, groups = distances[np.ix_(present, present)], np.arange(len(present))
    limit = _ALIKE * apart.max()
    np.fill_diagonal(apart, np.inf)
    while apart.min() < limit:  # complete linkage
        one, other = divmod(int(apart.argmin()), len(apart))
        apart[one] = apart[:, one] = np.maximum(apart[one], apart[other])
        apart[other] = apart[:, other] = np.inf
        groups[groups == other] = one
    route, numbers = np.full(size, -1), np.unique(groups, return_inverse=True)[1]
    route[variation.codes] = numbers[distances[:, present].argmin(axis=1)]
    route[variation.codes[present]] = numbers
    return route
