"""Writes one table or paragraph in each format. A table is rows of (text, columns spanned, rows spanned)."""

import json
import zipfile
from email.message import EmailMessage
from html import escape
from pathlib import Path

import docx
import pptx

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
OPEN_DOCUMENT = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table", "style")
)


def archive(path, parts):
    with zipfile.ZipFile(path, "w") as written:
        for name, content in parts.items():
            written.writestr(name, content)
    return Path(path)


def _links(targets):
    links = (f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{name}"/>' for kind, name in targets.items())
    return f"<Relationships>{''.join(links)}</Relationships>"


def word(body, path="a.docx", namespace=WORD, **parts):
    """A Word file from the XML of its body. Each other part is named by its type, as `footnotes="…"`."""
    spaces = f'{namespace} xmlns:r="{RELATIONS}" xmlns:mc="urn:compatibility"'
    files = {f"word/{kind}.xml": f"<w:{kind} {spaces}>{xml}</w:{kind}>" for kind, xml in parts.items()}
    files["word/document.xml"] = f"<w:document {spaces}><w:body>{body}</w:body></w:document>"
    files["word/_rels/document.xml.rels"] = _links({kind: f"{kind}.xml" for kind in parts})
    return archive(path, files | {"_rels/.rels": _links({"officeDocument": "word/document.xml"})})


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def odt(body, styles=""):
    content = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body>{body}</office:body>"
    document = f"<office:document-content {OPEN_DOCUMENT}>{content}</office:document-content>"
    return archive("a.odt", {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": document})


def epub(*chapters, **more):
    """The chapters' files are listed last first, so that only the spine gives their order."""
    items = "".join(f'<item id="c{n}" href="part%20{n}.xhtml"/>' for n in reversed(range(len(chapters))))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/list.opf"/></container>',
        "book/list.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    pages = {
        f"book/part {n}.xhtml": f"<html><head><title/></head><body>{text}</body></html>"
        for n, text in enumerate(chapters)
    }
    return archive("a.epub", parts | pages | more)


def saved(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def mail(markup):
    message = EmailMessage()
    message.set_content("This needs a reader of HTML.")
    message.add_alternative(markup, subtype="html")
    return saved("a.eml", message.as_bytes())


def notebook(*cells):
    return saved("a.ipynb", json.dumps({"nbformat": 4, "cells": cells}))


def placed(rows):
    """Each cell with its row and column."""
    taken = set()
    for number, row in enumerate(rows):
        column = 0
        for text, width, height in row:
            while (number, column) in taken:
                column += 1
            taken |= {(number + down, column + over) for down in range(height) for over in range(width)}
            yield number, column, text, width, height


def without_spans(rows):
    """As a spreadsheet exports them: a merged cell's text is in its first place only."""
    grid = [[""] * sum(width for _, width, _ in rows[0]) for _ in rows]
    for row, column, text, _, _ in placed(rows):
        grid[row][column] = text
    return grid


def html_table(rows):
    cells = ("".join(f'<td colspan="{w}" rowspan="{h}">{escape(text)}</td>' for text, w, h in row) for row in rows)
    return f"<table><tr>{'</tr><tr>'.join(cells)}</tr></table>"


def markdown_table(rows):
    head, *body = (f"| {' | '.join(row)} |" for row in without_spans(rows))
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body])


def _filled(table, rows):
    for row, column, text, width, height in placed(rows):
        if width * height > 1:
            table.cell(row, column).merge(table.cell(row + height - 1, column + width - 1))
        table.cell(row, column).text = text


def docx_table(rows):
    document = docx.Document()
    _filled(document.add_table(len(rows), len(without_spans(rows)[0])), rows)
    document.save("a.docx")
    return Path("a.docx")


def deck():
    """A presentation and its first slide, which is blank."""
    slides = pptx.Presentation()
    return slides, slides.slides.add_slide(slides.slide_layouts[6])


def pptx_table(rows):
    slides, slide = deck()
    _filled(slide.shapes.add_table(len(rows), len(without_spans(rows)[0]), 0, 0, 9000, 9000).table, rows)
    slides.save("a.pptx")
    return Path("a.pptx")


def odt_table(rows):
    grid = [["<table:covered-table-cell/>"] * len(row) for row in without_spans(rows)]
    for row, column, text, width, height in placed(rows):
        spans = f'table:number-columns-spanned="{width}" table:number-rows-spanned="{height}"'
        grid[row][column] = f"<table:table-cell {spans}><text:p>{escape(text)}</text:p></table:table-cell>"
    written = "".join(f"<table:table-row>{''.join(cells)}</table:table-row>" for cells in grid)
    return odt(f"<table:table>{written}</table:table>")
