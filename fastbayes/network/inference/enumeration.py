"""Exact answers by writing out the whole joint distribution. It suits small networks, and checking."""

import math

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...errors import TooLargeError
from ..definition import Definition
from ..evidence import Evidence

MOST_STATES = 2**24
_MOST_AXES = 50  # `einsum` has a letter for each


def certainly(state: int, states: int) -> Floats:
    """The distribution that is sure of one state."""
    distribution = np.zeros(states)
    distribution[state] = 1.0
    return distribution


def enumerate_joint(definition: Definition, groups: list[tuple[int, ...]], evidence: Evidence) -> list[Floats]:
    """The joint posterior of each group of variables, with an axis for each variable."""
    sizes = definition.sizes
    targets = {variable for group in groups for variable in group}
    variables = definition.with_ancestors([*targets, *evidence.variables])
    known = {variable: 0 for variable in variables if sizes[variable] == 1} | evidence.states
    axes = [variable for variable in variables if variable in targets or variable not in known]
    size = math.prod(sizes[variable] for variable in axes)
    if size > MOST_STATES or len(axes) > _MOST_AXES:
        raise TooLargeError(
            f"Enumeration would visit {size:,} states of {len(axes)} variables, past its limit of {MOST_STATES:,}. "
            "Use the method variable_elimination."
        )

    factors = [(definition.families[variable], definition.tables[variable]) for variable in variables]
    factors += [([variable], likelihood) for variable, likelihood in evidence.likelihoods.items()]
    # A target keeps its axis even if it is known, so a factor rules out its other states.
    factors += [([variable], certainly(known[variable], sizes[variable])) for variable in targets & known.keys()]
    log_joint = np.zeros([sizes[variable] for variable in axes])
    for scope, table in factors:
        sliced = table[tuple(slice(None) if variable in axes else known[variable] for variable in scope)]
        ordered = np.transpose(sliced, np.argsort([variable for variable in scope if variable in axes]))
        with np.errstate(divide="ignore"):
            log_joint += np.log(ordered).reshape([sizes[axis] if axis in scope else 1 for axis in axes])

    top = log_joint.max()
    if top == -np.inf:
        raise evidence.refuse_impossible()
    joint = np.exp(log_joint - top)
    joint /= joint.sum()
    return [np.einsum(joint, range(len(axes)), [axes.index(variable) for variable in group]) for group in groups]
