"""A database as the tool uses it: its visible tables, their values, and guarded queries."""

import re
import threading
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from agentcli.config.settings import nearest
from agentcli.databases.connections.base import Connection, reason
from agentcli.databases.guard import Refused, check_query, refuse_calls, tables_read
from agentcli.databases.lineage import Origin, origins
from agentcli.databases.quoting import with_names_in_backticks
from agentcli.databases.schema import TableSchema
from agentcli.databases.values import plain
from agentcli.errors import DocumentError, ToolError

_SAMPLED_ROWS = 5000
# What is kept of a long result goes into the trace, so it is bounded every way.
_KEPT_ROWS, _KEPT_CELLS, _KEPT_CHARACTERS = 10_000, 50_000, 2_000_000
_SECOND_LOOK = 2.0
_RESERVED_TEXT = """add all alter and as between by case check collate column commit constraint create default delete
    desc distinct drop else end escape except exists foreign from group having in index insert intersect into is join
    limit not nothing null on or order primary references returning select set table then to transaction union unique
    update user using values when where"""
_RESERVED = frozenset(_RESERVED_TEXT.split())


@dataclass(frozen=True)
class QueryResult:
    sql: str
    tree: exp.Query
    columns: list[str]
    rows: list[tuple[Any, ...]]
    cut: bool
    origins: list[Origin]
    rest: tuple[tuple[Any, ...], ...] = ()
    """Of a cut result, the rows that follow. No model sees them."""
    unfetched: int | None = 0
    """How many more there are after those; None if that is not known."""

    @property
    def has_values(self) -> bool:
        return any(value is not None for row in self.rows for value in row)


