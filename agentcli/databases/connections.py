"""Read-only connections, one kind for each database: the second line of defence, behind the parser."""

import sqlite3
import threading
import time
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy
from sqlalchemy.engine import URL
from sqlalchemy.exc import SQLAlchemyError

from agentcli.databases.schema import Column, Link, TableSchema
from agentcli.errors import ToolError, UsageError, missing_extra

Rows = tuple[list[str], list[tuple[Any, ...]]]
_MAX_VALUE_BYTES = 10_000_000
_CONNECT_SECONDS = 5


class Connection:
    """Every query gets a connection of its own, so that nothing one of them sets can outlive it."""

    dialect = ""
    product = ""
    engine: sqlalchemy.Engine

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def fetch(self, sql: str, limit: int, seconds: float, tables: Collection[str] | None) -> Rows:
        """At most `limit` rows. Raises TimeoutError once the query has been cancelled for running too long."""
        raise NotImplementedError

    def tables(self) -> list[TableSchema]:
        with self.engine.connect() as connection:
            inspector = sqlalchemy.inspect(connection)
            return [table for schema in self._schemas(inspector) for table in _reflect(inspector, schema)]

    def _schemas(self, inspector: sqlalchemy.Inspector) -> list[str | None]:
        return [None]


def _reflect(inspector: sqlalchemy.Inspector, schema: str | None) -> list[TableSchema]:
    def qualified(owner: str | None, name: str) -> str:
        return f"{owner}.{name}" if owner else name

    columns = inspector.get_multi_columns(schema, kind=sqlalchemy.engine.ObjectKind.ANY)
    foreign, primary = inspector.get_multi_foreign_keys(schema), inspector.get_multi_pk_constraint(schema)
    return [
        TableSchema(
            qualified(*key),
            [Column(column["name"], type(column["type"]).__name__.lower().replace("nulltype", "")) for column in found],
            [
                Link(own, qualified(link["referred_schema"], link["referred_table"]), target)
                for link in foreign.get(key, ())
                for own, target in zip(link["constrained_columns"], link["referred_columns"], strict=False)
            ],
            list(primary[key]["constrained_columns"]) if key in primary else [],
        )
        for key, found in columns.items()
    ]


class SQLite(Connection):
    dialect, product = "sqlite", "SQLite"
    _READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._uri = f"{path.absolute().as_uri()}?mode=ro"
        self.engine = sqlalchemy.create_engine("sqlite://", creator=self._open, poolclass=sqlalchemy.NullPool)

    def _open(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._uri, uri=True)
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        return connection

    def fetch(self, sql: str, limit: int, seconds: float, tables: Collection[str] | None) -> Rows:
        def authorize(action: int, table: str | None, _column: str | None, _db: str | None, view: str | None) -> int:
            hidden = (
                action == sqlite3.SQLITE_READ
                and tables is not None
                and not view
                and (table or "").lower() in real - set(tables)
            )
            return sqlite3.SQLITE_OK if action in self._READS and not hidden else sqlite3.SQLITE_DENY

        deadline = time.monotonic() + seconds
        with closing(self._open()) as connection:
            real = {name.lower() for (name,) in connection.execute("SELECT name FROM sqlite_master")} | {
                "sqlite_master"
            }
            # These set themselves up on first use, in a way that the authorizer would take for a write.
            connection.execute("SELECT * FROM json_each('[]'), json_tree('[]')").fetchall()
            connection.set_authorizer(authorize)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            try:
                cursor = connection.execute(sql)
                return [column[0] for column in cursor.description], cursor.fetchmany(limit)
            except sqlite3.OperationalError as error:
                if time.monotonic() > deadline:
                    raise TimeoutError from error
                if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:  # Ctrl-C, swallowed by the progress handler
                    raise KeyboardInterrupt from error
                raise


