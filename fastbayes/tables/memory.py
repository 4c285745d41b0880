"""Tables in memory: 2-D arrays and dicts of columns."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Integers

from ..errors import InputError, quote
from .arrow_types import for_role
from .batch import IN_MEMORY, Batch, MatrixBatch, Place
from .cells import Cells, decoded, is_plain
from .regrouping import FEW_ROWS, spans, varying_columns
from .table import Request, Table

_BATCH_CELLS = 2**24


@functools.lru_cache(maxsize=16)
def positional_names(width: int) -> tuple[str, ...]:
    """x0, x1 and so on, for columns that have no names."""
    return tuple(f"x{position}" for position in range(width))


class MatrixTable(Table):
    """A 2-D array of numbers, read where it lies."""

    named = False

    def __init__(self, matrix: np.ndarray) -> None:
        if not matrix.shape[1]:
            raise InputError(f"The array has 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required.")
        self.matrix = matrix
        self.rows = len(matrix)
        self.names = positional_names(matrix.shape[1])

    def _read(self, request: Request) -> Iterator[Batch]:
        return matrix_batches(self.matrix, request.positions, request, typed=False)


def matrix_batches(matrix: np.ndarray, chosen: Integers, request: Request, typed: bool) -> Iterator[Batch]:
    """The chosen columns, in at least one batch. For `typed`, see MatrixBatch."""
    step = request.batch_rows(_BATCH_CELLS) if len(matrix) > FEW_ROWS else FEW_ROWS
    for start in range(0, len(matrix) or 1, step):
        rows = matrix[start : start + step]
        place = Place(IN_MEMORY, range(start + 1, start + len(rows) + 1))
        yield MatrixBatch(rows, chosen, request.names, start, place, typed)


class SeparateColumns(Table):
    """Each column is converted only if it is asked for."""

    rows: int

    def _column(self, position: int) -> Any:
        raise NotImplementedError

    def row(self, index: int) -> Sequence[object]:
        return [cell_at(self._column(position), index) for position in range(len(self.names))]

    def is_source_of(self, position: int, values: object) -> bool:
        column = self._column(position)
        if hasattr(type(column), "iloc"):
            column = column.values
        are_arrays = isinstance(column, np.ndarray) and isinstance(values, np.ndarray)
        return column is values or (are_arrays and np.may_share_memory(column, np.asarray(values)))

    def _read(self, request: Request) -> Iterator[Batch]:
        return self._slices([self._column(position) for position in request.positions], request)

    def _slices(self, given: list[Any], request: Request) -> Iterator[Batch]:
        columns = [to_cells(values, f"column {quote(name)}") for values, name in zip(given, request.names)]
        step = request.batch_rows(_BATCH_CELLS)
        runs = spans(varying_columns(columns), self.rows, step) if self.rows > FEW_ROWS else [(0, self.rows)]
        for start, end in runs:
            slices = [slice_cells(column, start, end) for column in columns]
            for place, cells in enumerate(slices):
                if type(cells) is not np.ndarray:
                    slices[place] = for_role(cells, request.roles[place], request.names[place])
            yield Batch(slices, request.names, start, Place(IN_MEMORY, range(start + 1, end + 1)))


class ColumnsTable(SeparateColumns):
    """Columns of equal length, each in any container."""

    def __init__(self, columns: list[Any], names: tuple[str, ...], named: bool = True) -> None:
        self.columns = columns
        self.names = names
        self.named = named
        self.rows = len(columns[0]) if columns else 0
        for name, column in zip(names, columns):
            if len(column) != self.rows:
                raise InputError(
                    f"Column {quote(name)} has {len(column):,} rows, but {quote(names[0])} has {self.rows:,}."
                )

    def _column(self, position: int) -> Any:
        return self.columns[position]


def open_mapping(columns: Mapping[Any, Any]) -> Table:
    """A dict of columns. A dict of single values is one row."""
    pairs = list(columns.items())
    listed = [[cells] if np.isscalar(cells) or not hasattr(cells, "__len__") else cells for _, cells in pairs]
    return ColumnsTable(listed, tuple(str(name) for name, _ in pairs))


def open_array(data: Any) -> Table:
    """A 2-D array, or a list of rows."""
    if isinstance(data, list | tuple):
        if data and all(isinstance(row, Mapping) for row in data):
            names = dict.fromkeys(name for row in data for name in row)
            return open_mapping({name: [row.get(name) for row in data] for name in names})
        array = np.array(data, object)
    else:
        array = np.asanyarray(data)
    if array.ndim != 2:
        raise InputError(
            "Data must be a path, a DataFrame or other Arrow stream, a database cursor, a dict of columns, or a 2-D "
            f"array with rows of equal length. This {type(data).__name__} has the shape {array.shape}. "
            "Reshape your data with reshape(1, -1) if it is one row, or reshape(-1, 1) if it is one column."
        )
    if isinstance(array, np.ma.MaskedArray) or not is_plain(array.dtype):
        columns = array.T if isinstance(array, np.ma.MaskedArray) else np.asarray(array).T
        return ColumnsTable(list(columns), positional_names(array.shape[1]), named=False)
    return MatrixTable(np.asarray(array))


def to_cells(values: Any, name: str) -> Cells:
    """A column in any container, as NumPy numbers or as Arrow, perhaps in chunks."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(type(values), "iloc") and values.ndim == 1:  # a Series is slow to say which attributes it lacks
        if isinstance(values.dtype, np.dtype):
            values = values.values
        elif hasattr(values.array, "__arrow_array__"):
            values = values.array
    if hasattr(getattr(values, "dtype", None), "fill_value"):  # pandas' sparse columns
        values = np.asarray(values)
    if hasattr(getattr(getattr(values, "dtype", None), "categories", None), "left"):  # the intervals of pandas.cut
        values = getattr(values, "cat", values).rename_categories(str)
    if isinstance(getattr(values, "dtype", None), np.dtype):
        if not isinstance(values, np.ndarray):
            values = np.asarray(values)
        if values.ndim != 1:
            raise InputError(f"Expected one value for each row in {name}, but its shape is {values.shape}.")
        if values.dtype.kind == "c":
            raise InputError(f"Complex data not supported, as in {name}.")
        if not values.dtype.isnative:
            values = values.astype(values.dtype.newbyteorder())
        if values.dtype.kind == "f" and not is_plain(values.dtype):
            values = values.astype(float)
        if values.dtype.kind in "fiu" and type(values) is np.ndarray:
            return values
    try:
        return values.to_arrow() if hasattr(type(values), "to_arrow") else pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise _refuse_mixed(values, name, error) from None


