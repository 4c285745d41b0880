"""Split a table's rows at random, without holding them."""

from collections.abc import Iterator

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
