"""Count the values of a batch's categorical columns by class."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import COLUMN, FIRST_CODE, UNKNOWN, Columns
from fastbayes_kernels.statistics.counting import count_codes

from ..tables.batch import Batch
from ..tables.cells import record_of, type_of
from ..tables.dictionaries import is_many
from .categories import MOST_CELLS, CategoryCounts, past_limit, without_repeats

_SAMPLED_ROWS = 64
_WIDEST_WINDOW = 2**12


def count_categories(
    batch: Batch, positions: Integers, labels: Codes, classes: int, weights: Floats
) -> dict[int, CategoryCounts]:
    """Count these columns of a batch. Those without any value are left out."""
    numeric = positions[batch.continuous(positions)]
    found = dict(_count_in_windows(batch, numeric, labels, classes, weights)) if len(numeric) else {}
    dictionaries: dict[int, tuple[pa.Array, pa.Array]] = {}
    for position in sorted(set(positions.tolist()) - found.keys()):
        dictionary, indices = batch.dictionary(position)
        if len(dictionary) > batch.rows:  # a slice of a longer column: find the part of its dictionary in use
            indices = indices.dictionary_encode()
            dictionary, indices = dictionary.take(indices.dictionary), indices.indices
        if len(dictionary) * classes > MOST_CELLS:
            found[position] = past_limit(batch.names[position], dictionary.type, len(dictionary), classes, batch.rows)
        else:
            dictionaries[position] = dictionary, indices
    small = [position for position, (own, _) in dictionaries.items() if len(own) * classes <= _WIDEST_WINDOW]
    for group in ([small] if small else []) + [[position] for position in sorted(dictionaries.keys() - small)]:
        records = np.array([record_of(dictionaries[at][1], 0, len(dictionaries[at][0])) for at in group], COLUMN)
        for position, (rows, counts) in zip(group, count(records, labels, classes, weights)):
            if own := _in_use(dictionaries[position][0], rows[FIRST_CODE:], counts[FIRST_CODE:]):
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
    return CategoryCounts(*without_repeats([values[at] for at in met], dictionary.type, counts), int(rows.sum()))


def _count_in_windows(
    batch: Batch, positions: Integers, labels: Codes, classes: int, weights: Floats
) -> Iterator[tuple[int, CategoryCounts]]:
    """Those of these columns that hold small whole numbers."""
    windowed, records = _guess_windows(batch, positions, classes)
    for position, base, (rows, counts) in zip(
        windowed, records["base"].tolist(), count(records, labels, classes, weights)
    ):
        if not rows[UNKNOWN]:
            used, dtype = rows[FIRST_CODE:].nonzero()[0], type_of(batch.columns[position])
            values = (used + (base if pa.types.is_integer(dtype) else float(base))).tolist()
            yield position, CategoryCounts(values, dtype, counts[used + FIRST_CODE], batch.rows - int(rows[0]))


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
    """For each column, the rows in each code, and their weights by class."""
    starts = np.zeros(len(records) + 1, np.int64)
    np.add.accumulate(records["span"] + FIRST_CODE, out=starts[1:])
    counts = np.zeros((starts[-1], classes), np.int64)
    weighted = np.zeros(counts.shape) if len(weights) else np.empty((0, 0))
    count_codes(records, starts, labels, classes, weights, counts, weighted)
    rows, weighted = counts.sum(axis=1), weighted if len(weights) else counts.astype(float)
    return ((rows[start:end], weighted[start:end]) for start, end in pairwise(starts.tolist()))
