"""Some of a table's rows, without holding them."""

from collections.abc import Callable, Iterator, Sequence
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

        def choose(batch: Batch) -> np.ndarray:
            return (generator.random(batch.rows) < self.fraction) == self.held_out

        return _chosen_rows(self.table.batches(request), choose)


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
        return _chosen_rows(self.table.batches(self._of_the_whole(request)), self._choose)

    def _choose(self, batch: Batch) -> np.ndarray:
        is_chosen = self._is_chosen[batch.start : batch.start + batch.rows]
        if len(is_chosen) != batch.rows:
            raise self.refuse_changed()
        return is_chosen


def _chosen_rows(batches: Iterator[Batch], choose: Callable[[Batch], np.ndarray]) -> Iterator[Batch]:
    """Each batch's start then counts only the rows that were chosen before it."""
    start = 0
    for batch in batches:
        chosen = batch.filter(choose(batch))
        chosen.start = start
        start += chosen.rows
        yield chosen
