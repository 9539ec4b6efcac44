"""Numbers and users' words as the text of a label file."""

import re
from collections.abc import Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# XML cannot hold these at all, not even escaped.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

XML_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'


def number_text(value: float, decimals: int = 2) -> str:
    """Writes a whole number without a point, since many programs read it with `int`."""
    return f"{value:z.{decimals}f}".rstrip("0").rstrip(".")


def as_one_word(name: str) -> str:
    """For a line of values between spaces. Readers of such lines take a quote for markup."""
    return re.sub(r'[\s"\x00-\x1f]', "_", name) or "_"


def as_one_line(name: str) -> str:
    return " ".join(name.split()) or "_"


def for_xml(text: str) -> str:
    """Returns text that XML can hold. `ElementTree` does the escaping."""
    return _NOT_IN_XML.sub(" ", text)


def add_texts(parent: Element, texts: Mapping[str, str]) -> Element:
    """Adds a child for each tag and its text, and returns the parent."""
    for tag, text in texts.items():
        ElementTree.SubElement(parent, tag).text = text
    return parent


def xml_text(element: Element, level: int = 0) -> str:
    """Returns an element as indented lines, for a place so many levels deep."""
    ElementTree.indent(element, level=level)
    text = ElementTree.tostring(element, encoding="unicode")
    text = text.replace("\r", "&#13;")  # A parser would read a bare one as a line feed.
    return f"{'  ' * level}{for_xml(text)}\n"
