"""Parse XML, fetching nothing and expanding no entities."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ...errors import InputError, quote


def parse_xml(content: bytes, encoding: str | None, root: str) -> Element:
    """Tags and the names of attributes come in lower case. A DTD is allowed, since JavaBayes and Weka write one."""
    builder = TreeBuilder()

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        builder.start(tag.lower(), {name.lower(): value for name, value in attributes.items()})

    def end_element(tag: str) -> None:
        builder.end(tag.lower())

    try:
        parser = expat.ParserCreate(encoding)
        parser.buffer_text = True
        parser.specified_attributes = True  # a DTD's defaults are not filled in
        parser.StartElementHandler = start_element
        parser.EndElementHandler = end_element
        parser.CharacterDataHandler = builder.data
        parser.EntityDeclHandler = _refuse_entity
        parser.SkippedEntityHandler = _refuse_entity
        parser.Parse(content.lstrip(b" \t\r\n"), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"It is not well-formed XML, or is cut off: {error}.") from None

    document = builder.close()
    if document.tag != root:
        raise InputError(f"Its root element is {quote(document.tag)}, not {quote(root)}. Check the file's extension.")
    return document


def _refuse_entity(name: str, *_: object) -> None:
    raise InputError(f"It uses the XML entity {quote(name)}. Entities are not expanded.")


def texts(element: Element, tag: str) -> list[str]:
    """The text of each child with this tag."""
    return ["".join(child.itertext()).strip() for child in element.findall(tag)]


def only_text(element: Element, tag: str, owner: str) -> str:
    """`owner` names the element in a message."""
    all_texts = texts(element, tag)
    if len(all_texts) != 1:
        raise InputError(f"Expected one <{tag}> in {owner}, but found {len(all_texts)}.")
    return all_texts[0]
