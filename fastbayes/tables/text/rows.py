"""The blocks of one text file, and the checks that need all of its rows."""

import re
from collections.abc import Callable, Iterator, Sequence

import pyarrow.compute as pc

from ...errors import InputError, quote
from ...threads import ordered_map
from ..options import TextOptions, name_option
from .blank_rows import BlankRows
from .blocks import Block
from .chunks import Chunk, SwallowedRows
from .layout import FileLayout
from .parsing import parse

TOTALS = r"^\s*(?i:(grand |sub)?totals?( result)?|sum|summe|gesamt(summe|ergebnis)?):?\s*$"
_FEWEST_SWALLOWED_SEPARATORS = 3  # an address of two lines, with a comma in the second, is not yet two rows


class FileRows:
    def __init__(self, layout: FileLayout, options: TextOptions) -> None:
        self.layout = layout
        self.name = layout.dialect.file.name
        self.options = options
        self.blanks = BlankRows(layout, options.blank_rows)

    def blocks[Result](
        self, fields: Sequence[int], decimals: Callable[[], set[int]], prepare: Callable[[Block], Result]
    ) -> Iterator[Result]:
        """Parse these fields, and `prepare` each block, on several threads.

        `decimals` gives the fields that have so far held nothing but plain decimal numbers.
        """

        def work(chunk: Chunk) -> tuple[Chunk, Block, Result]:
            block = Block(self.layout, chunk, fields, decimals(), self.blanks)
            return chunk, block, prepare(block)

        swallowed = SwallowedRows(_FEWEST_SWALLOWED_SEPARATORS)
        done = 0
        last_cell = ""
        for chunk, block, result in ordered_map(work, self.layout.chunks()):
            block.earlier_rows = done
            done += block.parsed_rows
            last_cell = block.last_first_cell() or last_cell
            if not self.options.quote:
                swallowed.search(chunk)
            yield result
        if swallowed.line:
            raise InputError(
                f"A quote in line {swallowed.line:,} of {self.name} seems never to be closed: the cell that it opens "
                f"holds further rows. Close it or, with {name_option('quote')}, say 'none' if quotes are plain text "
                "here, and '\"' if the cell is meant."
            )
        self._check_last_row(last_cell)

    def _check_last_row(self, first_cell: str) -> None:
        if not re.match(TOTALS, first_cell):
            return
        first_columns = (parse(self.layout, chunk, [0])[0] for chunk in self.layout.chunks())
        if sum(pc.match_substring_regex(cells, TOTALS).true_count for cells in first_columns) == 1:
            raise refuse_totals(self.name, first_cell)


def refuse_totals(origin: str, first_cell: str) -> InputError:
    return InputError(
        f"The last row of {origin} starts with {quote(first_cell)}: it looks like a totals row. Remove it."
    )
