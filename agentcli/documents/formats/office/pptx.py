"""Reads a PowerPoint file: each slide's title, text, tables and charts, then the speaker's notes."""

import math
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.office.drawings import all_text, paragraph_text, read_drawing
from agentcli.documents.formats.office.slides import Box, write_in_order, write_notes, write_title
from agentcli.documents.formats.package import Package, open_package
from agentcli.documents.formats.symbols import bullet_in
from agentcli.documents.layout.numerals import numeral
from agentcli.documents.layout.tables.markup import SourceCell
from agentcli.documents.model import Document
from agentcli.text.sentences import squeeze

_TRUE = ("1", "true")
_TITLES = ("title", "ctrTitle")


def read_pptx(path: Path) -> Document:
    builder = Builder()
    with open_package(path) as package:
        main = package.main_part()
        links = package.links(main)
        templates = cache(partial(_templates, package))
        for builder.page, listed in enumerate(package.xml(main).iterfind("sldIdLst/sldId"), 1):
            part = links[listed.get("rid")]
            layout = next(iter(package.links(part, "slideLayout").values()), "")
            _slide(package, part, templates(layout), builder)
    return builder.document("slide")


def _templates(package: Package, layout: str) -> list[Any]:
    """The shapes of a layout, then those of its master."""
    parts = [package.xml(layout), *package.linked(layout, "slideMaster")] if package.has(layout) else []
    return [shape for part in parts for shape in _shapes(part)]


def _slide(package: Package, part: str, templates: list[Any], builder: Builder) -> None:
    slide = package.xml(part)
    shapes = [shape for shape in _shapes(slide) if _role(shape) != "sldNum"]
    title = " ".join(all_text(shape) for shape in shapes if _role(shape) in _TITLES)
    write_title(title, slide.get("show") in ("0", "false"), builder)

    def write_shape(shape: Any) -> None:
        if (table := shape.find(".//tbl")) is not None:
            builder.table([list(_cells(row)) for row in table.iter("tr")])
        else:
            _paragraphs(shape, builder)
            read_drawing(shape, package, part, builder)

    body = [shape for shape in shapes if _role(shape) not in _TITLES]
    worded = [shape for shape in body if shape.tag == "graphicFrame" or all_text(shape).strip()]
    write_in_order([_box(shape, templates) for shape in worded], builder, write_shape)
    for shape in (*slide.iterfind("cSld/bg"), *(shape for shape in body if shape not in worded)):
        read_drawing(shape, package, part, builder)

    for notes in package.linked(part, "notesSlide"):
        write_notes(" ".join(all_text(shape) for shape in _shapes(notes) if _role(shape) == "body"), builder)


def _shapes(parent: Any) -> Iterator[Any]:
    for child in parent:
        if child.xpath("*/cNvPr[@hidden='1' or @hidden='true']"):
            continue
        if child.tag in ("sp", "graphicFrame", "pic"):
            yield child
        else:
            yield from _shapes(child)


def _role(shape: Any) -> str:
    """The type of the placeholder that it fills, if any."""
    holder = shape.find("*/nvPr/ph")
    return "" if holder is None else str(holder.get("type", "body"))


def _box(shape: Any, templates: list[Any]) -> Box:
    """A placeholder that was never moved stands where its layout or master has it."""
    holders = [shape]
    if _role(shape):
        index = shape.xpath("string(*/nvPr/ph/@idx)")
        holders += [other for other in templates if _role(other) and other.xpath("string(*/nvPr/ph/@idx)") == index]
        holders += [other for other in templates if _role(other) == _role(shape)]
    place = next((found for holder in holders for found in holder.xpath("spPr/xfrm | xfrm")), None)
    left, top, width, height = _rectangle(place, "off", "ext")

    for group in shape.xpath("ancestor::grpSp/grpSpPr/xfrm")[::-1]:
        outer, inner = _rectangle(group, "off", "ext"), _rectangle(group, "chOff", "chExt")
        across, down = (outer[side] / inner[side] if inner[side] else 1 for side in (2, 3))
        left, top = outer[0] + (left - inner[0]) * across, outer[1] + (top - inner[1]) * down
        width, height = width * across, height * down

    lines = [text for paragraph in shape.iter("p") if (text := squeeze(paragraph_text(paragraph)))]
    is_line = shape.tag == "sp" and len(lines) == 1 and _role(shape) not in ("ftr", "dt")
    return Box(shape, left, top, width, height, lines[0] if is_line else "")


def _rectangle(place: Any, corner: str, size: str) -> list[float]:
    paths = (f"{corner}/@x", f"{corner}/@y", f"{size}/@cx", f"{size}/@cy")
    numbers = [0.0 if place is None else place.xpath(f"number({path})") for path in paths]
    return [number if math.isfinite(number) else 0.0 for number in numbers]


def _paragraphs(shape: Any, builder: Builder) -> None:
    counts: dict[int, int] = {}
    for paragraph in shape.iter("p"):
        text = paragraph_text(paragraph)
        depth = int(next(iter(paragraph.xpath("pPr/@lvl")), 0))
        numbered = paragraph.find("pPr/buAutoNum")
        in_list = _role(shape) == "body" and paragraph.find("pPr/buNone") is None
        counts = {level: count for level, count in counts.items() if level <= depth}
        if numbered is not None and text.strip():
            counts[depth] = counts.get(depth, int(numbered.get("startAt", 1)) - 1) + 1
            style = numbered.get("type", "")[:7]  # without its stop or brackets
            builder.item(text, f"{numeral(counts[depth], style)}.", depth)
        elif in_list or paragraph.find("pPr/buChar") is not None:
            font = paragraph.xpath("string(pPr/buFont/@typeface)")
            builder.item(text, bullet_in(font, paragraph.xpath("string(pPr/buChar/@char)")), depth)
        else:
            builder.text(text)


def _cells(row: Any) -> Iterator[SourceCell]:
    for cell in row.iter("tc"):
        if cell.get("hMerge") not in _TRUE and cell.get("vMerge") not in _TRUE:
            yield SourceCell(all_text(cell), int(cell.get("gridSpan", 1)), int(cell.get("rowSpan", 1)))
