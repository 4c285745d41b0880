"""The best graph of all, by Silander and Myllymäki's dynamic programming over sets of variables."""

import math
from collections.abc import Callable

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.structure.family_scores import BDEU, BIC, MOST_CELLS, sum_subsets
from fastbayes_kernels.structure.moves import FORBIDDEN, REQUIRED

from ....errors import TooLargeError
from ....threads import ordered_map
from .rules import Parents
from .scores import Scores

MOST_VARIABLES = 22
MOST_VISITS = 10**11  # sets of variables times distinct rows: some minutes


def check_size(count: int) -> None:
    if count > MOST_VARIABLES:
        raise TooLargeError(
            f"Exact search takes up to {MOST_VARIABLES} variables, not {count:,}. Use the default method."
        )


def _sum_all_sets(scores: Scores, largest: int, priors: list[float], on_step: Callable[[], None] | None) -> Floats:
    table, count = scores.table, scores.count
    rows = np.ascontiguousarray(table.codes.T - FIRST_CODE)
    distinct, weights = np.unique(rows.view(f"V{2 * count}").ravel(), return_counts=True)
    codes = np.ascontiguousarray(distinct.view(np.uint16).reshape(-1, count).T)
    if (visits := len(weights) * sum(math.comb(count, size) for size in range(largest + 1))) > MOST_VISITS or len(
        weights
    ) * table.sizes.max() > 2**28:
        raise TooLargeError(
            f"Exact search would make {visits:.2g} visits to rows, past the limit of {MOST_VISITS:.0e}, or a column "
            "has "
            "too many values. Set max_parents, or use the default method."
        )
    sums, first = np.zeros((len(priors), 2**count)), min(count, max(0, int(math.log2(visits / 2**23))), 12)

    def run(prefix: int) -> None:
        levels = np.empty((count + 1, 2, len(weights)), np.uint32)
        work = np.empty(len(weights) * (table.sizes.max() + 1) + 4 * count + 4, np.int64)
        sum_subsets(
            codes, weights, table.sizes, prefix, first, largest, np.array(priors), scores.ess, levels, work, sums
        )

    for _ in ordered_map(run, (prefix for prefix in range(2**first) if prefix.bit_count() <= largest)):
        if on_step:
            on_step()
    return sums


def search_exactly(scores: Scores, rules: np.ndarray, max_parents: int, on_step: Callable[[], None] | None) -> Parents:
    count, sizes = scores.count, scores.table.sizes.tolist()
    priors = (
        [0.0] if scores.score == BIC else [-1.0] if scores.score == BDEU else [1.0, *sorted(set(map(float, sizes)))]
    )
    sums, sets = _sum_all_sets(scores, min(count, max_parents + 1), priors, on_step), np.arange(2**count)
    members, cells = np.bitwise_count(sets), np.ones(1)
    for size in sizes:
        cells = np.concatenate([cells, cells * size])

    def halves(values: np.ndarray, variable: int) -> np.ndarray:
        """[:, 0] for the sets without a variable, and [:, 1] for those with it."""
        return values.reshape(-1, 2, 2**variable)

    def family_scores(child: int) -> tuple[np.ndarray, Floats]:
        own = halves(sets, child)[:, 0].ravel()
        required, forbidden = (
            sum(1 << at for at in np.flatnonzero(rules[:, child] == rule).tolist()) for rule in (REQUIRED, FORBIDDEN)
        )
        values = sums[0, own | 1 << child] - sums[priors.index(sizes[child]) if len(priors) > 1 else 0, own]
        values -= (scores.score == BIC) * scores.cost * (sizes[child] - 1) * cells[own]
        allowed = (own & (required | forbidden) == required) & (members[own] <= max_parents)
        return own, np.where(allowed & (cells[own] * sizes[child] <= MOST_CELLS), values, -np.inf)

    best_within = np.empty((count, 2**count // 2))  # the best score of each child, with parents among each set
    for child in range(count):
        best_within[child] = family_scores(child)[1]
        for variable in range(count - 1):
            both = halves(best_within[child], variable)
            np.maximum(both[:, 0], both[:, 1], out=both[:, 1])
    totals, last = np.full(2**count, -np.inf), np.zeros(2**count, np.int8)
    totals[0] = 0.0
    for size in range(1, count + 1):
        layer = sets[members == size]
        for child in range(count - 1, -1, -1):
            rest = layer[layer >> child & 1 == 1] ^ 1 << child
            found = totals[rest] + best_within[child, rest >> 1 & -(1 << child) | rest & (1 << child) - 1]
            better = found > totals[rest | 1 << child] + 1e-9
            totals[rest[better] | 1 << child], last[rest[better] | 1 << child] = found[better], child
    parents: Parents = [()] * count
    remaining = 2**count - 1
    while remaining:
        own, values = family_scores(child := int(last[remaining]))
        remaining ^= 1 << child
        values[own & ~remaining != 0] = -np.inf
        chosen = int(own[(values >= values.max() - 1e-9).argmax()])
        parents[child] = tuple(at for at in range(count) if chosen >> at & 1)
    return parents
