"""The SQL tool: a statement or a plain question in, bounded rows out."""

import re
from collections.abc import Sequence
from typing import Any

from agentcli.databases import writer
from agentcli.databases.database import Database, QueryResult
from agentcli.databases.guard import Refused, literals_shown, parse_query
from agentcli.databases.linking import link
from agentcli.errors import ToolError
from agentcli.evidence.model import Cell, Evidence, Table, ToolResult
from agentcli.periods import read_period
from agentcli.text.sentences import shorten, squeeze
from agentcli.tools.base import Offer, QueryArguments, Tool
from agentcli.tools.calculator import NEEDS_ARITHMETIC
from agentcli.tools.context import ToolContext
from agentcli.trace.task import Step

# What tells a statement from a question that starts with the same word, such as "Show all singers".
_STATEMENT = re.compile(
    r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*(?:/\*M?!|select\b(?!.*\?\s*$)|with\b.+?\bas\s*(?:(?:not )?materialized\s*)?\("
    r"|(?:insert|replace|merge)\s+(?:or \w+ )?into|update\s+\S+\s+set|delete\s+from|truncate\b|pragma\b|vacuum\b"
    r"|(?:drop|create|alter)\s+(?:or replace |temp\w* |unique |virtual )*(?:table|view|index|database|schema"
    r"|trigger|function|user|role|macro)"
    r"|(?-i:EXPORT|IMPORT|FROM|VALUES|LOCK|RENAME|SET|ANALYZE|USE|CALL|PREPARE|EXECUTE|START|FLUSH|KILL|COMMENT)\b"
    r"|(?-i:REFRESH|HANDLER|CREATE|DROP|ALTER|UPDATE|DELETE|INSERT|LOAD|COPY|EXPLAIN|WITH)\b"
    r"|(?:attach|detach|commit|rollback|begin|grant|revoke|reindex|checkpoint|install)\b|copy\b.+\b(?:to"
    r"|from)\s+(?:'|program)"
    r"|set\s+\S+(?:\s+\S+)?\s*(?:=|to\b)|call\s+\S+\(|do\s+\$|load\s+(?:data|'|\w+;?$)|explain\s+(?:analyze"
    r"|select|query)|\w[^;?]*;\s*\w+\s+from\b)",
    re.IGNORECASE | re.DOTALL,
)
_DESCRIBE = re.compile(r"(?:\.?schema|\.?tables|(?:show|list) (?:the )?tables|describe \w+);?", re.IGNORECASE)
_AGGREGATES = {
    "avg": "average",
    "sum": "total",
    "min": "lowest",
    "max": "highest",
    "count": "count",
    "count_star": "count",
}
_TIGHT_CHARACTERS = 1200
_STATED_ROWS = 30


class SqlTool(Tool):
    database: Database

    def perform(self, arguments: QueryArguments, context: ToolContext) -> ToolResult:
        text = arguments.query
        statement = writer.bare_sql(text)
        if _DESCRIBE.fullmatch(statement):
            return ToolResult(self._schema(statement, context))
        if not self._is_sql(statement):
            try:
                return self._present(
                    writer.answer(self.database, text, context.get_model(), context.tight), text, context
                )
            except writer.QueryFailed as error:
                return ToolResult(str(error), "error", sql=error.sql)
        try:
            return self._present(self.database.run(statement), "", context)
        except ToolError as error:
            helpful = re.search(r"no such|not exist|unknown column|not found|n't exist", str(error), re.IGNORECASE)
            schema = f"\nThe tables are:\n{self._schema(statement, context)}" if helpful else ""
            return ToolResult(f"{error}{schema}", "error", sql=statement)

    def takes_prose(self, text: str) -> bool:
        return not _STATEMENT.match(writer.bare_sql(text))

    def offer(self, question: str, steps: Sequence[Step]) -> Offer | None:
        if self.used_in(steps):
            return None
        linked = link(self.database, question, 4)
        strength = min(0.1 + 1.1 * linked.coverage, 0.95)
        if NEEDS_ARITHMETIC.search(question) and (lookup := writer.operands_query(self.database, linked, question)):
            return Offer(self, strength, "it holds the values to calculate with", lookup)
        return Offer(self, strength, "the question's words are in its tables", question)

    def _is_sql(self, text: str) -> bool:
        if not _STATEMENT.match(text):
            return False
        if re.match(r"(?i)select (?:the|all|every|each) [\w ,']+\.?$", text):  # "Select the oldest customer"
            try:
                parse_query(text, self.database.dialect)
            except ToolError as error:
                return isinstance(error, Refused)
        return True

    def _schema(self, about: str, context: ToolContext) -> str:
        tables = link(self.database, about, 12).tables
        more = len(self.database.tables) - len(tables)
        listing = writer.describe_tables(self.database, tables, 1500, terse=context.tight)
        return listing + f"\n({more} more tables: name a topic to see others.)" * (more > 0)

    def _present(self, result: QueryResult, question: str, context: ToolContext) -> ToolResult:
        room = _TIGHT_CHARACTERS if context.tight else min(context.observation_tokens * 3, 6000)
        lines: list[str] = []
        for row in result.rows:
            line = shorten(" | ".join(shorten(_text(value), 200) for value in row), room if lines else max(room, 200))
            if lines and (room := room - len(lines[-1]) - 1) < len(line):
                break
            lines.append(line)
        cut = result.cut or len(lines) < len(result.rows)
        total = f"more than {len(result.rows)}" if result.cut else len(result.rows)
        note = f"[The result was cut: {len(lines)} of {total} rows are shown. Narrow or aggregate the query.]"
        text = [f"SQL: {squeeze(result.sql)}"] * bool(question) + [
            " | ".join(result.columns),
            *(lines or ["(no rows)"]),
        ]
        inputs = literals_shown(result.tree)
        evidence = [self._evidence(result.columns, row, inputs) for row in result.rows[: max(len(lines), _STATED_ROWS)]]
        if len(result.rows) > 1:
            evidence.append(Evidence("rows", self.name, f"{total} rows"))
        nothing = not any(value is not None for row in result.rows for value in row)
        return ToolResult(
            "\n".join(text + [note] * cut), "empty" if nothing else "ok", tuple(evidence),
            "" if nothing else _statement(result, total), Table(tuple(result.columns), tuple(result.rows)), result.sql,
        )  # fmt: skip

    def _evidence(self, columns: list[str], row: tuple[Any, ...], inputs: str) -> Evidence:
        dates = [period for value in row if isinstance(value, str) and (period := read_period(value)) and period.day]
        label = " ".join(value for value in row if isinstance(value, str) and not read_period(value))[:80]
        cells = tuple(
            Cell(label, column, _text(value), period=dates[0] if len(dates) == 1 else None)
            for column, value in zip(columns, row, strict=True)
            if isinstance(value, int | float)
        )
        return Evidence("rows", self.name, _labelled(columns, row), cells=cells, inputs=inputs)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) >= 1e15 else f"{float(f'{value:.12g}'):.15g}"
    return "NULL" if value is None else squeeze(str(value))


def _labelled(columns: list[str], row: tuple[Any, ...]) -> str:
    return ", ".join(f"{column}: {shorten(_text(value), 200)}" for column, value in zip(columns, row, strict=True))


def _in_words(column: str) -> str:
    """`AVG(books.price)` as `average price`. A number in a heading would be taken for a figure."""
    name = "result" if re.search(r"\d", column) else re.sub(r"\b\w+\.(?=\w)|[\"`]", "", column)
    call = re.fullmatch(r"(\w+)\(([\w ]*|\*)\)", name.lower())
    return f"{_AGGREGATES[call[1]]} {call[2].strip('*')}".strip() if call and call[1] in _AGGREGATES else name


def _statement(result: QueryResult, total: object) -> str:
    columns = [_in_words(name) for name in result.columns]
    rows = result.rows[:_STATED_ROWS]
    more = f"\n(The first of {total} rows.)" if result.cut or len(rows) < len(result.rows) else ""
    if len(columns) == 1:
        return f"{columns[0]}: {', '.join(_text(row[0]) for row in rows)}{more}"
    return "\n".join(f"{'- ' * (len(rows) > 1)}{_labelled(columns, row)}" for row in rows) + more


def describe_database(database: Database) -> str:
    tables = list(database.tables.values())
    if len(tables) <= 6:
        holds = "; ".join(
            f"{table.name}({', '.join(column.name for column in table.columns[:20])})" for table in tables
        )
    else:
        holds = ", ".join(table.name for table in tables) if len(tables) <= 25 else f"{len(tables)} tables"
    return f"A read-only {database.connection.product} database: {holds}. Input: a plain question, or one SELECT."
