"""A memo as a Word file, with real headings, lists, tables, footnotes and charts."""

import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_TABLE_DIRECTION
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from agentcli.render.answer.blocks import (
    SIGN,
    AnswerTable,
    Block,
    Code,
    Heading,
    Items,
    Line,
    Mark,
    Paragraph,
    Quotation,
    Rule,
    Span,
    is_right_to_left,
    text_of,
)
from agentcli.render.charts import Chart
from agentcli.render.memo.contents import Memo
from agentcli.render.memo.word_parts import NOTE_MARK, NOTE_TEXT, Footnotes, add_chart, element
from agentcli.render.safe import in_xml
from agentcli.render.tables import number_columns, runs_right_to_left
from agentcli.text.sentences import shorten

_CODE_FONT = "Consolas"
_RED, _GREY = RGBColor(0xB4, 0x23, 0x18), RGBColor(0x5B, 0x66, 0x75)
_REMARK = "Remark"
_DEEPEST_LIST = 3
_TEXT_WIDTH = 16  # centimetres
_LINE, _WIDEST_COLUMN, _CELL_MARGINS = 76, 40, 4  # characters
_ROWS_KEPT_TOGETHER = 12
_DIRECTIONS = {"R": True, "AL": True, "L": False}
_AFTER_BIDI = ("w:spacing", "w:ind", "w:contextualSpacing", "w:jc", "w:rPr")


def as_word(memo: Memo) -> bytes:
    writer = _Writer(memo)
    writer.paragraph(memo.title, "Title")
    for part in memo.parts:
        if part.question:
            writer.paragraph((Span(part.question),), "Heading 1" if len(memo.parts) > 1 else _REMARK)
        if part.status:
            writer.paragraph((Span(f"{SIGN} {part.status}", bold=True, doubted=True),))
        writer.blocks(part.blocks)
        for remark in part.remarks:
            writer.paragraph((Span(remark),), _REMARK)

    data = io.BytesIO()
    writer.document.save(data)
    return data.getvalue()


def _column_widths(columns: Sequence[Sequence[str]]) -> list[float]:
    """In characters. Each column gets room for its longest word, and those that would wrap share what is left."""
    least = [_room_for(word for text in column for word in text.split()) for column in columns]
    lacking = [_room_for(column) - own for column, own in zip(columns, least, strict=True)]
    spare = max(_LINE - sum(least), 0)
    share = min(spare / max(sum(lacking), 1), 1)
    return [own + more * share for own, more in zip(least, lacking, strict=True)]


def _room_for(texts: Iterable[str]) -> int:
    return min(max(map(len, texts), default=0), _WIDEST_COLUMN) + _CELL_MARGINS


