"""Share out an attribute's states among the branches of a split.

Each function gives the branch of each state, or UNDECIDED for a state of which it knows nothing.
"""

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE

from .strengths import MOST_LEVELS, Variation

UNDECIDED = -1
_ALIKE = 0.15  # values share a branch if swapping them matters less than this share of the largest swap
_MANY_BINS = 4 * MOST_LEVELS
_TINY = 1e-300  # keeps quotients and logarithms finite


def branch_for_each_value(counts: Floats) -> Integers:
    is_present = counts > 0
    return np.where(is_present, is_present.cumsum() - 1, UNDECIDED)


def branches_of_alike_values(variation: Variation, states: int) -> Integers:
    """Join values between which the networks hardly differ. A value that the rows lack joins the most alike."""
    tried = variation.levels.codes - FIRST_CODE
    present = np.flatnonzero(variation.levels.shares)
    distances = np.array([abs(variation.outputs - outputs).sum(axis=1) for outputs in variation.outputs])
    groups = _complete_linkage(distances[np.ix_(present, present)])
    nearest = distances[:, present].argmin(axis=1)

    branches = np.full(states, UNDECIDED)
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


def branches_at_threshold(class_counts: Floats, variation: Variation | None, min_weight: float) -> Integers:
    """Two runs of bins, by information gain. class_counts: (bins, classes).

    Where the gain is no more than chance, as at the root of XOR, they part at the networks' largest step.
    """
    bins, classes = class_counts.shape
    present = np.flatnonzero(class_counts.any(axis=1))
    cumulative = class_counts[present].cumsum(axis=0)
    below = cumulative[:-1]  # each threshold comes after a bin that is present
    above = np.maximum(cumulative[-1:] - below, 0)
    is_allowed = (below.sum(axis=1) >= min_weight) & (above.sum(axis=1) >= min_weight)
    if not is_allowed.any():
        return np.full(bins, UNDECIDED)

    gains = _total_entropy(cumulative[-1]) - _total_entropy(below) - _total_entropy(above)
    best = int(np.where(is_allowed, gains, -np.inf).argmax())
    gain_by_chance = np.log(len(present)) + classes
    if variation is not None and len(present) > _MANY_BINS and gains[best] < gain_by_chance:
        steepest = int(present.searchsorted(_largest_step(variation))) - 1
        if is_allowed[steepest]:
            best = steepest

    last_below = (present[best] + present[best + 1] - 1) // 2  # halfway through the empty bins between them
    return (np.arange(bins) > last_below).astype(np.int64)


def _total_entropy(counts: Floats) -> Floats:
    """The entropy of the classes, in nats, times the weight of the rows. counts: (..., classes)."""
    totals = counts.sum(axis=-1, keepdims=True)
    shares = counts / np.maximum(totals, _TINY)
    return -(counts * np.log(np.maximum(shares, _TINY))).sum(axis=-1)


def _largest_step(variation: Variation) -> float:
    """The bin halfway between the two neighbouring levels whose outputs differ most."""
    steps = abs(np.diff(variation.outputs, axis=0)).sum(axis=1)
    lower = int(steps.argmax())
    return float(variation.levels.codes[lower : lower + 2].mean()) - FIRST_CODE
