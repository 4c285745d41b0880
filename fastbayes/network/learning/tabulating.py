"""Contingency tables of rows held in memory."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers, Records
from fastbayes_kernels.structure.dependence import test_candidates
from fastbayes_kernels.structure.partitions import GROUP, VARIABLE, Partition, Rows, count_groups, make_sets, split_rows

from ...errors import TooLargeError

_MOST_STATES_IN_SETS = 48
_MOST_COUNTS = 2**28


class Tabulator:
    """Any number of threads may use it. Each count leaves out the rows with a gap in its own variables."""

    def __init__(self, codes: np.ndarray, sizes: Sequence[int]) -> None:
        self.codes, self.sizes, self.length = codes, np.array(sizes, np.int64), codes.shape[1]
        self.listed_sizes = list(sizes)  # for sums of a few, at which NumPy is slow
        words, variables = -(-self.length // 64), np.zeros(len(sizes), VARIABLE)
        in_sets = np.where(self.sizes <= _MOST_STATES_IN_SETS, self.sizes, 0)
        variables["states"], variables["first_state"] = self.sizes, self.sizes.cumsum() - self.sizes
        variables["first_set"] = np.where(in_sets, in_sets.cumsum() - in_sets, -1)
        variables["complete"] = codes.min(axis=1, initial=1) > 0
        padded = np.zeros((len(sizes), 64 * words), np.uint16)
        padded[:, : self.length] = codes
        self.codes, self.complete = padded[:, : self.length], bool(variables["complete"].all())
        self.rows, self._own = Rows(variables, padded, np.empty((in_sets.sum(), words), np.int64)), threading.local()
        make_sets(self.rows)

    def _partition(self) -> Partition:
        """Its pages cost memory only once a fine partition reaches them."""
        if not hasattr(self._own, "partition"):
            room = 2, 2 * self.length + self.rows.sets.shape[1] + 2
            by_state = np.empty((2, self.sizes.max() + 1), np.int64)
            self._own.partition = Partition(
                np.empty((2, self.length + 2), GROUP), np.empty(room, np.uint32), np.empty(room, np.int64), by_state
            )
        return self._own.partition

    def groups(self, variables: Sequence[int]) -> Records:
        """The occupied cells of these variables. They last until this thread's next call."""
        partition = self._partition()
        return partition.groups[
            len(variables) % 2, : split_rows(self.rows, self.length, np.array(variables, np.int64), partition)
        ]

    def count(self, variables: Sequence[int], candidates: Integers) -> tuple[Records, Integers]:
        """Also each cell's rows by the states of each candidate, as (cells, states of the candidates in turn)."""
        groups, width = self.groups(variables), sum(map(self.listed_sizes.__getitem__, candidates.tolist()))
        if len(groups) * width > _MOST_COUNTS:
            raise TooLargeError(
                f"Counting {len(groups):,} configurations against {width:,} states is past the limit of "
                f"{_MOST_COUNTS:,} counts. Ignore the columns with most values, or allow fewer parents."
            )
        counts = np.empty((len(groups), width), np.int64)
        count_groups(self.rows, self._partition(), len(variables) % 2, candidates, counts)
        return groups, counts

    def test(self, variable: int, candidates: Sequence[int], given: Sequence[int]) -> Floats:
        """G-tests against each candidate, as (3, candidates): the statistic, its rows, and the p-value."""
        chosen, out = np.array(candidates, np.int64), np.empty((3, len(candidates)))
        freedom = float(min(math.prod(self.listed_sizes[at] for at in given), 10**200)) * (
            self.listed_sizes[variable] - 1
        )
        test_candidates(
            *self.count([*given, variable], chosen), self.sizes[chosen], freedom, self._partition().by_state[0], out
        )
        return out
