"""What is asked of a sampling method, and what it gives back."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers, Records
from fastbayes_kernels.sampling.weighting import ROLE, split

from ...arguments import check_count, check_share, key_for
from ...errors import InputError, TooLargeError
from ..definition import Definition
from ..evidence import Evidence

DEFAULT_SAMPLES = 100_000
MOST_SAMPLES = 10**11
FEWEST_EFFECTIVE = 20  # below this, a standard error cannot be trusted
_MOST_CELLS = 2**16  # of a joint answer
_MOST_DRAWS_FOR_TOLERANCE = 10**11  # a few minutes
_Z = 1.959964


class Effort(NamedTuple):
    samples: int  # to begin with
    tolerance: float | None  # for the half-width of every 95% interval
    key: int

    def more(self, samples: int, variables: int, stderr: float, for_table: bool = False) -> int:
        """How many samples to have in all, now that these have given this largest standard error."""
        if self.tolerance is None or _Z * stderr <= self.tolerance:
            return samples
        needed = samples * (_Z * stderr / self.tolerance) ** 2
        if stderr < math.inf and needed * variables > _MOST_DRAWS_FOR_TOLERANCE:
            raise TooLargeError(
                f"A tolerance of {self.tolerance:g} would take about {needed:.2g} samples; the limit for this query is "
                f"{_MOST_DRAWS_FOR_TOLERANCE / variables:.2g}. Loosen it, or give the number of samples."
            )
        if stderr == math.inf and samples * variables > _MOST_DRAWS_FOR_TOLERANCE / (10_000 if for_table else 100):
            return samples
        return int(min(1.1 * needed, 10 * samples))


def read_effort(samples: Any, tolerance: Any, seed: Any, default: int) -> Effort:
    if tolerance is None:
        return Effort(
            check_count(default if samples is None else samples, "samples", 1, MOST_SAMPLES), None, key_for(seed)
        )
    if samples is not None:
        raise InputError("Ask for a number of samples or for a tolerance, not for both.")
    return Effort(min(default, 16_384), check_share(tolerance, "The tolerance"), key_for(seed))


class Estimates(NamedTuple):
    """For the cells of all answers."""

    values: Floats
    variances: Floats
    effective: Floats  # the effective sample size of the cell's answer
    samples: int

    @property
    def stderr(self) -> Floats:
        """A state that no sample had may still be as likely as 3 / effective, which the last term allows for."""
        return np.sqrt(self.variances + (1.5 / self.effective) ** 2)


class Layout:
    """Where the answers for some hidden variables lie among the cells: each one's own, or else their joint."""

    def __init__(self, definition: Definition, variables: Sequence[int], joint: bool) -> None:
        self.definition, self.variables = definition, list(variables)
        sizes = [definition.sizes[variable] for variable in variables]
        self.joint = joint and len(sizes) > 1
        if self.joint and math.prod(sizes) > _MOST_CELLS:
            raise TooLargeError(
                f"The joint of these variables has {math.prod(sizes):,} entries; the limit for sampling is "
                f"{_MOST_CELLS:,}. Ask for fewer at a time."
            )
        self.sizes = np.array([math.prod(sizes)] if self.joint else sizes, np.int64)
        self.starts, self.cells = self.sizes.cumsum() - self.sizes, int(self.sizes.sum())
        self.blank = np.zeros(len(definition.names), ROLE)
        self.blank["state"] = self.blank["wanted"] = -1
        self.blank["wanted"][self.variables] = self.starts
        if self.joint:
            self.blank["stride"][self.variables] = [math.prod(sizes[at + 1 :]) for at in range(len(sizes))]

    def roles(self, evidence: Evidence) -> Records:
        roles = self.blank.copy()
        roles["state"][list(evidence.states)] = list(evidence.states.values())
        roles["soft"][list(evidence.likelihoods)] = 1
        split(self.definition.packed, roles)
        return roles

    def by_answer(self, cells: Floats) -> Floats:
        """Each cell becomes the sum over its answer. Cells are on the first axis."""
        return np.add.reduceat(cells, self.starts).repeat(self.sizes, axis=0) if self.cells else cells

    def unexplained(self, roles: Records) -> Integers:
        """Observed variables that bear on an answer, and whose likely causes no sample has reached."""
        suspects = np.flatnonzero(roles["explained"] == 0)
        return (
            suspects[np.isin(roles["part"][suspects], roles["part"][roles["wanted"] >= 0])]
            if len(suspects)
            else suspects
        )
