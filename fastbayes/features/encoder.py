"""Show a batch to a kernel as a model needs it: some columns as codes of states, the rest as numbers."""

from collections.abc import Container, Sequence

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.encoding import encode, encode_bins
from fastbayes_kernels.columns.layout import COLUMN, FIRST_CODE, UNKNOWN, Columns

from ..errors import suggest
from ..tables.batch import Batch, MatrixBatch
from ..tables.cells import Record, is_continuous, is_length_of_time, is_number, is_readable, record_of
from ..tables.states import Bins, States
from ..tables.table import Request, Role, Table


class Encoder:
    """Reads a batch's first columns as the given states, and the next `numbers` as numbers.

    `dates` holds the positions of the numbers that the model learned from dates.
    """

    def __init__(self, states: Sequence[States], numbers: int = 0, dates: Container[int] = ()) -> None:
        self.states, self.positions = states, np.arange(len(states) + numbers)
        self.roles = [role_for(own) for own in states] + [Role.NUMBER] * numbers
        for position in range(len(states), len(self.positions)) if dates else ():
            if position in dates:
                self.roles[position] = Role.DATE
        self.dates = dates
        self._windows: np.ndarray | None = None

    def request(
        self, table: Table, positions: Sequence[int], extra_width: int = 0, number_ranges: Floats | None = None
    ) -> Request:
        """For a table that has the columns at these positions. `number_ranges` holds those met in training."""
        if not table.is_text:
            return table.request(positions, self.roles, extra_width)
        ranges = [own.number_range for own in self.states]
        ranges += [] if number_ranges is None else map(tuple, number_ranges.tolist())
        return table.request(positions, self.roles, extra_width, ranges)

    def records(self, batch: Batch) -> Columns:
        batch.check_all_dates(range(len(self.states), len(self.positions)), self.dates)
        if not self.states:
            return batch.records(self.positions)
        if isinstance(batch, MatrixBatch) and len(windows := self._all_windows()):
            return batch.records(self.positions, windows)
        listed = [_state_record(batch, position, states) for position, states in enumerate(self.states)]
        listed += [record_of(batch.numbers(position)) for position in range(len(listed), len(self.positions))]
        return np.array(listed, COLUMN)

    def known_codes(self, batch: Batch, dtype: type = np.uint32) -> tuple[Codes, bool]:
        """The codes of the columns of states, and whether there are gaps. A value that is no state is refused."""
        codes = codes_of(self.records(batch)[: len(self.states)], batch.rows, dtype)
        doubtful = np.flatnonzero(codes.min(axis=1, initial=FIRST_CODE) < FIRST_CODE).tolist()
        for position in doubtful:
            if (outside := codes[position] == UNKNOWN).any():
                nearest = suggest(batch.value(position, row := int(outside.argmax())), self.states[position].values)
                raise batch.refuse(position, row, f"is not a state of that variable. {nearest}".removesuffix("."))
        return codes, bool(doubtful)

    def _all_windows(self) -> np.ndarray:
        """The base, span and lookup of every column of states; or nothing, unless all have them."""
        if self._windows is None:
            fields = [_window_fields(states) for states in self.states if states.window]
            self._windows = np.array(fields if len(fields) == len(self.states) else [], np.int64)
        return self._windows


def role_for(states: States) -> Role:
    """What a column is read for, to be matched against these states."""
    if isinstance(states, Bins):
        return Role.DATE if states.dates else Role.NUMBER
    return Role.VALUE if is_number(states.type) or pa.types.is_temporal(states.type) else Role.STATE


def _window_fields(states: States) -> tuple[int, int, int]:
    assert states.window is not None
    base, span, lookup = states.window
    return base, span, 0 if lookup is None else lookup.ctypes.data


def _state_record(batch: Batch, position: int, states: States) -> Record:
    cells = batch.columns[position]
    if is_readable(cells) and states.window:
        batch.held.append(cells)
        return record_of(cells, *_window_fields(states))
    if is_length_of_time(cells) and is_number(states.type):  # a few whole numbers of seconds are states like any others
        seconds = Batch([batch.numbers(position)], [batch.names[position]], batch.start, batch.place)
        batch.held.append(seconds)
        return _state_record(seconds, 0, states)
    if isinstance(states, Bins) and is_continuous(cells):
        return _bin_record(batch, position, states)
    dictionary, indices = batch.dictionary(position)
    batch.held.append(lookup := states.lookup(dictionary, batch.place.markers))
    if isinstance(states, Bins) and lookup.max() < FIRST_CODE:  # text, but not the bins' names
        return _bin_record(batch, position, states)
    return record_of(indices, 0, len(dictionary), lookup.ctypes.data)


def target_codes(answers: Batch, classes: States) -> Codes:
    """Each row's code among the classes, from the batch's first column."""
    return codes_of(np.array([_state_record(answers, 0, classes)], COLUMN), answers.rows)[0]


def _bin_record(batch: Batch, position: int, bins: Bins) -> Record:
    batch.check_dates(position, bins.dates)
    batch.held.append(codes := np.empty(batch.rows, np.uint32))
    if encode_bins(batch.records(np.array([position])), bins.cuts, codes):
        raise batch.refuse_infinity(position)
    return record_of(codes.view(np.int32), 0, FIRST_CODE + len(bins), bins.same_codes.ctypes.data)


def codes_of(records: Columns, rows: int, dtype: type = np.uint32) -> Codes:
    """Every cell's code, as (columns, rows)."""
    codes: Codes = np.empty((len(records), rows), dtype)
    encode(records, codes)
    return codes
