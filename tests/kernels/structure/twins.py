"""Random coded rows, and their contingency tables by plain counting."""

import numpy as np

from fastbayes.features.discrete import CodedRows
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING


def random_rows(sizes, length, is_weighted=False, with_gaps=(), seed=0):
    """Some states are rare, so that sets of rows are both dense and sparse."""
    generator = np.random.default_rng(seed)
    states = [generator.choice(size, length, p=generator.dirichlet([0.4] * size)) for size in sizes]
    codes = np.array(states, np.uint16) + FIRST_CODE
    for variable in with_gaps:
        codes[variable, generator.random(length) < 0.2] = MISSING
    weights = generator.choice([0.25, 0.5, 1.0, 2.75], length if is_weighted else 0)
    return CodedRows(codes, weights)


def contingency_table(rows, sizes, variables):
    """With an axis for each variable, over the rows that have them all."""
    variables = list(variables)
    kept = rows.filter(rows.codes[variables].all(axis=0))
    table = np.zeros([sizes[variable] for variable in variables])
    for row, codes in enumerate(kept.codes[variables].T):
        table[tuple(codes - FIRST_CODE)] += kept.weights[row] if len(kept.weights) else 1
    return table
