"""Find the two-way split that the counts of a node's rows favour, among all attributes at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

from ...tables.cells import is_number
from ...tables.states import Bins, States
from .branching import UNDECIDED, complete_route, parted_after
from .evidence import sliver_costs, subset_costs, threshold_costs, total_entropy
from .rows import WeightedRows, commonest
from .tree import Split

_MOST_CELLS = 2**21  # of rows or of counts, for the attributes that are searched together
_MOST_ORDERS = 4  # categories are sorted by the share of each of so many classes
_STEADYING_ROWS = 2  # of the node's shares, which keep a rare value from the end of an order


class Proposal(NamedTuple):
    split: Split
    gain: float  # in log-likelihood, less the cost of naming the branches


class _Cells(NamedTuple):
    """The codes that some rows have, by attribute and then in rising order."""

    attributes: Integers
    codes: Integers
    counts: Floats  # (cells, classes)

    def take(self, places: Integers) -> _Cells:
        return _Cells(self.attributes[places], self.codes[places], self.counts[places])


class SplitSearch:
    """A split parts a run of codes in two: numbers in their own order, and categories in that of a class's share."""

    def __init__(self, attributes: Sequence[States], classes: int, min_weight: float, total_weight: float) -> None:
        self._classes = classes
        self._min_weight = min_weight
        self._total_weight = total_weight
        self._sizes = np.array([FIRST_CODE + len(states) for states in attributes])
        self.is_binned = np.array([isinstance(states, Bins) for states in attributes])
        self._is_ordered = self.is_binned | [_rises(states) for states in attributes]

    def best(self, rows: WeightedRows, attributes: Integers | None = None) -> Proposal | None:
        """Among these attributes, or all. None if no split leaves enough rows on both sides."""
        if attributes is None:
            attributes = np.arange(len(self._sizes))
        cells_of_each = max(len(rows), self._classes * int(self._sizes.max()))
        step = max(1, _MOST_CELLS // cells_of_each)
        proposals = []
        for start in range(0, len(attributes), step):
            cells = self._count(rows, attributes[start : start + step])
            proposals += [self._best_in_runs(runs, is_natural) for runs, is_natural in self._orders(cells)]
        return max(filter(None, proposals), key=lambda proposal: proposal.gain, default=None)

    def _count(self, rows: WeightedRows, attributes: Integers) -> _Cells:
        sizes = self._sizes[attributes]
        starts = sizes.cumsum() - sizes
        counts = rows.class_counts(rows.codes[attributes] + starts[:, None], int(sizes.sum()), self._classes)
        present = np.flatnonzero(counts @ np.ones(self._classes))
        owners = starts.searchsorted(present, "right") - 1
        return _Cells(attributes[owners], present - starts[owners], counts[present])

    def _orders(self, cells: _Cells) -> Iterator[tuple[_Cells, bool]]:
        """A run of cells for each attribute, and whether the runs are in the order of their values."""
        numbers = cells.take(np.flatnonzero(self._is_ordered[cells.attributes]))
        yield numbers, True
        is_gap = numbers.codes == MISSING
        if is_gap.any():
            gaps_last = np.lexsort((is_gap, numbers.attributes))
            yield numbers.take(gaps_last), True

        categories = cells.take(np.flatnonzero(~self.is_binned[cells.attributes]))
        totals = cells.counts[cells.attributes == cells.attributes[0]].sum(axis=0)
        weights = categories.counts.sum(axis=1) + _STEADYING_ROWS
        orders = min(_MOST_ORDERS, int(np.count_nonzero(totals)))
        for label in commonest(totals, 1 if orders == 2 else orders):
            shares = (categories.counts[:, label] + _STEADYING_ROWS * totals[label] / totals.sum()) / weights
            yield categories.take(np.lexsort((shares, categories.attributes))), False

    def _best_in_runs(self, runs: _Cells, is_natural: bool) -> Proposal | None:
        """A candidate takes the cells of a run up to one of them."""
        if not len(runs.codes):
            return None
        starts = runs.attributes.searchsorted(runs.attributes)
        ends = runs.attributes.searchsorted(runs.attributes, "right")
        cumulative = np.vstack([np.zeros(self._classes), runs.counts.cumsum(axis=0)])
        below = cumulative[1:] - cumulative[starts]
        above = cumulative[ends] - cumulative[1:]
        ones = np.ones(self._classes)
        smaller = np.minimum(below @ ones, above @ ones)
        is_allowed = smaller >= self._min_weight
        if not is_allowed.any():
            return None

        taken = np.arange(1, len(starts) + 1) - starts
        costs = threshold_costs(ends - starts) if is_natural else subset_costs(ends - starts, taken)
        costs[(taken == 1) & (runs.codes == MISSING)] = 0  # the gaps alone are no choice among many
        costs += sliver_costs(smaller, self._total_weight)
        gains = total_entropy(cumulative[ends[0]]) - total_entropy(below) - total_entropy(above) - costs
        best = int(np.where(is_allowed, gains, -np.inf).argmax())
        run = runs.take(np.arange(starts[best], ends[best]))
        return Proposal(self._split(run, int(taken[best]), is_natural, float(costs[best])), float(gains[best]))

    def _split(self, run: _Cells, taken: int, is_natural: bool, cost: float) -> Split:
        attribute = int(run.attributes[0])
        weights = np.zeros(self._sizes[attribute])
        weights[run.codes] = run.counts.sum(axis=1)
        below = run.codes[:taken]
        above = run.codes[taken:]
        if is_natural:
            branches = parted_after(below, above, len(weights))
        else:
            branches = np.full(len(weights), UNDECIDED)
            first_value = run.codes[run.codes != MISSING].min()  # so that rules come in the order of the values
            branches[below] = first_value in above
            branches[above] = first_value in below
        return Split(attribute, complete_route(branches, weights), bool(weights[MISSING]), cost)


def _rises(states: States) -> bool:
    """Whether categories are numbers in order, such as the marks from 1 to 10."""
    return not isinstance(states, Bins) and is_number(states.type) and list(states.values) == sorted(states.values)
