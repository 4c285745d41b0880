"""The blocks of one text file, and the checks that need all of its rows."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow.compute as pc

from ...errors import InputError, quote
from ...threads import ordered_map
from ..options import TextOptions, name_option
from .blocks import Block, are_empty, blank_rows, parse
from .chunks import Chunk, SwallowedRows
from .layout import Layout

Result = TypeVar("Result")

_TOTALS = r"^\s*(?i:(grand |sub)?totals?|sum):?\s*$"
_FEWEST_SWALLOWED_SEPARATORS = 3  # an address of two lines, with a comma in the second, is not yet two rows


class FileRows:
    def __init__(self, layout: Layout, options: TextOptions) -> None:
        self.layout = layout
        self.name = layout.dialect.file.name
        self.options = options
        self._keeps_blank_rows = None if options.blank_rows is None else options.blank_rows == "keep"
        self._lock = threading.Lock()

    def _chunks(self) -> Iterator[Chunk]:
        return self.layout.dialect.chunks(self.layout.offset, self.layout.first_line)

    def blocks(
        self, fields: Sequence[int], decimals: Callable[[], set[int]], prepare: Callable[[Block], Result]
    ) -> Iterator[Result]:
        """Parse these fields, and `prepare` each block, on several threads.

        `decimals` gives the fields that have so far held nothing but plain decimal numbers.
        """

        def work(chunk: Chunk) -> tuple[Chunk, Block, Result]:
            block = Block(self.layout, chunk, fields, decimals(), self.keeps_blank_rows)
            return chunk, block, prepare(block)

        swallowed = SwallowedRows(_FEWEST_SWALLOWED_SEPARATORS)
        done = 0
        last = None
        for chunk, block, result in ordered_map(work, self._chunks()):
            block.earlier_rows = done
            done += block.parsed_rows
            last = block if block.rows else last
            if not self.options.quote:
                swallowed.search(chunk)
            yield result
        if swallowed.line:
            raise InputError(
                f"A quote in line {swallowed.line:,} of {self.name} seems never to be closed: the cell that it opens "
                f"holds further rows. Close it or, with {name_option('quote')}, say 'none' if quotes are plain text "
                "here, and '\"' if the cell is meant."
            )
        if last is not None:
            self._check_last_row(str(last.cells[0][-1].as_py()))

    def keeps_blank_rows(self) -> bool:
        """A row of empty cells is a record if every column has gaps in other rows too. Otherwise it is a spacer."""
        with self._lock:
            if self._keeps_blank_rows is None:
                self._keeps_blank_rows = self._has_gaps_everywhere()
            return self._keeps_blank_rows

    def _has_gaps_everywhere(self) -> bool:
        fields = range(len(self.layout.fields))
        has_gap = np.zeros(len(fields), bool)
        for chunk in self._chunks():
            columns = list(parse(self.layout, chunk, fields).values())
            others = ~blank_rows(columns)
            has_gap |= [(are_empty(cells) & others).any() for cells in columns]
            if has_gap.all():
                return True
        return False

    def _check_last_row(self, first_cell: str) -> None:
        if not re.match(_TOTALS, first_cell):
            return
        first_columns = (parse(self.layout, chunk, [0])[0] for chunk in self._chunks())
        if sum(pc.match_substring_regex(cells, _TOTALS).true_count for cells in first_columns) == 1:
            raise InputError(
                f"The last row of {self.name} starts with {quote(first_cell)}: it looks like a totals row. Remove it."
            )
