"""Hugin's NET language: discrete chance nodes with plain tables."""

import re
from itertools import pairwise

from ...errors import InputError, quote
from ..definition import Definition
from .draft import Draft, parse_numbers
from .labels import IDENTIFIER, as_text
from .scanner import Scanner, pattern

_STRING = r'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)'
_BLOCK = pattern(r'([^{}";]*+)\{')
_ATTRIBUTE = pattern(rf'([^\s=;{{}}"]++)\s*+=((?:[^";{{}}]++|{_STRING})*+);')
_CLASS = pattern(r"class\s++[^\s{}]++\s*+\{")
_END = pattern(r"\}")
_NODE = re.compile(r"(?:discrete\s+)?node\s+(.*)", re.IGNORECASE | re.DOTALL)
_POTENTIAL = re.compile(r"potential\s*\(([^|]*)\|?([^|]*)\)", re.IGNORECASE)


def read(text: str) -> Definition:
    scanner, draft, potentials = Scanner(text, _STRING, r"%[^\n]*"), Draft(), []
    with scanner.naming_lines():
        in_class = scanner.take(_CLASS) is not None
        while in_class or not scanner.at_end():
            if in_class and scanner.take(_END):
                if not scanner.at_end():
                    raise scanner.refuse("the end of the file, since only a single class is supported")
                break
            if in_class and scanner.take(_ATTRIBUTE):  # a class holds those of the net block itself
                continue
            if not (block := scanner.take(_BLOCK)):
                raise scanner.refuse("a net, node or potential block")
            title, attributes = block[1].strip(), {}
            node, potential = _NODE.fullmatch(title), _POTENTIAL.fullmatch(title)
            if not (node or potential or title.lower() == "net"):
                raise InputError(f"{quote(title)} is not supported: only discrete chance nodes are.")
            while not scanner.take(_END):
                if not (attribute := scanner.take(_ATTRIBUTE)):
                    raise scanner.refuse("an attribute")
                if (key := attribute[1].lower()) in attributes and key in ("data", "states"):
                    raise InputError(f"The attribute {quote(key)} is given twice.")
                attributes[key] = attribute[2]
            scanner.start = block.start()
            if node:
                _read_node(draft, node[1], attributes)
            elif potential:
                potentials.append((block.start(), potential[1].strip(), potential[2].split(), attributes))
        for scanner.start, name, parents, attributes in potentials:
            _read_potential(draft, name, parents, attributes)
    return draft.finish()


def _read_node(draft: Draft, name: str, attributes: dict[str, str]) -> None:
    if len(name.split()) > 1:
        raise InputError(f"The node name {quote(name)} has a space, which NET does not allow. Save it as BIF.")
    words = re.findall(rf'{_STRING}|[^\s()"]+', attributes.get("states", ""), re.DOTALL)
    states = [re.sub(r"\\(.)", _unescape, word[1:-1]) if word[0] == '"' else word for word in words]
    values = attributes.get("state_values", "").replace("(", " ").replace(")", " ").split()
    if not any(states):  # numbered and interval nodes may leave their labels empty
        intervals = len(values) == len(states) + 1
        values = [f"{low} - {high}" for low, high in pairwise(values)] if intervals else values
        states = values if len(values) == len(states) else [str(place) for place in range(len(states))]
    draft.declare(name, states)


def _unescape(found: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}.get(found[1], found[0])


def _read_potential(draft: Draft, name: str, parents: list[str], attributes: dict[str, str]) -> None:
    if re.search(r"[^\s()]", attributes.get("model_data", "")):
        raise InputError(f"The table of {quote(name)} is an expression (model_data), which is not supported.")
    shape = draft.begin_table(name, parents)
    if "data" not in attributes:
        raise InputError(f"The potential of {quote(name)} has no data.")
    numbers = parse_numbers(attributes["data"].replace("(", " ").replace(")", " "), name)
    draft.fill_table(name, shape, numbers)


def write(definition: Definition) -> str:
    variables = {own.name: own for own in as_text(definition, "NET", IDENTIFIER, r"[^\r\n\0]+")}
    lines = ["net", "{", "}"]
    for name, states, _, _ in variables.values():
        listed = " ".join('"' + re.sub(r'(["\\])', r"\\\1", state) + '"' for state in states)
        lines += [f"node {name}", "{", f"  states = ({listed});", "}"]
    for name, _, parents, rows in variables.values():
        groups = [f"({' '.join(row)})" for row in rows]
        for size in (len(variables[parent].states) for parent in reversed(parents)):
            groups = ["(" + "\n    ".join(groups[first : first + size]) + ")" for first in range(0, len(groups), size)]
        lines += [f"potential ({name} | {' '.join(parents)})", "{", f"  data = {groups[0]};", "}"]
    return "\n".join(lines) + "\n"
