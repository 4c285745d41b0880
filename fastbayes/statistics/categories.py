"""How often each value of a categorical column occurs in each class."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns import COLUMN, FIRST_SLOT, OUTSIDE, Columns
from fastbayes_kernels.counting import count_slots

from ..errors import InputError, TooLargeError, quote
from ..tables.batch import Batch
from ..tables.cells import is_number, is_text, record_of, type_of
from ..tables.dictionaries import is_many, places_among
from ..tables.states import States

MOST_CATEGORIES = 1_000_000
MOST_CELLS = 2**27  # categories times classes, for one column: 1 GiB
_FEWEST_IDENTIFIERS = 20
_IDENTIFIER_SHARE = 0.9
_SAMPLED_ROWS = 64
_WIDEST_WINDOW = 2**12


class CategoryCounts:
    """counts[i, c] is the weight of values[i] in class c. `rows` counts the cells that had a value.

    An identifier may have lost its values, when it grew too large or was saved; it then stays one.
    """

    def __init__(self, values: list[Any] | pa.Array, dtype: pa.DataType, counts: Floats, rows: int) -> None:
        """Very many values may come as Arrow, and stay so while they are added up."""
        self.type, self.counts, self.rows = dtype, counts, rows
        vars(self)["arrow" if isinstance(values, pa.Array) else "values"] = values

    @cached_property
    def values(self) -> list[Any]:
        return self.arrow.to_pylist()

    @cached_property
    def arrow(self) -> pa.Array:
        return pa.array(self.values, self.type)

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
        return CategoryCounts(vars(self).get("arrow") or self.values, self.type, counts, self.rows)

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
        many = is_many(other.counts, self.type) and 16 * len(other.counts) > len(self.counts)
        if not many and self.values == other.values:
            return CategoryCounts(self.values, self.type, self.counts + other.counts, rows)
        known = {} if many else self.places
        places = (
            places_among(other.arrow, self.arrow) if many else np.array([known.get(own, -1) for own in other.values])
        )
        fresh = np.flatnonzero(places < 0)
        size, classes = len(self.counts) + len(fresh), self.counts.shape[1]
        if size > MOST_CATEGORIES or size * classes > MOST_CELLS:
            return _past_limit(name, self.type, size, classes, rows)
        places[fresh] = np.arange(len(self.counts), size)
        counts = np.concatenate([self.counts, np.zeros((len(fresh), classes))])
        counts[places] += other.counts
        if many:
            return CategoryCounts(pa.concat_arrays([self.arrow, other.arrow.take(fresh)]), self.type, counts, rows)
        added = [other.values[place] for place in fresh.tolist()]
        total = CategoryCounts(self.values + added, self.type, counts, rows)
        total.places = known | dict(zip(added, range(len(self.values), size))) if added else known
        return total

    def _as(self, dtype: pa.DataType) -> "CategoryCounts":
        values = self.arrow.cast(dtype, safe=False).to_pylist()
        return CategoryCounts(*_without_repeats(values, dtype, self.counts), self.rows)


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


def _past_limit(name: str, dtype: pa.DataType, size: int, classes: int, rows: int) -> CategoryCounts:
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


def _without_repeats(values: list[Any], dtype: pa.DataType, counts: Floats) -> tuple[list[Any], pa.DataType, Floats]:
    places = dict.fromkeys(values, 0)
    if len(places) == len(values):
        return values, dtype, counts
    places = dict(zip(places, range(len(places))))
    joined = np.zeros((len(places), counts.shape[1]))
    np.add.at(joined, [places[value] for value in values], counts)
    return list(places), dtype, joined


def count_categories(
    batch: Batch, positions: Integers, labels: Codes, classes: int, weights: Floats
) -> dict[int, CategoryCounts]:
    """Count these columns of a batch. Those without any value are left out."""
    found: dict[int, CategoryCounts] = {}
    numeric = positions[batch.continuous(positions)]
    counted = _count_in_windows(batch, numeric, labels, classes, weights, found) if len(numeric) else set()
    dictionaries: dict[int, tuple[pa.Array, pa.Array]] = {}
    for position in sorted(set(positions.tolist()) - counted):
        dictionary, indices = batch.dictionary(position)
        if len(dictionary) > batch.rows:  # a slice of a longer column: find the part of its dictionary in use
            indices = indices.dictionary_encode()
            dictionary, indices = dictionary.take(indices.dictionary), indices.indices
        if len(dictionary) * classes > MOST_CELLS:
            found[position] = _past_limit(batch.names[position], dictionary.type, len(dictionary), classes, batch.rows)
        else:
            dictionaries[position] = dictionary, indices
    small = [position for position, (own, _) in dictionaries.items() if len(own) * classes <= _WIDEST_WINDOW]
    for group in ([small] if small else []) + [[position] for position in sorted(dictionaries.keys() - small)]:
        records = np.array([record_of(dictionaries[at][1], 0, len(dictionaries[at][0])) for at in group], COLUMN)
        for position, (rows, counts) in zip(group, count(records, labels, classes, weights)):
            if own := _in_use(dictionaries[position][0], rows[FIRST_SLOT:], counts[FIRST_SLOT:]):
                found[position] = own
    return found


def _in_use(dictionary: pa.Array, rows: Integers, counts: Floats) -> CategoryCounts | None:
    """The counts of the dictionary's distinct values that some row has."""
    used = rows.nonzero()[0]
    if is_many(used, dictionary.type) and pc.count_distinct(distinct := dictionary.take(used)).as_py() == len(used):
        return CategoryCounts(distinct, dictionary.type, counts[used], int(rows.sum()))
    values = dictionary.to_pylist()
    if not (met := [at for at in used.tolist() if values[at] is not None and values[at] == values[at]]):
        return None
    rows, counts = (rows, counts) if len(met) == len(rows) else (rows[met], counts[met])
    return CategoryCounts(*_without_repeats([values[at] for at in met], dictionary.type, counts), int(rows.sum()))


