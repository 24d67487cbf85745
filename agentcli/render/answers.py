"""An answer for the terminal: its words with a short mark on each claim, and its tables with their charts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.rule import Rule as Across
from rich.style import Style
from rich.table import Table as Grid
from rich.text import Text

from agentcli.render.blocks import (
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
    text_of,
)
from agentcli.render.charts import Chart
from agentcli.render.safe import plain
from agentcli.render.tables import TableView
from agentcli.render.terminal_charts import TerminalChart

_SHORT_ANSWER = 400


def answer_parts(blocks: Sequence[Block]) -> Iterator[RenderableType]:
    match blocks:
        case [Paragraph(line)] if len(text_of(line)) < _SHORT_ANSWER:
            yield _words(line, "bold")
        case _:
            yield from _parts(blocks)


def _parts(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case Paragraph(line):
                yield _words(line)
            case Heading(line, level):
                yield _words(line, "bold underline" if level == 1 else "bold")
            case Items(items):
                yield _hanging(("•" if item.number is None else f"{item.number}.", item.blocks) for item in items)
            case Quotation(inner):
                yield _hanging([("▌", inner)])
            case Code(text):
                yield plain(text, "cyan")
            case Rule():
                yield Across(style="dim")
            case AnswerTable():
                yield _table(block)
            case Chart():
                yield TerminalChart(block)


def _hanging(items: Iterable[tuple[str, Sequence[Block]]]) -> Grid:
    grid = Grid.grid(padding=(0, 1, 0, 0))
    grid.add_column(justify="right", no_wrap=True)
    grid.add_column(overflow="fold")
    for lead, blocks in items:
        grid.add_row(Text(lead), Group(*_parts(blocks)))
    return grid


def _table(table: AnswerTable) -> TableView:
    """A doubted row gets only the sign, as a reason would stretch its column."""
    texts = table.texts
    signs = ["".join(f" {SIGN}" * bool(mark.doubt) + _numbers(mark) for mark in marks) for marks in table.marks]
    rows = tuple((row[0] + sign, *row[1:]) for row, sign in zip(texts.rows, signs, strict=True))
    return TableView(replace(texts, rows=rows), table.charts)


def _words(line: Line, style: str = "") -> Text:
    words = Text(style=style)
    for part in line:
        if isinstance(part, Mark):
            words.append(_numbers(part), "not bold blue")
            if part.doubt:
                words.append(" ").append(plain(f"⟦{SIGN} {part.doubt}⟧", "not bold red"))
        else:
            colour = "cyan" if part.code else None
            own = Style(color=colour, bold=part.bold or None, italic=part.italic, strike=part.struck)
            words.append(plain(part.text).plain, own)
    return words


def _numbers(mark: Mark) -> str:
    return f" [{','.join(map(str, sorted(mark.numbers)))}]" if mark.numbers else ""
