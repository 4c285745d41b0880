"""XMLBIF 0.3."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from ...errors import InputError, quote
from ..definition import Definition
from .draft import Draft, parse_numbers
from .labels import XML_TEXT, as_text
from .markup import only_text, parse_xml, texts

_LEGACY = "It is XMLBIF 0.2 or earlier, which orders tables differently and is not supported. Save it as BIF or 0.3."


def read(content: bytes, encoding: str | None) -> Definition:
    network = _find_network(content, encoding)
    draft = Draft()
    for variable in network.findall("variable"):
        name = only_text(variable, "name", "a variable")
        kind = variable.get("type", "nature")
        if kind.lower() != "nature":
            raise InputError(f"Variable {quote(name)} has the type {quote(kind)}. Only chance variables are supported.")
        draft.declare(name, texts(variable, "outcome"))
    for definition in network.findall("definition"):
        name = only_text(definition, "for", "a definition")
        shape = draft.begin_table(name, texts(definition, "given"))
        text = only_text(definition, "table", f"that of {quote(name)}")
        draft.fill_table(name, shape, parse_numbers(text, name))
    return draft.finish()


def _find_network(content: bytes, encoding: str | None) -> Element:
    if content.lstrip().startswith(b"<?XML"):
        raise InputError(_LEGACY)
    networks = parse_xml(content, encoding, "bif").findall("network")
    if len(networks) != 1:
        raise InputError(f"It holds {len(networks)} networks, not one.")
    if networks[0].find("probability") is not None:
        raise InputError(_LEGACY)
    return networks[0]


def write(definition: Definition) -> str:
    variables = as_text(definition, "XMLBIF", XML_TEXT, XML_TEXT)
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<BIF VERSION="0.3">', "<NETWORK>", "<NAME>unknown</NAME>"]
    for name, variable in variables.items():
        lines.append('<VARIABLE TYPE="nature">')
        lines += _elements("NAME", [name])
        lines += _elements("OUTCOME", variable.states)
        lines.append("</VARIABLE>")
    for name, variable in variables.items():
        table = "\n    ".join(map(" ".join, variable.rows))
        lines.append("<DEFINITION>")
        lines += _elements("FOR", [name])
        lines += _elements("GIVEN", variable.parents)
        lines += _elements("TABLE", [table])
        lines.append("</DEFINITION>")
    lines += ["</NETWORK>", "</BIF>"]
    return "\n".join(lines) + "\n"


def _elements(tag: str, contents: Iterable[str]) -> list[str]:
    return [f"  <{tag}>{escape(content)}</{tag}>" for content in contents]
