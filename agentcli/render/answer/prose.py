"""Reads an answer's Markdown into blocks, with a mark at the end of each claim."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.tree import SyntaxTreeNode

from agentcli.render.answer.blocks import (
    AnswerTable,
    Block,
    Code,
    Heading,
    Item,
    Items,
    Line,
    Mark,
    Paragraph,
    Quotation,
    Rule,
    Span,
    marks_in,
    text_of,
)

# A mark travels through the parser as a noncharacter. The brackets count as punctuation, so `_this._` still closes.
_PLACEHOLDER = re.compile("⸤\ufdd0(\\d+)⸥")
_FOR_A_CHART = re.compile(r"Chart ?[:：]\s*")
"""How the prompt has a model say that a table is to be drawn."""
_TIMES = re.compile(r"[A-Za-z\d)]\*[A-Za-z\d(]|[\d)]\*\*[\d(]")
_BREAK = re.compile(r"<br ?/?>")
_STYLES: dict[str, dict[str, Any]] = {"strong": {"bold": True}, "em": {"italic": True}, "s": {"struck": True}}
_MARKUP = ["emphasis", "backticks", "link", "image", "autolink", "escape", "heading", "hr", "blockquote", "fence"]


def read_prose(
    text: str, marks: Sequence[tuple[int, Mark]] = (), is_literal: bool = False, decimal: str = ""
) -> tuple[Block, ...]:
    """Each mark has its offset. One with a doubt casts it on the words since the mark before.

    Text that `is_literal` quotes documents, so only its lists and tables are read as Markdown.
    """
    text = text.replace("\ufdd0", "\ufffd")
    for number, (at, _) in sorted(enumerate(marks), key=lambda entry: (entry[1][0], entry[0]), reverse=True):
        if not text[text.rfind("\n", 0, at) + 1 : at].lstrip().startswith(("```", "~~~")):
            text = f"{text[:at]}⸤\ufdd0{number}⸥{text[at:]}"

    parser, reader = _parser(is_literal), _Reader({number: mark for number, (_, mark) in enumerate(marks)}, decimal)
    blocks = reader.blocks(SyntaxTreeNode(parser.parse(_with_whole_tables(text, parser))))
    left_over = _merged(list(reader.unplaced.values()))
    return (*blocks, Paragraph(left_over)) if left_over else blocks


@cache
def _parser(is_literal: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["reference", "entity", "code", "lheading"])
    parser.inline.ruler.at("emphasis", _emphasis)
    return parser.disable(_MARKUP) if is_literal else parser.enable("strikethrough")


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark takes `2*3*4` for emphasis, and does not take `**概要：**收入` for it, as no space follows."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    if state.src[start] == "*":
        before, after = state.src[max(start - 1, 0) : start], state.src[state.pos : state.pos + 1]
        is_times = bool(_TIMES.fullmatch(before + state.src[start : state.pos] + after))
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open = not is_times and (delimiter.open or (after > "\u2fff" and after.strip() != ""))
            delimiter.close = not is_times and (delimiter.close or (after > "\u2fff" and before.strip() != ""))
    return True


def _with_whole_tables(text: str, parser: MarkdownIt) -> str:
    """Markdown drops the cells that a row has beyond its headings, and takes a sentence under a table for a row."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for token in parser.parse(text) if "|" in text else ():
        if token.type != "table_open" or token.level or not token.map:
            continue
        first, end = token.map
        last = next((number for number in range(first + 2, end) if "|" not in lines[number]), end)
        widths = [len(escapedSplit(line.strip().removeprefix("|").removesuffix("|"))) for line in lines[first:last]]
        if missing := max(widths) - widths[0]:
            lines[first] = lines[first].rstrip().removesuffix("|") + "|" + " |" * missing
            lines[first + 1] = "|" + "---|" * max(widths)
        lines[last - 1] += "\n"
    return "\n".join(lines)


