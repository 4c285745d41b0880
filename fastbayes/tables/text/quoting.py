"""Find where quoted cells begin and end.

Arrow's parser is lenient: from a quote that is never closed, it takes everything up to the next one as a cell, and
says nothing. So it is given only records whose quotes are sound.
"""

import functools
import re
from collections.abc import Iterator

import numpy as np

from .quote_masks import QuoteMasks

Text = bytes | bytearray  # in UTF-8

_LINE_ENDS = b"\r\n"
_LINE_END = re.compile(rb"\r\n?|\n")


def end_of_lines(data: Text, limit: int) -> int:
    """Where the last whole line before `limit` ends."""
    # A carriage return at the very end may be the first half of a line end.
    return data.rfind(b"\n", 0, limit) + 1 or data.rfind(b"\r", 0, min(limit, len(data) - 1)) + 1


class Quoting:
    """The cells of text with one quote character, between any of some separators."""

    def __init__(self, separators: str, quote: str) -> None:
        self.separators = separators.encode()
        self.quote = quote.encode()
        mark = re.escape(self.quote)
        ends = re.escape(self.separators) + _LINE_ENDS
        self._ends = self.separators + _LINE_ENDS
        self._padded = re.compile(rb"[%b] +%b" % (ends, mark))
        padding = b"" if " " in separators else b" *+"
        unescaped = rb"(?:[^%b\\]++|\\[^%b])*+" % (mark, mark)
        forms = [
            rb"%b(?P<escaped>%b(?:\\%b%b)++)%b"
            % (mark, unescaped, mark, unescaped, mark),  # "5\" pipe", by R and Spark
            rb"%b(?P<doubled>(?:[^%b]++|%b%b)*+)%b" % ((mark,) * 5),  # "5"" pipe", as RFC 4180 has it
            rb"(?P<typed>%b[^%b%b]*+%b[^%b]*+)" % (mark, mark, ends, mark, ends),  # "Big" Joe
        ]
        cell = rb"%b(?:%b)%b(?![^%b])" % (padding, b"|".join(forms), padding, ends)
        self._quoted = re.compile(rb"(?<![^%b])%b" % (ends, cell), re.DOTALL)
        any_cell = rb"(?:%b|(?!%b%b)[^%b]*+)" % (re.sub(rb"\?P<\w+>", b"?:", cell), padding, mark, ends)
        record = rb"(?:%b[%b])*+%b(?:\r\n?|\n|\Z)" % (any_cell, re.escape(self.separators), any_cell)
        self._records = re.compile(rb"(?:%b)*+" % record, re.DOTALL)

    def may_open_cell(self, data: Text) -> bool:
        """False if every quote is in the middle of a cell, as in 5" pipe."""
        first = data.find(self.quote)
        if first <= 0 or data[first - 1] in self._ends:
            return first >= 0
        codes = np.frombuffer(data, np.uint8)
        before = codes[np.flatnonzero(codes == ord(self.quote)) - 1].tobytes()
        if any(end in before for end in self._ends):
            return True
        return b" " in before and self._padded.search(b"\n" + data) is not None

    def masks(self, data: Text, end: int) -> QuoteMasks:
        line_ends = _LINE_ENDS if b"\r" in data else b"\n"
        return QuoteMasks(np.frombuffer(data, np.uint8, end), self.separators, self.quote, line_ends)

    def lenient_end(self, data: Text, end: int) -> int:
        """Where the records before `end` stop being whole and readable."""
        match = self._records.match(data, 0, end)
        return match.end() if match else 0

    def tidied(self, data: Text) -> bytes:
        """Whole records, with each quoted cell written as RFC 4180 has it."""
        return self._quoted.sub(self._tidied_cell, data)

    def _tidied_cell(self, match: re.Match[bytes]) -> bytes:
        mark = self.quote
        if match["doubled"] is not None:
            return mark + match["doubled"] + mark
        if match["escaped"] is not None:
            value = re.sub(rb"\\([\\%b])" % re.escape(mark), rb"\1", match["escaped"])
        else:
            value = match["typed"].rstrip(b" ")
            value = value[1:-1] if value.endswith(mark) and value[1:-1].count(mark) % 2 == 0 else value
        return mark + value.replace(mark, 2 * mark) + mark

    def hollowed(self, data: Text) -> bytes:
        """The text with a letter in place of whatever is quoted."""
        return self._quoted.sub(lambda _: self.quote + b"x" + self.quote, data)

    def split_at_quoted_cells(self, data: Text) -> Iterator[tuple[Text, bytes]]:
        """Pairs of some text outside quotes, and the quoted cell that follows it."""
        start = 0
        for match in self._quoted.finditer(data):
            yield data[start : match.start()], match[0]
            start = match.end()
        yield data[start:], b""

    def has_loose_quotes(self, data: Text) -> bool:
        """Whether some quote is where no program that quotes its cells would leave it."""
        rest = self._quoted.sub(lambda match: match["typed"] or b"", data)
        return self.quote in rest

    def cells_of_several_lines(self, data: Text) -> Iterator[tuple[int, int]]:
        """Where each begins, and how many separators it holds if every one of its lines is shaped like a row."""
        for match in self._quoted.finditer(data):
            cell = match[0]
            if b"\n" in cell or b"\r" in cell:
                first = end_of_lines(data, match.start())
                after = _LINE_END.search(data, match.end())
                lines = data[first : after.start() if after else len(data)].splitlines()
                widths = {line.count(self.separators) for line in lines if line.strip()}
                yield match.start(), cell.count(self.separators) if len(widths) == 1 else 0


quoting_for = functools.cache(Quoting)
