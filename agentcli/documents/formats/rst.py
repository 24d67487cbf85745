"""Reads reStructuredText. What only Sphinx understands is kept as it was written."""

import re
from typing import Any

from docutils.core import publish_doctree

from agentcli.documents.formats.builder import Builder
from agentcli.documents.layout.numerals import numeral
from agentcli.documents.layout.superscripts import lowered, raised
from agentcli.documents.layout.tables.markup import SourceCell
from agentcli.documents.model import Document

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,  # a document must not pull in other files or addresses
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "line_length_limit": 10**8,
}
_LEFT_OUT = {"comment", "substitution_definition", "target", "pending", "label"}
_ADMONITIONS = {"attention", "caution", "danger", "error", "hint", "important", "note", "tip", "warning"}
_PARAGRAPHS = {"paragraph", "term", "line", "caption", "rubric", "attribution", "option_group", "subtitle", "title"}


def read_rst(text: str) -> Document:
    builder = Builder()
    _blocks(publish_doctree(text, settings_overrides=_SETTINGS), builder, 0)
    return builder.document()


def _blocks(parent: Any, builder: Builder, level: int) -> None:
    for node in parent.children:
        tag = node.tagname
        builder.line = node.line or builder.line
        if tag == "title" and parent.tagname == "section":
            builder.line = node.line and node.line - 1  # docutils gives the line of the underline
            builder.heading(_inline(node), level)
        elif tag in _PARAGRAPHS:
            builder.text(_inline(node))
        elif tag in ("literal_block", "doctest_block", "math_block"):
            builder.code(node.astext())
        elif tag in ("bullet_list", "enumerated_list"):
            _list(node, builder, 0)
        elif tag == "field":
            builder.text(f"{_inline(node[0])}: {_text_of(node[1])}")
        elif tag in ("footnote", "citation"):
            label = node[0].astext() if node.children and node[0].tagname == "label" else ""
            builder.text(f"[{label}] {_text_of(node)}")
        elif tag == "image":
            captions = [other.astext() for other in parent.children if other.tagname == "caption"]
            builder.picture(" ".join(captions) or node.get("alt", ""), link=node["uri"])
        elif tag == "tgroup":
            builder.table([_cells(row) for part in node.children for row in part.children])
        elif tag == "system_message":
            # Its message is left out, and the text that could not be parsed is kept.
            builder.line = node.get("line") or builder.line
            builder.code("\n".join(child.astext() for child in node.children if child.tagname == "literal_block"))
        elif tag in _ADMONITIONS:
            builder.text(f"{tag.capitalize()}:")
            _blocks(node, builder, level)
        elif tag not in _LEFT_OUT:
            _blocks(node, builder, level + 1 if tag == "section" else level)


def _list(node: Any, builder: Builder, depth: int) -> None:
    for number, item in enumerate(node.children, node.get("start", 1)):
        mark = "-"
        if node.tagname == "enumerated_list":
            mark = f"{node['prefix']}{numeral(number, node['enumtype'])}{node['suffix']}"
        for child in list(item.children):
            builder.line = child.line or builder.line
            if child.tagname in ("bullet_list", "enumerated_list"):
                _list(child, builder, depth + 1)
            elif child.tagname == "paragraph":
                builder.item(_inline(child), mark, depth)
                mark = ""
            else:
                holder = item.copy()
                holder.append(child)
                _blocks(holder, builder, 0)


def _cells(row: Any) -> list[SourceCell]:
    is_heading = row.parent.tagname == "thead"
    return [
        SourceCell(_text_of(cell), cell.get("morecols", 0) + 1, cell.get("morerows", 0) + 1, is_heading)
        for cell in row.children
    ]


def _text_of(node: Any) -> str:
    inner = Builder()
    _blocks(node, inner, 0)
    return inner.as_line()


def _inline(node: Any) -> str:
    text = ""
    for child in node.children:
        part = _inline(child) if child.children else child.astext()
        if child.tagname == "superscript":
            part = raised(part)
        elif child.tagname == "subscript":
            part = lowered(part, text)
        elif child.tagname in ("footnote_reference", "citation_reference"):
            part = f" [{part}]"
        elif child.tagname == "problematic":
            part = re.sub(r"^:[\w:.-]+:`[~!]?(.*)`$", r"\1", part, flags=re.DOTALL)
        text += part
    return text