class _Reader:
    def __init__(self, marks: dict[int, Mark], decimal: str) -> None:
        self.unplaced, self._decimal = marks, decimal

    def blocks(self, parent: SyntaxTreeNode) -> tuple[Block, ...]:
        blocks: list[Block] = []
        for node in parent.children:
            match node.type:
                case "paragraph":
                    blocks.append(Paragraph(self._line(node)))
                case "heading":
                    blocks.append(Heading(self._line(node), int(node.tag[1])))
                case "bullet_list" | "ordered_list":
                    blocks.append(self._items(node))
                case "blockquote":
                    blocks.append(Quotation(self.blocks(node)))
                case "hr":
                    blocks.append(Rule())
                case "fence":
                    blocks.append(Code(_PLACEHOLDER.sub("", node.content).rstrip("\n")))
                    if marks := _merged([self.unplaced.pop(int(n)) for n in _PLACEHOLDER.findall(node.content)]):
                        blocks.append(Paragraph(marks))
                case "table":
                    _add_table(blocks, self._table(node))
        return tuple(blocks)

    def _items(self, node: SyntaxTreeNode) -> Items:
        """Each keeps its own number, which may be a clause's, unless all have the same."""
        numbers = [int(item.info) if item.info else None for item in node.children]
        counted = count(numbers[0]) if numbers[0] is not None and len(set(numbers)) == 1 else numbers
        return Items(tuple(Item(self.blocks(item), n) for item, n in zip(node.children, counted, strict=False)))

    def _table(self, node: SyntaxTreeNode) -> AnswerTable:
        head, *rows = ([self._line(cell) for cell in row.children] for part in node.children for row in part.children)
        return AnswerTable(tuple(head), tuple(map(_as_one_claim, rows)), decimal=self._decimal)

    def _line(self, node: SyntaxTreeNode) -> Line:
        line: list[Span | Mark] = []
        claim: list[Span] = []
        for span in _spans(node, Span("")):
            for place, piece in enumerate(_PLACEHOLDER.split(span.text)):
                if place % 2 == 0:
                    claim += [replace(span, text=piece)] if piece else []
                elif mark := self.unplaced.pop(int(piece), None):
                    line += [*(_doubted(claim) if mark.doubt else claim), *_merged([mark])]
                    claim = []
        return (*line, *claim)


def _spans(node: SyntaxTreeNode, style: Span) -> Iterator[Span]:
    """A link is given as its words and its address: a model may have been led to write it, and nothing is fetched."""
    for child in node.children:
        if child.type == "text":
            yield replace(style, text=_BREAK.sub("\n", child.content))
        elif child.type == "code_inline":
            yield replace(style, text=child.content, code=True)
        elif child.type in ("softbreak", "hardbreak"):
            yield Span("\n")
        elif child.type in _STYLES:
            yield from _spans(child, replace(style, **_STYLES[child.type]))
        else:
            yield from _spans(child, style)
            if child.type in ("link", "image") and child.markup != "autolink":
                yield replace(style, text=f" ({child.attrs.get('href') or child.attrs.get('src')})")


def _doubted(spans: Sequence[Span]) -> list[Span]:
    return [replace(span, doubted=True) for span in spans]


def _merged(marks: Sequence[Mark]) -> Line:
    """One mark for them all, or none if they have nothing to show."""
    numbers = tuple(dict.fromkeys(number for mark in marks for number in mark.numbers))
    doubt = "; ".join(dict.fromkeys(mark.doubt for mark in marks if mark.doubt))
    return (Mark(numbers, doubt),) if numbers or doubt else ()


def _as_one_claim(row: Sequence[Line]) -> tuple[Line, ...]:
    """Its mark goes to the first cell, where it is not taken for a digit or a power."""
    marks = _merged([mark for cell in row for mark in marks_in(cell)])
    cells = [[part for part in cell if isinstance(part, Span)] for cell in row]
    if any(mark.doubt for mark in marks_in(marks)):
        cells = [_doubted(cell) for cell in cells]
    return ((*cells[0], *marks), *map(tuple, cells[1:]))


def _add_table(blocks: list[Block], table: AnswerTable) -> None:
    """It takes its title from the heading over it, and learns from that whether it is for a chart."""
    for place, block in reversed(list(enumerate(blocks))):
        if not isinstance(block, Heading | Paragraph):
            break
        first = block.line[0] if block.line else None
        if isinstance(first, Span) and (prefix := _FOR_A_CHART.match(first.text)):
            line = (replace(first, text=first.text[prefix.end() :]), *block.line[1:])
            blocks[place] = replace(block, line=line)
            table = replace(table, title=text_of(line).strip(), is_for_a_chart=True)
            break
        if isinstance(block, Heading):
            table = replace(table, title=text_of(block.line))
            break
    blocks.append(table)
