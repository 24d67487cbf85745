"""Reads an OpenDocument text file, with tracked changes accepted."""

import re
from pathlib import Path
from typing import Any

from agentcli.documents.formats.builder import CODE_STYLE, Builder, as_text
from agentcli.documents.formats.formulas import formula
from agentcli.documents.formats.package import beside, open_package
from agentcli.documents.layout.cell_tables import MAX_SPAN, SourceCell
from agentcli.documents.layout.numerals import numeral
from agentcli.documents.layout.superscripts import lowered, raised
from agentcli.documents.model import Document

_LEFT_OUT = {"tracked-changes", "annotation", "hidden-text", "number", "desc", "title", "binary-data", "page-number"}
_SPACES = {"s", "tab", "line-break"}
_NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_OUTLINE = "outline-style"


def read_odt(path: Path) -> Document:
    with open_package(path) as package:
        if package.has("META-INF/manifest.xml") and b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise ValueError("it has a password: save a copy without one")
        parts = [package.xml(name) for name in ("styles.xml", "content.xml") if package.has(name)]
        objects = {name: beside("", f"{name}/content.xml") for part in parts for name in part.xpath("//object/@href")}
        embedded = {name: package.xml(part) for name, part in objects.items() if package.has(part)}
    formulas = {name: formula(root) for name, root in embedded.items() if root.tag == "math"}
    reader, builder = _Reader(parts, formulas), Builder()
    margins = (margin for part in parts for margin in part.iterfind("master-styles/master-page/*"))
    for text in dict.fromkeys(map(reader.text_of, margins)):
        builder.text(text)
    for body in (body for part in parts for body in part.iterfind("body")):
        reader.blocks(body, builder)
    return builder.document()


class _Reader:
    def __init__(self, parts: list[Any], formulas: dict[str, str]) -> None:
        self._formulas = formulas
        self._styles = {style.get("name"): style for part in parts for style in part.iter("style")}
        self._lists = {style.get("name"): style for part in parts for style in part.iter("list-style")}
        self._lists[_OUTLINE] = [level for part in parts for style in part.iter(_OUTLINE) for level in style]
        self._counts: dict[str, dict[int, int]] = {}

    def text_of(self, parent: Any) -> str:
        inner = Builder()
        self.blocks(parent, inner)
        return as_text(inner.document())

    def blocks(self, parent: Any, builder: Builder) -> None:
        for node in parent:
            self._block(node, builder)

    def _block(self, node: Any, builder: Builder) -> None:
        if node.tag in ("p", "h"):
            self._paragraph(node, builder)
        elif node.tag == "list":
            self._list(node, builder, node.get("style-name", ""), 0)
        elif node.tag == "table":
            rows = [row for row in node.iter("table-row") if next(row.iterancestors("table")) is node]
            builder.table([self._cells(row) for row in rows])
        elif node.tag not in _LEFT_OUT and node.get("display") != "none":
            self.blocks(node, builder)

    def _paragraph(self, node: Any, builder: Builder, mark: str | None = None, depth: int = 0) -> None:
        """`mark` is None outside a list."""
        asides: list[Any] = []
        text = self._inline(node, asides, "")
        styles = [style.get("name") for style in self._inherited(node)]
        if node.tag == "h" and text.strip():
            level = int(node.get("outline-level", 1))
            if mark is None and node.get("is-list-header") != "true":
                mark = self._next_mark(_OUTLINE, level - 1, node.get("start-value"))
            builder.heading(f"{mark or ''} {text}", level + 1)
        elif "Title" in styles and "Subtitle" not in styles:
            builder.heading(text, 1)
        elif any(map(CODE_STYLE.search, styles)):
            builder.code_line(text)
        elif mark is None:
            builder.text(text)
        else:
            builder.item(text, mark, depth)
        for aside in asides:
            if aside.tag == "note":
                builder.text(f"{raised(aside.findtext('note-citation') or '')} {self.text_of(aside)}")
            else:
                self.blocks(aside, builder)

    def _inline(self, node: Any, asides: list[Any], before: str) -> str:
        """Notes and text boxes go to `asides`, to follow the paragraph."""
        looks: dict[str, str] = {}
        for style in reversed(self._inherited(node)):
            looks.update(item for settings in style.iterfind("text-properties") for item in settings.items())
        if looks.get("display") == "none" or looks.get("text-line-through-style", "none") != "none":
            return ""
        text = str(node.text or "")
        for child in node:
            if child.tag == "note":
                text += raised(child.findtext("note-citation") or "")
            if child.tag in _SPACES:
                text += "\n" if child.tag == "line-break" else " " * min(int(child.get("c", 1)), 100)
            elif (name := child.xpath("string(object/@href)")) in self._formulas:
                text += self._formulas[name]
            elif child.tag == "note" or child.get("anchor-type") or child.tag in ("frame", "custom-shape"):
                asides.append(child)
            elif child.tag not in _LEFT_OUT:
                text += self._inline(child, asides, text)
            text += child.tail or ""
        position = looks.get("text-position", "0")
        if position.startswith(("sub", "-")):
            return lowered(text, before)
        return raised(text) if re.match(r"super|[1-9]", position) else text

    def _inherited(self, node: Any) -> list[Any]:
        styles: list[Any] = []
        name = node.get("style-name")
        while name in self._styles and self._styles[name] not in styles:
            styles.append(self._styles[name])
            name = styles[-1].get("parent-style-name")
        return styles

    def _list(self, node: Any, builder: Builder, style: str, depth: int) -> None:
        if depth == 0 and node.get("continue-numbering") != "true" and not node.get("continue-list"):
            self._counts.pop(style, None)
        for number, item in enumerate(node):
            is_counted = item.tag == "list-item"
            start = item.get("start-value") or (node.get("start-value") if number == 0 else None)
            for child in item:
                if child.tag == "list":
                    self._list(child, builder, child.get("style-name", style), depth + 1)
                elif child.tag in ("p", "h"):
                    mark = (self._next_mark(style, depth, start) or "-") if is_counted else ""
                    self._paragraph(child, builder, mark, depth)
                    is_counted = False
                else:
                    self._block(child, builder)

    def _next_mark(self, style: str, depth: int, start: str | None) -> str:
        """The number of the next item at this depth, or nothing where it has a bullet."""
        levels = {int(level.get("level", 1)) - 1: level.attrib for level in self._lists.get(style, ())}
        level = levels.get(depth, {})
        counts = self._counts[style] = {n: count for n, count in self._counts.get(style, {}).items() if n <= depth}
        counts[depth] = int(start) if start else counts.get(depth, int(level.get("start-value", 1)) - 1) + 1
        if not level.get("num-format"):
            return ""
        shown = range(max(depth + 1 - int(level.get("display-levels", 1)), 0), depth + 1)
        numbers = (
            numeral(counts.get(n, 1), _NUMBER_STYLES.get(levels.get(n, {}).get("num-format"), "decimal")) for n in shown
        )
        return f"{level.get('num-prefix', '')}{'.'.join(numbers)}{level.get('num-suffix', '')}"

    def _cells(self, row: Any) -> list[SourceCell]:
        cells: list[SourceCell] = []
        is_heading = row.getparent().tag == "table-header-rows"
        for cell in row.iterfind("table-cell"):
            columns, rows = (int(cell.get(f"number-{name}-spanned", 1)) for name in ("columns", "rows"))
            repeats = min(int(cell.get("number-columns-repeated", 1)), MAX_SPAN)
            cells += [SourceCell(self.text_of(cell), columns, rows, is_heading)] * repeats
        return cells
