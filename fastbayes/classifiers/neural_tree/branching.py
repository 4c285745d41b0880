"""Share out an attribute's codes among the branches of a split.

Most functions give the branch of each code, or UNDECIDED for a code of which they know nothing.
"""

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN

from .evidence import total_entropy
from .strengths import Variation

UNDECIDED = -1
_ALIKE = 0.15  # values share a branch if swapping them matters less than this share of the largest swap


def branch_weights(branches: Integers, weights: Floats) -> Floats:
    """From the weight of each code."""
    is_decided = branches != UNDECIDED
    return np.bincount(branches[is_decided], weights[is_decided]).astype(float)


def complete_route(branches: Integers, weights: Floats) -> Integers:
    """Undecided codes take the largest branch, and a value that training never met goes with the gaps."""
    route = np.where(branches == UNDECIDED, branch_weights(branches, weights).argmax(), branches)
    route[UNKNOWN] = route[MISSING]
    return route


def branch_for_each_value(weights: Floats) -> Integers:
    is_present = weights > 0
    is_present[MISSING] = False
    return np.where(is_present, is_present.cumsum() - 1, UNDECIDED)


def branches_of_alike_values(variation: Variation, codes: int) -> Integers:
    """Join values between which the networks hardly differ. A value that the rows lack joins the most alike."""
    tried = variation.levels.codes
    present = np.flatnonzero(variation.levels.shares)
    distances = np.array([abs(variation.outputs - outputs).sum(axis=1) for outputs in variation.outputs])
    groups = _complete_linkage(distances[np.ix_(present, present)])
    nearest = distances[:, present].argmin(axis=1)

    branches = np.full(codes, UNDECIDED)
    branches[tried] = groups[nearest]
    branches[tried[present]] = groups
    return branches


def _complete_linkage(distances: Floats) -> Integers:
    """Each item's group, counting from zero. It overwrites the distances (items, items)."""
    limit = _ALIKE * distances.max()
    groups = np.arange(len(distances))
    np.fill_diagonal(distances, np.inf)
    while distances.min() < limit:
        kept, absorbed = divmod(int(distances.argmin()), len(distances))
        farthest = np.maximum(distances[kept], distances[absorbed])
        distances[kept] = distances[:, kept] = farthest
        distances[absorbed] = distances[:, absorbed] = np.inf
        groups[groups == absorbed] = kept
    return np.unique(groups, return_inverse=True)[1]


def parted_after(below: Integers, above: Integers, codes: int) -> Integers:
    """Two runs of ordered codes, which meet halfway through those that lie between `below` and `above`.

    Either may also hold the gaps. If it holds nothing else, they are the second branch, and all values the first.
    """
    lows = below[below != MISSING]
    highs = above[above != MISSING]
    branches = np.full(codes, UNDECIDED)
    if not (len(lows) and len(highs)):
        branches[FIRST_CODE:] = 0
        branches[MISSING] = 1
        return branches
    branches[FIRST_CODE:] = np.arange(FIRST_CODE, codes) > (lows[-1] + highs[0] - 1) // 2
    for branch, run in enumerate((below, above)):
        branches[run] = branch
    return branches


def branches_at_threshold(class_counts: Floats, min_weight: float) -> Integers:
    """Two runs of bins, by information gain among the rows that have a value. class_counts: (codes, classes)."""
    present = FIRST_CODE + np.flatnonzero(class_counts[FIRST_CODE:].any(axis=1))
    cumulative = class_counts[present].cumsum(axis=0)
    below = cumulative[:-1]  # each threshold comes after a bin that is present
    above = np.maximum(cumulative[-1:] - below, 0)
    is_allowed = (below.sum(axis=1) >= min_weight) & (above.sum(axis=1) >= min_weight)
    if not is_allowed.any():
        return np.full(len(class_counts), UNDECIDED)
    entropies = total_entropy(below) + total_entropy(above)
    taken = int(np.where(is_allowed, entropies, np.inf).argmin()) + 1
    return parted_after(present[:taken], present[taken:], len(class_counts))


def branches_at_largest_step(variation: Variation, weights: Floats) -> Integers:
    """Part a number's bins between the two neighbouring levels whose outputs differ most, or from its gaps."""
    codes = variation.levels.codes
    steps = abs(np.diff(variation.outputs, axis=0)).sum(axis=1)
    if codes[0] == MISSING:  # gaps stand apart only as far as they differ from every value
        steps[0] = abs(variation.outputs[1:] - variation.outputs[0]).sum(axis=1).min()
    lower = int(steps.argmax())
    present = np.flatnonzero(weights)
    if codes[lower] == MISSING:
        return parted_after(present[:1], present[1:], len(weights))
    present = present[present != MISSING]
    taken = int(present.searchsorted(codes[lower : lower + 2].mean()))
    return parted_after(present[:taken], present[taken:], len(weights))
