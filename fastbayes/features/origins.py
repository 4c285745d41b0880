"""Find the column that an array was taken from. As a target or as weights, it must not also be learned from."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..tables.cells import Cells, decoded, is_continuous, is_text, to_arrow, to_floats, type_of
from ..tables.memory import slice_cells
from ..tables.table import Role, Table

_FEWEST_ROWS = 20  # in fewer, a column may well equal the target without being it
_PROBED_ROWS = 6


def find_origins(table: Table, source: Any, cells: Cells, role: Role) -> list[int]:
    """The positions of the table's columns that `source`, whose cells these are, is a copy of."""
    if not table.named or not table.is_rereadable or not len(cells):
        return []
    name = _name_of(source)
    if name is not None:
        candidates = [position for position, column in enumerate(table.names) if column == name]
    else:
        candidates = _equal_in_some_rows(table, cells)
        if len(candidates) == len(table.names):  # there would be nothing left to learn from
            return []
        if len(cells) < _FEWEST_ROWS:
            candidates = [position for position in candidates if table.is_source_of(position, source)]
    return [position for position in candidates if table.attempt(partial(_equals, table, position, cells, role))]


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


def _equal_in_some_rows(table: Table, cells: Cells) -> list[int]:
    """Few columns pass this, so that few are read in full."""
    rows = np.linspace(0, len(cells) - 1, _PROBED_ROWS).astype(int).tolist()
    if isinstance(cells, np.ndarray):
        rows.insert(0, int(cells.argmax()))  # most other rows may be zero, in the target and in many columns
    candidates = None
    for row in rows:
        value = cells[row].item() if isinstance(cells, np.ndarray) else cells[row].as_py()
        if value is None or value != value:
            continue
        in_table = table.row(row)
        positions = candidates or range(len(in_table))
        candidates = [position for position in positions if _is_true(in_table[position] == value)]
        if not candidates:
            break
    return candidates or []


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
    if is_continuous(one) and is_continuous(other):
        return np.array_equal(to_floats(one), to_floats(other), equal_nan=True)
    return bool(one.equals(other))
