"""Estimates by likelihood weighting for each row of a table."""

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Records
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.sampling.drawing import SAMPLES, States
from fastbayes_kernels.sampling.weighting import SQUARES, WEIGHT, split, sum_weights

from ...threads import ordered_map
from ..inference.engine import NOTHING
from .estimates import FEWEST_EFFECTIVE, Effort, Layout
from .sampler import Sampler, chunk_samples
from .weighting import _conclude, _empty_sums, _ruled_out, _whole_groups


class RowEstimator:
    """Each row has a stream of its own, by its number. One whose evidence is impossible or too rare gets NaN."""

    def __init__(self, sampler: Sampler, targets: tuple[int, ...], effort: Effort) -> None:
        self.sampler, self.effort, self.layout = sampler, effort, Layout(sampler.definition, targets, False)

    def estimate(self, columns: tuple[int, ...], codes: Codes, start: int) -> Floats:
        """The values, their standard errors and effective sample sizes, as (3, cells, rows)."""
        rows, variables = codes.shape[1], len(self.sampler.definition.names)
        out, step = np.empty((3, self.layout.cells, rows)), max(1, 4 * chunk_samples(variables) // self.effort.samples)

        def run_chunk(first: int) -> None:
            given = np.full((min(step, rows - first), variables), -1)
            given[:, list(columns)] = np.maximum(codes[:, first : first + step].T.astype(int) - FIRST_CODE, -1)
            out[:, :, first : first + step] = self._estimate_chunk(given, start + first)

        for _ in ordered_map(run_chunk, range(0, rows, step)):
            pass
        return out

    def _estimate_chunk(self, given: np.ndarray, start: int) -> Floats:
        layout, states = self.layout, self.sampler.empty_states(SAMPLES)
        roles, sums = np.tile(layout.blank, (len(given), 1)), _empty_sums(len(given), layout.cells)
        roles["state"] = given
        roles["wanted"][given >= 0] = -1
        observed = given[:, layout.variables].repeat(layout.sizes, axis=1).T
        certain = observed == (np.arange(layout.cells) - layout.starts.repeat(layout.sizes))[:, None]
        done, wanted = np.zeros(len(given), int), np.full(len(given), _whole_groups(self.effort.samples))
        while len(unfinished := np.flatnonzero(done < wanted).tolist()):
            for row in unfinished:
                self._draw(roles[row], start + row, int(done[row]), int(wanted[row]), states, sums[row])
            found, done = _conclude(layout, sums[:, WEIGHT].T, sums[:, SQUARES].T, 0), wanted.copy()
            found = found._replace(effective=np.where(observed >= 0, np.inf, found.effective))
            failed = found.effective.min(axis=0) < FEWEST_EFFECTIVE
            failed |= _ruled_out(roles)
            for row in np.flatnonzero((roles["explained"] == 0).any(axis=1)).tolist():
                failed[row] |= len(layout.unexplained(roles[row])) > 0
            with np.errstate(divide="ignore"):
                stderr = np.where(observed >= 0, 0.0, found.stderr)
            if self.effort.tolerance:
                worst = np.where(failed, np.inf, stderr.max(axis=0))
                for row in unfinished:
                    wanted[row] = _whole_groups(self.effort.more(done[row], given.shape[1], worst[row], for_table=True))
        return np.where(failed, np.nan, [np.where(observed >= 0, certain, found.values), stderr, found.effective])

    def _draw(self, roles: Records, stream: int, first: int, last: int, states: States, sums: Floats) -> None:
        definition, guide, key = self.sampler.definition, self.sampler.guide, self.effort.key
        if not first:
            split(definition.packed, roles)
        sum_weights(definition.in_logs, guide, roles, NOTHING, key, stream, first, last - first, states, sums)
