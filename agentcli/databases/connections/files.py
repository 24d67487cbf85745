"""Databases that are files: SQLite, DuckDB, and sheets loaded into SQLite."""

import re
import sqlite3
import tempfile
from collections.abc import Collection, Sequence
from contextlib import closing
from decimal import Decimal
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from agentcli.databases.connections.base import Connection, Rows
from agentcli.databases.engines import open_duckdb, open_sqlite, quote
from agentcli.databases.guard import Calls
from agentcli.databases.lineage import Origin
from agentcli.databases.schema import Column, Link, TableSchema
from agentcli.databases.sheets.cache import Source, load_sheets
from agentcli.databases.sheets.store import Stored
from agentcli.errors import DocumentError, ToolError, UsageError, describe, missing_extra
from agentcli.processes import JobEndedError, Limits, run_job
from agentcli.storage import stamp

MOST_MEMORY = 1_500_000_000
_ENDINGS = {
    "memory": "it needs more memory than a query may take. Narrow it, or aggregate in fewer groups",
    "crash": "the database engine crashed or ran out of memory",
}
_COUNTED_BYTES = 50_000_000
_SHADOW = r"_(?:data|idx|content|docsize|config|segments|segdir|stat|node|rowid|parent)"


class _File(Connection):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._seen = stamp(path)

    @property
    def files(self) -> tuple[Path, ...]:
        return (self._path,)

    def refresh(self) -> bool:
        before, self._seen = self._seen, stamp(self._path)
        return before != self._seen

    def fetch(self, sql: str, limit: int, seconds: float, tables: Collection[str] | None) -> Rows:
        visible = None if tables is None else set(tables)
        try:
            with tempfile.TemporaryDirectory(prefix="agentcli-", ignore_cleanup_errors=True) as scratch:
                query = (self.dialect, str(self._path.absolute()), sql, limit, visible, scratch)
                rows: Rows = run_job("agentcli.databases.engines:fetch", *query, limits=Limits(MOST_MEMORY, seconds))
        except JobEndedError as ended:
            if ended.reason == "time":
                raise TimeoutError from ended
            raise ToolError(_ENDINGS[ended.reason]) from ended
        return rows


class SQLite(_File):
    """Every function that SQLite has only reads, but for the few that the guard names."""

    dialect, product = "sqlite", "SQLite"

    def tables(self, only: Collection[str] | None = None) -> list[TableSchema]:
        self.prefixes = ["main."]
        found = []
        is_small = self._path.stat().st_size <= _COUNTED_BYTES
        with closing(open_sqlite(str(self._path))) as connection:
            listed = connection.execute(
                "SELECT name, type = 'table' AND rootpage = 0, rootpage > 0, sql FROM sqlite_master "
                "WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite~_%' ESCAPE '~' ORDER BY type, name"
            ).fetchall()
            shadows = "|".join(re.escape(name) + _SHADOW for name, is_virtual, *_ in listed if is_virtual)
            for name, _, is_stored, definition in listed:
                try:
                    if not re.fullmatch(shadows, name):
                        found.append(_describe(connection, name, counted=is_small and is_stored))
                        found[-1].definition = "" if is_stored else definition
                except sqlite3.Error as error:
                    self._leave_out(name, error, only)
        return found


def _describe(connection: sqlite3.Connection, name: str, counted: bool) -> TableSchema:
    def key_of(table: str) -> list[str]:
        found = connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
        return [column for (column,) in found]

    connection.execute(f"SELECT * FROM {quote(name)} LIMIT 0")
    described = connection.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1", [name])
    columns = [Column(column, kind.partition("(")[0].strip().lower()) for column, kind in described]
    links = []
    foreign = connection.execute('SELECT seq, "table", "from", "to" FROM pragma_foreign_key_list(?)', [name])
    for place, table, own, target in foreign.fetchall():
        links += [Link(own, table, column) for column in ([target] if target else key_of(table)[place : place + 1])]
    rows = connection.execute(f"SELECT count(*) FROM {quote(name)}").fetchone()[0] if counted else None
    return TableSchema(name, columns, links, key_of(name), rows)


