"""Reads an OpenDocument text file, with tracked changes accepted."""

import re
from pathlib import Path
from typing import Any

from agentcli.documents.formats.attachments import embed_object
from agentcli.documents.formats.builder import CODE_STYLE, Builder, InnerText
from agentcli.documents.formats.formulas import formula
from agentcli.documents.formats.office.charts import as_formatted
from agentcli.documents.formats.package import Package, beside, open_package
from agentcli.documents.formats.symbols import shown_in
from agentcli.documents.layout.numerals import numeral
from agentcli.documents.layout.superscripts import lowered, raised
from agentcli.documents.layout.tables.markup import MAX_SPAN, SourceCell
from agentcli.documents.model import Document

_LEFT_OUT = {
    "tracked-changes",
    "annotation",
    "hidden-text",
    "number",
    "desc",
    "title",
    "binary-data",
    "page-number",
    "ruby-text",
}
_SPACES = {"s", "tab", "line-break"}
_OUTLINE = "outline-style"


def read_odt(path: Path) -> Document:
    builder = Builder()
    with open_package(path) as package:
        reader = OpenDocumentReader(package)
        margins = (margin for part in reader.parts for margin in part.iterfind("master-styles/master-page/*"))
        for text in dict.fromkeys(map(reader.text_of, margins)):
            builder.text(text)
        for body in (body for part in reader.parts for body in part.iterfind("body")):
            reader.blocks(body, builder)

    builder.unread += reader.inner.unread
    return builder.document()


class OpenDocumentReader:
    def __init__(self, package: Package) -> None:
        if package.has("META-INF/manifest.xml") and b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise ValueError("it has a password: save a copy without one")
        self._package = package
        self.parts = parts = [package.xml(name) for name in ("styles.xml", "content.xml") if package.has(name)]
        self.inner = InnerText()

        objects = {name: beside("", f"{name}/content.xml") for part in parts for name in part.xpath("//object/@href")}
        self._objects = {name: package.xml(part) for name, part in objects.items() if package.has(part)}
        self._formulas = {name: formula(root) for name, root in self._objects.items() if root.tag == "math"}
        self._boxes = {box.get("id"): box for part in parts for box in part.iter("checkbox", "radio")}
        self._styles = {style.get("name"): style for part in parts for style in part.iter("style")}
        self._lists = {style.get("name"): style for part in parts for style in part.iter("list-style")}
        self._lists[_OUTLINE] = [level for part in parts for style in part.iter(_OUTLINE) for level in style]
        self._counts: dict[str, dict[int, int]] = {}

    def text_of(self, parent: Any) -> str:
        inner = Builder()
        self.blocks(parent, inner)
        return self.inner.of(inner, with_pictures=parent.getparent().tag != "master-page")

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
            self.inner.add_pictures_to(builder)
        elif node.tag == "image" and node.getprevious() is None:  # any later one is a stand-in for what is before it
            described = node.xpath("string(../desc)") or node.xpath("string(../title)")
            builder.picture(described, self._package.picture(beside("", node.get("href", ""))))
            self.blocks(node, builder)
        elif node.tag in ("object", "object-ole"):
            self._object(node.get("href", ""), builder)
        elif node.tag not in _LEFT_OUT and node.get("display") != "none":
            self.blocks(node, builder)

    def _object(self, name: str, builder: Builder) -> None:
        """An equation, a chart, a sheet or another program's file. Each is read once, so that none can hold itself."""
        root = self._objects.pop(name, None)
        if name in self._formulas:
            builder.text(self._formulas[name])
        elif root is not None and root.find("body/chart") is not None:
            _chart(root, builder)
        elif root is not None:
            self.blocks(root.find("body"), builder)
        elif self._package.has(part := beside("", name)):
            embed_object(builder, part, self._package.read_file(part))

    def _paragraph(self, node: Any, builder: Builder, mark: str | None = None, depth: int = 0) -> None:
        """`mark` is None outside a list."""
        asides: list[Any] = []
        text = self._inline(node, asides, "")
        styles = [style.get("name") for style in self.styles_of(node)]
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
        looks = self._looks(node)
        if looks.get("display") == "none" or looks.get("text-line-through-style", "none") != "none":
            return ""
        font = looks.get("font-family") or looks.get("font-name", "").removesuffix("1")
        text = shown_in(font, node.text or "")
        for child in node:
            if child.tag == "note":
                text += raised(child.findtext("note-citation") or "")
            if child.tag in _SPACES:
                text += "\n" if child.tag == "line-break" else " " * min(int(child.get("c", 1)), 100)
            elif (name := child.xpath("string(object/@href)")) in self._formulas:
                text += self._formulas[name]
            elif box := self._tick_box(child):
                text += box
            elif child.tag == "note" or child.get("anchor-type") or child.tag in ("frame", "custom-shape"):
                asides.append(child)
            elif child.tag not in _LEFT_OUT:
                text += self._inline(child, asides, text)
            text += shown_in(font, child.tail or "")
        position = looks.get("text-position", "0")
        if position.startswith(("sub", "-")):
            return lowered(text, before)
        return raised(text) if re.match(r"super|[1-9]", position) else text

    def _looks(self, node: Any) -> dict[str, str]:
        settings = (found for style in reversed(self.styles_of(node)) for found in style.iterfind("text-properties"))
        return {name: value for found in settings for name, value in found.items()}

    def _tick_box(self, node: Any) -> str:
        """Nothing if it is none."""
        if node.tag == "fieldmark" and node.get("type", "").endswith("CHECKBOX"):
            return "☒" if node.xpath("param[@name='Checkbox_Checked'][@value='true']") else "☐"
        if node.tag != "control" or (box := self._boxes.get(node.get("control"))) is None:
            return ""
        is_ticked = box.get("current-state") == "checked" or box.get("current-selected") == "true"
        return f" {'☒' if is_ticked else '☐'} {box.get('label', '')} "

    def styles_of(self, node: Any) -> list[Any]:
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
        numbers = (numeral(counts.get(n, 1), levels.get(n, {}).get("num-format", "")) for n in shown)
        return f"{level.get('num-prefix', '')}{'.'.join(numbers)}{level.get('num-suffix', '')}"

    def _cells(self, row: Any) -> list[SourceCell]:
        cells: list[SourceCell] = []
        is_heading = row.getparent().tag == "table-header-rows"
        for cell in row.iterfind("table-cell"):
            columns, rows = (int(cell.get(f"number-{name}-spanned", 1)) for name in ("columns", "rows"))
            repeats = min(int(cell.get("number-columns-repeated", 1)), MAX_SPAN)
            cells += [SourceCell(self.text_of(cell), columns, rows, is_heading)] * repeats
        return cells


def _chart(root: Any, builder: Builder) -> None:
    """Its table holds bare numbers. Its axes say which are dates and percentages."""
    for title in root.xpath("//title[p] | //subtitle"):
        builder.text(title.xpath("string()"))

    label_format = "y-m-d" if root.xpath("//axis[@axis-type='date'] | //date-scale") else ""
    in_percent = "//style[@data-style-name = //percentage-style/@name]/@name"
    value_format = "%" if root.xpath(f"//series[@style-name = {in_percent}]") else ""

    rows = []
    for number, row in enumerate(root.iter("table-row")):
        texts = [cell.findtext("p", "").replace("NaN", "") for cell in row]
        if number and texts:
            texts = [as_formatted(texts[0], label_format), *(as_formatted(text, value_format) for text in texts[1:])]
        rows.append([SourceCell(text, is_heading=number == 0) for text in texts])
    builder.table(rows)
