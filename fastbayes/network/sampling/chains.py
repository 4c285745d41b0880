"""Estimates by Gibbs sampling. Their errors come from the spread between independent chains."""

from typing import Any

import numpy as np

from fastbayes_kernels.arrays import Records
from fastbayes_kernels.sampling.gibbs import CHAINS, run_chains

from ...errors import SamplingError, quote
from ...threads import ordered_map
from ..evidence import Evidence
from .estimates import Effort, Estimates, Layout
from .sampler import Sampler

_GROUPS = 4
_ALL_CHAINS = _GROUPS * CHAINS
_FEWEST_SWEEPS = 100
_FIRST_OFFERS, _MOST_OFFERS = 64, 2**15  # from which each chain picks its start
_UPDATES_PER_CALL = 2**15
_WORST_R_HAT = 1.1
_NO_COUNTS, _STARTED = np.empty((0, CHAINS), np.int64), np.empty((0, CHAINS))


class _Chains:
    def __init__(self, sampler: Sampler, layout: Layout, evidence: Evidence, key: int) -> None:
        definition, roles = sampler.definition, layout.roles(evidence)
        self.sampler, self.key, self.sweeps, self.links = sampler, key, 0, definition.links
        self.likelihoods, self.variables = evidence.log_likelihoods(definition), max(1, int((roles["part"] >= 0).sum()))
        self.roles: Records = np.tile(roles, (_GROUPS, 1))
        self.states = np.zeros((_GROUPS, len(roles), 2 * CHAINS), sampler.dtype)
        self.seen = np.full((_GROUPS, len(roles), CHAINS), -np.inf)
        self.counts = np.zeros((_GROUPS, layout.cells, CHAINS), np.int64)

    def run(self, sweeps: int, starting: bool = False, counting: bool = False) -> None:
        definition, end = self.sampler.definition, self.sweeps + sweeps
        model = definition.in_logs, self.sampler.guide

        def run_group(group: int) -> None:
            seen, counts = self.seen[group] if starting else _STARTED, self.counts[group] if counting else _NO_COUNTS
            memory: Any = self.states[group], np.empty(max(definition.sizes) * CHAINS), seen, counts
            run_chains(
                *model, self.roles[group], self.likelihoods, self.links, self.key, group, self.sweeps, last, *memory
            )

        while self.sweeps < end:
            last = min(end, self.sweeps + max(1, _UPDATES_PER_CALL // self.variables))
            list(ordered_map(run_group, range(_GROUPS)))
            self.sweeps = last

    def find_starts(self) -> bool:
        heads = self.roles[0]["part"] == np.arange(self.roles.shape[1])
        while self.sweeps < min(_MOST_OFFERS, 2**22 // self.variables):
            self.run(max(_FIRST_OFFERS, self.sweeps), starting=True)
            if (self.seen[:, heads] > -np.inf).all():
                return True
        return False


def estimate(sampler: Sampler, layout: Layout, evidence: Evidence, effort: Effort, burn_in: int | None) -> Estimates:
    chains, subject = _Chains(sampler, layout, evidence, effort.key), f"the evidence {quote(dict(evidence.given))}"
    if not chains.find_starts():
        raise SamplingError(
            f"Gibbs sampling found no start for its chains: {subject} is impossible, or too rare. "
            "Use the method variable_elimination."
        )
    done, wanted = 0, max(_FEWEST_SWEEPS, -(-effort.samples // _ALL_CHAINS))
    chains.run(max(_FEWEST_SWEEPS, wanted // 10) if burn_in is None else burn_in)
    while done < wanted:
        chains.run(wanted - done, counting=True)
        done, means = wanted, np.hstack(list(chains.counts)) / wanted
        values, between = means.mean(axis=1), means.var(axis=1, ddof=1)
        spread, within = layout.by_answer(values * (1 - values)), layout.by_answer((means * (1 - means)).mean(axis=1))
        with np.errstate(all="ignore"):
            effective = np.fmin(spread / layout.by_answer(between), done) * _ALL_CHAINS
            # A rare state that a few chains visit for a while is no sign of a trap, and its standard error shows it.
            r_hat = np.sqrt(np.where(spread > 0.05, spread / within, 1.0))
        found = Estimates(values, between / _ALL_CHAINS, effective, done * _ALL_CHAINS)
        mixed = r_hat.max(initial=1) <= _WORST_R_HAT
        stderr = found.stderr.max(initial=0) if mixed else np.inf
        wanted = -(-effort.more(found.samples, 20 * chains.variables, stderr) // _ALL_CHAINS)
    if not mixed:
        variable = layout.variables[int(layout.starts.searchsorted(r_hat.argmax(), "right")) - 1]
        raise SamplingError(
            f"The chains do not mix: after {done:,} sweeps they disagree on {quote(layout.definition.names[variable])} "
            f"(R-hat {r_hat.max():.3g}, above {_WORST_R_HAT}), as happens where tables hold zeros or near-zeros. "
            "Draw more samples, or use the method likelihood_weighting or variable_elimination."
        )
    roles = chains.roles[0]
    roles["explained"] = chains.roles["explained"].max(axis=0)
    for variable in layout.unexplained(roles):
        raise SamplingError(
            f"The chains may not mix: none reached the states that would best explain "
            f"{quote(layout.definition.names[variable])}. Use the method variable_elimination."
        )
    return found
