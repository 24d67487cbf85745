"""Databases on a server: PostgreSQL, MySQL and MariaDB."""

import re
import socket
import threading
import time
import warnings
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from typing import Any

import sqlalchemy
from sqlalchemy.engine import URL
from sqlalchemy.exc import SQLAlchemyError

from agentcli.databases.connections.base import Connection, Rows
from agentcli.databases.connections.mysql_functions import BUILT_IN
from agentcli.databases.guard import Calls
from agentcli.databases.schema import Column, Link, TableSchema
from agentcli.errors import UsageError, missing_extra

_CONNECT_SECONDS = 5
_CATALOGUE_SECONDS = 30
_GRACE_SECONDS = 5
"""How long after its time-out a query's reply may still be on its way."""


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
        with self._connected(seconds + _GRACE_SECONDS) as connection:
            started = time.monotonic()
            try:
                return self._query(connection, sql, limit, seconds)
            except SQLAlchemyError as error:
                waited = time.monotonic() - started
                if getattr(error, "connection_invalidated", False) and waited >= seconds:
                    raise ConnectionError(f"the server gave no reply for {waited:.0f} s. Check the network") from error
                if waited >= seconds * 0.95:
                    raise TimeoutError from error
                raise

    def _catalogue(self, sql: str) -> list[tuple[Any, ...]]:
        return self.fetch(sql, 1_000_000, _CATALOGUE_SECONDS, None)[1]

    def _connected(self, seconds: float) -> AbstractContextManager[sqlalchemy.Connection]:
        """A connection that gives up after so long. The server's own limit is never heard of over a dead network."""
        raise NotImplementedError

    def _query(self, connection: sqlalchemy.Connection, sql: str, limit: int, seconds: float) -> Rows:
        raise NotImplementedError


class PostgreSQL(_Server):
    dialect, product, extra = "postgres", "PostgreSQL", "postgres"
    _READABLE = """
        SELECT n.nspname, c.relname, pg_get_viewdef(c.oid) FROM pg_class c
        JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relispopulated AND n.nspname !~ '^(pg_|information_schema$)'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
        AND NOT (c.relispartition AND has_any_column_privilege(pg_partition_root(c.oid), 'SELECT'))"""
    _FUNCTIONS = """
        SELECT DISTINCT lower(proname), provolatile, pronargs - pronargdefaults <= 1,
        pronamespace = 'pg_catalog'::regnamespace OR oid IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
        FROM pg_proc WHERE prorettype NOT IN ('trigger'::regtype, 'tsm_handler'::regtype)"""
    _HARMLESS = re.compile(
        r"random(?:_normal)?|clock_timestamp|timeofday|gen_random_uuid|uuidv[47]|array_(?:sample|shuffle)"
        r"|pg_(?:(?:total_)?relation|table|indexes|database)_size"
    )
    # These change nothing, but run text as SQL, read a table by name, or show the server's own affairs.
    _REVEALING = re.compile(
        r"\w+_to_xml\w*|crosstab\d?|connectby|xpath_table|current_setting"
        r"|pg_(?!typeof|size_pretty|size_bytes|column_size|input_is_valid)\w+"
    )

    def __init__(self, url: URL) -> None:
        super().__init__(url.set(drivername="postgresql+psycopg"))
        sqlalchemy.event.listen(self.engine, "connect", lambda connection, _: _allow_any_date(connection))

    @contextmanager
    def _connected(self, seconds: float) -> Iterator[sqlalchemy.Connection]:
        def hang_up() -> None:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, hang_up)  # libpq has no time-out for reading
        with (
            self.engine.connect() as connection,
            socket.socket(fileno=socket.dup(connection.connection.fileno())) as line,
        ):
            timer.start()
            try:
                yield connection
                connection.rollback()
            finally:
                timer.cancel()

    def _query(self, connection: sqlalchemy.Connection, sql: str, limit: int, seconds: float) -> Rows:
        connection.exec_driver_sql(
            "SET TRANSACTION READ ONLY; "
            "SET LOCAL standard_conforming_strings = on; "  # so that the server ends a string where the parser did
            "SET LOCAL extra_float_digits = 3; "  # a database may be set to round its floats
            f"SET LOCAL statement_timeout = {max(int(seconds * 1000), 1)}"
        )
        # Not a cursor, which gets no parallel plan, and the whole time-out again for each fetch.
        # With a parameter, the server takes only one statement.
        limited = f"SELECT * FROM ({sql.replace('%', '%%')}) AS result LIMIT %s"
        result = connection.exec_driver_sql(limited, (limit,))
        return list(result.keys()), [tuple(row) for row in result]

    def tables(self, only: Collection[str] | None = None) -> list[TableSchema]:
        readable: dict[str, dict[str, str]] = {}
        for schema, name, view in self._catalogue(self._READABLE):
            readable.setdefault(schema, {})[name] = view or ""
        # An extension's column type is unknown to SQLAlchemy, which warns of it.
        with self._connected(4 * _CATALOGUE_SECONDS) as connection, warnings.catch_warnings(action="ignore"):
            inspector = sqlalchemy.inspect(connection)
            default = inspector.default_schema_name
            self.prefixes = [f"{default}.".lower()]
            schemas = sorted(readable, key=lambda schema: (schema != default, schema))
            return [table for schema in schemas for table in _reflect(inspector, schema, readable[schema])]

    @cached_property
    def _functions(self) -> list[tuple[Any, ...]]:
        return self._catalogue(self._FUNCTIONS)

    def unsafe_calls(self, calls: Calls, hides_tables: bool) -> set[str]:
        """Only a volatile function may act. A user's stable one may read any table."""
        return {
            name
            for name, volatility, takes_one, is_built_in in self._functions
            # PostgreSQL reads `x.f` as `f(x)`, which no parser can tell from a column.
            if name in calls.named or (takes_one and name in calls.fields)
            if not (is_built_in and self._HARMLESS.fullmatch(name))
            if volatility == "v"
            or self._REVEALING.fullmatch(name)
            or (hides_tables and volatility == "s" and not is_built_in)
        }


