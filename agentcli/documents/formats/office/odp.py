"""Reads an OpenDocument presentation: each slide's title, text, tables and charts, then the speaker's notes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.office.odt import OpenDocumentReader
from agentcli.documents.formats.office.slides import Box, write_in_order, write_notes, write_title
from agentcli.documents.formats.package import open_package
from agentcli.documents.model import Document

_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_LENGTH = re.compile(rf"(-?\d*\.?\d+)({'|'.join(_POINTS)})")


def read_odp(path: Path) -> Document:
    builder = Builder()
    with open_package(path) as package:
        reader = OpenDocumentReader(package)
        slides = (slide for part in reader.parts for slide in part.iterfind("body/presentation/page"))
        for builder.page, slide in enumerate(slides, 1):
            _slide(slide, reader, builder)

    builder.unread += reader.inner.unread
    return builder.document("slide")


def _slide(slide: Any, reader: OpenDocumentReader, builder: Builder) -> None:
    shapes = [shape for shape in _shapes(slide) if shape.get("class") != "page-number"]
    title = " ".join(reader.text_of(shape) for shape in shapes if shape.get("class") == "title")
    is_hidden = any(style.xpath("*[@visibility='hidden']") for style in reader.styles_of(slide))
    write_title(title, is_hidden, builder)

    boxes = [_box(shape, reader) for shape in shapes if shape.get("class") != "title" and _shows_something(shape)]
    write_in_order(boxes, builder, lambda shape: reader.blocks(shape, builder))

    for notes in slide.iterfind("notes/frame[@class='notes']"):
        write_notes(reader.text_of(notes), builder)


def _shapes(parent: Any) -> Iterator[Any]:
    for child in parent:
        if child.get("display") == "none" or child.tag in ("notes", "annotation", "forms"):
            continue
        if child.tag in ("g", "a"):
            yield from _shapes(child)
        else:
            yield child


def _shows_something(shape: Any) -> bool:
    return bool(shape.xpath(".//p[normalize-space()] | .//h | object | object-ole | image"))


def _box(shape: Any, reader: OpenDocumentReader) -> Box:
    # A turned shape has its place in its transform.
    place = _lengths(f"{shape.get('x')} {shape.get('y')}") or _lengths(shape.get("transform", ""))
    size = _lengths(f"{shape.get('width')} {shape.get('height')}")
    left, top = place[-2:] if len(place) > 1 else (0, 0)
    width, height = size if len(size) == 2 else (0, 0)

    is_line = len(shape.xpath(".//p[normalize-space()]")) == 1 and not shape.xpath(".//list | table | object | image")
    return Box(shape, left, top, width, height, reader.text_of(shape) if is_line else "")


def _lengths(text: str) -> list[float]:
    return [float(number) * _POINTS[unit] for number, unit in _LENGTH.findall(text)]
