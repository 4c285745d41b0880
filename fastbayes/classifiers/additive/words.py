"""The step of a text column's term. A row has many words, so the step's length is found from the rows."""

import numpy as np

from fastbayes_kernels.additive.backfitting import LONGEST_STEP, CellField, CoefficientField

from .examples import sum_by_row, sum_by_word
from .likelihood import expected_and_curvatures, overlap_for
from .state import FitState

_LONGEST_STEP = 4 * LONGEST_STEP  # for a row. A long text adds many small changes


def step_words(state: FitState, term: int) -> None:
    """Along the gradient over the Hessian's diagonal, as far as is best."""
    tokens = state.rows.examples.tokens[term]
    words = state.design.cells_of(term)  # which are also its coefficients, since text comes first
    cells = state.cells[:, :, words]
    values = cells[CellField.VALUE]
    damping = cells[CellField.DAMPING]
    precisions = 1 / state.variances[words]

    expected, row_curvatures = expected_and_curvatures(state.odds, state.weights)
    row_curvatures *= overlap_for(len(values))
    gradient = cells[CellField.OBSERVED] - sum_by_word(tokens, expected, len(precisions))
    gradient -= (damping + precisions) * values
    curvatures = sum_by_word(tokens, row_curvatures, len(precisions)) + damping
    direction = gradient / (curvatures + precisions)

    changes = sum_by_row(tokens, direction, state.rows.count)
    slopes = (gradient * direction).sum(axis=1)
    bends = (row_curvatures * changes**2).sum(axis=1) + ((damping + precisions) * direction**2).sum(axis=1)
    longest = _LONGEST_STEP / np.maximum(abs(changes).max(axis=1), 1e-300)
    lengths = np.minimum(slopes / np.maximum(bends, 1e-300), longest)[:, None]

    values += lengths * direction
    state.odds *= np.exp(lengths * changes)
    state.coefficients[CoefficientField.VALUE, :, words] = values
    state.coefficients[CoefficientField.CURVATURE, :, words] = curvatures / overlap_for(len(values))
