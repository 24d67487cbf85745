"""Reads Markdown, by way of the HTML that it stands for."""

import re
from dataclasses import replace
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token

from agentcli.documents.formats.html import read_html
from agentcli.documents.model import Block, Document

_DEEPEST = 100
_TAG = re.compile(r"\s*</?([\w-]+)")
_UNPAIRED_TAGS = {
    "br", "center", "details", "div", "hr", "img", "li", "p", "source", "table", "tbody", "td", "th", "thead", "tr",
}  # fmt: skip
_IN_TABLES = ("tr", "td", "th", "tbody", "thead")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n(\w[\w-]* ?[:=].*?)\n(?:\1|\.\.\.)(?=\n|$)", re.DOTALL)


def read_markdown(text: str) -> Document:
    front = _FRONT_MATTER.match(text)
    if front:
        text = "\n" * front.group().count("\n") + text[front.end() :]
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    # A footnote of one word would pass for the definition of a link, which is not shown.
    tokens = parser.parse(re.sub(r"(?m)^(\[\^[^\]\n]+\]):", r"\1", text))
    closed = {name.lower() for name in re.findall(r"</([\w-]+)", text)}
    for token in tokens:
        if token.level >= _DEEPEST - 1:
            raise ValueError("its lists or quotations are nested too deeply to be read whole")
        _prepare(token, closed)
    document = read_html(parser.renderer.render(tokens, parser.options, {}), _line)
    if front:
        return replace(document, blocks=(Block("text", 1, front[2], line=2, form="code"), *document.blocks))
    return document


def _prepare(token: Token, closed: set[str]) -> None:
    """Marks a block with its line, and keeps as text what only looks like a tag: `<name>` is common in prose."""
    line = None
    if token.map:
        line = token.map[0] + (2 if token.type == "fence" else 1)
        token.attrSet("data-line", line)
    if token.type == "html_block":
        tag = _TAG.match(token.content)
        if tag and tag[1].lower() not in closed | _UNPAIRED_TAGS:
            token.content = f"<p>{escapeHtml(token.content)}</p>"
        if not (tag and tag[1].lower() in _IN_TABLES):
            token.content = f'<hr data-line="{line}">{token.content}'
    for child in token.children or ():
        tag = _TAG.match(child.content) if child.type == "html_inline" else None
        if tag and tag[1].lower() not in _UNPAIRED_TAGS - {"table", "source"} and not _is_paired(tag[1], token):
            child.type = "text"


def _is_paired(name: str, paragraph: Token) -> bool:
    tags = [child.content.lower() for child in paragraph.children or () if child.type == "html_inline"]
    return all(any(tag.startswith(f"{start}{name.lower()}") for tag in tags) for start in ("<", "</"))


def _line(node: Any) -> int | None:
    marked = node[0] if node.tag == "pre" and len(node) and not node.get("data-line") else node
    line = marked.get("data-line", "")
    return int(line) if line.isdecimal() else None
