"""The UAI competitions' format. It has no labels: variables and states are numbered from 0."""

import re
import warnings
from itertools import islice

from ...errors import FastBayesWarning, InputError, quote
from ..definition import Definition
from .draft import Draft, parse_numbers
from .labels import as_text

# aGrUM lists tables with the first parent changing fastest, against the format. It is known by its layout, in which
# a comment names each function's variable after three spaces, and each row of a table is indented by two.
_BY_AGRUM = re.compile(r"BAYES\s+\d+ *\n[\d ]+\s+\d+ *\n(?:\d+(?: \d+)+   # .*\n\s*?)+\d+ *\n  \d")


def read(text: str) -> Definition:
    kind, *rest = re.sub(r"#[^\n]*", "", text).split() or [""]
    if kind.upper() != "BAYES":
        raise InputError(f"It begins with {quote(kind)}. Only BAYES networks are supported.")
    words, draft, room = iter(rest), Draft(), len(rest)

    def count() -> int:
        word = next(words, None)
        if word is None or not (word.isascii() and word.isdecimal() and len(word) < 12 and int(word) <= len(rest)):
            raise InputError(f"Expected a count, but found {quote(word) if word else 'the end'}. It may be cut off.")
        return int(word)

    for variable in range(count()):
        if (room := room - (states := count())) < 0:
            raise InputError("It declares more states than it has numbers. It may be cut off.")
        draft.declare(str(variable), [str(state) for state in range(states)])
    scopes = [[str(count()) for _ in range(count())] for _ in range(count())]
    by_agrum = _BY_AGRUM.match(text.lstrip()) is not None
    for scope in scopes:
        if not scope:
            raise InputError("A function has no variables.")
        shape = draft.begin_table(scope[-1], scope[:-1])
        numbers = parse_numbers(" ".join(islice(words, count())), scope[-1])
        draft.fill_table(scope[-1], shape, numbers, first_fastest=by_agrum)
    if (extra := next(words, None)) is not None:
        raise InputError(f"There is more after its last table: {quote(extra)}.")
    return draft.finish()


def write(definition: Definition) -> str:
    variables = list(as_text(definition, "UAI", r"(?s).*", r"(?s).*"))
    numbers = {own.name: str(place) for place, own in enumerate(variables)}
    if any(name != numbers[name] or states != list(map(str, range(len(states)))) for name, states, _, _ in variables):
        message = "UAI has no labels, so variables and states are numbered in order. XMLBIF and .fbm files keep labels."
        warnings.warn(message, FastBayesWarning, stacklevel=4)
    lines = ["BAYES", str(len(variables)), " ".join(str(len(own.states)) for own in variables), str(len(variables))]
    for name, _, parents, _ in variables:
        lines.append(" ".join([str(len(parents) + 1), *(numbers[member] for member in (*parents, name))]))
    for _, states, _, rows in variables:
        lines += ["", str(len(rows) * len(states)), *map(" ".join, rows)]
    return "\n".join(lines) + "\n"
