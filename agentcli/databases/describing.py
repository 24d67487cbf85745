"""Writes out a database's tables for a model: columns, keys and sample values."""

from collections.abc import Sequence
from typing import Any

from agentcli.databases.database import Database
from agentcli.databases.linking import ISO_DATE, link
from agentcli.databases.schema import Column, TableSchema
from agentcli.models.chat import estimate_tokens
from agentcli.text.sentences import shorten

_MOST_TABLES = 12
_WHOLE_UP_TO = 30  # tables; more cannot fit, and are not worth sampling to find out
_MOST_COLUMNS = 200
_FEW_VALUES = 6
_LISTED_CHARACTERS = 3000


def schema_for(database: Database, question: str, tokens: int, typed: bool) -> str:
    """The whole schema if it fits, with fewer samples if need be; otherwise the tables that the question is about."""
    tables = list(database.tables.values())
    for samples in (2, 1, 0) if len(tables) <= _WHOLE_UP_TO else ():
        whole = "\n".join(_create(database, table, samples, typed) for table in tables)
        if estimate_tokens(whole) <= tokens:
            return whole
    lines: list[str] = []
    for table in link(database, question, _MOST_TABLES).tables:
        line = _create(database, table, 1, typed)
        tokens -= estimate_tokens(line)
        if tokens < 0 and lines:
            break
        lines.append(line)
    others = len(tables) - len(lines)
    return "\n".join([*lines, f"-- {others} more tables are not shown."] if others else lines)


def describe_database(database: Database) -> str:
    """For a tool's description: every column and key of a small schema, or else what there is room for."""
    tables = list(database.tables.values())
    whole = "; ".join(f"{database.quoted(table.name, dotted=True)}({_columns(database, table)})" for table in tables)
    names = ", ".join(table.name for table in tables)
    holds = next((text for text in (whole, names) if len(text) <= _LISTED_CHARACTERS), f"{len(tables)} tables")
    return (
        f"A read-only {database.connection.product} database: {holds}. Input: one SELECT, or a plain question. "
        "`schema` gives the columns, types and sample values of the tables that it names."
    )


def literal(value: object) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def _columns(database: Database, table: TableSchema) -> str:
    links = {key.column: f" → {key.table}.{key.target}" for key in table.links}
    return ", ".join(database.quoted(column.name) + links.get(column.name, "") for column in table.columns)


def _create(database: Database, table: TableSchema, samples: int, typed: bool) -> str:
    parts = [_column(database, table, column, samples, typed) for column in table.columns[:_MOST_COLUMNS]]
    if len(table.columns) > _MOST_COLUMNS:
        parts.append(f"/* and {len(table.columns) - _MOST_COLUMNS} more columns */")
    remarks = ["rowid is the order of the rows."] if table.from_sheet else []
    remarks += [shorten(note, 200) for note in table.notes if typed]
    created = f"CREATE TABLE {database.quoted(table.name, dotted=True)} ({', '.join(parts)});"
    return f"{created} -- {' '.join(remarks)}" if remarks else created


def _column(database: Database, table: TableSchema, column: Column, samples: int, typed: bool) -> str:
    part = f"{database.quoted(column.name)} {column.type if typed else ''}".rstrip()
    if key := next((key for key in table.links if key.column == column.name), None):
        return f"{part} REFERENCES {database.quoted(key.table, dotted=True)}({database.quoted(key.target)})"
    if table.key == [column.name] and column.is_number:
        return f"{part} PRIMARY KEY"
    shown = _samples(database.values(table).get(column.name, []), samples)
    return f"{part} /* {', '.join(shown)} */" if shown else part


def _samples(values: Sequence[Any], count: int) -> list[str]:
    """A few kinds are all listed, since a filter must spell one of them. A date always shows its form."""
    if count > 1 and len(values) <= _FEW_VALUES:
        count = _FEW_VALUES
    elif values and ISO_DATE.match(str(values[0])):
        count = 1
    return [literal(shorten(value, 30) if isinstance(value, str) else value) for value in values[:count]]
