"""One column of one block, and the readings of its cells."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..dictionaries import split_dictionary
from ..markers import Markers
from ..spellings.dates import YEAR_FIRST
from ..spellings.numbers import COMMA, INTEGER, PLAIN, POINT, plain_numbers, whole_numbers
from ..spellings.recognising import NOT_PLAINLY_A_WORD, SPELLINGS
from ..spellings.spelling import CellSpelling

MOST_FEW_VALUES = 20
_FIRST_CELLS = 32


class TextColumn:
    """`text` is what gets read: each distinct cell once where cells repeat, and otherwise every cell."""

    def __init__(self, cells: pa.Array, markers: Markers, name_cell: Callable[[int], str]) -> None:
        """`name_cell` takes a row."""
        self.cells = cells
        self.markers = markers
        self._name_cell = name_cell
        self._values: dict[CellSpelling, pa.Array] = {}

    @cached_property
    def filled(self) -> pa.Array:
        """The cells, with empty text in place of nulls."""
        return self.cells.fill_null("") if self.cells.null_count else self.cells

    @cached_property
    def _first_cells(self) -> list[str | None]:
        return self.cells[:_FIRST_CELLS].to_pylist()

    @cached_property
    def first_values(self) -> list[str]:
        """A few of its values, by which Python rules out most spellings before Arrow is asked."""
        values = self.markers.tidy_list(self._first_cells) or self.present[:_FIRST_CELLS].to_pylist()
        return list(dict.fromkeys(values))

    @cached_property
    def _split(self) -> tuple[pa.Array, pa.Array | None]:
        """What gets read, and each cell's place in it. Numbers and ISO dates are read faster than they are hashed."""
        cells = self.cells if "" in self.markers.lowered else self.filled
        values = set(self.markers.tidy_list(self._first_cells))
        if len(values) > MOST_FEW_VALUES:
            value = min(values)
            if PLAIN.matches_cell(value) or (NOT_PLAINLY_A_WORD.matches_cell(value) and YEAR_FIRST.matches_cell(value)):
                return cells, None
        return split_dictionary(cells)

    @cached_property
    def bare_numbers(self) -> pa.Array | None:
        """Most columns of numbers need no tidying, which costs as much as reading them."""
        first = [cell for cell in self._first_cells if cell is not None]
        if self.markers.has_numbers or not first or not all(map(PLAIN.matches_cell, first[:2])):
            return None
        if len(self.markers.tidy_list(self._first_cells)) < len(first):
            return None
        return plain_numbers(self._split[0])

    @cached_property
    def text(self) -> pa.Array:
        raw = self._split[0]
        return raw if self.bare_numbers is not None else self.markers.tidy(raw)

    @cached_property
    def present(self) -> pa.Array:
        return self.text.drop_null() if self.text.null_count else self.text

    @cached_property
    def weights(self) -> np.ndarray:
        """How many cells each entry of `present` stands for."""
        indices = self._split[1]
        if indices is None:
            return np.ones(len(self.present), np.int64)
        places = indices.drop_null() if indices.null_count else indices
        counts = np.bincount(places.to_numpy(), minlength=len(self.text))
        return counts[self.text.is_valid().to_numpy(zero_copy_only=False)] if self.text.null_count else counts

    @property
    def count(self) -> int:
        """Of the cells that are not missing."""
        indices = self._split[1]
        if indices is None:
            return len(self.present)
        return int(self.weights.sum()) if self.text.null_count else len(indices) - indices.null_count

    @cached_property
    def plain_numbers(self) -> pa.Array | None:
        """`text` as floats, if it is all written as a program writes them."""
        if self.bare_numbers is not None:
            return self.bare_numbers
        return plain_numbers(self.text) if all(map(PLAIN.matches_cell, self.first_values)) else None

    @cached_property
    def whole_numbers(self) -> pa.Array | None:
        """The cells as they were written, if as integers they would be written the same again."""
        first = [cell for cell in self._first_cells if cell is not None]
        return whole_numbers(self.cells) if all(map(INTEGER.matches_cell, first)) else None

    @cached_property
    def digit_flags(self) -> np.ndarray:
        """Which entries of `present` are nothing but digits."""
        return pc.ascii_is_decimal(self.present).to_numpy(zero_copy_only=False)

    @cached_property
    def are_digits(self) -> bool:
        return all(map(str.isdecimal, self.first_values)) and bool(self.digit_flags.all())

    def fits(self, spelling: CellSpelling) -> bool:
        """Whether every cell is spelled so."""
        if not self.first_values:
            return True
        if spelling is INTEGER:
            return all(map(INTEGER.matches_cell, self.first_values)) and self._read_whole_numbers()
        if spelling in SPELLINGS and self.plain_numbers is not None:
            if spelling is not COMMA or self.are_digits:
                return spelling in (POINT, COMMA)
        elif spelling in SPELLINGS and not NOT_PLAINLY_A_WORD.matches_cell(self.first_values[0]):
            return False
        return all(map(spelling.matches_cell, self.first_values)) and bool(spelling.matches(self.present).all())

    def _read_whole_numbers(self) -> bool:
        numbers = whole_numbers(self.text)
        if numbers is not None:
            self._values[INTEGER] = numbers
        return numbers is not None

    def values(self, spelling: CellSpelling) -> pa.Array:
        """`text`, read by a spelling that fits it."""
        if spelling not in self._values:
            is_plain = self.plain_numbers is not None and (spelling is POINT or (spelling is COMMA and self.are_digits))
            self._values[spelling] = self.plain_numbers if is_plain else spelling.parse(self.text)
        return self._values[spelling]

    def for_each_cell(self, values: pa.Array) -> pa.Array:
        """From one value for each entry of `text`."""
        indices = self._split[1]
        return values if indices is None else values.take(indices)

    def as_dictionary(self) -> pa.Array:
        indices = self._split[1]
        if indices is None:
            return self.text.dictionary_encode()
        return pa.DictionaryArray.from_arrays(indices, self.text, safe=False)

    def name_first(self, flags: np.ndarray) -> str:
        """Name the first cell whose entry of `text` is flagged, and is not missing."""
        flagged = pc.and_(pa.array(flags), self.text.is_valid())
        rows = pc.indices_nonzero(self.for_each_cell(flagged))
        return self._name_cell(rows[0].as_py())


Column = TextColumn | pa.DoubleArray  # floats, where Arrow has parsed them already
