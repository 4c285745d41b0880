"""The UAI competitions' format. It has no labels: variables and states are numbered from 0."""

import re
import warnings
from collections.abc import Mapping
from itertools import islice

from ...errors import FastBayesWarning, InputError, quote
from ..definition import Definition
from .draft import Draft, parse_numbers
from .labels import ANY_TEXT, VariableText, as_text

# aGrUM lists tables with the first parent changing fastest, against the format. It is known by its layout, in which
# a comment names each function's variable after three spaces, and each row of a table is indented by two.
_BY_AGRUM = re.compile(r"BAYES\s+\d+ *\n[\d ]+\s+\d+ *\n(?:\d+(?: \d+)+   # .*\n\s*?)+\d+ *\n  \d")
_COMMENT = re.compile(r"#[^\n]*")
_MOST_DIGITS = 11


class _WordStream:
    """The words of a file, one after another."""

    def __init__(self, words: list[str]) -> None:
        self.total = len(words)
        self._words = iter(words)

    def take_one(self) -> str | None:
        return next(self._words, None)

    def take_text(self, count: int) -> str:
        return " ".join(islice(self._words, count))

    def take_count(self) -> int:
        """No count can exceed the number of words, so a small file cannot ask for much memory."""
        word = next(self._words, "")
        if word.isascii() and word.isdecimal() and len(word) <= _MOST_DIGITS and int(word) <= self.total:
            return int(word)
        raise InputError(f"Expected a count, but found {quote(word) if word else 'the end'}. It may be cut off.")


def read(text: str) -> Definition:
    kind, *rest = _COMMENT.sub("", text).split() or [""]
    if kind.upper() != "BAYES":
        raise InputError(f"It begins with {quote(kind)}. Only BAYES networks are supported.")
    is_by_agrum = _BY_AGRUM.match(text.lstrip()) is not None
    words = _WordStream(rest)
    draft = Draft()
    _read_variables(words, draft)

    scopes = [_read_scope(words) for _ in range(words.take_count())]
    for scope in scopes:
        if not scope:
            raise InputError("A function has no variables.")
        *parents, name = scope
        shape = draft.begin_table(name, parents)
        entries = words.take_count()
        numbers = parse_numbers(words.take_text(entries), name)
        draft.fill_table(name, shape, numbers, first_fastest=is_by_agrum)

    extra = words.take_one()
    if extra is not None:
        raise InputError(f"There is more after its last table: {quote(extra)}.")
    return draft.finish()


def _read_variables(words: _WordStream, draft: Draft) -> None:
    all_states = 0
    for variable in range(words.take_count()):
        states = words.take_count()
        all_states += states
        if all_states > words.total:
            raise InputError("It declares more states than it has numbers. It may be cut off.")
        draft.declare(str(variable), _numbered(states))


def _read_scope(words: _WordStream) -> list[str]:
    size = words.take_count()
    return [str(words.take_count()) for _ in range(size)]


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(count)]


def write(definition: Definition) -> str:
    variables = as_text(definition, "UAI", ANY_TEXT, ANY_TEXT)
    if _has_labels(variables):
        message = "UAI has no labels, so variables and states are numbered in order. XMLBIF and .fbm files keep labels."
        warnings.warn(message, FastBayesWarning, stacklevel=4)

    count = str(len(variables))
    sizes = " ".join(str(len(variable.states)) for variable in variables.values())
    lines = ["BAYES", count, sizes, count]
    numbers = dict(zip(variables, _numbered(len(variables))))
    for name, variable in variables.items():
        scope = [numbers[member] for member in (*variable.parents, name)]
        lines.append(f"{len(scope)} {' '.join(scope)}")
    for variable in variables.values():
        entries = len(variable.rows) * len(variable.states)
        lines += ["", str(entries), *map(" ".join, variable.rows)]
    return "\n".join(lines) + "\n"


def _has_labels(variables: Mapping[str, VariableText]) -> bool:
    """Other than the numbers that reading the file would give."""
    if list(variables) != _numbered(len(variables)):
        return True
    return any(variable.states != _numbered(len(variable.states)) for variable in variables.values())
