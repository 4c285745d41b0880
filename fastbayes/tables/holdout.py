"""Some of a table's rows, without holding them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..randomness import generator_for
from .batch import Batch
from .table import Request, Table, View


class Share(View):
    """The rows held out of a table, or the rest. A row's side depends only on the seed and its number."""

    def __init__(self, table: Table, fraction: float, seed: int, held_out: bool) -> None:
        super().__init__(table)
        self.fraction = fraction
        self.seed = seed
        self.held_out = held_out

    def _read(self, request: Request) -> Iterator[Batch]:
        generator = generator_for(self.seed)
        start = 0
        for batch in self.table.batches(request):
            is_held_out = generator.random(batch.rows) < self.fraction
            batch = batch.filter(is_held_out == self.held_out)
            batch.start = start
            start += batch.rows
            yield batch


class Subset(View):
    """The chosen rows of some columns, of a table whose header is settled and which can be read again."""

    def __init__(self, table: Table, is_chosen: np.ndarray, columns: Sequence[int]) -> None:
        super().__init__(table)
        self.names = tuple(table.names[position] for position in columns)
        self.rows = int(np.count_nonzero(is_chosen))
        self._is_chosen = is_chosen
        self._columns = np.array(columns, np.int64)

    def expect(self, names: Sequence[Any]) -> None:
        pass

    def settle(self, request: Request) -> None:
        self.table.settle(self._of_the_whole(request))

    def _of_the_whole(self, request: Request) -> Request:
        return request._replace(positions=self._columns[request.positions])

    def _read(self, request: Request) -> Iterator[Batch]:
        start = 0
        for batch in self.table.batches(self._of_the_whole(request)):
            is_chosen = self._is_chosen[batch.start : batch.start + batch.rows]
            if len(is_chosen) != batch.rows:
                raise self.refuse_changed()
            batch = batch.filter(is_chosen)
            batch.start = start
            start += batch.rows
            yield batch
