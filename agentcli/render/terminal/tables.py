"""Tables for the terminal: a result's rows, with bars beside their numbers, and a comparison."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table as Grid
from rich.text import Text

from agentcli.evidence.model import Table
from agentcli.evidence.query_rows import row_for_people
from agentcli.render.charts import Chart, charts_of, short_period, topics
from agentcli.render.safe import escape_terminal, plain
from agentcli.render.tables import holds_numbers, rows_left
from agentcli.render.terminal.charts import WIDEST_BAR, TerminalChart, bar

_GAP = 2
_NARROWEST_TEXT = 14
_NARROWEST_BAR = 8
_FOLDED_RECORD_LINES = 24
_MOST_ROWS = 2000


def grid(headings: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[str] = (), title: str = "") -> Grid:
    table = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), title_justify="left")
    table.title = plain(title, "bold") if title else None
    for heading in headings:
        table.add_column(
            plain(heading), justify="right" if heading in right else "left", overflow="fold", no_wrap=heading in right
        )
    for row in rows:
        table.add_row(*(plain("" if cell is None else cell) for cell in row))
    return table


@dataclass(frozen=True)
class TableView:
    """Fits any table to the terminal, and cuts no cell: text wraps, and a very wide table is shown row by row."""

    table: Table
    charts: Sequence[Chart] = ()
    most_rows: int | None = None
    """None shows all of the table's rows, and goes on into its rest."""
    more: str = ""
    """How to see the rows that are not shown."""
    indent: int = 2

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for part in self._parts(console, options):
            # In a pipe, a row is kept on one line, so that it can be searched.
            width = part.width if isinstance(part, Grid) and part.width else options.max_width - self.indent
            for line in console.render_lines(part, options.update(width=width, height=None), pad=False):
                yield from (Segment(" " * self.indent), *line, Segment.line())

    def _parts(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        headings = [escape_terminal(name) for name in self.table.columns]
        kept = (*self.table.rows, *self.table.rest)[: self.most_rows or max(len(self.table.rows), _MOST_ROWS)]
        rows = [list(map(escape_terminal, row_for_people(self.table, row))) for row in kept]
        columns = [[row[number] for row in rows] for number in range(len(headings))]
        room = options.max_width - self.indent
        widths = _widths(headings, columns, room if console.is_terminal else None)
        beside = [chart for chart in self.charts if chart.column is not None]
        spare = (room - _across(widths)) // max(len(beside), 1) - _GAP
        beside = beside if widths and spare >= _NARROWEST_BAR else []
        if widths:
            yield _fitted(headings, columns, widths, beside, min(spare, WIDEST_BAR), options.ascii_only)
        else:
            if self.most_rows:
                rows = rows[: max(_FOLDED_RECORD_LINES // len(headings), 1)]
            yield _records(headings, rows, room)
        if left := rows_left(self.table, len(rows)):
            yield Text(f"… {left} ({self.more})" if self.more else f"… {left}", "dim")
        if not beside:
            for chart in self.charts:
                yield from (Text(), TerminalChart(chart))


def comparison(table: Table) -> RenderableType:
    """Rows are (topic, period, value, change, growth, document, page)."""
    charts = {chart.title: chart for chart in charts_of(table)}
    parts: list[RenderableType] = []
    for topic, numbers in topics(table).items():
        rows = [table.rows[number] for number in numbers]
        units = {row[2].rpartition(" ")[2] for row in rows if row[6]}
        unit = units.pop() if len(units) == 1 and units <= {"thousand", "million", "billion"} else ""
        shown = [
            (short_period(period), *(t.removesuffix(f" {unit}") for t in amounts), f"{doc} p.{page}" if page else doc)
            for _, period, *amounts, doc, page in rows
        ]
        headings = ("Period", "Value", "Change", "Growth", "Source")
        if parts:
            parts.append(Text())
        parts.append(grid(headings, shown, headings[1:4], f"{topic}, in {unit}s" if unit else topic))
        if topic in charts:
            parts += [Text(), TerminalChart(charts[topic], titled=False)]
    return Group(*parts)


def _across(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _widths(headings: Sequence[str], columns: Sequence[Sequence[str]], room: int | None) -> list[int]:
    """The widest column gives way first, and a number never does. Nothing if the columns cannot stand side by side."""
    widths, least = [], []
    for heading, cells in zip(headings, columns, strict=True):
        widest = max(map(cell_len, cells), default=0)
        longest_word = max((cell_len(word) for text in (heading, *cells) for word in text.split()), default=1)
        widths.append(max(widest, cell_len(heading), 1))
        needed = widest if holds_numbers(cells) else min(widest, _NARROWEST_TEXT)
        least.append(max(needed, min(longest_word, 2 * _NARROWEST_TEXT)))
    if room is None:
        return widths
    if _across(least) > room:
        return []
    widths = [min(width, room) for width in widths]
    while _across(widths) > room:
        widths[max((n for n, width in enumerate(widths) if width > least[n]), key=widths.__getitem__)] -= 1
    return widths


def _fitted(
    headings: Sequence[str], columns: Sequence[Sequence[str]], widths: Sequence[int], charts: Sequence[Chart],
    bar_width: int, ascii_only: bool,
) -> Grid:  # fmt: skip
    wraps = any(cell_len(cell) > width for cells, width in zip(columns, widths, strict=True) for cell in cells)
    table = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), leading=int(wraps))
    table.width = _across([*widths, *(bar_width for _ in charts)])
    contents = []
    for number, (heading, cells, width) in enumerate(zip(headings, columns, widths, strict=True)):
        table.add_column(
            Text(heading), justify="right" if holds_numbers(cells) else "left", overflow="fold", width=width
        )
        contents.append([Text(cell) for cell in cells])
        for chart in (chart for chart in charts if chart.column == number):
            limits, points = chart.limits, chart.points[: len(cells)]
            table.add_column(width=bar_width, no_wrap=True, overflow="crop")
            contents.append([bar(point.value, limits, bar_width, ascii_only) for point in points])
    for row in zip(*contents, strict=True):
        table.add_row(*row)
    return table


def _records(headings: Sequence[str], rows: Sequence[Sequence[str]], room: int) -> Grid:
    table = Grid.grid(padding=(0, _GAP, 0, 0))
    table.add_column(style="bold", overflow="fold", max_width=room // 3)
    table.add_column(overflow="fold")
    for number, row in enumerate(rows):
        if number:
            table.add_row()
        for heading, cell in zip(headings, row, strict=True):
            table.add_row(Text(heading), Text(cell))
    return table
