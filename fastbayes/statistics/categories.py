"""How often each value of a categorical column occurs in each class."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.arrays import Floats, Integers

from ..errors import InputError, TooLargeError, quote
from ..tables.cells import is_number, is_text
from ..tables.dictionaries import is_many, places_among
from ..tables.states import States

MOST_CATEGORIES = 1_000_000
MOST_CELLS = 2**27  # categories times classes, for one column: 1 GiB


class CategoryCounts:
    """counts[i, c] is the weight of values[i] in class c, and occurrences[i] is the number of rows that have it.

    Very many values may come as an Arrow array, and stay one while they are added up.
    """

    def __init__(self, values: list[Any] | pa.Array, dtype: pa.DataType, counts: Floats, occurrences: Integers) -> None:
        self._given = values
        if isinstance(values, list):
            self.values = values  # in place of the property, which takes a lock
        self.type = dtype
        self.counts = counts
        self.occurrences = occurrences

    def __len__(self) -> int:
        return len(self.occurrences)

    def __reduce__(self) -> tuple[Any, ...]:
        return CategoryCounts, (self.values, self.type, self.counts, self.occurrences)

    @cached_property
    def values(self) -> list[Any]:
        return self._given.to_pylist() if isinstance(self._given, pa.Array) else self._given

    @cached_property
    def arrow(self) -> pa.Array:
        return self._given if isinstance(self._given, pa.Array) else pa.array(self._given, self.type)

    @cached_property
    def places(self) -> dict[Any, int]:
        return dict(zip(self.values, range(len(self))))

    @property
    def rows(self) -> int:
        """How many have a value."""
        return int(self.occurrences.sum())

    def with_counts(self, counts: Floats) -> CategoryCounts:
        return CategoryCounts(self._given, self.type, counts, self.occurrences)

    def widened(self, places: Integers, classes: int) -> CategoryCounts:
        """The same counts among more classes, of which the present ones are at `places`."""
        check_cells(len(self), classes)
        counts = np.zeros((len(self), classes))
        counts[:, places] = self.counts
        return self.with_counts(counts)

    def sorted(self) -> CategoryCounts:
        if is_many(self.occurrences, self.type):
            order = pc.sort_indices(self.arrow).to_numpy()
            return CategoryCounts(self.arrow.take(order), self.type, self.counts[order], self.occurrences[order])
        return self.in_order(sorted(self.values))

    def in_order(self, values: list[Any]) -> CategoryCounts:
        if values == self.values:
            return self
        order = np.array([self.places[value] for value in values])
        return CategoryCounts(values, self.type, self.counts[order], self.occurrences[order])

    def states(self) -> States:
        return States(self.values, self.type)

    def plus(self, other: CategoryCounts, name: str) -> CategoryCounts:
        if self.type != other.type:
            dtype = _type_for_both(self.type, other.type, name)
            return self._as(dtype).plus(other._as(dtype), name)

        many = is_many(other, self.type, len(self))
        if many:
            places = places_among(other.arrow, self.arrow)
        elif self.values == other.values:
            occurrences = self.occurrences + other.occurrences
            return CategoryCounts(self.values, self.type, self.counts + other.counts, occurrences)
        else:
            places = np.array([self.places.get(value, -1) for value in other.values], np.int64)

        fresh = np.flatnonzero(places < 0)
        size = len(self) + len(fresh)
        places[fresh] = np.arange(len(self), size)
        counts = _added_at(self.counts, size, places, other.counts)
        occurrences = _added_at(self.occurrences, size, places, other.occurrences)
        if many:
            values = pa.concat_arrays([self.arrow, other.arrow.take(fresh)])
            return CategoryCounts(values, self.type, counts, occurrences)

        added = [other.values[place] for place in fresh.tolist()]
        total = CategoryCounts(self.values + added, self.type, counts, occurrences)
        total.places = self.places | dict(zip(added, range(len(self), size))) if added else self.places
        return total

    def _as(self, dtype: pa.DataType) -> CategoryCounts:
        values = self.arrow.cast(dtype, safe=False).to_pylist()
        return CategoryCounts(values, dtype, self.counts, self.occurrences).without_repeats()

    def without_repeats(self) -> CategoryCounts:
        """With equal values made one."""
        if len(self.places) == len(self):
            return self
        distinct = dict(zip(self.places, range(len(self.places))))
        places = [distinct[value] for value in self.values]
        counts = np.zeros((len(distinct), self.counts.shape[1]))
        occurrences = np.zeros(len(distinct), np.int64)
        np.add.at(counts, places, self.counts)
        np.add.at(occurrences, places, self.occurrences)
        return CategoryCounts(list(distinct), self.type, counts, occurrences)


def _added_at(totals: np.ndarray, size: int, places: Integers, more: np.ndarray) -> np.ndarray:
    longer = np.zeros((size, *totals.shape[1:]), totals.dtype)
    longer[: len(totals)] = totals
    longer[places] += more
    return longer


def _type_for_both(one: pa.DataType, other: pa.DataType, name: str) -> pa.DataType:
    # One file's "2, 3" is another's "2, 3, 5more".
    if (is_text(one) and pa.types.is_integer(other)) or (pa.types.is_integer(one) and is_text(other)):
        return pa.string()
    return common_type(one, other, f"Column {quote(name)}")


def common_type(one: pa.DataType, other: pa.DataType, subject: str) -> pa.DataType:
    if is_text(one) and is_text(other):
        return pa.string()
    schemas = [pa.schema([("", one)]), pa.schema([("", other)])]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        raise InputError(f"{subject} holds {_describe(one)} in some rows and {_describe(other)} in others.") from None


def _describe(dtype: pa.DataType) -> str:
    if is_text(dtype):
        return "text"
    return "numbers" if is_number(dtype) else f"{dtype} values"


def most_categories(classes: int) -> int:
    return min(MOST_CATEGORIES, MOST_CELLS // max(1, classes))


def refuse_categories(name: str, size: int, classes: int) -> TooLargeError:
    return TooLargeError(
        f"Column {quote(name)} has at least {size:,} categories, past the limit of "
        f"{most_categories(classes):,} for {classes:,} classes. Ignore it, or group its values."
    )


def check_cells(values: int, classes: int) -> None:
    if values * classes > MOST_CELLS:
        raise TooLargeError(
            f"{values:,} categories or bins in {classes:,} classes need {values * classes:,} counts, past the limit "
            f"of {MOST_CELLS:,}. Use fewer columns or classes."
        )
