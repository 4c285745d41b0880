"""XMLBIF 0.3."""

from xml.sax.saxutils import escape

from ...errors import InputError, quote
from ..definition import Definition
from .draft import Draft, parse_numbers
from .labels import XML_TEXT, as_text
from .markup import only_text, parse_xml, texts

_LEGACY = "It is XMLBIF 0.2 or earlier, which orders tables differently and is not supported. Save it as BIF or 0.3."


def read(content: bytes, encoding: str | None) -> Definition:
    if content.lstrip().startswith(b"<?XML"):
        raise InputError(_LEGACY)
    networks, draft = parse_xml(content, encoding, "bif").findall("network"), Draft()
    if len(networks) != 1:
        raise InputError(f"It holds {len(networks)} networks, not one.")
    if networks[0].find("probability") is not None:
        raise InputError(_LEGACY)
    for variable in networks[0].findall("variable"):
        name, kind = only_text(variable, "name", "a variable"), variable.get("type", "nature")
        if kind.lower() != "nature":
            raise InputError(f"Variable {quote(name)} has the type {quote(kind)}. Only chance variables are supported.")
        draft.declare(name, texts(variable, "outcome"))
    for table in networks[0].findall("definition"):
        name = only_text(table, "for", "a definition")
        shape = draft.begin_table(name, texts(table, "given"))
        draft.fill_table(name, shape, parse_numbers(only_text(table, "table", f"that of {quote(name)}"), name))
    return draft.finish()


def write(definition: Definition) -> str:
    def tagged(tag: str, labels: list[str]) -> list[str]:
        return [f"  <{tag}>{escape(label)}</{tag}>" for label in labels]

    variables = list(as_text(definition, "XMLBIF", XML_TEXT, XML_TEXT))
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<BIF VERSION="0.3">', "<NETWORK>", "<NAME>unknown</NAME>"]
    for name, states, _, _ in variables:
        lines += ['<VARIABLE TYPE="nature">', *tagged("NAME", [name]), *tagged("OUTCOME", states), "</VARIABLE>"]
    for name, _, parents, rows in variables:
        table = tagged("TABLE", ["\n    ".join(map(" ".join, rows))])
        lines += ["<DEFINITION>", *tagged("FOR", [name]), *tagged("GIVEN", parents), *table, "</DEFINITION>"]
    return "\n".join([*lines, "</NETWORK>", "</BIF>", ""])
