"""A table of stored cells. A column has the type that holds all its cells or, without one, is text."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError, quote
from ..batch import Batch, Place
from ..regrouping import BATCH_CELLS
from ..streams import empty_batch
from ..table import PASSED_ON, Request, Table
from .parts import NESTED, common_type, joined
from .store import CellStore, StoredBlock

ColumnReader = Callable[[StoredBlock], pa.Array]


class MixedTable(Table):
    """Text is taken as it is, as in Arrow's tables, so a model cannot use a column that has other cells beside it."""

    markers: frozenset[str] = frozenset()

    def __init__(self, store: CellStore, names: Sequence[str], origin: str) -> None:
        self.store = store
        self.names = tuple(names)
        self.origin = origin
        self.rows = store.rows

    def _read(self, request: Request) -> Iterator[Batch]:
        if not self.rows:
            yield empty_batch([pa.string()] * len(request.names), request, self.origin)
            return
        readers = self._readers(request)
        step = request.batch_rows(BATCH_CELLS)
        start = 0
        for block in self.store.blocks:
            columns = [read(block) for read in readers]
            numbers = self.store.numbers(block)
            for first in range(0, block.rows, step):
                rows = slice(first, first + step)
                place = Place(self._origin_of(block), numbers[rows], self.markers)
                yield Batch([cells[rows] for cells in columns], request.names, start + first, place)
            start += block.rows

    def _origin_of(self, block: StoredBlock) -> str:
        return self.origin

    def _readers(self, request: Request) -> list[ColumnReader]:
        wanted = zip(request.positions.tolist(), request.roles)
        return [self._copier(position) if role in PASSED_ON else self._reader(position) for position, role in wanted]

    def _type_of(self, position: int) -> pa.DataType | None:
        """None if its cells have no common type."""
        types = self.store.types[position]
        if types.has_text:
            return None if types.others else pa.string()
        return common_type(types.others)

    def _copier(self, position: int) -> ColumnReader:
        """Text holds a column exactly where no other type would."""
        dtype = self._type_of(position)
        if dtype in (None, NESTED) or (dtype == pa.float64() and self.store.types[position].may_round):
            dtype = pa.string()
        return partial(self._cells, position, dtype)

    def _reader(self, position: int) -> ColumnReader:
        self._check_flat(position)
        dtype = self._type_of(position)
        if dtype is None:
            raise self._refuse_mixed(position)
        return partial(self._cells, position, dtype)

    def _cells(self, position: int, dtype: pa.DataType, block: StoredBlock) -> pa.Array:
        return joined(self.store.parts(block, position), dtype, block.rows)

    def _check_flat(self, position: int) -> None:
        if NESTED in self.store.types[position].others:
            raise InputError(
                f"Column {quote(self.names[position])} of {self.origin} holds lists or objects, which a model cannot "
                f"use: {self._first_cells(position)[NESTED]}. Ignore it, or convert it."
            )

    def _refuse_mixed(self, position: int) -> InputError:
        cells = ", and ".join(self._first_cells(position).values())
        return InputError(
            f"Column {quote(self.names[position])} of {self.origin} has values of different types: {cells}. "
            "Give it one type."
        )

    def _first_cells(self, position: int) -> dict[pa.DataType, str]:
        """For a refusal: the first cell of each type in a column, and its row."""
        cells: dict[pa.DataType, str] = {}
        for block in self.store.blocks:
            parts = {pc.index(part.is_valid(), True).as_py(): part for part in self.store.parts(block, position)}
            for row, part in sorted(parts.items()):
                number = self.store.numbers(block)[row]
                cells.setdefault(part.type, f"{quote(part[row].as_py())} in row {number:,}")
        return cells
