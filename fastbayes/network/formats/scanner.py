"""Walk through the text of a BIF or NET file, and say on which line a fault lies."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import FastBayesError, InputError, quote

_NOT_SPACE = re.compile(r"\S")
_MOST_QUOTED = 60  # characters


def pattern(source: str) -> re.Pattern[str]:
    """A statement, after any space. Its keywords may be in any letter case."""
    return re.compile(r"\s*+" + source, re.IGNORECASE | re.DOTALL)


def _without_comment(string_or_comment: re.Match[str]) -> str:
    text = string_or_comment[0]
    if text[0] == '"':
        return text
    return " " + "\n" * text.count("\n")


class Scanner:
    """`string` and `comment` are the format's patterns. Comments outside strings are dropped, but for line breaks."""

    def __init__(self, text: str, string: str, comment: str) -> None:
        self.text = re.sub(f"{string}|{comment}", _without_comment, text, flags=re.DOTALL)
        self.position = 0  # of the next statement
        self.blamed = 0  # the position of the statement whose line a message names

    def take(self, statement: re.Pattern[str]) -> re.Match[str] | None:
        """Move past the next statement, if it is of this kind."""
        match = statement.match(self.text, self.position)
        if match:
            self.blamed = self.position
            self.position = match.end()
        return match

    def expect(self, statement: re.Pattern[str], description: str) -> re.Match[str]:
        match = self.take(statement)
        if not match:
            raise self.refuse(description)
        return match

    def return_to(self, taken: re.Match[str]) -> None:
        """Go on from the end of a statement that was taken earlier."""
        self.blamed = taken.start()
        self.position = taken.end()

    def at_end(self) -> bool:
        return not _NOT_SPACE.search(self.text, self.position)

    def refuse(self, expected: str) -> InputError:
        self.blamed = self._after_space(self.position)
        line, _, _ = self.text[self.blamed : self.blamed + _MOST_QUOTED].partition("\n")
        return InputError(f"Expected {expected}, but found {quote(line) if line else 'the end of the file'}.")

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Begin the message of any fault within the block with its line."""
        try:
            yield
        except FastBayesError as error:
            line = self.text.count("\n", 0, self._after_space(self.blamed)) + 1
            raise type(error)(f"Line {line:,}: {error}") from None

    def _after_space(self, position: int) -> int:
        match = _NOT_SPACE.search(self.text, position)
        return match.start() if match else len(self.text)
