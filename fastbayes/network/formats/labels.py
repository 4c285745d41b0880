"""A network's names and numbers as text, for the writers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import InputError, quote
from ..definition import Definition

XML_TEXT = r"(?!\s)[^\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]+(?<!\s)"
IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"


class Written(NamedTuple):
    name: str
    states: list[str]
    parents: list[str]
    rows: list[list[str]]  # one for each configuration of the parents; the last parent changes fastest


def as_text(definition: Definition, title: str, names: str, states: str) -> Iterator[Written]:
    """The variables in the user's order. `names` and `states` are patterns for the labels that the format holds."""
    for variable in definition.listed:
        name, own = definition.names[variable], [str(state) for state in definition.states[variable].values]
        for label, allowed, role in [(name, names, "name"), *((state, states, "state") for state in own)]:
            if not re.fullmatch(allowed, label):
                others = "XMLBIF (.xmlbif) and .fbm files" if re.fullmatch(XML_TEXT, label) else "A .fbm file"
                owner = f" of {quote(name)}" * (role == "state")
                raise InputError(f"{title} cannot hold the {role} {quote(label)}{owner}. {others} can.")
        rows = definition.tables[variable].reshape(-1, len(own)).tolist()
        yield Written(name, own, definition.graph.parents[name], [list(map(repr, row)) for row in rows])
