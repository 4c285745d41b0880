"""Split a table's rows at random, without holding them."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..randomness import generator_for
from .batch import Batch
from .table import Request, Table


class Share(Table):
    """The rows held out of a table, or the rest. A row's side depends only on the seed and its number."""

    def __init__(self, table: Table, fraction: float, seed: int, held_out: bool) -> None:
        self.table, self.fraction, self.seed, self.held_out = table, fraction, seed, held_out
        self.origin, self.named, self.paths, self.names = table.origin, table.named, table.paths, table.names

    def expect(self, names: Sequence[Any]) -> None:
        self.table.expect(names)
        self.names = self.table.names

    def settle(self, request: Request) -> None:
        self.table.settle(request)

    def _read(self, request: Request) -> Iterator[Batch]:
        generator, start = generator_for(self.seed), 0
        for batch in self.table.batches(request):
            batch = batch.filter((generator.random(batch.rows) < self.fraction) == self.held_out)
            batch.start, start = start, start + batch.rows
            yield batch
        self.blank_rows = self.table.blank_rows
