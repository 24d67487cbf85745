"""An answer for the terminal: its words with a short mark on each claim, its tables, and its numbered sources."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.rule import Rule as Across
from rich.style import Style
from rich.table import Table as Grid
from rich.text import Text

from agentcli.evidence.observation import place_of
from agentcli.evidence.receipts import Source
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
    text_of,
)
from agentcli.render.answer.citations import CitedClaim, quotation
from agentcli.render.charts import Chart
from agentcli.render.safe import escape_terminal, plain
from agentcli.render.terminal.charts import TerminalChart
from agentcli.render.terminal.tables import TableView
from agentcli.secrets import redact

_SHORT_ANSWER = 400
_QUOTED_WHOLE = 4
_SHORTEST_QUOTE = 20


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
    signs = ["".join(map(_sign_and_numbers, marks)) for marks in table.marks]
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


def _sign_and_numbers(mark: Mark) -> str:
    return f" {SIGN}{_numbers(mark)}" if mark.doubt else _numbers(mark)


def _numbers(mark: Mark) -> str:
    return f" [{','.join(map(str, sorted(mark.numbers)))}]" if mark.numbers else ""


class Places:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._sources: dict[str, list[Source]] = {}
        for source in dict.fromkeys(sources):
            self._sources.setdefault(place_of(source), []).append(source)

    @property
    def are_many(self) -> bool:
        return sum(map(len, self._sources.values())) > _QUOTED_WHOLE

    def numbers(self, claim: CitedClaim) -> tuple[int, ...]:
        own = set(map(place_of, claim.sources))
        return tuple(number for number, place in enumerate(self._sources, 1) if place in own)

    def entries(self, is_numbered: bool, width: int | None) -> Iterator[Text]:
        """With a `width`, each place takes one line. Without, each quotation is whole."""
        for number, (place, sources) in enumerate(self._sources.items(), 1):
            lead = Text(f"[{number}] " if is_numbered else "", "blue")
            lead = Text.assemble(lead, (escape_terminal(place), Style(bold=True, link=_link(sources[0]))), ": ")
            quotes = [_quote(source) for source in sources]
            if width is None:
                yield lead + Text("\n    ").join(quotes)
                continue

            more = f" +{len(quotes) - 1}" if len(quotes) > 1 else ""
            room = max(width - lead.cell_len - len(more), _SHORTEST_QUOTE)
            yield Text.assemble(lead, _within(quotes[0], sources[0], room), (more, "dim"))


def _quote(source: Source) -> Text:
    return Text.assemble(*(plain(span.text, "bold reverse" if span.found else "") for span in quotation(source)))


def _within(quoted: Text, source: Source, room: int) -> Text:
    """It is cut between words, so that no number is half written, and keeps the figure that it is quoted for."""
    if quoted.cell_len <= room:
        return quoted

    words, figure = quoted.copy(), Text()
    if source.marks and (start := quoted.plain.rfind(source.marks[0])) >= 0:
        end = start + len(source.marks[0])
        if cell_len(quoted.plain[:end]) >= room - 1:  # it would be cut off
            words, figure = quoted[:start], quoted[start:end]

    words.truncate(max(room - figure.cell_len - 2, 1), overflow="crop")
    words = words[: words.plain.rfind(" ")] if " " in words.plain else words
    return Text.assemble(words, "… " if figure else "…", figure)


def _link(source: Source) -> str | None:
    if source.path.startswith(("http://", "https://")):
        return quote(redact(source.path), safe="%/:?&=#+,@", errors="replace")
    if not Path(source.path).is_absolute():
        return None
    has_pages = source.page and source.path.lower().endswith(".pdf")
    return Path(source.path).as_uri() + (f"#page={source.page}" if has_pages else "")