class Database:
    def __init__(
        self, connection: Connection, label: str, only: Sequence[str] | None, max_rows: int, timeout: float,
        keeps_rest: bool = False,
    ) -> None:  # fmt: skip
        self.connection, self.label, self.dialect = connection, label, connection.dialect
        self._only = {name.lower() for name in only} if only is not None else None
        self._max_rows, self._timeout, self._keeps_rest = max_rows, timeout, keeps_rest
        self._tables: dict[str, TableSchema] | None = None
        self._values: dict[str, dict[str, list[Any]]] = {}
        self._said: list[str] = []
        self.repeats_warnings = False
        """For questions that stand alone, each of which must carry them."""
        self._lock = threading.Lock()

    def take_warnings(self) -> list[str]:
        """What was set aside or guessed, and has not been said yet."""
        with self._lock:
            found, self.connection.warnings = self.connection.warnings, []
            new = [warning for warning in dict.fromkeys(found) if warning not in self._said]
            self._said += new
            return list(self._said) if self.repeats_warnings else new

    @property
    def tables(self) -> dict[str, TableSchema]:
        """By lower-case name. A file that has been edited is read again."""
        with self._lock:
            try:
                if self.connection.refresh():
                    self._tables, self._values = None, {}
            except DocumentError as error:
                raise ToolError(str(error)) from error
            if self._tables is None:
                self._tables = self._visible_tables()
            return self._tables

    def tables_in(self, tree: exp.Expr) -> list[tuple[str, TableSchema]]:
        """The real tables that a statement names anywhere, each with its alias in lower case."""
        return self._with_aliases(tree.find_all(exp.Table))

    def sources_of(self, select: exp.Select) -> dict[str, TableSchema]:
        """The same for one SELECT, without those of its subqueries."""
        return dict(self._with_aliases(table for table in select.find_all(exp.Table) if table.parent_select is select))

    def _with_aliases(self, named: Iterable[exp.Table]) -> list[tuple[str, TableSchema]]:
        tables = self.tables
        return [(table.alias_or_name.lower(), real) for table in named if (real := tables.get(table.name.lower()))]

    def _visible_tables(self) -> dict[str, TableSchema]:
        try:
            visible = {table.name.lower(): table for table in self.connection.tables(self._only)}
        except Exception as error:
            raise ToolError(f"Cannot open the database {self.label}: {reason(error)}") from error
        if self._only is not None:
            spellings = self._spellings(visible)
            if unknown := self._only - set(spellings):
                name = min(unknown)
                left_out = [warning for warning in self.connection.warnings if warning.lower().startswith(f"{name} ")]
                detail = left_out[0] if left_out else nearest(name, visible)
                raise ToolError(f"`tables` names '{name}', which {self.label} does not have: {detail}")
            wanted = {spellings[name] for name in self._only}
            visible = {name: table for name, table in visible.items() if name in wanted}
        for table in visible.values():
            table.links = [link for link in table.links if link.table.lower() in visible]
        return visible

    def _spellings(self, names: Collection[str]) -> dict[str, str]:
        """`public.orders` is `orders`."""
        return {prefix + name: name for prefix in (*self.connection.prefixes, "") for name in names}

    def _permitted(self) -> Collection[str] | None:
        tables = self.tables
        return None if self._only is None else self._spellings(tables)

    def run(self, sql: str) -> QueryResult:
        return self._run(sql, self._max_rows, self._timeout)

    def with_rest(self, found: QueryResult) -> QueryResult:
        """A cut result with the rows that follow and their count, as far as a quick second look gives them."""
        if not found.cut:
            return found
        found, seconds = replace(found, unfetched=None), min(self._timeout, _SECOND_LOOK)
        with suppress(ToolError):
            if self._keeps_rest:
                whole = self._run(found.sql, min(_KEPT_ROWS, _KEPT_CELLS // len(found.columns)), seconds)
                is_the_same = whole.rows[: len(found.rows)] == found.rows
                if is_the_same and len(repr(whole.rows)) <= _KEPT_CHARACTERS:
                    found = replace(found, rest=tuple(whole.rows[len(found.rows) :]))
                if not whole.cut:
                    return _counted(found, len(whole.rows))
            counting = f"SELECT count(*) FROM (\n{found.sql.rstrip().rstrip(';')}\n) AS counted"
            return _counted(found, self._run(counting, 1, seconds).rows[0][0])
        return found

    def _run(self, sql: str, most_rows: int, seconds: float) -> QueryResult:
        permitted = self._permitted()
        checked = check_query(with_names_in_backticks(sql, self.tables, self.dialect), self.dialect, permitted)
        columns = {column.name.lower() for table in self.tables.values() for column in table.columns}
        calls = replace(checked.calls, fields=checked.calls.fields - columns)
        try:
            refuse_calls(self.connection.unsafe_calls(calls, hides_tables=permitted is not None))
            names, rows = self.connection.fetch(checked.text, most_rows + 1, seconds, permitted)
            sources = origins(checked.tree, names, self.tables, self.dialect)
            rows = self.connection.with_all_digits(rows, sources, tables_read(checked.tree))
        except Refused:
            raise
        except TimeoutError as error:
            raise ToolError(f"The query timed out after {seconds:g} s and was cancelled") from error
        except Exception as error:
            raise ToolError(f"The query failed: {reason(error)}") from error
        kept = [tuple(map(plain, row, sources)) for row in rows[:most_rows]]
        return QueryResult(sql, checked.tree, names, kept, len(rows) > most_rows, sources)

    def values(self, table: TableSchema) -> dict[str, list[Any]]:
        """The distinct values of each column among the table's first rows."""
        permitted = self._permitted()
        if table.name not in self._values:
            statement = f"SELECT * FROM {self.quoted(table.name, dotted=True)} LIMIT {_SAMPLED_ROWS}"
            try:
                columns, rows = self.connection.fetch(statement, _SAMPLED_ROWS, min(self._timeout, 3), permitted)
            except Exception:  # a table that cannot be sampled can still be named in a query
                columns, rows = [], []
            self._values[table.name] = {
                name: _short_and_distinct(values)
                for name, values in zip(columns, zip(*rows, strict=True), strict=False)
            }
        return self._values[table.name]

    def quoted(self, name: str, dotted: bool = False) -> str:
        """The name, in quotes only if it needs them."""
        parts = name.split(".", 1) if dotted and self.dialect != "sqlite" else [name]
        bare = r"[a-z_][a-z0-9_]*" if self.dialect == "postgres" else r"[A-Za-z_]\w*"
        needs = (not re.fullmatch(bare, part) or part.lower() in _RESERVED for part in parts)
        return ".".join(exp.to_identifier(p, quoted=q).sql(self.dialect) for p, q in zip(parts, needs, strict=True))


def _short_and_distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(plain(value) for value in values if value is not None and len(str(value)) <= 80))


def _counted(found: QueryResult, total: int) -> QueryResult:
    """The data may have changed between the two looks."""
    unfetched = total - len(found.rows) - len(found.rest)
    return replace(found, unfetched=unfetched) if unfetched >= 0 and total > len(found.rows) else found