def _count_in_windows(
    batch: Batch, positions: Integers, labels: Codes, classes: int, weights: Floats, found: dict[int, CategoryCounts]
) -> set[int]:
    """Add the columns of small whole numbers to `found`, and return their positions."""
    windowed, records = _guess_windows(batch, positions, classes)
    counted = set()
    for position, base, (rows, counts) in zip(
        windowed, records["base"].tolist(), count(records, labels, classes, weights)
    ):
        if rows[OUTSIDE]:
            continue
        counted.add(position)
        if len(used := rows[FIRST_SLOT:].nonzero()[0]):
            dtype = type_of(batch.columns[position])
            values = (used + (base if pa.types.is_integer(dtype) else float(base))).tolist()
            found[position] = CategoryCounts(values, dtype, counts[used + FIRST_SLOT], batch.rows - int(rows[0]))
    return counted


def _guess_windows(batch: Batch, positions: Integers, classes: int) -> tuple[list[int], Columns]:
    """Columns that begin with small whole numbers are counted in place, with room for more on either side."""
    head = batch.head(positions, _SAMPLED_ROWS)
    low, high = np.fmin.reduce(head).astype(float).tolist(), np.fmax.reduce(head).astype(float).tolist()
    widest = min(_WIDEST_WINDOW, MOST_CELLS // 8 // classes // len(positions))
    windowed, bases, spans = [], [], []
    for position, least, greatest in zip(positions.tolist(), low, high):
        if -(2**30) < least <= greatest < 2**30 and 2 * (greatest - least) < widest:
            margin = int(greatest - least) // 2 + 2
            base = int(least) - margin if least < 0 or least > margin else 0
            windowed.append(position)
            bases.append(base)
            spans.append(int(greatest) + margin - base)
    records = batch.records(np.array(windowed, np.int64))
    records["base"], records["span"] = bases, spans
    return windowed, records


def count(records: Columns, labels: Codes, classes: int, weights: Floats) -> Iterator[tuple[Integers, Floats]]:
    """For each column, the rows in each slot, and their weights by class."""
    starts = np.zeros(len(records) + 1, np.int64)
    np.add.accumulate(records["span"] + FIRST_SLOT, out=starts[1:])
    counts = np.zeros((starts[-1], classes), np.int64)
    weighted = np.zeros(counts.shape) if len(weights) else np.empty((0, 0))
    count_slots(records, starts, labels, classes, weights, counts, weighted)
    rows, weighted = counts.sum(axis=1), weighted if len(weights) else counts.astype(float)
    return ((rows[start:end], weighted[start:end]) for start, end in pairwise(starts.tolist()))
