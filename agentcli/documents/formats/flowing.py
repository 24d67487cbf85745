"""Reads the formats that have structure but no page geometry: text, Markdown, HTML, DOCX and loaders' output."""

import re
from pathlib import Path
from typing import Any

from agentcli.config.imports import import_object
from agentcli.documents.layout.blocks import LABELLED, caption_from, plain_table, text_block
from agentcli.documents.layout.facts import table_block
from agentcli.documents.layout.rows import Row, Run
from agentcli.documents.layout.tables import find_grids
from agentcli.documents.model import Block, Document
from agentcli.storage import check_archive
from agentcli.text.sentences import squeeze

_BLOCK_TAGS = {"p", "div", "li", "br", "pre", "blockquote", "section", "article", "dt", "dd", "tr", "td", "figcaption"}
_SKIPPED_TAGS = {"script", "style", "template", "noscript", "svg", "nav", "head"}
_UNDERLINE = re.compile(r"([=\-~^*#])\1{2,}")
_COLUMN = 100.0
Cells = list[list[tuple[str, int]]]
"""Rows of (text, columns spanned)."""


class _Builder:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.page = 1

    def text(self, text: str, level: int = 0) -> None:
        if text := squeeze(text):
            self.blocks.append(Block("heading", self.page, text, level) if level else text_block(text, self.page))

    def table(self, cells: Cells) -> None:
        """Lay the cells out on an imagined page, so that the one table reader serves every format."""
        rows = []
        for number, line in enumerate(row for row in cells if any(text.strip() for text, _ in row)):
            runs, at = [], 0
            for text, span in line:
                if text.strip():
                    runs.append(Run(squeeze(text), at * _COLUMN + 5, (at + span) * _COLUMN - 5, number, number + 1))
                at += span
            rows.append(Row(runs, number, number + 1))
        done = 0
        for grid in find_grids(rows):
            self._plain_table(rows[done : grid.start])
            above = "\n".join(block.text for block in self.blocks[-4:])
            self.blocks.append(table_block(grid, self.page, caption_from(self.blocks), above))
            done = grid.stop
        self._plain_table(rows[done:])

    def _plain_table(self, rows: list[Row]) -> None:
        if rows:
            self.blocks.append(plain_table([[run.text for run in row.runs] for row in rows], self.page))

    def document(self) -> Document:
        return Document(tuple(self.blocks), self.page)


def read_text(text: str) -> Document:
    builder = _Builder()
    for builder.page, page in enumerate(text.rstrip().split("\f"), 1):
        for paragraph in re.split(r"\n\s*\n", page):
            lines = [line.strip() for line in paragraph.splitlines() if line.strip()]
            if len(lines) > 1 and _UNDERLINE.fullmatch(lines[1]):
                builder.text(lines[0], 1 if lines[1][0] == "=" else 2)
                lines = lines[2:]
            elif lines and len(lines[0]) < 70 and lines[0][-1] not in ".,;:!?" and _is_title(lines[0], len(lines) == 1):
                builder.text(lines.pop(0), 2)
            parts = [re.split(r"\t|\s{2,}", line) for line in lines if not _UNDERLINE.match(line)]
            widest = max(map(len, parts), default=0)
            if len(parts) > 2 and sum(len(part) == widest > 1 for part in parts) >= len(parts) - 1:
                builder.table([[("", widest - len(part))] + [(cell, 1) for cell in part] for part in parts])
                continue
            # Lines that are short or list items stand alone; the rest were wrapped.
            wrapped = "".join(line + ("\n" if len(line) < 45 else " ") for line in lines)
            for item in re.split(r"\n(?![a-z])| (?=[-*•] [A-Z])", wrapped):
                builder.text(item)
    return builder.document()


def _is_title(line: str, alone: bool) -> bool:
    numbered = re.match(r"\d+(\.\d+)*\.? [A-Z]", line) or LABELLED.match(line)
    return line.isupper() or bool(
        alone and (numbered or (line[0].isupper() and len(line.split()) < 6 and ":" not in line))
    )


