"""Reads HTML as a browser shows it, without what is hidden or struck out."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lxml import etree, html

from agentcli.documents.formats.builder import MINOR_HEADING, Builder
from agentcli.documents.formats.css import StyleSheet
from agentcli.documents.formats.formulas import formula
from agentcli.documents.formats.symbols import shown_in
from agentcli.documents.layout.numerals import numeral
from agentcli.documents.layout.superscripts import lowered, raised
from agentcli.documents.layout.tables.markup import MAX_SPAN, SourceCell
from agentcli.documents.model import Block, Document

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS, "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "ol", "option",
    "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul",
}  # fmt: skip
_UNSEEN = {
    "script", "style", "template", "noscript", "svg", "nav", "title", "del", "s", "strike", "rp", "rt", "rtc",
    "datalist", "xml",
}  # fmt: skip
_ZERO = re.compile(r"0(?![.\d])")
_MOST_NESTED_TABLES = 30
_LONGEST_MARK = 12
_LAST_COUNTED_LINE = 65_535  # libxml2 gives this number to every later line
_LARGEST_ICON = 48  # pixels
_LABELS_OF_A_CHART = 3


def _source_line(node: Any) -> int | None:
    return node.sourceline if (node.sourceline or 0) < _LAST_COUNTED_LINE else None


def read_html(
    markup: str, line_of: Callable[[Any], int | None] = _source_line, with_title: bool = True, is_mail: bool = False
) -> Document:
    builder = Builder()
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    # A browser goes on reading after the closing tags, and XHTML may close any element in its start tag.
    markup = re.sub(r"</(?:body|html)\s*>", "", markup, flags=re.IGNORECASE)
    root = etree.fromstring(re.sub(r"<(script|title|style)\b[^<>]*/>", "", markup).encode() or b" ", parser)
    if any(error.level == etree.ErrorLevels.FATAL and "depth" in error.message for error in parser.error_log):
        raise ValueError("its elements are nested too deeply to be read whole")
    if root is None:
        return builder.document()
    page = _Page(root, line_of, is_mail)
    title = root.find("head/title")
    if title is not None and with_title:
        builder.line = line_of(title)
        builder.heading(title.text_content(), 1)
    _Walk(page, builder).read(root)
    return builder.document()


class _Page:
    """What holds for a whole page: the styles of its classes and ids."""

    def __init__(self, root: Any, line_of: Callable[[Any], int | None], is_mail: bool) -> None:
        self.line_of = line_of
        self._is_mail = is_mail
        self.style = StyleSheet(root).of

    def raises(self, node: Any) -> bool:
        if len(node) or not node.attrib or len(node.text or "") > _LONGEST_MARK:
            return False
        style = self.style(node)
        is_moved_up = style.get("position") == "relative" and style.get("top", "").startswith("-")
        is_note = "noteref" in f"{node.get('epub:type')} {node.get('role')}"
        return is_note or is_moved_up or style.get("vertical-align") == "super"

    def quotes(self, node: Any) -> bool:
        """Whether it holds an earlier message. Gmail also indents with this element, and then gives it no border."""
        if not self._is_mail or node.tag != "blockquote":
            return False
        style = self.style(node)
        return style.get("border") != "none" or any(name.startswith("border-left") for name in style)

    def font(self, node: Any) -> str:
        return str(self.style(node).get("font-family") or node.get("face", ""))

    def hides(self, node: Any) -> bool:
        if node.tag in _UNSEEN or node.get("hidden") not in (None, "until-found"):
            return True
        style = self.style(node)
        if not style or node.tag in ("html", "body"):
            return False

        is_struck = any("line-through" in style.get(name, "") for name in ("text-decoration", "text-decoration-line"))
        # A wrapper's font size of 0 is a trick of layout: its children set their own.
        has_no_size = not len(node) and bool(_ZERO.match(style.get("font-size", "")))
        return style.get("display") == "none" or style.get("visibility") == "hidden" or is_struck or has_no_size


class _Walk:
    """Goes through elements in order, without recursion, since pages with unclosed tags nest very deeply."""

    def __init__(self, page: _Page, builder: Builder, tables: int = 0) -> None:
        self._page, self._builder, self._tables = page, builder, tables
        self._pending: list[str] = []
        self._line: int | None = None
        self._counts: list[int] = []
        """For each open list, the number of its last item."""
        self._mark = ""
        self._heading = 0
        self._bold = 0
        self._all_bold = True
        self._pictures = Builder()
        """They follow the paragraph or the table that they stand in."""

    def read(self, root: Any) -> None:
        walk = etree.iterwalk(root, events=("start", "end"))
        skipped = None
        for event, node in walk:
            if event == "start":
                self._note_picture(node)
                if self._page.hides(node) or self._read_whole(node):
                    walk.skip_subtree()
                    skipped = node
                else:
                    self._open(node)
                continue
            if node is not skipped:
                self._close(node)
            if node is not root:
                self._add(node.tail)
        self._flush()

    def _add(self, text: str | None) -> None:
        if text:
            self._pending.append(text)
            self._all_bold = self._all_bold and (self._bold > 0 or not text.strip())

    def _open(self, node: Any) -> None:
        if node.tag in _BLOCKS:
            self._break()
            self._line = self._page.line_of(node) or self._line
        if node.tag in ("ol", "ul"):
            self._counts.append(_number(node, "start", 1) - 1)
        elif node.tag == "li" and self._counts:
            self._counts[-1] = _number(node, "value", self._counts[-1] + 1)
            parent = node.getparent()
            mark = f"{numeral(self._counts[-1], parent.get('type', ''))}." if parent.tag == "ol" else "-"
            self._mark = node.get("data-mark") or mark  # a converted file's own, such as 2.1
        self._heading = _HEADINGS.get(node.tag, self._heading)
        self._nest(node, 1)
        self._add(node.text and shown_in(self._page.font(node), node.text))

    def _close(self, node: Any) -> None:
        if node.tag in _HEADINGS:
            self._flush()
            self._heading = 0
        elif node.tag in _BLOCKS:
            self._break()
        if node.tag in ("ol", "ul"):
            self._counts.pop()
        self._nest(node, -1)

    def _nest(self, node: Any, step: int) -> None:
        """Counts the open elements that make text bold or quoted."""
        if node.tag in ("b", "strong"):
            self._bold += step
        elif self._page.quotes(node):
            self._builder.quoted += step

    def _break(self) -> None:
        if self._heading:
            self._add(" ")
        else:
            self._flush()

    def _flush(self) -> None:
        text, builder = "".join(self._pending).strip(), self._builder
        builder.line = self._line
        if self._heading:
            builder.heading(text.removesuffix("¶"), self._heading)
        elif self._counts and text:
            builder.item(text, self._mark, len(self._counts) - 1)
            self._mark = ""
        elif self._all_bold and len(text) < 80 and text[-1:].isalpha():
            builder.heading(text, MINOR_HEADING)
        else:
            builder.text(text)
        self._pending.clear()
        self._all_bold = True
        builder.blocks += [replace(block, line=self._line) for block in self._pictures.blocks if block.illustration]
        self._pictures.blocks.clear()

    def _note_picture(self, node: Any) -> None:
        if (node.tag == "img" and not self._page.hides(node)) or node.tag == "svg":
            _read_picture(node, self._pictures)

    def _read_whole(self, node: Any) -> bool:
        """Reads an element that is not gone into, and says whether this is one."""
        if node.tag == "sup" or self._page.raises(node):
            self._pending.append(raised(self._visible(node)))
        elif node.tag == "math":
            self._pending.append(formula(node))
        elif node.tag in ("input", "select"):
            self._add(_form_value(node))
        elif node.tag == "sub":
            self._pending.append(lowered(self._visible(node), "".join(self._pending[-1:])))
        elif node.tag == "pre":
            self._flush()
            self._builder.line = self._page.line_of(node) or self._line
            self._builder.code(self._visible(node))
        elif node.tag == "table" and self._tables < _MOST_NESTED_TABLES and not _is_layout(node):
            self._flush()
            self._builder.line = self._page.line_of(node) or self._line
            self._table(node)
            self._flush()
        else:
            return False
        return True

    def _visible(self, root: Any) -> str:
        parts = []
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, node in walk:
            if event == "end":
                parts.append(node.tail if node is not root else "")
            elif self._page.hides(node):
                walk.skip_subtree()
            elif node.tag == "sup" and node is not root:
                parts.append(raised(node.text or ""))
            else:
                parts.append("\n" if node.tag == "br" else node.text)
        return "".join(filter(None, parts))

    def _table(self, table: Any) -> None:
        rows: list[list[SourceCell]] = []
        footer: list[list[SourceCell]] = []
        for row in _own(table, "tr"):
            group = row.getparent()
            if not self._page.hides(row) and not self._page.hides(group):
                cells = [self._cell(cell, group.tag == "thead") for cell in _own(row, "td", "th")]
                (footer if group.tag == "tfoot" else rows).append([cell for cell in cells if cell])
                row.clear(keep_tail=True)
        # What is left is the caption, and any text that stood between the rows.
        self._builder.text(self._inside(table, "div"))
        self._builder.table(rows + footer)

    def _cell(self, cell: Any, in_head: bool) -> SourceCell | None:
        if self._page.style(cell).get("display") == "none" or cell.get("hidden") is not None:
            return None  # it takes up no column
        is_heading = in_head or (cell.tag == "th" and cell.get("scope") != "row")
        rows = _number(cell, "rowspan", 1) or MAX_SPAN
        return SourceCell(self._inside(cell, "td"), _number(cell, "colspan", 1), rows, is_heading)

    def _inside(self, node: Any, as_tag: str) -> str:
        if not len(node) and not node.attrib:
            return str(node.text or "")
        inner = Builder()
        node.tag = as_tag
        _Walk(self._page, inner, self._tables + 1).read(node)
        self._pictures.blocks += inner.blocks
        return inner.as_line()


def _form_value(control: Any) -> str:
    """What a control shows: its tick, what was typed in it, or the option that is chosen."""
    if control.tag == "select":
        options = control.xpath(".//option[@selected]") or control.xpath(".//option")[:1]
        return f" {', '.join(option.text_content() for option in options)} "
    kind = control.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return " ☐ " if control.get("checked") is None else " ☒ "
    return "" if kind in ("hidden", "password", "image") else f" {control.get('value', '')} "


def _own(parent: Any, *tags: str) -> list[Any]:
    """A table's rows or a row's cells, without those of a table inside it."""
    return [node for node in parent.iter(*tags) if next(node.iterancestors(parent.tag)) is parent]


def _is_layout(table: Any) -> bool:
    """A table that only places things on the page is read as the text that it holds."""
    if table.get("role") == "presentation" or next(table.iter(*_HEADINGS, "pre"), None) is not None:
        return table.find("thead") is None and table.find(".//th") is None
    rows = [_own(row, "td", "th") for row in _own(table, "tr")]
    if table.find(".//table") is not None:
        return sum(len(row) > 1 for row in rows) < 2
    return sum(map(len, rows)) < 2


def _number(node: Any, name: str, default: int) -> int:
    found = re.match(r"\s*(\d{1,6})", node.get(name, ""))
    return int(found[1]) if found else default


def _read_picture(node: Any, builder: Builder) -> None:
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
