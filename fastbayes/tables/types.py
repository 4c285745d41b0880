"""What public functions accept as a table, or as a column of one."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Protocol

from numpy.typing import ArrayLike

from .table import Table


class ByColumn[Option](Protocol):
    """A dict whose keys are the names or positions of columns. A `Mapping` would take only one type of key."""

    def items(self) -> Iterable[tuple[str | int, Option]]: ...


class ArrowStream(Protocol):
    """A DataFrame of pandas or Polars, a DuckDB relation, a pyarrow table or reader, or the like."""

    def __arrow_c_stream__(self, requested_schema: None = None) -> object: ...


class LazyTable(Protocol):
    """A pyarrow dataset, or a Polars LazyFrame."""

    @property
    def schema(self) -> object: ...


class DatabaseCursor(Protocol):
    """A DB-API cursor on which a query has been executed."""

    def fetchmany(self, size: int, /) -> object: ...


class SparseMatrix(Protocol):
    """One of SciPy's. Only the count models take them."""

    def tocsr(self) -> object: ...


TableLike = (
    str  # a file, folder, glob or URI
    | os.PathLike[str]
    | Table
    | ArrowStream
    | LazyTable
    | DatabaseCursor
    | SparseMatrix
    | Mapping[str, object]  # columns by name, or the values of one row
    | Sequence[object]  # rows
    | ArrayLike
)
ColumnLike = str | ArrayLike | Sequence[object]  # the name of a column, or a value for each row
ColumnKey = str | int  # a column's name or position
Label = Hashable  # a class, a category or a state
