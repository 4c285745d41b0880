"""Judge interactions that are not in the model, by what they would gain in marginal likelihood."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.additive.screening import TRIED_VARIANCES, screen
from fastbayes_kernels.arrays import Floats

from ...threads import ordered_map
from .axes import SHAPES, WALK
from .design import TermKey
from .likelihood import expected_and_curvatures
from .state import FitState, scratch_for

_CELLS_IN_TASK = 2**21  # rows times candidates: a few milliseconds
_OTHER_SHAPE = 0.1  # of the best shape's variance, at which the others start


class Candidate(NamedTuple):
    gain: float  # in nats
    key: TermKey
    scales: Floats  # (SHAPES,): the prior under which it gains that


def screen_candidates(state: FitState, keys: Sequence[TermKey], most: int, every: int = 1) -> list[Candidate]:
    """The best `most` of the candidates, in order. With `every`, they are judged on one row in so many."""
    if not keys:
        return []
    axes = state.design.axes
    rows = state.rows
    expected, curvatures = expected_and_curvatures(state.odds, state.weights)
    residuals = state.observed_rows - expected
    # The squared residuals estimate the same curvature. With them, a few surprising rows do not pass for an effect.
    curvatures = (curvatures + residuals**2 / state.weights) / 2
    if every > 1:
        rows = rows.take(np.arange(0, rows.count, every))
        residuals = residuals[:, ::every].copy()
        curvatures = curvatures[:, ::every].copy()
    placed = rows.placed
    spectra = axes.spectra[WALK:]  # a walk's first direction is nearly a line

    def judge(some_keys: Sequence[TermKey]) -> Floats:
        table = axes.table(some_keys)
        gains = np.zeros((len(some_keys), len(spectra), len(TRIED_VARIANCES)))
        scratch = scratch_for(rows.planes, int(np.diff(table.first_cells).max()))
        screen(table, spectra, placed, residuals, curvatures, *scratch, gains)
        return gains

    tasks = batched(keys, max(1, _CELLS_IN_TASK // residuals.size), strict=False)
    gains = np.concatenate(list(ordered_map(judge, tasks))).reshape(len(keys), -1)
    shapes, variances = np.divmod(gains.argmax(axis=1), len(TRIED_VARIANCES))
    scales = np.where(np.arange(SHAPES) == WALK + shapes[:, None], 1, _OTHER_SHAPE) * TRIED_VARIANCES[variances, None]
    best_gains = gains.max(axis=1).round(6)  # so that rounding does not settle ties, as between copies of a column
    order = np.argsort(-best_gains, kind="stable")[:most].tolist()
    return [Candidate(best_gains.item(index), keys[index], scales[index]) for index in order]
