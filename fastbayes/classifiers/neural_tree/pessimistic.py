"""C4.5's pessimistic pruning (Quinlan, 1993), which the original method can be asked for."""

import math

from fastbayes_kernels.arrays import Floats

from .tree import Node

_CONFIDENCE = 0.25
_Z = 0.6744897501960817  # the normal deviate that is exceeded with that probability
_LEAST_GAIN = 0.1  # the errors that a split must be expected to save


def prune_pessimistically(root: Node) -> None:
    """Make a leaf of each node that is expected to do as well without its children."""
    expected_errors: dict[Node, float] = {}
    for node in reversed(list(root.walk())):
        as_leaf = _pessimistic_errors(node.counts)
        as_subtree = sum(expected_errors[child] for child in node.children)
        if as_leaf <= as_subtree + _LEAST_GAIN:
            node.split = None
            node.children = []
        expected_errors[node] = as_subtree if node.children else as_leaf


def _pessimistic_errors(counts: Floats) -> float:
    """An upper confidence limit for the errors of a leaf with these counts."""
    rows = float(counts.sum())
    errors = rows - float(counts.max())
    if errors >= 1:
        return _wilson_limit(errors, rows)
    without_errors = rows * (1 - _CONFIDENCE ** (1 / rows))  # the exact binomial limit
    return without_errors + errors * (_wilson_limit(1, rows) - without_errors)


def _wilson_limit(errors: float, rows: float) -> float:
    corrected = min(rows, errors + 0.5)  # for continuity
    margin = _Z * math.sqrt(corrected * (1 - corrected / rows) + _Z**2 / 4)
    return rows * (corrected + _Z**2 / 2 + margin) / (rows + _Z**2)
