"""What a fitted classifier gives to the code that scores tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import Columns

from ..errors import InputError
from ..features.encoder import Encoder
from ..tables.batch import Batch
from ..tables.memory import positional_names
from ..tables.states import States
from ..tables.table import Request, Table, is_attribute


class Output(NamedTuple):
    """Where scores go, and in which of the normalising kernel's forms."""

    form: int
    scores: Floats  # (classes, rows); no rows if only the best class is wanted
    best: Codes  # (rows,); the number of classes for an impossible row


class Scorer:
    """Immutable, so any number of threads may use it at once."""

    classes: States
    prior: Floats
    target: str | None  # the column that held the class in training
    inputs: Sequence[str]  # the training table's other columns, in order
    used: Sequence[str]  # those that scoring reads, in the encoder's order
    encoder: Encoder
    threads_inside = False  # whether `score` shares out its own work, so that batches should come one at a time
    _last_request: tuple[tuple[str, ...], tuple[bool, bool], Request] | None = None

    on_unseen = "were treated as missing"

    @cached_property
    def width(self) -> int:
        """How many scores each row has."""
        return len(self.classes)

    def score(self, batch: Batch, records: Columns, output: Output, place: int, tallies: Integers) -> int:
        """Write a batch's scores from `place` on, add to the tallies, and count the impossible rows."""
        raise NotImplementedError

    def number_ranges(self) -> Floats | None:
        """The least and greatest training value of each column that is read as a number, if they are known."""
        return None

    def for_table(self, table: Table) -> "Scorer":
        """The scorer for a table with these columns."""
        return self

    def request(self, table: Table) -> Request:
        last = self._last_request
        form = table.named, table.is_text
        if last is not None and (last[0] is table.names or last[0] == table.names) and last[1] == form:
            return last[2]
        positions = locate_inputs(table, self.inputs, self.used)
        request = self.encoder.request(table, positions, self.width, self.number_ranges())
        self._last_request = table.names, form, request
        return request


def locate_inputs(table: Table, inputs: Sequence[str], wanted: Sequence[str]) -> Sequence[int]:
    """Columns are found by name, or by position if either the model or the table came from an array."""
    from_array = tuple(inputs) == positional_names(len(inputs))
    if table.named and (not from_array or None not in table.find(wanted)):
        return table.locate(wanted)
    columns: Sequence[int] = range(len(table.names))
    if table.named:
        columns = [position for position in columns if is_attribute(table.names[position])]
        if len(columns) != len(inputs):
            return table.locate(wanted)
    if len(columns) != len(inputs):
        raise InputError(f"X has {len(columns)} features, but fastbayes is expecting {len(inputs)} features as input.")
    if wanted is inputs:
        return columns
    places = dict(zip(inputs, columns))
    return [places[name] for name in wanted]
