"""The results of queries."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Any

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..errors import InputError, quote
from .definition import Definition

_MOST_SHOWN = 24


class Answer:
    """The distribution of one variable, or the joint distribution of several.

    `answer["yes"]` is a state's probability; a joint takes a state for each variable. `values` has an axis
    for each variable, and `stderr` has the same shape. An exact answer has no error, and endless samples.
    """

    samples: float = math.inf
    effective_samples: float = math.inf
    _stderr: Floats | None = None

    def __init__(self, definition: Definition, variables: Sequence[int], values: Floats, method: str) -> None:
        self._definition, self._variables, self.values, self.method = definition, variables, values, method

    def estimated(self, stderr: Floats, samples: int, effective_samples: float) -> "Answer":
        self._stderr, self.samples, self.effective_samples = stderr, samples, effective_samples
        return self

    @property
    def is_estimate(self) -> bool:
        return self._stderr is not None

    @property
    def variables(self) -> list[str]:
        return [self._definition.names[variable] for variable in self._variables]

    @property
    def states(self) -> list[Any]:
        """The variable's states or, for a joint, tuples of states in the order of `values.ravel()`."""
        return list(self)

    @property
    def stderr(self) -> Floats:
        return np.zeros_like(self.values) if self._stderr is None else self._stderr

    def __iter__(self) -> Iterator[Any]:
        each = [self._definition.states[variable].values for variable in self._variables]
        return iter(each[0]) if len(each) == 1 else product(*each)

    def __len__(self) -> int:
        return self.values.size

    def __getitem__(self, states: Any) -> float:
        states = states if isinstance(states, tuple) else (states,)
        if len(states) != len(self._variables):
            raise InputError(f"Give one state for each of {quote(self.variables)}, not {quote(states)}.")
        return self.values.item(*map(self._definition.state, self._variables, states))

    def items(self) -> Iterator[tuple[Any, float]]:
        return zip(self, self.values.ravel().tolist())

    def to_dict(self) -> dict[Any, float]:
        return dict(self.items())

    def __repr__(self) -> str:
        errors = (f" ± {error:.2g}" if self._stderr is not None else "" for error in self.stderr.flat)
        shown = [f"{state!r}: {p:.6g}{error}" for (state, p), error in islice(zip(self.items(), errors), _MOST_SHOWN)]
        more = ", ..." if len(self) > _MOST_SHOWN else ""
        return f"<P({', '.join(self.variables)}) by {self.method}: {', '.join(shown)}{more}>"


class Explanation(dict[str, Any]):
    """A state for every variable. `probability` is that of all of them together, given the evidence."""

    log_probability: float

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)
