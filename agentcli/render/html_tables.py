"""Tables for the HTML page."""

import re
from collections.abc import Iterable

from agentcli.evidence.model import Table
from agentcli.render.charts import charts_of
from agentcli.render.safe import escaped
from agentcli.render.svg_charts import svg_chart
from agentcli.render.tables import holds_numbers, row_texts, rows_left

_MOST_ROWS = 1000
_PROSE = 24
_TAG = re.compile(r"<[^>]*>")


def html_table(table: Table, is_markup: bool = False) -> str:
    """`is_markup` says that the cells are HTML already."""
    write = str if is_markup else escaped
    rows = [list(map(write, row_texts(row, table))) for row in (*table.rows, *table.rest)[:_MOST_ROWS]]
    kinds = [_kind([_TAG.sub("", row[number]) for row in rows]) for number in range(len(table.columns))]

    def line(cells: Iterable[str], tag: str) -> str:
        return (
            "<tr>" + "".join(f"<{tag}{kind}>{cell}</{tag}>" for cell, kind in zip(cells, kinds, strict=False)) + "</tr>"
        )

    head, body = line(map(write, table.columns), "th"), "".join(line(row, "td") for row in rows)
    shown = f'<div class="scroll rows"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'
    left = rows_left(table, len(rows))
    return f"{shown}<p class=meta>Not shown: {left}.</p>" if left else shown


def html_charts(table: Table) -> str:
    return "".join(map(svg_chart, charts_of(table)))


def _kind(cells: list[str]) -> str:
    if holds_numbers(cells):
        return " class=number"
    return " class=prose" if any(len(cell) > _PROSE for cell in cells) else ""