class _Server(Connection):
    extra = ""

    def __init__(self, url: URL, **connect: Any) -> None:
        super().__init__()
        try:
            self.engine = sqlalchemy.create_engine(
                url, poolclass=sqlalchemy.NullPool, connect_args={"connect_timeout": _CONNECT_SECONDS, **connect}
            )
        except ImportError as error:
            raise UsageError(missing_extra(self.product, self.extra)) from error
        except SQLAlchemyError as error:
            raise UsageError(f"Cannot use the database URL {url}: {error}") from error

    def fetch(self, sql: str, limit: int, seconds: float, tables: Collection[str] | None) -> Rows:
        with self.engine.connect() as connection:
            for statement in self._preamble(connection, seconds, limit):
                connection.exec_driver_sql(statement)
            started = time.monotonic()
            try:
                result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(sql)
                found = list(result.keys()), [tuple(row) for row in result.fetchmany(limit)]
                result.close()
            except SQLAlchemyError as error:
                if time.monotonic() - started >= seconds * 0.95:
                    raise TimeoutError from error
                raise
            return found

    def _preamble(self, connection: sqlalchemy.Connection, seconds: float, limit: int) -> list[str]:
        raise NotImplementedError


class PostgreSQL(_Server):
    dialect, product, extra = "postgres", "PostgreSQL", "postgres"

    def __init__(self, url: URL) -> None:
        super().__init__(url.set(drivername="postgresql+psycopg"))

    def _preamble(self, connection: sqlalchemy.Connection, seconds: float, limit: int) -> list[str]:
        return [
            "SET TRANSACTION READ ONLY",
            "SET LOCAL standard_conforming_strings = on",  # so that the server ends a string where the parser did
            f"SET LOCAL statement_timeout = {max(int(seconds * 1000), 1)}",
        ]

    def _schemas(self, inspector: sqlalchemy.Inspector) -> list[str | None]:
        skipped = ("information_schema", inspector.default_schema_name)
        return [None, *(name for name in inspector.get_schema_names() if name not in skipped)]


class MySQL(_Server):
    dialect, product, extra = "mysql", "MySQL", "mysql"

    def __init__(self, url: URL) -> None:
        super().__init__(url.set(drivername="mysql+pymysql"), init_command="SET SESSION TRANSACTION READ ONLY")

    def _preamble(self, connection: sqlalchemy.Connection, seconds: float, limit: int) -> list[str]:
        mariadb = getattr(connection.dialect, "is_mariadb", False)
        timeout = f"max_statement_time = {seconds}" if mariadb else f"max_execution_time = {int(seconds * 1000)}"
        mode = "REPLACE(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), 'ANSI_QUOTES', '')"
        return [f"SET SESSION {timeout}, sql_select_limit = {limit}, sql_mode = {mode}", "START TRANSACTION READ ONLY"]


class DuckDB(Connection):
    """Through its own client, which can interrupt a query."""

    dialect, product = "duckdb", "DuckDB"

    def __init__(self, path: Path) -> None:
        super().__init__()
        try:
            import duckdb
        except ImportError as error:
            raise UsageError(missing_extra("DuckDB", "duckdb")) from error
        off = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
        config: dict[str, Any] = {**dict.fromkeys(off, False), "lock_configuration": True}
        self._open: Callable[[], Any] = lambda: duckdb.connect(str(path), read_only=True, config=config)
        self._interrupted = duckdb.InterruptException

    def fetch(self, sql: str, limit: int, seconds: float, tables: Collection[str] | None) -> Rows:
        with closing(self._open()) as connection:
            timer = threading.Timer(seconds, connection.interrupt)
            timer.start()
            try:
                cursor = connection.execute(sql)
                return [column[0] for column in cursor.description], cursor.fetchmany(limit)
            except self._interrupted as error:
                raise TimeoutError from error
            finally:
                timer.cancel()

    def tables(self) -> list[TableSchema]:
        name = "CASE schema_name WHEN 'main' THEN table_name ELSE schema_name || '.' || table_name END"
        found: dict[str, TableSchema] = {}
        with closing(self._open()) as connection:
            listing = f"SELECT {name}, column_name, data_type FROM duckdb_columns() WHERE NOT internal"
            for table, column, kind in connection.execute(listing).fetchall():
                found.setdefault(table, TableSchema(table, [])).columns.append(Column(column, kind.lower()))
            listing = (
                f"SELECT {name}, constraint_column_names[1], referenced_table, referenced_column_names[1] "
                "FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'"
            )
            for table, *link in connection.execute(listing).fetchall():
                found[table].links.append(Link(*link))
        return list(found.values())


def open_file(path: Path) -> Connection:
    with path.open("rb") as file:
        head = file.read(16)
    if head.startswith(b"SQLite format 3"):
        return SQLite(path)
    if head[8:12] == b"DUCK":
        return DuckDB(path)
    raise ToolError(f"{path.name} is not a SQLite or DuckDB database, nor a CSV, TSV or xlsx file")
