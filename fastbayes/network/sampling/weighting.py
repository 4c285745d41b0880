"""Estimates by likelihood weighting and by rejection, for one set of evidence or for each row of a table."""

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Records
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.sampling.drawing import GROUP, SAMPLES, States
from fastbayes_kernels.sampling.weighting import SQUARES, TOP, WEIGHT, split, sum_weights

from ...errors import SamplingError, quote
from ...threads import ordered_map
from ..evidence import Evidence
from ..inference.engine import NOTHING
from .estimates import FEWEST_EFFECTIVE, Effort, Estimates, Layout
from .sampler import Sampler, chunk_samples


def _empty_sums(*shape: int) -> Floats:
    sums = np.zeros((*shape[:-1], 3, shape[-1]))
    sums[..., TOP, :] = -np.finfo(float).max
    return sums


def _conclude(layout: Layout, plain: Floats, squared: Floats, samples: int) -> Estimates:
    """The variance of a ratio of sums, by the delta method."""
    with np.errstate(all="ignore"):
        total, all_squared = layout.by_answer(plain), layout.by_answer(squared)
        values = plain / total
        variances = (squared * (1 - values) ** 2 + (all_squared - squared) * values**2) / total**2
        return Estimates(values, variances, np.nan_to_num(total**2 / all_squared), samples)


def _whole_groups(samples: int) -> int:
    return -(-samples // GROUP) * GROUP


def estimate(sampler: Sampler, layout: Layout, evidence: Evidence, effort: Effort, rejecting: bool) -> Estimates:
    definition = sampler.definition
    if rejecting:  # an observed variable is drawn like any other, and a sample that disagrees has no weight
        exact = {v: 1.0 * (np.arange(definition.sizes[v]) == state) for v, state in evidence.states.items()}
        evidence = evidence._replace(states={}, likelihoods=evidence.likelihoods | exact)
    roles, likelihoods, total = layout.roles(evidence), evidence.log_likelihoods(definition), _empty_sums(layout.cells)
    variables, blank = max(1, int((roles["part"] >= 0).sum())), roles.copy()
    step, done, wanted = chunk_samples(variables), 0, _whole_groups(effort.samples)

    def run_chunk(first: int) -> tuple[Records, Floats]:
        own, sums, states = blank.copy(), _empty_sums(layout.cells), sampler.empty_states(SAMPLES)
        count = min(step, wanted - first)
        sum_weights(definition.in_logs, sampler.guide, own, likelihoods, effort.key, 0, first, count, states, sums)
        return own, sums

    while done < wanted:
        for own, sums in ordered_map(run_chunk, range(done, wanted, step)):
            roles["possible"] |= own["possible"]
            roles["explained"] |= own["explained"]
            top = np.maximum(total[TOP], sums[TOP])
            old, new = np.exp(total[TOP] - top), np.exp(sums[TOP] - top)
            total = np.array(
                [top, total[WEIGHT] * old + sums[WEIGHT] * new, total[SQUARES] * old**2 + sums[SQUARES] * new**2]
            )
        found, done = _conclude(layout, total[WEIGHT], total[SQUARES], wanted), wanted
        fault = _fault(layout, roles, found)
        wanted = _whole_groups(effort.more(done, variables, np.inf if fault else found.stderr.max(initial=0)))
    if fault:
        method, others = ("rejection", "likelihood_weighting") if rejecting else ("likelihood weighting", "gibbs")
        raise SamplingError(
            f"The evidence {quote(dict(evidence.given))} is too rare for {method}, or impossible: {fault}. "
            f"Draw more samples, or use the method {others} or variable_elimination."
        )
    return found


def _ruled_out(roles: Records) -> np.ndarray:
    """Whether some part has had no sample with any weight."""
    return ((roles["part"] == np.arange(roles.shape[-1])) & (roles["possible"] == 0)).any(axis=-1)


def _fault(layout: Layout, roles: Records, found: Estimates) -> str | None:
    if _ruled_out(roles):
        return f"none of {found.samples:,} samples agreed with it"
    if (effective := found.effective.min(initial=np.inf)) < FEWEST_EFFECTIVE:
        return f"{found.samples:,} samples were worth {effective:.3g}, and an estimate needs {FEWEST_EFFECTIVE}"
    for variable in layout.unexplained(roles):
        return f"no sample reached the states that would best explain {quote(layout.definition.names[variable])}"
    return None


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
