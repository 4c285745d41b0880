"""Walk through the text of a BIF or NET file, and say on which line a fault lies."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import FastBayesError, InputError, quote

_SPACE = re.compile(r"\s*")


def pattern(source: str) -> re.Pattern[str]:
    """A statement, after any space. Its keywords may be in any letter case."""
    return re.compile(r"\s*+" + source, re.IGNORECASE | re.DOTALL)


def _without_comment(found: re.Match[str]) -> str:
    return found[0] if found[0][0] == '"' else " " + "\n" * found[0].count("\n")


class Scanner:
    def __init__(self, text: str, string: str, comment: str) -> None:
        """Comments are dropped, other than in strings. Their line breaks stay."""
        self.text = re.sub(f"{string}|{comment}", _without_comment, text, flags=re.DOTALL)
        self.place = self.start = 0  # of the next statement, and of the one that a fault is blamed on

    def take(self, statement: re.Pattern[str]) -> re.Match[str] | None:
        if found := statement.match(self.text, self.place):
            self.start, self.place = self.place, found.end()
        return found

    def _after_space(self, place: int) -> int:
        return (_SPACE.match(self.text, place) or _SPACE.match("")).end()  # type: ignore[union-attr]

    def at_end(self) -> bool:
        return self._after_space(self.place) == len(self.text)

    def refuse(self, expected: str) -> InputError:
        self.start = self._after_space(self.place)
        found = self.text[self.start : self.start + 60].partition("\n")[0]
        return InputError(f"Expected {expected}, but found {quote(found) if found else 'the end of the file'}.")

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        try:
            yield
        except FastBayesError as error:
            line = self.text.count("\n", 0, self._after_space(self.start)) + 1
            raise type(error)(f"Line {line:,}: {error}") from None
