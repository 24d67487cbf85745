"""A tool's result for the terminal: its table and charts, and what is left to say in words."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding

from agentcli.evidence.model import Table, ToolResult
from agentcli.evidence.observation import entry
from agentcli.evidence.receipts import Source
from agentcli.render.charts import Chart, charts_of
from agentcli.render.tables import rows_left
from agentcli.render.terminal.charts import TerminalChart
from agentcli.render.terminal.tables import TableView, comparison
from agentcli.trace.events import Answer

_QUOTED_ROWS = 3
_FOLDED_ROWS = 20
_ROWS_UNDER_A_LINE = 5
"""A line chart says more than the first rows do."""


def table_view(table: Table, full: bool) -> RenderableType:
    if table.series:
        return Padding(comparison(table), (0, 0, 0, 2), expand=False)
    charts = charts_of(table)
    if full:
        return TableView(table, charts)
    most_rows = _ROWS_UNDER_A_LINE if any(chart.is_line for chart in charts) else _FOLDED_ROWS
    return TableView(table, charts, most_rows, "replay --full or --csv")


def charts_view(charts: Sequence[Chart]) -> RenderableType:
    return Group(*(Padding(TerminalChart(chart), (0, 0, 1, 2), expand=False) for chart in charts))


def table_caption(result: ToolResult, typed: str) -> str:
    """The SQL, unless the action has shown it, and how many rows there are."""
    assert result.table
    if result.table.series:
        return f"{len(result.table.rows)} results, side by side"
    count = rows_left(result.table, shown=0, called="row") or "no rows"
    return count if result.sql in typed else f"SQL: {result.sql}\n{count}"


def sources_seen(answer: Answer, results: Sequence[ToolResult], repeats_rows: bool) -> list[Source]:
    """The sources that would only say again what a table, or the answer's own list of changes, has said."""
    tools = {item.doc for result in results for item in result.evidence if item.kind == "rows"}
    rows = [source for source in answer.sources if source.doc in tools]
    stated = [result for result in results if result.changes and result.statement and result.statement in answer.text]
    listed = {(i.doc, i.page, i.line) for r in stated for i in r.evidence if i.label or i.kind == "tool"}
    changes = [source for source in answer.sources if (source.doc, source.page, source.line) in listed]
    return [*(rows if repeats_rows or len(rows) > _QUOTED_ROWS else ()), *changes]


def words_beside(result: ToolResult, full: bool) -> str:
    """What the result says apart from its table and its changes."""
    if full and not result.sql and not result.changes:
        return result.text
    if not (result.table and result.table.series) and not result.changes:
        return "\n".join(filter(None, (result.coverage, *result.notes)))
    others = [item for item in result.evidence if item.kind == "passage" and not (result.changes and item.label)]
    notes = [] if result.changes and not others else result.notes
    return "\n".join([*map(entry, others), *notes])
