"""What is known of some variables: a state, a set of states, or a likelihood for each."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..errors import ImpossibleEvidenceError, InputError, quote
from .definition import Definition


class Evidence(NamedTuple):
    given: Mapping[str, Any]
    states: dict[int, int]  # of the observed variables
    likelihoods: dict[int, Floats]  # of the others, scaled to a greatest value of one
    log_scale: float = 0.0  # what that scaling took out

    @property
    def variables(self) -> list[int]:
        return [*self.states, *self.likelihoods]

    def refuse_impossible(self) -> ImpossibleEvidenceError:
        return ImpossibleEvidenceError(f"The evidence {quote(dict(self.given))} has a probability of zero.")

    def all_likelihoods(self, definition: Definition) -> Floats:
        """One for each state of each variable."""
        flat = np.ones(definition.first_states[-1])
        for variable, likelihood in self.likelihoods.items():
            flat[definition.first_states[variable] :][: len(likelihood)] = likelihood
        return flat

    def log_likelihoods(self, definition: Definition) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.all_likelihoods(definition))


def read_evidence(definition: Definition, given: Mapping[str, Any] | None) -> Evidence:
    """None and NaN mean that a variable is not observed."""
    given = {} if given is None else given
    if not hasattr(given, "items"):
        raise InputError(f"Evidence must be a dict from variables to states, not {quote(given)}.")
    states, likelihoods, log_scale, numbers = {}, {}, 0.0, definition.numbers
    for name, value in given.items():
        variable = numbers[name] if name in numbers else definition.number(name)
        if variable in states or variable in likelihoods:
            raise InputError(f"The evidence names {quote(definition.names[variable])} twice.")
        if type(value) is str and (state := definition.states[variable].matcher.exact.get(value)) is not None:
            states[variable] = state
        elif isinstance(value, Mapping | set | frozenset | list | tuple):
            likelihood = _likelihood(definition, variable, value)
            log_scale += math.log(top := likelihood.max())
            if np.count_nonzero(likelihood) == 1:
                states[variable] = int(likelihood.argmax())
            else:
                likelihoods[variable] = likelihood / top
        elif not _is_missing(value):
            states[variable] = definition.state(variable, value)
    return Evidence(given, states, likelihoods, log_scale)


def _is_missing(value: Any) -> bool:
    """pandas' NA has no truth value to test."""
    return value is None or type(value).__name__ == "NAType" or (not np.ndim(value) and bool(value != value))


def _likelihood(definition: Definition, variable: int, given: Any) -> Floats:
    """A state that is not named has a likelihood of zero."""
    likelihood, name = np.zeros(definition.sizes[variable]), definition.names[variable]
    for state, weight in (given if isinstance(given, Mapping) else dict.fromkeys(given, 1.0)).items():
        if not isinstance(weight, Real) or not 0 <= float(weight) < np.inf:
            raise InputError(f"A likelihood of {quote(name)} must be a finite number, zero or more: {quote(weight)}.")
        likelihood[definition.state(variable, state)] = weight
    if not likelihood.any():
        raise ImpossibleEvidenceError(f"The evidence rules out every state of {quote(name)}.")
    return likelihood
