"""A database as the tool uses it: its visible tables, their values, and guarded queries."""

import datetime
import decimal
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlglot import exp

from agentcli.config.settings import nearest
from agentcli.databases.connections import Connection
from agentcli.databases.guard import Refused, fields_named, parse_query
from agentcli.databases.schema import TableSchema
from agentcli.errors import ToolError
from agentcli.text.sentences import shorten, squeeze

_SAMPLED_ROWS = 5000
_MAX_CELL = 1000


@dataclass(frozen=True)
class QueryResult:
    sql: str
    tree: exp.Query
    columns: list[str]
    rows: list[tuple[Any, ...]]
    cut: bool


class Database:
    def __init__(
        self, connection: Connection, label: str, only: Sequence[str] | None, max_rows: int, timeout: float
    ) -> None:
        self.connection, self.label, self.dialect = connection, label, connection.dialect
        self._only = {name.lower() for name in only} if only is not None else None
        self._max_rows, self._timeout = max_rows, timeout
        self._values: dict[str, dict[str, list[Any]]] = {}

    def take_warnings(self) -> list[str]:
        """What was set aside or guessed since the last call."""
        taken, self.connection.warnings = self.connection.warnings, []
        return taken

    @cached_property
    def tables(self) -> dict[str, TableSchema]:
        """By lower-case name."""
        try:
            found = {table.name.lower(): table for table in self.connection.tables()}
        except Exception as error:
            raise ToolError(f"Cannot open the database {self.label}: {_reason(error)}") from error
        for name in sorted((self._only or set()) - set(found)):
            raise ToolError(f"`tables` names '{name}', which {self.label} does not have: {nearest(name, found)}")
        visible = {name: table for name, table in found.items() if self._only is None or name in self._only}
        for table in visible.values():
            table.links = [link for link in table.links if link.table.lower() in visible]
        return visible

    @cached_property
    def _callable_as_fields(self) -> set[str]:
        """PostgreSQL reads `x.f` as `f(x)`, which no parser can tell from a column. The server knows which `f` act."""
        if self.dialect != "postgres":
            return set()
        listing = (
            "SELECT DISTINCT lower(proname) FROM pg_proc WHERE provolatile = 'v' AND pronargs - pronargdefaults <= 1"
        )
        columns = {column.name.lower() for table in self.tables.values() for column in table.columns}
        return {name for (name,) in self.connection.fetch(listing, 1_000_000, 10, None)[1]} - columns

    def run(self, sql: str) -> QueryResult:
        tree = parse_query(sql, self.dialect, self._only)
        for name in fields_named(tree) & self._callable_as_fields:
            raise Refused(f"Refused: {name} is not a known read-only function")
        # A server gets the statement as the guard understood it, so the two cannot read it differently.
        checked = sql if self.dialect in ("sqlite", "duckdb") else tree.sql(self.dialect, comments=False)
        try:
            columns, rows = self.connection.fetch(checked, self._max_rows + 1, self._timeout, self._only)
        except TimeoutError as error:
            raise ToolError(f"The query timed out after {self._timeout:g} s and was cancelled") from error
        except Exception as error:
            raise ToolError(f"The query failed: {_reason(error)}") from error
        kept = [tuple(map(_plain, row)) for row in rows[: self._max_rows]]
        return QueryResult(sql, tree, columns, kept, len(rows) > self._max_rows)

    def values(self, table: TableSchema) -> dict[str, list[Any]]:
        """The distinct values of each column among the table's first rows."""
        if table.name not in self._values:
            statement = f"SELECT * FROM {self.quoted(table.name, dotted=True)} LIMIT {_SAMPLED_ROWS}"
            try:
                columns, rows = self.connection.fetch(statement, _SAMPLED_ROWS, min(self._timeout, 3), self._only)
            except Exception:  # a table that cannot be sampled can still be named in a query
                columns, rows = [], []
            short = ([v for v in values if v is not None and len(str(v)) <= 80] for values in zip(*rows, strict=True))
            self._values[table.name] = {
                name: list(dict.fromkeys(map(_plain, v))) for name, v in zip(columns, short, strict=False)
            }
        return self._values[table.name]

    def quoted(self, name: str, dotted: bool = False) -> str:
        """The name, in quotes only if it needs them."""
        parts = name.split(".", 1) if dotted and self.dialect != "sqlite" else [name]
        plain = r"[a-z_][a-z0-9_]*" if self.dialect == "postgres" else r"[A-Za-z_]\w*"
        needs = (not re.fullmatch(plain, part) or part.lower() in _RESERVED for part in parts)
        return ".".join(exp.to_identifier(p, quoted=q).sql(self.dialect) for p, q in zip(parts, needs, strict=True))


_RESERVED = {
    "order",
    "group",
    "select",
    "from",
    "where",
    "table",
    "index",
    "user",
    "to",
    "in",
    "end",
    "case",
    "values",
    "default",
    "check",
    "limit",
    "desc",
    "transaction",
}


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    if isinstance(value, decimal.Decimal) and value.is_finite():
        exact = decimal.Decimal(repr(float(value))) == value or len(value.as_tuple().digits) > 15 > value.adjusted()
        return int(value) if value == value.to_integral_value() else float(value) if exact else str(value)
    if isinstance(value, bytes | memoryview):
        return f"<{len(value)} bytes>"
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().replace("T", " ")
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return shorten(str(value), _MAX_CELL)


def _reason(error: Exception) -> str:
    cause = getattr(error, "orig", None) or error
    return shorten(squeeze(str(cause).partition("\nLINE ")[0]), 400)
