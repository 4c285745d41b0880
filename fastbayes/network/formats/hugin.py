"""Hugin's NET language: discrete chance nodes with plain tables."""

import re
from itertools import pairwise
from typing import NamedTuple

from ...errors import InputError, quote
from ..definition import Definition
from .draft import Draft, parse_numbers
from .labels import IDENTIFIER, as_text
from .scanner import Scanner, pattern

_STRING = r'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)'  # one that is never closed runs to the end of the file
_COMMENT = r"%[^\n]*"

_BLOCK = pattern(r'(?P<title>[^{}";]*+)\{')
_ATTRIBUTE = pattern(rf'(?P<key>[^\s=;{{}}"]++)\s*+=(?P<value>(?:[^";{{}}]++|{_STRING})*+);')
_CLASS = pattern(r"class\s++[^\s{}]++\s*+\{")
_END = pattern(r"\}")

_NODE = re.compile(r"(?:discrete\s+)?node\s+(?P<name>.*)", re.IGNORECASE | re.DOTALL)
_POTENTIAL = re.compile(r"potential\s*\((?P<name>[^|]*)\|?(?P<parents>[^|]*)\)", re.IGNORECASE)
_STATE = re.compile(rf'{_STRING}|[^\s()"]+', re.DOTALL)
_ESCAPE = re.compile(r"\\.")
_ESCAPED = {r"\n": "\n", r"\t": "\t", r"\"": '"', "\\\\": "\\"}
_WRITABLE_STATE = r"[^\r\n\0]+"


class _PotentialBlock(NamedTuple):
    start: int  # in the text
    name: str
    parents: list[str]
    attributes: dict[str, str]


def read(text: str) -> Definition:
    scanner = Scanner(text, _STRING, _COMMENT)
    draft = Draft()
    potentials: list[_PotentialBlock] = []  # they are read last, since their nodes may be declared after them
    with scanner.naming_lines():
        if scanner.take(_CLASS):
            _read_class(scanner, draft, potentials)
        while not scanner.at_end():
            _read_block(scanner, draft, potentials)
        for potential in potentials:
            scanner.blamed = potential.start
            _read_potential(draft, potential)
    return draft.finish()


def _read_class(scanner: Scanner, draft: Draft, potentials: list[_PotentialBlock]) -> None:
    while not scanner.take(_END):
        if not scanner.take(_ATTRIBUTE):  # a class holds those of the net block itself
            _read_block(scanner, draft, potentials)
    if not scanner.at_end():
        raise scanner.refuse("the end of the file, since only a single class is supported")


def _read_block(scanner: Scanner, draft: Draft, potentials: list[_PotentialBlock]) -> None:
    """A node is declared in the draft, and a potential is added to the list."""
    block = scanner.expect(_BLOCK, "a net, node or potential block")
    title = block["title"].strip()
    node = _NODE.fullmatch(title)
    potential = _POTENTIAL.fullmatch(title)
    if not (node or potential or title.lower() == "net"):
        raise InputError(f"{quote(title)} is not supported: only discrete chance nodes are.")

    attributes = _read_attributes(scanner)
    scanner.blamed = block.start()
    if node:
        _read_node(draft, node["name"], attributes)
    elif potential:
        name = potential["name"].strip()
        potentials.append(_PotentialBlock(block.start(), name, potential["parents"].split(), attributes))


def _read_attributes(scanner: Scanner) -> dict[str, str]:
    """Up to the end of the block."""
    attributes: dict[str, str] = {}
    while not scanner.take(_END):
        attribute = scanner.expect(_ATTRIBUTE, "an attribute")
        key = attribute["key"].lower()
        if key in attributes and key in ("data", "states"):
            raise InputError(f"The attribute {quote(key)} is given twice.")
        attributes[key] = attribute["value"]
    return attributes


def _read_node(draft: Draft, name: str, attributes: dict[str, str]) -> None:
    if len(name.split()) > 1:
        raise InputError(f"The node name {quote(name)} has a space, which NET does not allow. Save it as BIF.")
    states = [_unquoted(word) for word in _STATE.findall(attributes.get("states", ""))]
    if not any(states):  # numbered and interval nodes may leave their labels empty
        values = _without_brackets(attributes.get("state_values", "")).split()
        states = _labels_from_values(values, len(states))
    draft.declare(name, states)


def _labels_from_values(values: list[str], count: int) -> list[str]:
    if len(values) == count:
        return values
    if len(values) == count + 1:
        return [f"{low} - {high}" for low, high in pairwise(values)]
    return [str(state) for state in range(count)]


def _unquoted(word: str) -> str:
    if not word.startswith('"'):
        return word
    return _ESCAPE.sub(_unescaped, word[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPED.get(escape[0], escape[0])


def _without_brackets(text: str) -> str:
    return text.replace("(", " ").replace(")", " ")


def _read_potential(draft: Draft, potential: _PotentialBlock) -> None:
    _, name, parents, attributes = potential
    if _without_brackets(attributes.get("model_data", "")).strip():
        raise InputError(f"The table of {quote(name)} is an expression (model_data), which is not supported.")
    shape = draft.begin_table(name, parents)
    if "data" not in attributes:
        raise InputError(f"The potential of {quote(name)} has no data.")
    numbers = parse_numbers(_without_brackets(attributes["data"]), name)
    draft.fill_table(name, shape, numbers)


def write(definition: Definition) -> str:
    variables = as_text(definition, "NET", IDENTIFIER, _WRITABLE_STATE)
    lines = ["net", "{", "}"]
    for name, variable in variables.items():
        states = " ".join(map(_quoted, variable.states))
        lines += [f"node {name}", "{", f"  states = ({states});", "}"]
    for name, variable in variables.items():
        parent_sizes = [len(variables[parent].states) for parent in variable.parents]
        data = _nested(variable.rows, parent_sizes)
        lines += [f"potential ({name} | {' '.join(variable.parents)})", "{", f"  data = {data};", "}"]
    return "\n".join(lines) + "\n"


def _quoted(label: str) -> str:
    escaped = label.replace("\\", "\\\\").replace('"', r"\"")
    return f'"{escaped}"'


def _nested(rows: list[list[str]], parent_sizes: list[int]) -> str:
    """A table with one level of brackets for each parent, and one for its rows."""
    groups = [f"({' '.join(row)})" for row in rows]
    for size in reversed(parent_sizes):
        joined = ["\n    ".join(groups[first : first + size]) for first in range(0, len(groups), size)]
        groups = [f"({members})" for members in joined]
    return groups[0]