def _allow_any_date(connection: Any) -> None:
    """`infinity` and years before the era have no Python date, so they come as the server writes them."""
    import psycopg

    for name in ("date", "timestamp", "timestamptz", "time", "interval"):
        strict = connection.adapters.get_loader(connection.adapters.types[name].oid, psycopg.pq.Format.TEXT)

        class Loader(psycopg.adapt.Loader):
            strict_type = strict

            def __init__(self, oid: int, context: Any = None) -> None:
                super().__init__(oid, context)
                self._strict = self.strict_type(oid, context)

            def load(self, data: Any) -> Any:
                try:
                    return self._strict.load(data)
                except psycopg.DataError:
                    return bytes(data).decode()

        connection.adapters.register_loader(name, Loader)


def _reflect(inspector: sqlalchemy.Inspector, schema: str, definitions: dict[str, str]) -> list[TableSchema]:
    """`definitions` has the tables to describe, with the SQL of those that are views."""

    def qualified(owner: str | None, name: str) -> str:
        return f"{owner}.{name}" if owner and owner != inspector.default_schema_name else name

    names = list(definitions)
    columns = inspector.get_multi_columns(schema, names, kind=sqlalchemy.engine.ObjectKind.ANY)
    foreign, primary = inspector.get_multi_foreign_keys(schema, names), inspector.get_multi_pk_constraint(schema, names)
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
            definition=definitions[key[1]],
        )
        for key, found in columns.items()
    ]


class MySQL(_Server):
    dialect, product, extra = "mysql", "MySQL", "mysql"
    # The server must end a string where the parser did. All but the first two turn ANSI_QUOTES on again.
    _OTHER_QUOTING = ("NO_BACKSLASH_ESCAPES", "ANSI_QUOTES", "ANSI", "DB2", "MAXDB", "MSSQL", "ORACLE", "POSTGRESQL")

    def __init__(self, url: URL) -> None:
        super().__init__(url.set(drivername="mysql+pymysql"), init_command="SET SESSION TRANSACTION READ ONLY")
        self._patience = threading.local()
        sqlalchemy.event.listen(self.engine, "do_connect", self._limit_waits)

    def _limit_waits(self, dialect: object, record: object, arguments: object, options: dict[str, Any]) -> None:
        options["read_timeout"] = options["write_timeout"] = self._patience.seconds

    def _connected(self, seconds: float) -> sqlalchemy.Connection:
        self._patience.seconds = seconds
        return self.engine.connect()

    def _query(self, connection: sqlalchemy.Connection, sql: str, limit: int, seconds: float) -> Rows:
        mariadb = getattr(connection.dialect, "is_mariadb", False)
        timeout = f"max_statement_time = {seconds}" if mariadb else f"max_execution_time = {int(seconds * 1000)}"
        modes = connection.exec_driver_sql("SELECT @@sql_mode").scalar_one().split(",")
        kept = ",".join(mode for mode in modes if mode not in self._OTHER_QUOTING)
        connection.exec_driver_sql(f"SET SESSION {timeout}, sql_select_limit = {limit}, sql_mode = %s", (kept,))
        connection.exec_driver_sql("START TRANSACTION READ ONLY")

        with connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(sql) as result:
            return list(result.keys()), [tuple(row) for row in result.fetchmany(limit)]

    def tables(self, only: Collection[str] | None = None) -> list[TableSchema]:
        """From information_schema, which shows an account its own columns and passes over a stale view."""
        self.prefixes = [f"{self.engine.url.database}.".lower()]
        here = "table_schema = database()"
        found: dict[str, TableSchema] = {}
        for table, column, kind, key in self._catalogue(
            "SELECT table_name, column_name, data_type, column_key FROM information_schema.columns "
            f"WHERE {here} AND privileges LIKE '%select%' ORDER BY table_name, ordinal_position"
        ):
            found.setdefault(table, TableSchema(table, [])).columns.append(Column(column, kind))
            if key == "PRI":
                found[table].key.append(column)
        for table, *link in self._catalogue(
            "SELECT table_name, column_name, referenced_table_name, referenced_column_name "
            f"FROM information_schema.key_column_usage WHERE {here} AND referenced_table_schema = database()"
        ):
            if table in found:
                found[table].links.append(Link(*link))
        views = self._catalogue(f"SELECT table_name, view_definition FROM information_schema.views WHERE {here}")
        for view, definition in sorted(views):
            if view in found:
                found[view].definition = definition
            else:
                cause = ValueError("it selects from something that is gone or closed to this account")
                self._leave_out(view, cause, only)
        return list(found.values())

    @cached_property
    def _routines(self) -> set[str]:
        listing = "SELECT lower(routine_name), routine_schema FROM information_schema.routines"
        return {name for name, schema in self._catalogue(listing) if name not in BUILT_IN or schema != "sys"}

    def unsafe_calls(self, calls: Calls, hides_tables: bool) -> set[str]:
        """MySQL does not enforce what a routine declares, so only its built-in functions are allowed."""
        unknown = {name for name in calls.unknown if name not in BUILT_IN and not name.startswith(("json_", "st_"))}
        return unknown | calls.qualified | (calls.named & self._routines)
