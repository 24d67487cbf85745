"""Reads a Word file as it would print with every tracked change accepted."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agentcli.documents.formats.attachments import embed
from agentcli.documents.formats.builder import CODE_STYLE, MINOR_HEADING, Builder, InnerText
from agentcli.documents.formats.formulas import formula
from agentcli.documents.formats.office.docx_styles import Numbering, Styles, heading_level
from agentcli.documents.formats.office.drawings import read_drawing
from agentcli.documents.formats.package import Package, open_package, value
from agentcli.documents.formats.symbols import BOXES, shown_in
from agentcli.documents.layout.numerals import numeral
from agentcli.documents.layout.superscripts import lowered, raised
from agentcli.documents.layout.tables.markup import SourceCell
from agentcli.documents.model import Document

_LEFT_OUT = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_PAGE_NUMBER = re.compile(r"[-–— ]*+(?:page ?)?\d{0,3}(?: ?(?:of|/) ?\d{0,3})?[-–— .]*", re.IGNORECASE)
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}


@dataclass
class _Paragraph:
    pieces: list[tuple[str, str]] = field(default_factory=list)
    """Text, and whether it is a superscript or a subscript."""
    all_bold: bool = True
    page_breaks: int = 0
    notes: list[tuple[str, Any]] = field(default_factory=list)
    drawings: list[Any] = field(default_factory=list)

    @property
    def text(self) -> str:
        text = ""
        for position, pieces in itertools.groupby(self.pieces, key=lambda piece: piece[1]):
            part = "".join(piece[0] for piece in pieces)
            if position == "subscript":
                part = lowered(part, text)
            text += raised(part) if position == "superscript" else part
        return text


def read_docx(path: Path) -> Document:
    with open_package(path) as package:
        return _Reader(package).read()


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._part = part = package.main_part()
        self._styles = Styles(package.linked(part, "styles"))
        self._numbering = Numbering(package.linked(part, "numbering"))
        self._notes = {
            (kind, note.get("id")): note
            for kind in _NOTES.values()
            for notes in package.linked(part, f"{kind}s")
            for note in notes
        }
        self._noted = dict.fromkeys(_NOTES.values(), 0)
        self._inner = InnerText()
        self._fields: list[bool] = []
        """For each open field, whether its instruction is over and its result has begun."""

    def read(self) -> Document:
        builder = Builder()
        root = self._package.xml(self._part)
        links = self._package.links(self._part)
        margins = (links[item.get("rid")] for item in root.iter("headerReference", "footerReference"))
        for text in dict.fromkeys(self._text_of(self._package.xml(name)) for name in dict.fromkeys(margins)):
            if not _PAGE_NUMBER.fullmatch(text):
                builder.text(text)
        self._inner.add_pictures_to(Builder())  # a picture in a margin is a logo, and is dropped
        self._blocks(root, builder)
        self._inner.add_pictures_to(builder)
        builder.unread += self._inner.unread
        return builder.document()

    def _text_of(self, parent: Any, notes: list[tuple[str, Any]] | None = None) -> str:
        inner = Builder()
        self._blocks(parent, inner, notes)
        return self._inner.of(inner)

    def _blocks(self, parent: Any, builder: Builder, notes: list[tuple[str, Any]] | None = None) -> None:
        """A note follows its paragraph, unless `notes` is there to collect it for the end of a table."""
        paragraph = _Paragraph()
        for node in _within(parent, "p", "tbl", "altChunk"):
            if node.tag == "tbl":
                self._table(node, builder, paragraph.notes)
            elif node.tag == "altChunk":
                self._embedded(node, builder)
            else:
                holders = self._styles.of_paragraph(node)
                self._runs(node, holders, paragraph)
                if node.xpath("pPr/rPr/del | pPr/rPr/moveFrom") and node.xpath("following-sibling::*[1][self::p]"):
                    continue  # its end was deleted, so the next paragraph goes on from it
                self._paragraph(paragraph, holders, builder)
            if notes is None:
                for mark, note in paragraph.notes:
                    builder.text(f"{raised(mark)} {self._text_of(note, [])}")
            else:
                notes += paragraph.notes
            builder.page += paragraph.page_breaks
            paragraph = _Paragraph()

    def _paragraph(self, paragraph: _Paragraph, holders: list[Any], builder: Builder) -> None:
        text, level = paragraph.text.strip(), heading_level(holders)
        is_gone = not text and holders[0].xpath("pPr/rPr/del | pPr/rPr/vanish")
        mark, depth = (None if is_gone else self._numbering.next_mark(holders)) or ("", 0)
        if not level and paragraph.all_bold and len(text) < 80 and mark not in ("-", *BOXES):
            level = MINOR_HEADING + depth
        if any(CODE_STYLE.search(value(style, "name")) for style in holders[1:]):
            builder.code_line(paragraph.text)
        elif level and text and len(text) < 200:  # contracts often set whole clauses in a heading's style
            builder.heading(f"{mark} {text}", level)
        elif mark:
            builder.item(text, mark, depth)
        else:
            builder.text(text)
        for drawing in paragraph.drawings:
            for box in _within(drawing, "txbxContent"):
                self._blocks(box, builder)
            read_drawing(drawing, self._package, self._part, builder)

    def _runs(self, node: Any, holders: list[Any], paragraph: _Paragraph) -> None:
        for run in _within(node, "r", "oMath"):
            if run.tag == "oMath":
                paragraph.pieces.append((formula(run), ""))
                continue
            looks = self._styles.of_run(run, holders)
            is_seen = not any(_is_on(looks, name) for name in ("vanish", "strike", "dstrike"))
            for item in run:
                if item.tag == "fldChar":
                    self._field(item, paragraph)
                elif is_seen and all(self._fields):
                    self._content(item, looks, paragraph)

    def _field(self, mark: Any, paragraph: _Paragraph) -> None:
        kind = mark.get("fldCharType")
        if kind == "begin":
            self._fields.append(False)
            paragraph.pieces.append((_form_value(mark), ""))
        elif kind == "separate" and self._fields:
            self._fields[-1] = True
        elif self._fields:
            self._fields.pop()

    def _content(self, item: Any, looks: dict[str, str], paragraph: _Paragraph) -> None:
        if item.tag == "t":
            is_raised = looks.get("position", "").isdecimal() and int(looks["position"]) > 3
            text = shown_in(looks.get("rFonts", ""), item.text or "")
            paragraph.pieces.append((text, "superscript" if is_raised else looks.get("vertAlign", "")))
            paragraph.all_bold = paragraph.all_bold and (_is_on(looks, "b") or not (item.text or "").strip())
        elif item.tag in _CHARACTERS:
            paragraph.pieces.append((_CHARACTERS[item.tag], ""))
            if item.get("type") == "page":
                paragraph.page_breaks += 1
        elif item.tag == "sym":
            paragraph.pieces.append((_symbol(item), ""))
        elif item.tag in _NOTES and (note := self._notes.get((_NOTES[item.tag], item.get("id")))) is not None:
            self._noted[note.tag] += 1
            mark = numeral(self._noted[note.tag], "decimal" if note.tag == "footnote" else "lowerRoman")
            follows_mark = paragraph.pieces and paragraph.pieces[-1][1] == "superscript"
            paragraph.pieces.append((f",{mark}" if follows_mark else mark, "superscript"))
            paragraph.notes.append((mark, note))
        elif item.tag == "ruby":
            paragraph.pieces.append(("".join(item.xpath("rubyBase//t/text()")), ""))
        elif item.tag in ("drawing", "pict", "object", "AlternateContent"):
            paragraph.drawings.append(item)

    def _table(self, table: Any, builder: Builder, notes: list[tuple[str, Any]]) -> None:
        found = [row for row in _within(table, "tr") if row.find("trPr/del") is None]
        if len(found) == 1 and len(cells := list(_within(found[0], "tc"))) == 1:
            self._blocks(cells[0], builder, notes)  # a frame around ordinary text
            return
        rows: list[list[SourceCell]] = []
        above: dict[int, tuple[list[SourceCell], int]] = {}
        for row in found:
            at = int(value(row, "trPr/gridBefore", "0"))
            line = [SourceCell("", at)] if at else []
            is_heading = row.find("trPr/tblHeader") is not None and value(row, "trPr/tblHeader") not in ("0", "false")
            for cell in _within(row, "tc"):
                width = int(value(cell, "tcPr/gridSpan", "1"))
                if cell.find("tcPr/vMerge") is not None and value(cell, "tcPr/vMerge") != "restart" and at in above:
                    owner, place = above[at]
                    owner[place] = replace(owner[place], rows=owner[place].rows + 1)
                else:
                    above[at] = (line, len(line))
                    line.append(SourceCell(self._text_of(cell, notes), width, is_heading=is_heading))
                at += width
            rows.append(line)
        builder.table(rows)
        self._inner.add_pictures_to(builder)

    def _embedded(self, chunk: Any, builder: Builder) -> None:
        """Programs that write Word files may put in a piece in another format, for Word to convert."""
        name = self._package.links(self._part)[chunk.get("rid")]
        embed(builder, name.rpartition("/")[2], self._package.read_file(name), level=0)


def _within(parent: Any, *tags: str) -> Iterator[Any]:
    """The nearest elements with these names, through any wrapper: an insertion, a content control, a link."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _LEFT_OUT:
            yield from _within(child, *tags)


def _symbol(node: Any) -> str:
    font, code = node.get("font", ""), int(node.get("char", "20"), 16)
    if code >> 8 == 0xF0:  # the private range, where Word also puts a font's first 256 characters
        code -= 0xF000
    return shown_in(font, chr(code))


def _is_on(looks: dict[str, str], name: str) -> bool:
    return looks.get(name) in ("true", "1", "on")


def _form_value(mark: Any) -> str:
    """A form's tick box or drop-down list holds its state in settings, not in text."""
    if (box := mark.find("ffData/checkBox")) is not None:
        state = value(box, "checked", "1") if box.find("checked") is not None else value(box, "default")
        return "☒" if state in ("1", "true") else "☐"
    entries = mark.xpath("ffData/ddList/listEntry/@val")
    chosen = int(value(mark, "ffData/ddList/result", "0"))
    return str(entries[chosen]) if chosen < len(entries) else ""
