"""Estimates by Gibbs sampling. Their errors come from the spread between independent chains."""

import math
from functools import partial

import numpy as np

from fastbayes_kernels.arrays import Floats, Records
from fastbayes_kernels.sampling.gibbs import CHAINS, CHAINS_AND_OFFERS, ChainGroup, ChainPhase, run_chains

from ...errors import SamplingError, quote
from ...threads import ordered_map
from ..evidence import Evidence
from .effort import Effort
from .estimates import AnswerCells, CellEstimates, count_sampled, find_unexplained, is_head
from .sampler import Sampler

_GROUPS = 4  # it does not follow the number of threads, so that a seed gives one answer everywhere
_ALL_CHAINS = _GROUPS * CHAINS
_FEWEST_SWEEPS = 100
_SWEEPS_PER_BURN_IN_SWEEP = 10
_DRAWS_PER_UPDATE = 20  # what redrawing a variable costs, in forward draws
_UPDATES_PER_CALL = 2**15

# Each chain picks its start from some offers.
_FIRST_OFFERS = 64
_MOST_OFFERS = 2**15
_MOST_OFFERED_DRAWS = 2**22

_WORST_R_HAT = 1.1
# A rare state that a few chains visit for a while is no sign of a trap, and its standard error shows it.
_LEAST_VARIANCE_FOR_R_HAT = 0.05


class _Chains:
    """All the chains of one query, in groups that run on threads."""

    def __init__(self, sampler: Sampler, cells: AnswerCells, evidence: Evidence, key: int) -> None:
        definition = sampler.definition
        roles = cells.roles(evidence)
        self.sampler = sampler
        self.likelihoods = evidence.log_likelihoods(definition)
        self.variables = count_sampled(roles)
        self.sweeps = 0
        most_states = max(definition.sizes)
        self.groups = [
            ChainGroup(
                key=key,
                stream=stream,
                roles=roles.copy(),
                states=np.zeros((len(roles), CHAINS_AND_OFFERS), sampler.dtype),
                offered=np.full((len(roles), CHAINS), -np.inf),
                counts=np.zeros((cells.count, CHAINS), np.int64),
                odds=np.empty(most_states * CHAINS),
            )
            for stream in range(_GROUPS)
        ]

    def _run_group(self, phase: ChainPhase, first: int, last: int, group: ChainGroup) -> None:
        definition = self.sampler.definition
        guide = self.sampler.guide
        run_chains(definition.in_logs, guide, self.likelihoods, definition.links, group, int(phase), first, last)

    def run(self, sweeps: int, phase: ChainPhase) -> None:
        """Make more sweeps, in calls that are short enough for Ctrl-C to be prompt."""
        end = self.sweeps + sweeps
        while self.sweeps < end:
            last = min(end, self.sweeps + max(1, _UPDATES_PER_CALL // self.variables))
            for _ in ordered_map(partial(self._run_group, phase, self.sweeps, last), self.groups):
                pass
            self.sweeps = last

    def find_starts(self) -> bool:
        """Whether every chain could be given a start that the evidence allows."""
        heads = is_head(self.groups[0].roles)
        while self.sweeps < min(_MOST_OFFERS, _MOST_OFFERED_DRAWS // self.variables):
            self.run(max(_FIRST_OFFERS, self.sweeps), ChainPhase.STARTING)
            if all(group.offered[heads].min(initial=0) > -np.inf for group in self.groups):
                return True
        return False

    def counts(self) -> np.ndarray:
        """(cells, all chains)."""
        return np.hstack([group.counts for group in self.groups])

    def merged_roles(self) -> Records:
        """The roles, in which a variable is explained if any chain has explained it."""
        roles = self.groups[0].roles.copy()
        for group in self.groups[1:]:
            roles["explained"] |= group.roles["explained"]
        return roles


def _compare_chains(cells: AnswerCells, means: Floats, sweeps: int) -> tuple[CellEstimates, Floats]:
    """From each chain's frequencies (cells, all chains): the estimates, and R-hat for each cell's answer."""
    values = means.mean(axis=1)
    between = means.var(axis=1, ddof=1)
    pooled = cells.sum_by_answer(values * (1 - values))
    within = cells.sum_by_answer((means * (1 - means)).mean(axis=1))
    with np.errstate(all="ignore"):
        effective = np.fmin(pooled / cells.sum_by_answer(between), sweeps) * _ALL_CHAINS
        r_hat = np.sqrt(np.where(pooled > _LEAST_VARIANCE_FOR_R_HAT, pooled / within, 1.0))
    return CellEstimates(values, between / _ALL_CHAINS, effective, sweeps * _ALL_CHAINS), r_hat


def estimate(
    sampler: Sampler, cells: AnswerCells, evidence: Evidence, effort: Effort, burn_in: int | None
) -> CellEstimates:
    """Sweep until the effort is spent or its tolerance is met. Chains that have not mixed are refused."""
    names = sampler.definition.names
    chains = _Chains(sampler, cells, evidence, effort.key)
    if not chains.find_starts():
        raise SamplingError(
            f"Gibbs sampling found no start for its chains: the evidence {quote(dict(evidence.given))} is impossible, "
            "or too rare. Use the method variable_elimination."
        )
    wanted = max(_FEWEST_SWEEPS, math.ceil(effort.samples / _ALL_CHAINS))
    if burn_in is None:
        burn_in = max(_FEWEST_SWEEPS, wanted // _SWEEPS_PER_BURN_IN_SWEEP)
    chains.run(burn_in, ChainPhase.BURNING_IN)

    done = 0
    while done < wanted:
        chains.run(wanted - done, ChainPhase.COUNTING)
        done = wanted
        estimates, r_hat = _compare_chains(cells, chains.counts() / done, done)
        mixed = r_hat.max(initial=1) <= _WORST_R_HAT
        stderr = estimates.stderr.max(initial=0) if mixed else np.inf
        samples = effort.samples_wanted(estimates.samples, _DRAWS_PER_UPDATE * chains.variables, stderr)
        wanted = math.ceil(samples / _ALL_CHAINS)

    if not mixed:
        name = names[cells.variable_at(int(r_hat.argmax()))]
        raise SamplingError(
            f"The chains do not mix: after {done:,} sweeps they disagree on {quote(name)} "
            f"(R-hat {r_hat.max():.3g}, above {_WORST_R_HAT}), as happens where tables hold zeros or near-zeros. "
            "Draw more samples, or use the method likelihood_weighting or variable_elimination."
        )
    unexplained = find_unexplained(chains.merged_roles())
    if len(unexplained):
        raise SamplingError(
            "The chains may not mix: none reached the states that would best explain "
            f"{quote(names[unexplained[0]])}. Use the method variable_elimination."
        )
    return estimates
