"""Reads the pictures of a web page, and finds those that it links to within a book or a message."""

import base64
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.model import Block, Document

_LARGEST_ICON = 48  # pixels
_LABELS_OF_A_CHART = 3


def read_picture(node: Any, builder: Builder) -> None:
    """An `img` or an `svg`, unless it is an icon or a badge."""
    sides = [node.get(side, "").removesuffix("px") for side in ("width", "height")]
    if any(side.isdecimal() and int(side) <= _LARGEST_ICON for side in sides):
        return
    caption = node.xpath("string(ancestor::figure[1]/figcaption)") or node.get("alt") or node.get("aria-label", "")
    address = node.get("src") or node.xpath("string(image/@*[contains(name(), 'href')])")

    if address.startswith("data:"):
        builder.picture(caption, from_base64(address.partition(",")[2]))
    elif address and not ("//" in address and node.getparent().tag == "a"):
        builder.picture(caption, link=address)
    elif len(node.findall(".//text")) >= _LABELS_OF_A_CHART:
        builder.picture(caption or node.findtext("title", ""))


def from_base64(text: str) -> bytes:
    with suppress(ValueError):
        return base64.b64decode(text)
    return b""


def with_linked_pictures(document: Document, load: Callable[[str], bytes]) -> Document:
    """`load` gives the picture at an address, or nothing."""

    def filled(block: Block) -> Block:
        if block.illustration and block.illustration.link and (data := load(block.illustration.link)):
            return replace(block, illustration=replace(block.illustration, data=data, link=""))
        return block

    return replace(document, blocks=tuple(map(filled, document.blocks)))
