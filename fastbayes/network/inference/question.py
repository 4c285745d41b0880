"""What to compute for each row of evidence."""

from typing import NamedTuple

from fastbayes_kernels.inference.tasks import Task

_TASKS_WITH_REVERSE_PASS = (Task.MARGINALS, Task.COUNTS)


class Question(NamedTuple):
    """A task about some variables. Equal questions share their plans."""

    task: Task
    targets: tuple[int, ...]
    columns: tuple[int, ...] | None = None  # the variable of each row of codes; by default, all in order
    soft: tuple[int, ...] = ()  # the variables that have likelihoods

    @property
    def passes(self) -> int:
        """How many times the plan is run: forward, and for some tasks also in reverse."""
        return 2 if self.task in _TASKS_WITH_REVERSE_PASS else 1
