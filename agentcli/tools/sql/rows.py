"""A query's rows as a tool's result: text for the model, evidence for the check, and a table for people."""

from collections.abc import Sequence
from typing import Any

from agentcli.databases.database import QueryResult
from agentcli.databases.guard import literals_shown
from agentcli.evidence.model import Cell, Evidence, StatedClaim, StatedFigure, Table, ToolResult
from agentcli.evidence.query_rows import headings_of, row_for_people
from agentcli.periods import read_period
from agentcli.text.cells import exact, is_number
from agentcli.text.sentences import shorten, squeeze
from agentcli.tools.context import ToolContext

_MOST_CHARACTERS = 6000
_STATED_ROWS, _FIRST_ROWS = 60, 30
"""A result is stated in full up to the one, and a longer one only begun."""


def result_of(found: QueryResult, name: str, context: ToolContext, notes: Sequence[str], asked: bool) -> ToolResult:
    """With `asked`, the input was a question, so the text starts with the SQL that ran."""
    lines = _lines_within(found.rows, min(context.observation_tokens * 3, _MOST_CHARACTERS))
    kept = len(found.rows) + len(found.rest)
    total = f"more than {kept}" if found.unfetched is None else str(kept + found.unfetched)
    text = [f"SQL: {squeeze(found.sql)}"] if asked else []
    text += [" | ".join(found.columns), *(lines or ["(no rows)"]), *notes]
    if found.cut or len(lines) < len(found.rows):
        text.append(f"[The result was cut: {len(lines)} of {total} rows are shown. Narrow or aggregate the query.]")
    inputs = literals_shown(found.tree)
    evidence = [
        _evidence(name, found.columns, row, inputs) for row in found.rows[: max(len(lines), _count_stated(found))]
    ]
    if len(found.rows) > 1:
        evidence.append(Evidence("rows", name, f"{total} rows"))
    approximate = tuple(place for place, origin in enumerate(found.origins) if origin.is_approximate)
    table = Table(tuple(found.columns), tuple(found.rows), (), found.rest, found.unfetched, approximate)
    statement, claims = _as_markdown(found, table, total, evidence) if found.has_values else ("", [])
    return ToolResult(
        "\n".join(text),
        "ok" if found.has_values else "empty",
        tuple(evidence),
        statement,
        table,
        found.sql,
        notes=tuple(notes),
        claims=tuple(claims),
    )


def _lines_within(rows: Sequence[tuple[Any, ...]], room: int) -> list[str]:
    lines: list[str] = []
    for row in rows:
        line = shorten(" | ".join(shorten(exact(value), 200) for value in row), max(room, 200))
        if lines and len(line) > room:
            break
        room -= len(line) + 1
        lines.append(line)
    return lines


def _evidence(name: str, columns: list[str], row: tuple[Any, ...], inputs: str) -> Evidence:
    texts = [value for value in row if isinstance(value, str) and not is_number(value)]
    dates = [period for text in texts if (period := read_period(text)) and period.day]
    label = " ".join(text for text in texts if not read_period(text))[:80]
    cells = tuple(
        Cell(label, column, exact(value), period=dates[0] if len(dates) == 1 else None)
        for column, value in zip(columns, row, strict=True)
        if is_number(value)
    )
    text = ", ".join(f"{column}: {shorten(exact(value), 200)}" for column, value in zip(columns, row, strict=True))
    return Evidence("rows", name, text, cells=cells, inputs=inputs)


def _count_stated(found: QueryResult) -> int:
    return len(found.rows) if len(found.rows) <= _STATED_ROWS else _FIRST_ROWS


def _as_markdown(
    found: QueryResult, table: Table, total: str, evidence: Sequence[Evidence]
) -> tuple[str, list[StatedClaim]]:
    """`evidence` has a piece for each row."""
    claims = []
    for row, piece in zip(found.rows[: _count_stated(found)], evidence, strict=False):
        texts = [text.replace("|", "\\|") for text in row_for_people(table, row)]
        figures = (StatedFigure(text, (piece,)) for text, value in zip(texts, row, strict=True) if is_number(value))
        claims.append(StatedClaim(_line(texts), (piece,), tuple(figures)))

    remark = ""
    if not found.cut and len(found.rows) > 1 and all(row == found.rows[0] for row in found.rows):
        claims, remark = claims[:1], f"All {total} rows are the same."
    elif found.cut or len(found.rows) > _STATED_ROWS:
        way_on = " `agentcli replay --csv FILE` writes them all." if found.unfetched == 0 else ""
        remark = f"The first of {total} rows.{way_on}"

    headings = [_line(headings_of(table)), _line(["---"] * len(found.columns))]
    lines = "\n".join([*headings, *(claim.text for claim in claims)])
    return f"{lines}\n\n{remark}".rstrip(), claims


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