class _Writer:
    def __init__(self, memo: Memo) -> None:
        self.document = _blank(text_of(memo.title))
        self._memo, self._footnotes = memo, Footnotes(self.document)

    def paragraph(self, line: Line, style: str | None = None) -> Any:
        paragraph = self.document.add_paragraph(style=style)
        self._fill(paragraph, line)
        return paragraph

    def blocks(self, blocks: Iterable[Block], style: str | None = None, depth: int = 0) -> None:
        """`depth` counts the lists that they are in."""
        for block in blocks:
            match block:
                case Paragraph(line):
                    self.paragraph(line, style)
                case Heading(line, level):
                    self.paragraph(line, f"Heading {level}")
                case Items():
                    self._items(block, depth + 1)
                case Quotation(inner):
                    self.blocks(inner, "Quote", depth)
                case Code(text):
                    self.paragraph((Span(text, code=True),), style)
                case Rule():
                    border = element("bottom", val="single", sz=4, color="D5DAE1")
                    self.document.add_paragraph()._p.get_or_add_pPr().append(element("pBdr", border))
                case AnswerTable():
                    self._table(block)
                    self.blocks(block.charts)
                case Chart():
                    add_chart(self.document.add_paragraph(), block)

    def _items(self, items: Items, depth: int) -> None:
        level = f" {min(depth, _DEEPEST_LIST)}" if depth > 1 else ""
        expected, counter = None, 0
        for item in items.items:
            has_words = bool(item.blocks) and isinstance(item.blocks[0], Paragraph)
            line = next((block.line for block in item.blocks[:1] if isinstance(block, Paragraph)), ())
            paragraph = self.document.add_paragraph(
                style=f"List {'Bullet' if item.number is None else 'Number'}{level}"
            )
            if item.number is not None:
                counter = counter if item.number == expected else self._counter(paragraph.style, item.number)
                expected = item.number + 1
                paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = counter
            self._fill(paragraph, line)
            self.blocks(item.blocks[1:] if has_words else item.blocks, f"List Continue{level}", depth)

    def _counter(self, style: Any, start: int) -> int:
        """Without one of its own, a list would count on from the one before it."""
        numbering = self.document.part.numbering_part.element
        counter = numbering.add_num(numbering.num_having_numId(style.element.pPr.numPr.numId.val).abstractNumId.val)
        counter.add_lvlOverride(0).add_startOverride(start)
        return int(counter.numId)

    def _table(self, block: AnswerTable) -> None:
        texts, lines = block.texts, (block.head, *block.rows)
        table = self.document.add_table(0, len(block.head), "Light List Accent 1")
        is_mirrored = runs_right_to_left(texts)
        table.table_direction = WD_TABLE_DIRECTION.RTL if is_mirrored else None
        table._tbl.tblPr.find(qn("w:tblLook")).attrib.update({qn("w:firstColumn"): "0", qn("w:val"): "0420"})

        needs = _column_widths(list(zip(texts.columns, *texts.rows, strict=True)))
        for column, need in zip(table.columns, needs, strict=True):
            column.width = Cm(_TEXT_WIDTH * need / sum(needs))

        numbers = number_columns(texts)
        for cells in lines:
            row = table.add_row()
            row._tr.get_or_add_trPr().append(element("cantSplit"))
            if cells is block.head:
                row._tr.trPr.append(element("tblHeader"))
            for cell, line, is_number in zip(row.cells, cells, numbers, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph.paragraph_format.space_before = paragraph.paragraph_format.space_after = Pt(2)
                paragraph.paragraph_format.keep_with_next = len(lines) <= _ROWS_KEPT_TOGETHER and cells is not lines[-1]
                paragraph.alignment = (
                    WD_ALIGN_PARAGRAPH.RIGHT if is_number and not is_right_to_left(text_of(line)) else None
                )
                self._fill(paragraph, line, is_mirrored and not is_number)
        self.document.add_paragraph().paragraph_format.space_after = Pt(0)

    def _fill(self, paragraph: Any, line: Line, is_mirrored: bool = False) -> None:
        is_mirrored = is_mirrored or is_right_to_left(text_of(line))
        if is_mirrored:
            paragraph._p.get_or_add_pPr().insert_element_before(element("bidi"), *_AFTER_BIDI)

        line = tuple(replace(part, text=in_xml(part.text)) if isinstance(part, Span) else part for part in line)
        directions = _directions(text_of(line), is_mirrored)
        for part in line:
            if isinstance(part, Mark):
                self._mark(paragraph, part)
                continue
            for runs_left, alike in groupby(zip(part.text, directions, strict=False), lambda pair: pair[1]):
                font = paragraph.add_run("".join(character for character, _ in alike)).font
                font.bold = font.cs_bold = part.bold or part.found or None
                font.italic = font.cs_italic = part.italic or None
                font.strike, font.rtl = part.struck or None, runs_left or None
                if part.code:
                    font.name = _CODE_FONT
                if part.doubted:
                    font.highlight_color = WD_COLOR_INDEX.YELLOW

    def _mark(self, paragraph: Any, mark: Mark) -> None:
        if mark.doubt:
            paragraph.add_run(f"\u00a0{SIGN}").font.color.rgb = _RED
        for place, number in enumerate(mark.numbers):
            if place:
                paragraph.add_run(",", NOTE_MARK)
            if note := self._footnotes.mark(paragraph, number):
                lines = [line for line, _ in self._memo.footnotes[number].entries]
                self._fill(note, tuple(part for line in lines for part in (Span("\n"), *line))[1:])


def _directions(text: str, is_mirrored: bool) -> Iterator[bool]:
    """Whether each character runs to the left, which Word takes from its run's mark and not from the character.

    As in Unicode's algorithm, a digit follows the letter before it, and spaces and signs follow their neighbours.
    """
    known: list[bool | None] = []
    last = is_mirrored
    for kind in map(unicodedata.bidirectional, text):
        last = _DIRECTIONS.get(kind, last)
        known.append(last if kind in (*_DIRECTIONS, "EN", "AN") else None)

    stretches = [(direction, len(list(alike))) for direction, alike in groupby(known)]
    around = [is_mirrored, *(direction for direction, _ in stretches), is_mirrored]
    for before, (direction, length), after in zip(around, stretches, around[2:], strict=False):
        between = before if before == after else is_mirrored
        yield from [bool(between if direction is None else direction)] * length


def _blank(title: str) -> Any:
    """python-docx's template, without its author, dates and thumbnail, and with the styles that a memo needs."""
    document: Any = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments, about.last_modified_by = shorten(in_xml(title), 250), "", "", ""
    about.created = about.modified = datetime.now(UTC)
    links = document.part.package.rels
    for name in [name for name, link in links.items() if link.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del links[name]
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")

    section, styles = document.sections[0], document.styles
    section.left_margin = section.right_margin = (section.page_width - Cm(_TEXT_WIDTH)) // 2
    theme = document.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme._blob = theme.blob.replace(b'typeface="Cambria"', b'typeface="Calibri"')  # for text and charts alike
    styles["Normal"].paragraph_format.space_after = Pt(8)
    styles["Title"].font.size = Pt(20)
    styles["Heading 1"].paragraph_format.space_before = Pt(16)
    for level in (1, 2, 3):
        styles[f"Heading {level}"].paragraph_format.space_after = Pt(4)

    remark = styles.add_style(_REMARK, WD_STYLE_TYPE.PARAGRAPH)
    remark.base_style, remark.font.size, remark.font.color.rgb = styles["Normal"], Pt(9.5), _GREY
    note = styles.add_style(NOTE_TEXT, WD_STYLE_TYPE.PARAGRAPH, builtin=True)
    note.base_style, note.font.size = styles["Normal"], Pt(8.5)
    note.element.rPr.append(element("szCs", val=17))
    note.paragraph_format.space_after, note.paragraph_format.line_spacing = Pt(2), 1
    styles.add_style(NOTE_MARK, WD_STYLE_TYPE.CHARACTER, builtin=True).font.superscript = True
    return document
