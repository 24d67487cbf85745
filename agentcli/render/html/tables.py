"""Tables for the HTML page."""

from collections.abc import Sequence

from agentcli.evidence.model import Table
from agentcli.evidence.query_rows import row_for_people
from agentcli.render.safe import escaped
from agentcli.render.tables import number_columns, rows_left, runs_right_to_left

_MOST_ROWS = 1000
_PROSE = 24


def html_table(texts: Table, cells: Sequence[Sequence[str]]) -> str:
    """`cells` are the headings and rows of `texts`, as HTML."""
    kinds = [_kind(texts, place, is_number) for place, is_number in enumerate(number_columns(texts))]

    def line(row: Sequence[str], tag: str) -> str:
        own = (f"<{tag}{kind}><bdi>{cell}</bdi></{tag}>" for cell, kind in zip(row, kinds, strict=False))
        return f"<tr>{''.join(own)}</tr>"

    head, body = line(cells[0], "th"), "".join(line(row, "td") for row in cells[1:])
    side = " dir=rtl" if runs_right_to_left(texts) else ""
    return f'<div class="scroll rows"{side}><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'


def html_rows(table: Table) -> str:
    """A tool's result."""
    kept = (*table.rows, *table.rest)[:_MOST_ROWS]
    texts = Table(table.columns, tuple(tuple(row_for_people(table, row)) for row in kept))
    shown = html_table(texts, [list(map(escaped, row)) for row in (texts.columns, *texts.rows)])
    left = rows_left(table, len(texts.rows))
    return f"{shown}<p class=meta>Not shown: {left}.</p>" if left else shown


def _kind(texts: Table, place: int, is_number: bool) -> str:
    if is_number:
        return " class=number"
    return " class=prose" if any(len(row[place]) > _PROSE for row in texts.rows) else ""