class SheetFiles(SQLite):
    def __init__(self, source: Source) -> None:
        self._source = source
        self._read = list(map(stamp, source.paths))
        path, self._contents = load_sheets(source)
        super().__init__(path)
        self.warnings += self._contents.warnings

    @property
    def files(self) -> tuple[Path, ...]:
        return self._source.paths

    def refresh(self) -> bool:
        now = list(map(stamp, self._source.paths))
        if now == self._read and self._path.exists():
            return False
        said = self._contents.warnings
        try:
            self._path, self._contents = load_sheets(self._source)
        except OSError as error:
            raise DocumentError(f"A file can no longer be read: {describe(error)}") from error
        self._read = now
        self.warnings += [warning for warning in self._contents.warnings if warning not in said]
        return True

    def tables(self, only: Collection[str] | None = None) -> list[TableSchema]:
        self.prefixes = ["main."]
        found = []
        with closing(open_sqlite(str(self._path))) as connection:
            for stored in self._contents.tables:
                columns = _describe(connection, stored.name, counted=False).columns
                found.append(TableSchema(stored.name, columns, rows=stored.rows, from_sheet=True, notes=stored.notes))
        return found

    def with_all_digits(
        self, rows: list[tuple[Any, ...]], origins: Sequence[Origin], tables: Collection[str]
    ) -> list[tuple[Any, ...]]:
        """A long number is sorted and added as a float, and is given back as the file has it."""
        read = {name.rpartition(".")[2] for name in tables}
        for stored in self._contents.tables:
            for column in stored.long_numbers if stored.name.lower() in read else ():
                for place, origin in enumerate(origins):
                    if column.lower() in origin.columns and not origin.is_computed:
                        full = self._in_full(stored, column, {row[place] for row in rows})
                        rows = [(*row[:place], full.get(row[place], row[place]), *row[place + 1 :]) for row in rows]
        return rows

    def _in_full(self, stored: Stored, column: str, values: set[Any]) -> dict[float, Decimal]:
        """A float that stands for several of the file's numbers is left out."""
        held, full = quote(column), quote(stored.long_numbers[column])
        with closing(open_sqlite(str(self._path))) as connection:
            connection.create_function("is_wanted", 1, values.__contains__)
            found = connection.execute(
                f"SELECT {held}, min({full}) FROM {quote(stored.name)} WHERE is_wanted({held}) "
                f"GROUP BY 1 HAVING count({full}) = count(*) AND min({full}) = max({full})"
            )
            return {value: Decimal(text) for value, text in found}


class DuckDB(_File):
    dialect, product = "duckdb", "DuckDB"
    _GENERATORS = ("range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree", "histogram")
    _HARMLESS = ("random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "error")

    def __init__(self, path: Path) -> None:
        if find_spec("duckdb") is None:
            raise UsageError(missing_extra("DuckDB", "duckdb"))
        super().__init__(path)

    def tables(self, only: Collection[str] | None = None) -> list[TableSchema]:
        name = "CASE schema_name WHEN 'main' THEN table_name ELSE schema_name || '.' || table_name END"
        found: dict[str, TableSchema] = {}
        self.__dict__.pop("_functions", None)
        with closing(open_duckdb(str(self._path))) as connection:
            catalog = connection.execute("SELECT lower(current_database())").fetchone()[0]
            self.prefixes = ["main.", f"{catalog}.", f"{catalog}.main."]
            for table, schema, own, view in connection.execute(
                f"SELECT {name}, schema_name, table_name, view FROM ("
                "SELECT schema_name, table_name, '' AS view FROM duckdb_tables() WHERE NOT internal UNION ALL "
                "SELECT schema_name, view_name, sql FROM duckdb_views() WHERE NOT internal) ORDER BY view != '', 1"
            ).fetchall():
                source = f"{quote(catalog)}.{quote(schema)}.{quote(own)}"
                try:
                    described = connection.execute(f"DESCRIBE SELECT * FROM {source}").fetchall()
                    rows = None if view else connection.execute(f"SELECT count(*) FROM {source}").fetchone()[0]
                except Exception as error:
                    self._leave_out(table, error, only)
                    continue
                columns = [Column(row[0], row[1].lower()) for row in described]
                found[table] = TableSchema(table, columns, rows=rows, definition=view)
            for table, *link in connection.execute(
                f"SELECT {name}, constraint_column_names[1], referenced_table, referenced_column_names[1] "
                "FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'"
            ).fetchall():
                if table in found:
                    found[table].links.append(Link(*link))
        return list(found.values())

    @cached_property
    def _functions(self) -> list[tuple[str, str, bool, bool, str]]:
        listing = (
            "SELECT DISTINCT lower(function_name), function_type, internal, coalesce(has_side_effects, false), "
            "lower(coalesce(macro_definition, '')) FROM duckdb_functions() WHERE function_type != 'pragma'"
        )
        with closing(open_duckdb(str(self._path))) as connection:
            return list(connection.execute(listing).fetchall())

    def unsafe_calls(self, calls: Calls, hides_tables: bool) -> set[str]:
        """A table function can read a file or run text as SQL. A macro is as safe as what it calls and reads."""
        unsafe, macros = set(), []
        for name, kind, is_builtin, acts, definition in self._functions:
            if kind == "table" or (kind == "table_macro" and is_builtin):
                if name not in self._GENERATORS or (kind == "table_macro" and name in calls.in_from):
                    unsafe.add(name)
            elif (acts and name not in self._HARMLESS) or (
                definition and not is_builtin and hides_tables and re.search(r"\bfrom\b", definition)
            ):
                unsafe.add(name)
            elif definition:
                macros.append((name, set(re.findall(r'(\w+)"?\(', definition))))
        while more := {name for name, called in macros if called & unsafe} - unsafe:
            unsafe |= more
        return calls.named & unsafe
