"""A memo as Markdown, with footnotes as GitHub and Pandoc read them."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from textwrap import indent

from rich.console import Console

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
)
from agentcli.render.charts import Chart
from agentcli.render.memo.contents import Memo
from agentcli.render.safe import escape_terminal
from agentcli.render.tables import number_columns
from agentcli.render.terminal.charts import TerminalChart

_SPECIAL = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$|#+\s*$")
_BLOCK_START = re.compile(r"^ *(?:(\d+)(?=[.)](?: |$))|(?=[#>|=]|[-+](?:[- ]|$)))", re.MULTILINE)
_CHART_WIDTH = 80


def as_markdown(memo: Memo) -> str:
    parts = [f"# {_line(memo.title, ' ')}"]
    for part in memo.parts:
        if len(memo.parts) > 1:
            parts.append(f"## {_line((Span(part.question),))}")
        elif part.question:
            parts.append(_line((Span(part.question, italic=True),)))
        if part.status:
            parts.append(f"> {SIGN} {_line((Span(part.status, bold=True),), ' ')}")
        parts += [*_blocks(part.blocks), *(_line((Span(text, italic=True),), " ") for text in part.remarks)]

    for number, footnote in memo.footnotes.items():
        parts.append(f"[^{number}]: " + "  \n    ".join(_line(line, " ") for line, _ in footnote.entries))
    return "\n\n".join(parts) + "\n"


def _blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph(line):
                yield _line(line)
            case Heading(line, level):
                yield f"{'#' * min(level + 1, 6)} {_line(line, ' ')}"
            case Items(items):
                leads = ["- " if item.number is None else f"{item.number}. " for item in items]
                bodies = ["\n\n".join(_blocks(item.blocks)) for item in items]
                pairs = zip(leads, bodies, strict=True)
                yield "\n".join(lead + indent(body, " " * len(lead)).lstrip() for lead, body in pairs)
            case Quotation(inner):
                yield indent("\n\n".join(_blocks(inner)), "> ", lambda _: True)
            case Code(text):
                yield _fenced(text)
            case Rule():
                yield "---"
            case AnswerTable():
                yield _table(block)
                yield from _blocks(block.charts)
            case Chart():
                yield _fenced(_drawn(block))


def _table(table: AnswerTable) -> str:
    head, *rows = ([_line(cell, "<br>").replace("|", "\\|") for cell in row] for row in (table.head, *table.rows))
    rule = ["---:" if is_number else "---" for is_number in number_columns(table.texts)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *rows))


def _drawn(chart: Chart) -> str:
    """In characters, which every reader of Markdown shows, and which need no second file."""
    text = io.StringIO()
    Console(file=text, width=_CHART_WIDTH, color_system=None).print(TerminalChart(chart))
    return text.getvalue().rstrip()


def _fenced(text: str) -> str:
    fence = _backticks(text, 3)
    return f"{fence}text\n{escape_terminal(text)}\n{fence}"


def _backticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _line(line: Line, line_break: str = "  \n") -> str:
    written = ""
    for around, parts in groupby(line, _emphasis):
        text = "".join(map(_part, parts))
        if written.endswith("]") and text[:1] in ("(", ":"):  # which would make a link of a mark
            text = f"\\{text}"
        written += text.replace(text.strip(), around + text.strip() + around[::-1], 1) if text.strip() else text
    return _BLOCK_START.sub(lambda found: f"{found[1] or ''}\\", written).replace("\n", line_break)


def _emphasis(part: Span | Mark) -> str:
    """The signs that open it."""
    if isinstance(part, Mark):
        return ""
    signs = (("**", part.bold), ("*", part.italic), ("~~", part.struck))
    return "".join(sign for sign, is_set in signs if is_set)


def _part(part: Span | Mark) -> str:
    if isinstance(part, Mark):
        return (f" {SIGN}" if part.doubt else "") + "".join(f"[^{number}]" for number in part.numbers)
    text = escape_terminal(part.text)
    if not part.code:
        return _SPECIAL.sub(r"\\\g<0>", text)
    ticks = _backticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
