"""A network's names and numbers as text, for the writers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import InputError, quote
from ..definition import Definition

# Patterns for the labels that a format holds.
XML_TEXT = r"(?!\s)[^\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]+(?<!\s)"
IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"
ANY_TEXT = r"(?s).*"


class VariableText(NamedTuple):
    states: list[str]
    parents: Sequence[str]
    rows: list[list[str]]  # one for each configuration of the parents; the last parent changes fastest


def as_text(definition: Definition, title: str, name_pattern: str, state_pattern: str) -> dict[str, VariableText]:
    """The variables in the user's order. A label that does not match its pattern is refused."""
    variables = {}
    for variable in definition.listed:
        name = definition.names[variable]
        if not re.fullmatch(name_pattern, name):
            raise _refuse_label(title, f"name {quote(name)}", name)
        states = [str(state) for state in definition.states[variable].values]
        for state in states:
            if not re.fullmatch(state_pattern, state):
                raise _refuse_label(title, f"state {quote(state)} of {quote(name)}", state)

        table = definition.tables[variable].reshape(-1, len(states))
        rows = [list(map(repr, row)) for row in table.tolist()]
        variables[name] = VariableText(states, definition.graph.parents[name], rows)
    return variables


def _refuse_label(title: str, subject: str, label: str) -> InputError:
    others = "XMLBIF (.xmlbif) and .fbm files" if re.fullmatch(XML_TEXT, label) else "A .fbm file"
    return InputError(f"{title} cannot hold the {subject}. {others} can.")
