"""Exact answers by writing out the whole joint distribution. It suits small networks, and checking."""

import math

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...errors import TooLargeError
from ..definition import Definition
from ..evidence import Evidence

MOST_STATES = 2**24


def enumerate_joint(definition: Definition, groups: list[tuple[int, ...]], evidence: Evidence) -> list[Floats]:
    """The joint posterior of each group of variables."""
    targets = {variable for group in groups for variable in group}
    variables = definition.with_ancestors([*targets, *evidence.variables])
    fixed = {v: evidence.states.get(v, 0) for v in variables if v in evidence.states or definition.sizes[v] == 1}
    axes = [variable for variable in variables if variable in targets or variable not in fixed]
    if (size := math.prod(definition.sizes[variable] for variable in axes)) > MOST_STATES or len(axes) > 50:
        raise TooLargeError(
            f"Enumeration would visit {size:,} states of {len(axes)} variables, past its limit of {MOST_STATES:,}. "
            "Use the method variable_elimination."
        )
    factors = [(definition.families[variable], definition.tables[variable]) for variable in variables]
    factors += [([variable], likelihood) for variable, likelihood in evidence.likelihoods.items()]
    factors += [([v], 1.0 * (np.arange(definition.sizes[v]) == fixed[v])) for v in targets & fixed.keys()]
    joint = np.zeros([definition.sizes[variable] for variable in axes])
    for scope, table in factors:
        table = table[tuple(slice(None) if variable in axes else fixed[variable] for variable in scope)]
        ordered = np.transpose(table, np.argsort([variable for variable in scope if variable in axes]))
        with np.errstate(divide="ignore"):
            joint += np.log(ordered).reshape([definition.sizes[axis] if axis in scope else 1 for axis in axes])
    if joint.max() == -np.inf:
        raise evidence.refuse_impossible()
    joint = np.exp(joint - joint.max())
    joint /= joint.sum()
    return [np.einsum(joint, range(len(axes)), [axes.index(variable) for variable in group]) for group in groups]
