"""Scores by their formulas, and the best graph by trying every order."""

from itertools import combinations, permutations

import numpy as np
from scipy.special import gammaln, xlogy


def score_of_counts(counts, score, ess=1.0):
    """The last axis is the child's."""
    counts = counts.reshape(-1, counts.shape[-1])
    configurations, states = counts.shape
    totals = counts.sum(axis=1)
    if score == "bic":
        likelihood = xlogy(counts, counts).sum() - xlogy(totals, totals).sum()
        return likelihood - np.log(totals.sum()) / 2 * configurations * (states - 1)
    prior = 1 if score == "k2" else ess / counts.size
    of_cells = gammaln(counts + prior) - gammaln(prior)
    of_configurations = gammaln(totals + prior * states) - gammaln(prior * states)
    return of_cells.sum() - of_configurations.sum()


def family_score(frame, child, parents, score, weights=1):
    states = [frame[name].factorize()[0] for name in (*parents, child)]
    counts = np.zeros([column.max() + 1 for column in states])
    np.add.at(counts, tuple(states), weights)
    return score_of_counts(counts, score)


def best_score(frame, score, max_parents=4, weights=1):
    scores = {child: {} for child in frame}
    for child in frame:
        for size in range(max_parents + 1):
            for parents in combinations(set(frame) - {child}, size):
                scores[child][frozenset(parents)] = family_score(frame, child, parents, score, weights)

    def best_given(child, earlier):
        return max(value for parents, value in scores[child].items() if parents <= earlier)

    def best_along(order):
        return sum(best_given(child, set(order[:place])) for place, child in enumerate(order))

    return max(map(best_along, permutations(frame)))