def _refuse_mixed(values: Any, name: str, error: Exception) -> InputError:
    cells = [(row, cell) for row, cell in enumerate(values, 1) if isinstance(cell, str) or _is_number(cell)]
    for row, cell in cells[1:]:
        first_row, first = cells[0]
        if isinstance(cell, str) != isinstance(first, str):
            return InputError(
                f"There are both numbers and text in {name}: {quote(first)} in row {first_row:,}, and "
                f"{quote(cell)} in row {row:,}. Give it one type."
            )
    return InputError(f"Cannot read {name}: {error}.")


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float | np.number) and bool(cell == cell)


def cell_at(column: Any, index: int) -> object:
    """One value of a column in any container; None for one that Python cannot hold."""
    cell = column.iloc[index] if hasattr(type(column), "iloc") else column[index]
    try:
        return cell.as_py() if isinstance(cell, pa.Scalar) else cell
    except pa.ArrowException, OverflowError, ValueError:
        return None


def slice_cells(column: Cells, start: int, end: int) -> Cells:
    """Some rows of a column, in one piece."""
    cells = column[start:end]
    if isinstance(cells, pa.ChunkedArray):
        return cells.chunk(0) if cells.num_chunks == 1 else _combined(cells)
    return cells


def _combined(cells: pa.ChunkedArray) -> pa.Array:
    try:
        return cells.combine_chunks()
    except pa.ArrowException:  # dictionaries whose union does not fit their index type, or that hold nulls
        values = pa.concat_arrays([decoded(chunk) for chunk in cells.chunks])
        return values.dictionary_encode() if pa.types.is_dictionary(cells.type) else values
