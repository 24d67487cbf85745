"""Reads a PowerPoint file: each slide's title, text, tables and charts, then the speaker's notes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentcli.documents.formats.builder import Builder
from agentcli.documents.formats.drawings import all_text, paragraph_text, read_drawing
from agentcli.documents.formats.package import Package, open_package
from agentcli.documents.layout.cell_tables import SourceCell
from agentcli.documents.layout.numerals import numeral
from agentcli.documents.model import Document

_TRUE = ("1", "true")
_TITLES = ("title", "ctrTitle")
_NUMBER_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}


def read_pptx(path: Path) -> Document:
    builder = Builder()
    with open_package(path) as package:
        main = package.main_part()
        links = package.links(main)
        for builder.page, listed in enumerate(package.xml(main).iterfind("sldIdLst/sldId"), 1):
            _slide(package, links[listed.get("rid")], builder)
    return builder.document("slide")


def _slide(package: Package, part: str, builder: Builder) -> None:
    slide = package.xml(part)
    shapes = [shape for shape in _shapes(slide) if _role(shape) != "sldNum"]
    title = " ".join(all_text(shape) for shape in shapes if _role(shape) in _TITLES).strip()
    hidden = " (hidden slide)" if slide.get("show") in ("0", "false") else ""
    builder.heading(f"{title or f'Slide {builder.page}'}{hidden}", 1)
    for shape in (shape for shape in shapes if _role(shape) not in _TITLES):
        if (table := shape.find(".//tbl")) is not None:
            builder.table([list(_cells(row)) for row in table.iter("tr")])
        else:
            _paragraphs(shape, builder)
            read_drawing(shape, package, part, builder)
    for notes in package.linked(part, "notesSlide"):
        if text := " ".join(all_text(shape) for shape in _shapes(notes) if _role(shape) == "body").strip():
            builder.text(f"Speaker's notes: {text}")


def _shapes(parent: Any) -> Iterator[Any]:
    for child in parent:
        if child.xpath("*/cNvPr[@hidden='1' or @hidden='true']"):
            continue
        if child.tag in ("sp", "graphicFrame"):
            yield child
        else:
            yield from _shapes(child)


def _role(shape: Any) -> str:
    """The type of the placeholder that it fills, if any."""
    holder = shape.find("*/nvPr/ph")
    return "" if holder is None else str(holder.get("type", "body"))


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
            style = _NUMBER_STYLES.get(numbered.get("type", "")[:7], "decimal")
            builder.item(text, f"{numeral(counts[depth], style)}.", depth)
        elif in_list or paragraph.find("pPr/buChar") is not None:
            builder.item(text, depth=depth)
        else:
            builder.text(text)


def _cells(row: Any) -> Iterator[SourceCell]:
    for cell in row.iter("tc"):
        if cell.get("hMerge") not in _TRUE and cell.get("vMerge") not in _TRUE:
            yield SourceCell(all_text(cell), int(cell.get("gridSpan", 1)), int(cell.get("rowSpan", 1)))
