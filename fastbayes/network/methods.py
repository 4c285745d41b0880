"""Answer a query by the method that the user names."""

from functools import cached_property
from typing import Any, Final, Literal, NamedTuple

import numpy as np

from fastbayes_kernels.inference.tasks import Task

from ..arguments import check_choice, check_count
from ..errors import InputError
from .answer import Answer
from .definition import Definition
from .evidence import Evidence
from .inference import queries
from .inference.engine import Engine
from .inference.enumeration import enumerate_joint
from .sampling import chains, weighting
from .sampling.estimates import DEFAULT_SAMPLES, Effort, Layout, read_effort
from .sampling.sampler import Sampler

MethodName = Literal["variable_elimination", "enumeration", "rejection", "likelihood_weighting", "gibbs"]
TableMethodName = Literal["variable_elimination", "likelihood_weighting"]  # those that answer for each row

EXACT: Final = "variable_elimination"
ENUMERATION: Final = "enumeration"
REJECTION: Final = "rejection"
WEIGHTING: Final = "likelihood_weighting"
GIBBS: Final = "gibbs"
METHODS = (EXACT, ENUMERATION, REJECTION, WEIGHTING, GIBBS)


class Method(NamedTuple):
    name: str = EXACT
    samples: Any = None
    tolerance: Any = None
    seed: Any = None
    burn_in: Any = None

    def checked(self, allowed: tuple[str, ...] = METHODS) -> "Method":
        check_choice(self.name, "The method", allowed)
        if self.name in (EXACT, ENUMERATION) and (self.samples is not None or self.tolerance is not None):
            raise InputError(
                f"samples and tolerance need a sampling method, such as {WEIGHTING}; {self.name} is exact."
            )
        if self.burn_in is not None and self.name != GIBBS:
            raise InputError(f"burn_in belongs to the method {GIBBS}.")
        return self

    def effort(self, default_samples: int = DEFAULT_SAMPLES) -> Effort:
        """How much a sampling method is to draw, and with what key."""
        return read_effort(self.samples, self.tolerance, self.seed, default_samples)


class Solver:
    """A network, with what the methods keep between queries."""

    def __init__(self, definition: Definition) -> None:
        self.definition, self.engine = definition, Engine(definition)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.definition,)

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.definition)

    def answer(
        self, targets: tuple[int, ...], joint: bool, evidence: Evidence, method: Method, limit: float
    ) -> list[Answer]:
        """The joint of the targets, or an answer for each."""
        definition = self.definition
        groups: list[tuple[int, ...]] = [targets] if joint else [(target,) for target in targets]
        if method.name == ENUMERATION:
            values = enumerate_joint(definition, groups, evidence)
        elif method.name != EXACT:
            return self._estimate(groups, evidence, method)
        elif joint:
            shape = [definition.sizes[target] for target in targets]
            values = [queries.solve(self.engine, Task.JOINT, targets, evidence, limit)[0].reshape(shape)]
        else:
            values = queries.marginals(self.engine, targets, evidence, limit)
        return [Answer(definition, group, own, method.name) for group, own in zip(groups, values)]

    def _estimate(self, groups: list[tuple[int, ...]], evidence: Evidence, method: Method) -> list[Answer]:
        hidden = [variable for group in groups for variable in group if variable not in evidence.states]
        layout, effort = Layout(self.definition, hidden, len(groups) == 1), method.effort()
        if method.name == GIBBS:
            burn_in = None if method.burn_in is None else check_count(method.burn_in, "burn_in", 0, 10**9)
            found = chains.estimate(self.sampler, layout, evidence, effort, burn_in)
        else:
            found = weighting.estimate(self.sampler, layout, evidence, effort, method.name == REJECTION)
        answers, first, cells = [], 0, np.array([found.values, found.stderr])
        for group in groups:
            both = np.zeros([2, *(self.definition.sizes[variable] for variable in group)])
            free = both[:, *(evidence.states.get(variable, slice(None)) for variable in group)]
            if free.ndim == 1:
                free[0], effective = 1.0, float(found.samples)
            else:
                free[:], effective = (
                    cells[:, first : first + free[0].size].reshape(free.shape),
                    float(found.effective[first]),
                )
                first += free[0].size
            answers.append(
                Answer(self.definition, group, both[0], method.name).estimated(both[1], found.samples, effective)
            )
        return answers
