"""Reads an XML file as its values, each after the name that the file gives it."""

from typing import Any

from lxml import etree

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.package import check_markup, parse_xml
from agentcli.documents.model import Document

_OFFICE_SPACES = ("urn:oasis:names:tc:opendocument:", "http://schemas.microsoft.com/office/")


def read_xml(text: str) -> Document:
    data = text.lstrip().encode()
    check_markup(data.count(b"<") + data.count(b"="))
    root = parse_xml(data, encoding="utf-8")
    if (etree.QName(root).namespace or "").startswith(_OFFICE_SPACES):
        raise ValueError("it is an office document saved as XML: save it as .docx or .odt")

    builder = Builder()
    _element(root, builder, 0)
    return builder.document()


def _element(node: Any, builder: Builder, depth: int) -> None:
    """As an item of a list, with the elements that it holds below it."""
    settings = ", ".join(f"{etree.QName(key).localname}: {value}" for key, value in node.items())
    name = etree.QName(node).localname + (f" ({settings})" if settings else "")
    builder.line = node.sourceline

    if not len(node) or node.xpath("text()[normalize-space()]"):
        builder.item(f"{name}: {''.join(node.itertext())}".removesuffix(": "), depth=depth)
        return
    builder.item(f"{name}:", depth=depth)
    for child in node:
        _element(child, builder, depth + 1)