def read_markdown(text: str) -> Document:
    from markdown_it import MarkdownIt

    # Raw HTML is kept as text unless it is a table: `<name>` in prose is far more common than markup.
    return read_html(MarkdownIt("commonmark", {"html": "<table" in text}).enable("table").render(text))


def read_html(markup: str) -> Document:
    from lxml import etree, html

    builder = _Builder()
    if not markup.strip():
        return builder.document()
    root = html.document_fromstring(markup.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
    builder.text(root.findtext("head/title") or "", 1)
    pending: list[str] = []

    def flush() -> None:
        if not re.fullmatch(r"(-|\d+\.) \s*", "".join(pending)):
            builder.text("".join(pending))
            pending.clear()

    walk = etree.iterwalk(root, events=("start", "end", "comment"))
    for event, node in walk:
        heading = isinstance(node.tag, str) and re.fullmatch(r"h[1-6]", node.tag)
        is_table = node.tag == "table" and node.find(".//table") is None
        if heading or is_table or node.tag in _BLOCK_TAGS:
            flush()
        if event != "start":
            pending.append(node.tail or "")
        elif heading or is_table or node.tag in _SKIPPED_TAGS:
            walk.skip_subtree()
            if heading:
                builder.text(node.text_content(), int(node.tag[1]))
            elif is_table:
                builder.text("".join(caption.text_content() for caption in node.iter("caption")))
                builder.table(_html_cells(node))
        elif node.tag == "pre":
            walk.skip_subtree()
            builder.blocks += [Block("text", 1, code, form="code")] if (code := node.text_content().strip()) else []
        elif node.tag == "li":
            mark = f"{node.getparent().index(node) + 1}." if node.getparent().tag == "ol" else "-"
            pending.append(f"{mark} {node.text or ''}")
        else:
            pending.append(node.text or "")
    flush()
    return builder.document()


def _html_cells(table: Any) -> Cells:
    def span(cell: Any, name: str) -> int:
        return min(max(int(cell.get(name)), 1), 100) if cell.get(name, "").isdecimal() else 1

    rows: Cells = []
    taken: set[tuple[int, int]] = set()
    for number, row in enumerate(table.iter("tr")):
        rows.append([])
        at = 0
        for cell in row.iter("td", "th"):
            while (number, at) in taken:
                rows[-1].append(("", 1))
                at += 1
            width = span(cell, "colspan")
            taken |= {(number + down, at + over) for down in range(span(cell, "rowspan")) for over in range(width)}
            rows[-1].append((" ".join(cell.itertext()), width))
            at += width
    return rows


def read_docx(path: Path) -> Document:
    import docx
    from docx.table import Table

    check_archive(path)
    builder = _Builder()
    for item in docx.Document(str(path)).iter_inner_content():
        if isinstance(item, Table):
            builder.table([_docx_cells(row.cells) for row in item.rows])
            continue
        style = re.fullmatch(r"Title|Heading (\d)", (item.style.name if item.style else "") or "")
        bold = len(item.text) < 80 and all(run.bold for run in item.runs)
        builder.text(item.text, int(style[1] or 0) + 1 if style else 10 * bold)
        builder.page += len(item._p.xpath(".//w:br[@w:type='page']"))
    return builder.document()


def _docx_cells(cells: Any) -> list[tuple[str, int]]:
    """python-docx repeats a merged cell once for each column that it spans."""
    found, at = [], 0
    while at < len(cells):
        found.append((cells[at].text, cells[at].grid_span))
        at += max(cells[at].grid_span, 1)
    return found


def read_with_loader(path: Path, loader: str) -> Document:
    pages: dict[int, str] = {}
    for part in import_object(loader, path.parent)(str(path)).load():
        page = part.metadata.get("page")
        number = page if isinstance(page, int) and 0 <= page < 100_000 else 0
        pages[number] = f"{pages.get(number, '')}\n\n{part.page_content}"
    return read_text("\f".join(pages.get(number, "") for number in range(max(pages, default=0) + 1)))
