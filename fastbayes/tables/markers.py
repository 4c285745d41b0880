"""Text that stands for a missing value."""

import pyarrow as pa
import pyarrow.compute as pc

from .spellings.numbers import PLAIN


class Markers:
    """Finds the markers, given in lower case, among cells of text."""

    def __init__(self, lowered: frozenset[str]) -> None:
        self.lowered = lowered
        self.has_numbers = any(PLAIN.matches_cell(marker) for marker in lowered - {"nan"})
        self._arrow = pa.array(sorted(lowered), pa.string())

    def tidy(self, cells: pa.Array) -> pa.Array:
        """Trimmed, with nulls for the markers."""
        text = pc.utf8_trim_whitespace(cells)
        marked = pc.is_in(pc.utf8_lower(text), self._arrow)
        return pc.if_else(marked, pa.nulls(len(text), text.type), text) if marked.true_count else text

    def tidy_list(self, cells: list[str | None]) -> list[str]:
        """Trimmed, without the markers."""
        trimmed = [cell.strip() for cell in cells if cell is not None]
        return [cell for cell in trimmed if cell.lower() not in self.lowered]
