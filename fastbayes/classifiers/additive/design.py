"""Which terms a model has, and how they are laid out for the kernels."""

import functools
import math
from collections.abc import Collection, Sequence
from itertools import accumulate

import numpy as np

from fastbayes_kernels.additive.cells import AXIS, IDENTITY, MOST_AXES, NO_AXIS, TermTable
from fastbayes_kernels.arrays import Floats, Records
from fastbayes_kernels.simd.vectors import LANES

from .axes import CONSTANT, SHAPES, WALK, FitAxis, make_axis
from .marginals import Marginal

type TermKey = tuple[int, ...]  # the numbers of a term's axes, in the order of their columns

INTERCEPT: TermKey = (0,)
GROUPINGS = (12, 36, 108, 324)  # the most groups on an interaction's axis, from coarse to fine. They nest
MONOTONE_GROUPS = 24


class Axes:
    """The axes that have been asked for, by number. The first is the constant.

    A monotone column has a single axis, so that its terms all step at the same places and can offset each other.
    """

    def __init__(self, marginals: Sequence[Marginal], monotone_columns: Collection[int] = ()) -> None:
        self.marginals = marginals
        self._monotone_columns = monotone_columns
        self._axes = [CONSTANT]
        self._numbers: dict[tuple[int, int], int] = {}  # by column and most groups
        self._most_groups = [1]
        self._packed: tuple[Records, Floats, Floats] | None = None
        self.sizes = [1]

    def __getitem__(self, number: int) -> FitAxis:
        return self._axes[number]

    def __len__(self) -> int:
        return len(self._axes)

    def full(self, column: int) -> int:
        return self._number(column, len(self.marginals[column].weights))

    def coarse(self, column: int) -> int:
        return self._number(column, GROUPINGS[0])

    def finer(self, number: int) -> int:
        """The next finer axis of the same column, or this one if there is none."""
        finer = [groups for groups in GROUPINGS if groups > self._most_groups[number]]
        return self._number(self._axes[number].column, finer[0]) if finer else number

    def _number(self, column: int, most_groups: int) -> int:
        marginal = self.marginals[column]
        if column in self._monotone_columns:
            most_groups = MONOTONE_GROUPS
        most_groups = min(most_groups, len(marginal.weights))
        if (column, most_groups) not in self._numbers:
            self._numbers[column, most_groups] = len(self._axes)
            self._axes.append(make_axis(column, marginal, most_groups))
            self._most_groups.append(most_groups)
            self.sizes.append(self._axes[-1].size)
            self._packed = None
        return self._numbers[column, most_groups]

    def columns_of(self, key: TermKey) -> tuple[int, ...]:
        return tuple(self._axes[number].column for number in key)

    def shape_of(self, key: TermKey) -> tuple[int, ...]:
        return tuple(self.sizes[number] for number in key)

    def cell_count(self, key: TermKey) -> int:
        return math.prod(map(self.sizes.__getitem__, key))

    def is_ordered(self, key: TermKey) -> bool:
        return any(self._axes[number].is_ordered for number in key)

    def spectra_of(self, key: TermKey) -> Floats:
        """(SHAPES, the term's coefficients). Without a number among its columns, a term has just one shape."""
        spectra = functools.reduce(_kronecker_by_shape, (self._axes[number].spectra for number in key)).copy()
        if not self.is_ordered(key):
            spectra[WALK:] = 0
        return spectra

    @property
    def spectra(self) -> Floats:
        """(SHAPES, the directions of all axes)."""
        return self._pack()[2]

    def _pack(self) -> tuple[Records, Floats, Floats]:
        if self._packed is not None:
            return self._packed
        records = []
        matrices = []
        entries = 0
        directions = 0
        for axis in self._axes:
            rank = axis.spectra.shape[1]
            records.append((axis.size, rank, IDENTITY if axis.basis is None else entries, directions))
            directions += rank
            if axis.basis is not None:
                matrices += [axis.basis, axis.basis**2, axis.basis.T]
                entries += 3 * axis.basis.size
        flat = np.concatenate([*matrices, np.zeros(LANES)], axis=None)
        self._packed = np.array(records, AXIS), flat, np.hstack([axis.spectra for axis in self._axes])
        return self._packed

    def table(self, keys: Sequence[TermKey], vocabularies: Sequence[int] = ()) -> TermTable:
        """A term for the words of each text column, of these numbers of words, and then the terms of these keys."""
        records, matrices, _ = self._pack()
        padding = (NO_AXIS,) * MOST_AXES
        members = np.array([padding] * len(vocabularies) + [(*key, *padding)[:MOST_AXES] for key in keys], np.int64)
        has_axis = members[len(vocabularies) :] != NO_AXIS
        axes = records[members[len(vocabularies) :]]
        cells = np.where(has_axis, axes["size"], 1).prod(axis=1).tolist()
        coefficients = np.where(has_axis, axes["rank"], 1).prod(axis=1).tolist()
        first_cells = np.array(list(accumulate([*vocabularies, *cells], initial=0)))
        first_coefficients = np.array(list(accumulate([*vocabularies, *coefficients], initial=0)))
        return TermTable(records, matrices, members, first_cells, first_coefficients)


def _kronecker_by_shape(one: Floats, other: Floats) -> Floats:
    return (one[:, :, None] * other[:, None, :]).reshape(SHAPES, -1)


class TermDesign:
    """A model's terms in order: the words of each text column, the intercept, single columns, and interactions."""

    def __init__(self, axes: Axes, keys: Sequence[TermKey], vocabularies: Sequence[int]) -> None:
        self.axes = axes
        self.vocabularies = vocabularies
        self.keys: list[TermKey] = [()] * len(vocabularies) + list(keys)  # that of words has no axes
        self.table = axes.table(keys, vocabularies)
        self.intercept = len(vocabularies)
        self.first_interaction = self.intercept + 1 + len(axes.marginals)
        self.largest = int(np.diff(self.table.first_cells).max())

    def with_keys(self, keys: Sequence[TermKey], with_words: bool = True) -> TermDesign:
        """With these terms in place of all that have axes."""
        return TermDesign(self.axes, keys, self.vocabularies if with_words else ())

    def cells_of(self, term: int) -> slice:
        return slice(self.table.first_cells[term], self.table.first_cells[term + 1])

    def coefficients_of(self, term: int) -> slice:
        return slice(self.table.first_coefficients[term], self.table.first_coefficients[term + 1])

    def term_of_column(self, column: int) -> int:
        return self.intercept + 1 + column

    @property
    def interactions(self) -> range:
        return range(self.first_interaction, len(self.keys))
