"""Reads plain text, and what a LangChain loader gives: headings, lists and tables are told by their looks."""

import re
from dataclasses import replace
from pathlib import Path

from agentcli.config.imports import import_object
from agentcli.documents.formats.builder import Builder
from agentcli.documents.layout.outline import LABELLED
from agentcli.documents.layout.paragraphs import LIST_MARK
from agentcli.documents.layout.tables.markup import SourceCell
from agentcli.documents.model import Document

_UNDERLINE = re.compile(r"([=\-~^*#])\1{2,}")
_RULE = re.compile(r"[+|: ]*([=\-~^*#_])\1{2}[=\-~^*#_+|: \t]*")
_PARAGRAPH = re.compile(r"(?m)(?:^[^\S\n]*\S.*\n?)+")
_CELL = re.compile(r"\S+(?: \S+)*")
_WRAPPED = 45  # characters: a shorter line was ended on purpose


def read_text(text: str) -> Document:
    """Form feeds, where it has any, divide it into pages."""
    builder = Builder()
    pages = text.rstrip().split("\f")
    line = 1
    for builder.page, page in enumerate(pages, 1):
        done = 0
        for paragraph in _PARAGRAPH.finditer(page):
            line += page.count("\n", done, paragraph.start())
            done = paragraph.start()
            _paragraph(builder, paragraph.group().rstrip().split("\n"), line)
        line += page.count("\n", done)
    return builder.document("page" if len(pages) > 1 else "none", guessed_from=2)


def read_pages(pages: list[str]) -> Document:
    """Text that was taken from another format, so that its line numbers mean nothing."""
    document = read_text("\f".join(pages))
    return replace(document, blocks=tuple(replace(block, line=None) for block in document.blocks))


def read_with_loader(path: Path, loader: str) -> Document:
    pages: dict[int, str] = {}
    for part in import_object(loader, path.parent)(str(path)).load():
        page = part.metadata.get("page")
        number = page if isinstance(page, int) and 0 <= page < 100_000 else 0
        pages[number] = f"{pages.get(number, '')}\n\n{part.page_content}"
    return read_pages([pages.get(number, "") for number in range(max(pages, default=0) + 1)])


def _paragraph(builder: Builder, lines: list[str], line: int) -> None:
    builder.line, first, used = line, lines[0].strip(), 0
    if len(lines) > 1 and _UNDERLINE.fullmatch(lines[1].strip()) and len(_CELL.findall(first)) < 3:
        builder.heading(first, 1 if lines[1].strip()[0] == "=" else 2)
        used = 2
    elif _is_title(first, len(lines) == 1):
        builder.heading(first, 2)
        used = 1
    builder.line = line + used
    if cells := _table([text for text in lines[used:] if not _RULE.fullmatch(text.strip())]):
        builder.table(cells)
        return
    parts: list[str] = []
    for number, text in enumerate(map(str.strip, lines[used:]), line + used):
        if parts and _starts_anew(text, parts[-1]):
            builder.text(" ".join(parts))
            builder.line, parts = number, []
        parts.append(text)
    builder.text(" ".join(parts))


def _starts_anew(text: str, before: str) -> bool:
    if LIST_MARK.match(text) and (text[0] in "-*•" or before[-1] in ".:;"):
        return True
    return len(before) < _WRAPPED and not text[0].islower()


def _is_title(line: str, alone: bool) -> bool:
    if len(line) >= 70 or line[-1] in ".,;:!?" or (not alone and len(_CELL.findall(line)) > 2):
        return False
    is_numbered = bool(re.match(r"\d+(\.\d+)*\.? [A-Z]", line) or LABELLED.match(line))
    is_short = line[0].isupper() and len(line.split()) < 6 and ":" not in line
    return line.isupper() or (alone and (is_numbered or is_short))


def _table(lines: list[str]) -> list[list[SourceCell]] | None:
    """Lines that bars, tabs or wide gaps divide alike. One with fewer cells goes by where they stand."""
    if len(lines) > 1 and all(line.strip()[0] == "|" and line.count("|") == lines[0].count("|") > 2 for line in lines):
        return [[SourceCell(text) for text in line.strip().split("|")[1:]] for line in lines]
    if len(lines) < 3:
        return None
    if all("\t" in line.strip() for line in lines) and len({line.count("\t") for line in lines}) == 1:
        return [[SourceCell(text) for text in line.split("\t")] for line in lines]
    rows = [list(_CELL.finditer(line.expandtabs())) for line in lines]
    widest = max(map(len, rows))
    full = [row for row in rows if len(row) == widest]
    if widest < 2 or len(full) < len(rows) - max(1, len(rows) // 3):
        return None
    if all(LIST_MARK.match(f"{row[0].group()} x") for row in full):
        return None
    spans = [(min(row[n].start() for row in full), max(row[n].end() for row in full)) for n in range(widest)]
    table = []
    for row in rows:
        texts = [""] * widest
        for number, cell in enumerate(row):
            overlaps = [min(cell.end(), stop) - max(cell.start(), start) for start, stop in spans]
            texts[number if len(row) == widest else overlaps.index(max(overlaps))] += f" {cell.group()}"
        table.append([SourceCell(text) for text in texts])
    return table
