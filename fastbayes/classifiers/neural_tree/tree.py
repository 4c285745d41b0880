"""A decision tree, and its rules."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

from ...tables.states import Bins, States, write_number

_Z = 0.6744897501960817  # for C4.5's confidence of 25%


@dataclass
class Node:
    counts: Floats  # by class
    attribute: int = -1
    route: Integers = field(
        default_factory=lambda: np.empty(0, np.int64)
    )  # the child for each of the attribute's codes
    children: list["Node"] = field(default_factory=list)
    had_gaps: bool = False

    def walk(self) -> Iterator["Node"]:
        """Parents first."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)


def _pessimistic_errors(counts: Floats) -> float:
    """C4.5's upper bound for a leaf."""
    rows, errors = counts.sum(), counts.sum() - counts.max()

    def bound(errors: float) -> float:
        if not errors:
            return rows * (1 - 0.25 ** (1 / rows))
        rate = min(1.0, (errors + 0.5) / rows)
        return (
            rows
            * (rate + _Z**2 / (2 * rows) + _Z * math.sqrt(rate * (1 - rate) / rows + (_Z / rows) ** 2 / 4))
            / (1 + _Z**2 / rows)
        )

    return bound(errors) if errors >= 1 else bound(0) + errors * (bound(1) - bound(0))


def prune(root: Node) -> None:
    expected: dict[int, float] = {}
    for node in reversed(list(root.walk())):
        as_leaf, below = _pessimistic_errors(node.counts), sum(expected[id(child)] for child in node.children)
        if as_leaf <= below + 0.1:
            node.children = []
        expected[id(node)] = below if node.children else as_leaf


class Rule(NamedTuple):
    """`support` counts the training rows that meet the conditions; `confidence` is the share that it gets right."""

    conditions: list[str]
    prediction: Any
    support: float
    confidence: float

    def __str__(self) -> str:
        condition = f"if {' and '.join(self.conditions)} then" if self.conditions else "always"
        return f"{condition} {self.prediction} (support {self.support:,.10g}, confidence {self.confidence:.0%})"


def describe(name: str, states: States, allowed: np.ndarray, gaps: bool) -> str:
    """The condition that an attribute's code is among those allowed."""
    places = np.flatnonzero(allowed[FIRST_CODE:]).tolist()
    if isinstance(states, Bins):
        low = write_number(states.cuts[places[0] - 1], states.dates) if places[0] else None
        high = write_number(states.cuts[places[-1]], states.dates) if places[-1] < len(states.cuts) else None
        text = f"{name} > {low}" if high is None else f"{f'{low} < ' if low else ''}{name} <= {high}"
    else:
        others = np.flatnonzero(~allowed[FIRST_CODE:]).tolist()
        negated = len(places) > max(3, len(others))
        listed = [str(states.values[place]) for place in (others if negated else places)]
        one, many = ("!=", "not in") if negated else ("=", "in")
        text = f"{name} {one} {listed[0]}" if len(listed) == 1 else f"{name} {many} {{{', '.join(listed)}}}"
    return f"({text} or missing)" if gaps and allowed[MISSING] else text


class Leaf(NamedTuple):
    node: Node
    probabilities: Floats
    limits: dict[int, tuple[np.ndarray, bool]]  # by attribute: its allowed codes, and whether training had gaps there


def leaves(root: Node) -> Iterator[Leaf]:
    """A node's probabilities are its counts plus one row's worth of its parent's, so none is zero."""
    waiting = [Leaf(root, root.counts / root.counts.sum(), {})]
    while waiting:
        node, probabilities, limits = leaf = waiting.pop()
        if not node.children:
            yield leaf
        for branch, child in reversed(list(enumerate(node.children))):
            allowed, gaps = limits.get(node.attribute, (True, False))
            own = limits | {node.attribute: (allowed & (node.route == branch), gaps or node.had_gaps)}
            waiting.append(Leaf(child, (child.counts + probabilities) / (child.counts.sum() + 1), own))


def read_rules(root: Node, attributes: Mapping[str, States], classes: States) -> list[Rule]:
    listed, rules = list(attributes.items()), []
    for node, probabilities, limits in leaves(root):
        conditions, label = [describe(*listed[at], *own) for at, own in limits.items()], int(probabilities.argmax())
        rules.append(
            Rule(
                conditions,
                classes.values[label],
                float(node.counts.sum()),
                float(node.counts[label] / node.counts.sum()),
            )
        )
    return rules
