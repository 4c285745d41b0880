"""Chow and Liu's tree: the spanning tree of greatest mutual information."""

from itertools import pairwise

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.structure.moves import FORBIDDEN, REQUIRED

from .rules import Parents


def spanning_tree(information: Floats, rules: np.ndarray, usable: np.ndarray) -> Parents:
    """Kruskal's method. An edge joins two trees only if one of them can turn to hang from it, within the rules."""
    count = len(information)
    above, tree = [-1] * count, np.arange(count)
    weights = np.where((rules == REQUIRED) | (rules.T == REQUIRED), np.inf, np.nan_to_num(information).round(12))
    firsts, seconds = np.triu_indices(count, 1)
    for pair in np.argsort(-weights[firsts, seconds], kind="stable").tolist():
        one, other = int(firsts[pair]), int(seconds[pair])
        for parent, child in [(one, other), (other, one)] if tree[one] != tree[other] and usable[one, other] else []:
            path = [parent, child]
            while above[path[-1]] >= 0:
                path.append(above[path[-1]])
            if (rules[path[:-1], path[1:]] != FORBIDDEN).all():
                for upper, lower in pairwise(path):
                    above[lower] = upper
                tree[tree == tree[child]] = tree[parent]
                break
    return [(parent,) * (parent >= 0) for parent in above]
