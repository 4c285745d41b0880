"""Estimates by likelihood weighting and by rejection."""

import numpy as np

from fastbayes_kernels.arrays import Floats, Records
from fastbayes_kernels.sampling.drawing import GROUP, SAMPLES
from fastbayes_kernels.sampling.weighting import SQUARES, TOP, WEIGHT, sum_weights

from ...errors import SamplingError, quote
from ...threads import ordered_map
from ..evidence import Evidence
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
