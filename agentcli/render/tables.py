"""A comparison as a table, and a series as a small bar chart."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from agentcli.evidence.model import Table
from agentcli.render.safe import plain

_BAR = 24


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


def topics(table: Table) -> dict[str, list[int]]:
    """A comparison's row numbers, by topic."""
    found: dict[str, list[int]] = {}
    for number, row in enumerate(table.rows):
        found.setdefault(str(row[0]), []).append(number)
    return found


def short_period(period: str) -> str:
    for word, short in (
        ("three months ended", "3M to"),
        ("six months ended", "6M to"),
        ("nine months ended", "9M to"),
        ("year ended", "Year to"),
    ):
        period = period.replace(word, short)
    return " ".join(word[:3] if word.istitle() and word != "Year" else word for word in period.split())


def comparison(table: Table) -> RenderableType:
    """Rows are (topic, period, value, change, growth, document, page)."""
    parts: list[RenderableType] = []
    for topic, numbers in topics(table).items():
        rows = [table.rows[number] for number in numbers]
        units = {row[2].rpartition(" ")[2] for row in rows if row[6]}
        unit = units.pop() if len(units) == 1 and units <= {"thousand", "million", "billion"} else ""
        shown = [
            (
                short_period(period),
                *(text.removesuffix(f" {unit}") for text in amounts),
                doc + f" p.{page}" * bool(page),
            )
            for _, period, *amounts, doc, page in rows
        ]
        headings = ("Period", "Value", "Change", "Growth", "Source")
        parts.append(grid(headings, shown, headings[1:4], topic + f", in {unit}s" * bool(unit)))
        values = [table.series[number] for number in numbers]
        top = max((abs(value) for value in values if value), default=0)
        if top and sum(value is not None for value in values) > 1:
            labels = [row[0] if len({row[0] for row in shown}) == len(shown) else row[4] for row in shown]
            parts.append(Text())
            for label, value, row in zip(labels, values, rows, strict=True):
                bar = ("░" if (value or 0) < 0 else "█") * round(abs(value or 0) / top * _BAR)
                parts.append(
                    Text.assemble(
                        plain(label.ljust(max(map(len, labels)))), " ", (bar.ljust(_BAR), "cyan"), " ", plain(row[2])
                    )
                )
    return Group(*parts)
