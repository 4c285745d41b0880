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
_FEWEST_IDENTIFIERS = 20
_IDENTIFIER_SHARE = 0.9


class CategoryCounts:
    """counts[i, c] is the weight of values[i] in class c. `rows` counts the cells that had a value.

    An identifier may have lost its values, when it grew too large or was saved; it then stays one.
    """

    def __init__(self, values: list[Any] | pa.Array, dtype: pa.DataType, counts: Floats, rows: int) -> None:
        """Very many values may come as Arrow, and stay so while they are added up."""
        self._given, self.type, self.counts, self.rows = values, dtype, counts, rows

    @cached_property
    def values(self) -> list[Any]:
        return self._given.to_pylist() if isinstance(self._given, pa.Array) else self._given

    @cached_property
    def arrow(self) -> pa.Array:
        return self._given if isinstance(self._given, pa.Array) else pa.array(self._given, self.type)

    def __reduce__(self) -> tuple[Any, ...]:
        return CategoryCounts, (self.values, self.type, self.counts, self.rows)

    @cached_property
    def places(self) -> dict[Any, int]:
        return dict(zip(self.values, range(len(self.values))))

    @property
    def is_identifier(self) -> bool:
        return not len(self.counts) or _identifies(self.type, len(self.counts), self.rows)

    def without_identifiers(self) -> "CategoryCounts":
        return CategoryCounts([], self.type, self.counts[:0].copy(), self.rows) if self.is_identifier else self

    def widened(self, places: Integers, classes: int) -> "CategoryCounts":
        """The same counts among more classes, of which the present ones are at `places`."""
        check_cells(len(self.counts), classes)
        counts = np.zeros((len(self.counts), classes))
        counts[:, places] = self.counts
        return CategoryCounts(self._given, self.type, counts, self.rows)

    def sorted(self) -> tuple[States, Floats]:
        if is_many(self.counts, self.type):
            order = pc.sort_indices(self.arrow)
            return States.from_arrow(self.arrow.take(order)), self.counts[order.to_numpy()]
        values = sorted(self.values)
        counts = self.counts if values == self.values else self.counts[[self.places[value] for value in values]]
        return States(values, self.type), counts

    def plus(self, other: "CategoryCounts", name: str) -> "CategoryCounts":
        rows = self.rows + other.rows
        if not len(self.counts) or not len(other.counts):
            return CategoryCounts([], self.type, self.counts[:0].copy(), rows)
        if self.type != other.type:
            # One file's "2, 3" is another's "2, 3, 5more".
            types = self.type, other.type
            whole_and_text = any(map(is_text, types)) and any(map(pa.types.is_integer, types))
            dtype = pa.string() if whole_and_text else common_type(*types, f"Column {quote(name)}")
            return self._as(dtype).plus(other._as(dtype), name)
        many = is_many(other.counts, self.type, len(self.counts))
        if many:
            places = places_among(other.arrow, self.arrow)
        elif self.values == other.values:
            return CategoryCounts(self.values, self.type, self.counts + other.counts, rows)
        else:
            places = np.array([self.places.get(value, -1) for value in other.values])
        fresh = np.flatnonzero(places < 0)
        size, classes = len(self.counts) + len(fresh), self.counts.shape[1]
        if size > MOST_CATEGORIES or size * classes > MOST_CELLS:
            return past_limit(name, self.type, size, classes, rows)
        places[fresh] = np.arange(len(self.counts), size)
        counts = np.concatenate([self.counts, np.zeros((len(fresh), classes))])
        counts[places] += other.counts
        if many:
            return CategoryCounts(pa.concat_arrays([self.arrow, other.arrow.take(fresh)]), self.type, counts, rows)
        added = [other.values[place] for place in fresh.tolist()]
        total = CategoryCounts(self.values + added, self.type, counts, rows)
        total.places = self.places | dict(zip(added, range(len(self.values), size))) if added else self.places
        return total

    def _as(self, dtype: pa.DataType) -> "CategoryCounts":
        values = self.arrow.cast(dtype, safe=False).to_pylist()
        return CategoryCounts(*without_repeats(values, dtype, self.counts), self.rows)


def common_type(one: pa.DataType, other: pa.DataType, subject: str) -> pa.DataType:
    if is_text(one) and is_text(other):
        return pa.string()
    try:
        schemas = [pa.schema([("", one)]), pa.schema([("", other)])]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        kinds = ["text" if is_text(t) else "numbers" if is_number(t) else f"{t} values" for t in (one, other)]
        raise InputError(f"{subject} holds {kinds[0]} in some rows and {kinds[1]} in others.") from None


def _identifies(dtype: pa.DataType, distinct: int, rows: int) -> bool:
    return rows >= _FEWEST_IDENTIFIERS and distinct > _IDENTIFIER_SHARE * rows and is_text(dtype)


def past_limit(name: str, dtype: pa.DataType, size: int, classes: int, rows: int) -> CategoryCounts:
    if _identifies(dtype, size, rows):
        return CategoryCounts([], dtype, np.zeros((0, classes)), rows)
    raise TooLargeError(
        f"Column {quote(name)} has at least {size:,} categories, past the limit of "
        f"{min(MOST_CATEGORIES, MOST_CELLS // classes):,} for {classes:,} classes. Ignore it, or group its values."
    )


def check_cells(values: int, classes: int) -> None:
    if values * classes > MOST_CELLS:
        raise TooLargeError(
            f"{values:,} categories or bins in {classes:,} classes need {values * classes:,} counts, past the limit "
            f"of {MOST_CELLS:,}. Use fewer columns or classes."
        )


def without_repeats(values: list[Any], dtype: pa.DataType, counts: Floats) -> tuple[list[Any], pa.DataType, Floats]:
    places = dict.fromkeys(values, 0)
    if len(places) == len(values):
        return values, dtype, counts
    places = dict(zip(places, range(len(places))))
    joined = np.zeros((len(places), counts.shape[1]))
    np.add.at(joined, [places[value] for value in values], counts)
    return list(places), dtype, joined
