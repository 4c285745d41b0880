"""A pattern for whole cells, and a spelling: a pattern with the means to read its cells."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Parser = Callable[[pa.Array], pa.Array]

_GROUP_NAME = re.compile(r"\?P<\w+>")


class Pattern:
    """A regular expression for a whole cell, in any letter case. Both Python and Arrow must understand it."""

    def __init__(self, source: str) -> None:
        self.source = _GROUP_NAME.sub("?:", source)

    @classmethod
    def any_of(cls, *patterns: Pattern) -> Pattern:
        return Pattern("|".join(pattern.source for pattern in patterns))

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.source, re.IGNORECASE | re.ASCII)

    def matches_cell(self, cell: str) -> bool:
        return self._compiled.fullmatch(cell) is not None

    def matches(self, text: pa.Array) -> np.ndarray:
        """Which cells match. A null does not."""
        # Arrow compiles the pattern in every call, which costs about as much for each character as Python for a cell.
        if len(text) <= len(self.source):
            return np.array([cell is not None and self.matches_cell(cell) for cell in text.to_pylist()], bool)
        matches = pc.match_substring_regex(text, f"^(?i:{self.source})$")
        return matches.fill_null(False).to_numpy(zero_copy_only=False)


class CellSpelling(Pattern):
    """`parse` takes cells that match, or are null. It gives null for one that has no value, such as 30 February.

    `convention` is the side that it takes where cells could be read two ways: a decimal mark, or what comes first in
    a date. A spelling that is not `usual` needs more in its favour than that it fits.
    """

    def __init__(self, source: str, parse: Parser, convention: str = "", usual: bool = True) -> None:
        super().__init__(source)
        self.parse = parse
        self.convention = convention
        self.usual = usual


def read_each_cell(text: pa.Array, spellings: Sequence[CellSpelling], dtype: pa.DataType) -> pa.Array:
    """By the first spelling that fits it. Null where none does."""
    values = pa.nulls(len(text), dtype)
    for spelling in spellings:
        if values.null_count == text.null_count:
            break
        fitting = pc.if_else(pa.array(spelling.matches(text)), text, pa.nulls(len(text), text.type))
        values = pc.coalesce(values, spelling.parse(fitting))
    return values
