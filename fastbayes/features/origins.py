"""Find the column that an array was taken from. As a target or as weights, it must not also be learned from."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.arrays import Integers

from ..errors import InputError
from ..tables.cells import Cells, decoded, is_continuous, is_text, to_arrow, to_floats, type_of
from ..tables.memory import cell_at, slice_cells
from ..tables.table import Role, Table

_FEWEST_ROWS = 20  # in fewer, a column may well equal the target without being it
_PROBED_ROWS = 6
_COMPARED_ROWS = 32


def find_origins(table: Table, source: Any, cells: Cells, role: Role) -> list[int]:
    """The positions of the table's columns that `source`, whose cells these are, is a copy of."""
    if not table.named or not table.is_rereadable or not len(cells):
        return []
    name = _name_of(source)
    if name is not None:
        candidates = _named(table, name)
    elif len(table.names) == 1:  # there would be nothing left to learn from
        return []
    else:
        candidates = _likely_origins(table, cells)
        if len(cells) < _FEWEST_ROWS:
            candidates = [position for position in candidates if table.is_source_of(position, source)]
    origins = [position for position in candidates if table.attempt(partial(_equals, table, position, cells, role))]
    return [] if name is None and len(origins) == len(table.names) else origins


def find_recoded_origins(table: Table, source: Any, cells: Cells) -> list[int]:
    """The position of the column that a target is named after and follows from, as `delay > 15` does from `delay`."""
    name = _name_of(source)
    if name is None or not table.named or not table.is_rereadable or len(cells) < _FEWEST_ROWS:
        return []
    candidates = _named(table, name)
    return [position for position in candidates if table.attempt(partial(_determines, table, position, cells))]


def _named(table: Table, name: str) -> list[int]:
    return [position for position, column in enumerate(table.names) if column == name]


def _name_of(source: Any) -> str | None:
    """Of a Series, of a column of an Arrow table, or of a table's only column."""
    if isinstance(source, np.ndarray | list):
        return None
    if isinstance(source, pa.Array | pa.ChunkedArray):
        name = source._name
    elif getattr(source, "shape", ())[1:] == (1,):
        name = next(iter(getattr(source, "column_names", getattr(source, "columns", [None]))))
    else:
        name = getattr(source, "name", None)
    return None if name is None or name == "" else str(name)


def _likely_origins(table: Table, cells: Cells) -> list[int]:
    """The columns that equal these cells in some rows. Few pass this, so that few are read in full."""
    rows = np.linspace(0, len(cells) - 1, _PROBED_ROWS).astype(int).tolist()
    if isinstance(cells, np.ndarray):
        rows.insert(0, int(cells.argmax()))  # most other rows may be zero, in the target and in many columns
    candidates = None
    for row in rows:
        value = cells[row].item() if isinstance(cells, np.ndarray) else cells[row].as_py()
        if value is None or value != value:
            continue
        in_table = table.row(row)
        if not in_table:
            return _alike_in_first_batch(table, cells)
        if not _may_hold(in_table, value):
            return []
        positions = candidates or range(len(in_table))
        candidates = [position for position in positions if _is_true(in_table[position] == value)]
        if not candidates:
            break
    return candidates or []


def _alike_in_first_batch(table: Table, cells: Cells) -> list[int]:
    """The columns whose values repeat in the same rows as these do, however a file spells them."""
    positions = list(range(len(table.names)))
    try:
        batch = table.attempt(lambda: next(table.batches(table.request(positions, Role.COPY))))
    except InputError:  # a column that can only be ignored
        return positions
    present = np.flatnonzero(_ranks(slice_cells(cells, 0, batch.rows)) >= 0)
    rows = present[:: max(1, len(present) // _COMPARED_ROWS)].tolist()
    pattern = _repeats(cells, rows)
    return [position for position in positions if _repeats(batch.columns[position], rows) == pattern]


def _repeats(cells: Cells, rows: list[int]) -> list[int]:
    """For each of these rows, the first of them that has the same value."""
    first_rows: dict[str, int] = {}
    return [first_rows.setdefault(str(cell_at(cells, row)), row) for row in rows]


def _ranks(cells: Cells) -> Integers:
    """Each value's place among the distinct ones in order, or -1 if it is missing."""
    values = decoded(to_arrow(cells))
    ranks = pc.rank(values, tiebreaker="dense").to_numpy().astype(np.int64)
    return np.where(pc.is_null(values, nan_is_null=True).to_numpy(zero_copy_only=False), -1, ranks)


def _determines(table: Table, position: int, cells: Cells) -> bool:
    """Whether equal values of a column have equal targets, and that is not merely because all its values differ."""
    try:
        batches = table.batches(table.request([position], Role.ANY))
        column = pa.chunked_array([decoded(to_arrow(batch.columns[0])) for batch in batches]).combine_chunks()
    except InputError, pa.ArrowException:
        return False
    if len(column) != len(cells):
        return False
    ranks = _ranks(column)
    order = np.argsort(ranks, kind="stable")[np.count_nonzero(ranks < 0) :]
    targets = _ranks(cells)[order]
    is_repeat = np.diff(ranks[order]) == 0
    steps = np.diff(targets)
    if len(order) < _FEWEST_ROWS or steps[is_repeat].any():
        return False
    distinct = len(np.unique(targets))
    is_in_ranges = np.count_nonzero(steps) < distinct <= len(order) // 2
    is_monotone = (steps >= 0).all() or (steps <= 0).all()
    return bool(np.count_nonzero(is_repeat) >= _FEWEST_ROWS or is_in_ranges or is_monotone)


def _may_hold(row: Sequence[object], value: object) -> bool:
    """Far faster than a loop over thousands of columns."""
    try:
        return value in row
    except TypeError, ValueError:  # from pandas' NA, or from a cell that holds an array
        return True


def _is_true(equality: object) -> bool:
    """A comparison with pandas' NA, or with a cell that holds an array, gives neither true nor false."""
    return equality is True or equality is np.True_


def _equals(table: Table, position: int, cells: Cells, role: Role) -> bool:
    end = 0
    try:
        for batch in table.batches(table.request([position], role)):
            end = batch.start + batch.rows
            if not _same_cells(batch.columns[0], slice_cells(cells, batch.start, end)):
                return False
    except InputError:  # it cannot even be read as the target is
        return False
    return end == len(cells)


def _same_cells(one: Cells, other: Cells) -> bool:
    one = decoded(to_arrow(one))
    other = decoded(to_arrow(other))
    if is_text(type_of(one)) and is_text(type_of(other)):
        return bool(one.cast(pa.large_string()).equals(other.cast(pa.large_string())))
    if is_text(type_of(one)) and type_of(other) == pa.bool_():  # as a text file spells them
        return _same_cells(pc.utf8_lower(one), other.cast(pa.string()))
    if is_continuous(one) and is_continuous(other):
        return np.array_equal(to_floats(one), to_floats(other), equal_nan=True)
    return bool(one.equals(other))
