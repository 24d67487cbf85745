"""Bars and lines drawn with characters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from agentcli.render.charts import Chart, Series, tick_text, ticks
from agentcli.render.safe import plain

WIDEST_BAR = 30
_MOST_BARS = 30
_WIDEST_PLOT = 100
_EIGHTHS = " ▏▎▍▌▋▊▉"
_BRAILLE = 0x2800
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
"""The bit of each dot in a Braille character, by column and then by row."""


def bar(value: float | None, limits: tuple[float, float], width: int, ascii_only: bool) -> Text:
    """A negative one runs left from where the others start."""
    low, high = limits
    zero, size = round(-low / (high - low) * width), abs(value or 0) / (high - low) * width
    if value and value < 0:
        length = max(min(round(size), zero), 1)
        return Text(" " * (zero - length) + ("-" if ascii_only else "░") * length, "red")
    whole, part = divmod(max(round(min(size, width - zero) * 8), 1 if value else 0), 8)
    drawn = "#" * (whole + 1 if part else whole) if ascii_only else "█" * whole + _EIGHTHS[part].strip()
    return Text(" " * zero + drawn, "cyan")


@dataclass(frozen=True)
class TerminalChart:
    chart: Chart
    titled: bool = True

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = min(options.max_width, console.width, _WIDEST_PLOT)
        if not self.chart.is_line:
            yield from self._bars(width, options.ascii_only)
            return
        # Lines that cross cannot be told apart without colour, so each gets a panel, and all one scale.
        for series in self.chart.series:
            yield from self._line(series, width, options.ascii_only)

    def _bars(self, width: int, ascii_only: bool) -> Iterator[Text]:
        points = [
            replace(point, label=f"{point.label} · {name}") if (name := self.chart.series[number].name) else point
            for number, point in self.chart.bars[:_MOST_BARS]
        ]
        figures = max(cell_len(point.text) for point in points)
        names = min(max(cell_len(point.label) for point in points), max(width - figures - 14, 8))
        room = max(min(width - names - figures - 2, WIDEST_BAR), 4)
        limits = self.chart.limits
        if self.titled:
            yield plain(self.chart.title, "bold")
        for point in points:
            label, drawn = plain(point.label), bar(point.value, limits, room, ascii_only)
            label.truncate(names, overflow="ellipsis", pad=True)
            drawn.truncate(room, pad=True)
            yield Text.assemble(label, " ", drawn, " ", plain(point.text.rjust(figures)))
        if len(self.chart.points) > len(points):
            yield Text(f"The first {len(points)} of {len(self.chart.points):,} rows are drawn.", "dim")

    def _line(self, series: Series, width: int, ascii_only: bool) -> Iterator[Text]:
        marks = ticks(*self.chart.limits, most=6 if len(self.chart.series) == 1 else 3)
        gap = 2 if len(marks) > 4 or len(self.chart.series) > 1 else 3
        margin = max(len(tick_text(mark)) for mark in marks)
        columns, lines = max(width - margin - 2, 10), gap * (len(marks) - 1) + 1
        first, last = (pick(self.chart.points, key=lambda point: point.at) for pick in (min, max))
        dots = [
            None
            if point.value is None
            else (
                (point.at - first.at) / (last.at - first.at) * (2 * columns - 1),
                1.5 + (marks[-1] - point.value) / (marks[-1] - marks[0]) * 4 * (lines - 1),
            )
            for point in series.points
        ]
        tick, side, corner, rule = "+|+-" if ascii_only else "┤│└─"
        yield plain(f"{self.chart.title}: {series.name}" if series.name else self.chart.title, "bold")
        for number, row in enumerate(_plotted(dots, columns, lines, ascii_only)):
            axis = side if number % gap else f"{tick_text(marks[-1 - number // gap])} {tick}"
            yield Text.assemble((axis.rjust(margin + 2), "dim"), (row, "cyan"))
        yield Text(" " * (margin + 1) + corner + rule * columns, "dim")
        yield plain(" " * (margin + 2) + f"{first.label} " + last.label.rjust(columns - len(first.label) - 1), "dim")


def _plotted(dots: list[tuple[float, float] | None], columns: int, lines: int, ascii_only: bool) -> Iterator[str]:
    """The dots joined by straight lines. A missing value leaves a gap."""
    cells = [[0] * columns for _ in range(lines)]
    for start, end in pairwise([*dots, None]):
        if start is None:
            continue
        (x0, y0), (x1, y1) = start, end or start
        steps = int(max(abs(x1 - x0), abs(y1 - y0))) + 1
        for step in range(steps + 1):
            x, y = round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
            cells[y // 4][x // 2] |= _DOTS[x % 2][y % 4]
    for row in cells:
        drawn = ("*" if ascii_only else chr(_BRAILLE + bits) for bits in row)
        yield "".join(character if bits else " " for character, bits in zip(drawn, row, strict=True)).rstrip()
