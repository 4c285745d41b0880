"""Parse XML, fetching nothing and expanding no entities."""

from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ...errors import InputError, quote


def parse_xml(content: bytes, encoding: str | None, root: str) -> Element:
    """Tags and the names of attributes come in lower case. A DTD is allowed, since JavaBayes and Weka write one."""

    def refuse_entity(name: str, *_: Any) -> None:
        raise InputError(f"It uses the XML entity {quote(name)}. Entities are not expanded.")

    builder = TreeBuilder()
    try:
        parser = expat.ParserCreate(encoding)
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler = lambda tag, own: builder.start(tag.lower(), {k.lower(): own[k] for k in own})
        parser.EndElementHandler = lambda tag: builder.end(tag.lower())
        parser.CharacterDataHandler = builder.data
        parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
        parser.Parse(content.lstrip(b" \t\r\n"), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"It is not well-formed XML, or is cut off: {error}.") from None
    if (document := builder.close()).tag != root:
        raise InputError(f"Its root element is {quote(document.tag)}, not {quote(root)}. Check the file's extension.")
    return document


def texts(element: Element, tag: str) -> list[str]:
    return ["".join(child.itertext()).strip() for child in element.findall(tag)]


def only_text(element: Element, tag: str, owner: str) -> str:
    if len(found := texts(element, tag)) != 1:
        raise InputError(f"Expected one <{tag}> in {owner}, but found {len(found)}.")
    return found[0]
