"""Opens SQLite and DuckDB files, and runs queries on them in a worker process.

Neither engine can be interrupted inside one function call, such as a huge `printf`, but a process can be ended. This
module imports little, so that a worker starts at once.
"""

import os
import re
import sqlite3
from collections.abc import Collection
from contextlib import closing
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from agentcli.errors import ToolError
from agentcli.processes import begin_step

_MAX_VALUE_BYTES = 10_000_000
_MAX_SENT_CHARACTERS = 10_000
_MOST_THREADS = 8  # each needs its share of the memory
_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def read_only_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share is written as a path that starts with two slashes."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"


def open_sqlite(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(read_only_uri(Path(path).absolute()), uri=True)
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    return connection


def open_duckdb(path: str, scratch: str = "") -> Any:
    """What does not fit its memory goes to the folder `scratch`, and never beside the user's file."""
    import duckdb

    off = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    config: dict[str, Any] = {**dict.fromkeys(off, False), "python_enable_replacements": False}
    config |= {"memory_limit": "1GB", "temp_directory": scratch, "max_temp_directory_size": "10GB"}
    config["threads"] = min(os.cpu_count() or 1, _MOST_THREADS)
    return duckdb.connect(path, read_only=True, config=config | {"lock_configuration": True})


def _hidden_tables(connection: sqlite3.Connection, tables: Collection[str]) -> set[str]:
    """A full-text or R-tree table reads its own tables, and the one that holds its content."""
    listed = connection.execute("SELECT lower(name), lower(sql), type = 'table' AND rootpage = 0 FROM sqlite_master")
    names, own = {"sqlite_master", "sqlite_schema"}, list[str]()
    for name, definition, is_virtual in listed:
        names.add(name)
        if is_virtual and name in tables:
            own += [f"{re.escape(name)}_.*", *re.findall(r"content\s*=\s*\W?(\w+)", definition)]
    return {name for name in names - set(tables) if not re.fullmatch("|".join(own), name)}


def _fetch_sqlite(path: str, sql: str, limit: int, tables: Collection[str] | None) -> tuple[list[str], list[Any]]:
    def authorize(action: int, name: str | None, _column: str | None, _db: str | None, view: str | None) -> int:
        is_hidden = action == sqlite3.SQLITE_READ and not view and (name or "").lower() in hidden
        is_read = action in _READS or (action == sqlite3.SQLITE_PRAGMA and name == "data_version")
        return sqlite3.SQLITE_OK if is_read and not is_hidden else sqlite3.SQLITE_DENY

    with closing(open_sqlite(path)) as connection:
        hidden = _hidden_tables(connection, tables) if tables is not None else set()
        # Virtual tables set themselves up on first use, in a way that the authorizer would take for a write.
        virtual = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage = 0").fetchall()
        for source in ("json_each('[]')", "json_tree('[]')", *(quote(name) for (name,) in virtual)):
            try:
                connection.execute(f"SELECT * FROM {source} LIMIT 0")
            except sqlite3.Error:
                continue  # its extension is missing, which a query on it will say
        connection.set_authorizer(authorize)
        cursor = connection.execute(sql)
        return [column[0] for column in cursor.description], [_sendable(row) for row in islice(cursor, limit)]


def _fetch_duckdb(path: str, sql: str, limit: int, scratch: str) -> tuple[list[str], list[Any]]:
    with closing(open_duckdb(path, scratch)) as connection:
        result = connection.sql(sql)
        columns = [f"#{number}{_cast_for(str(kind))}" for number, kind in enumerate(result.types, 1)]
        rows = result.project(", ".join(columns)).limit(limit).fetchall()
        return result.columns, [_sendable(row) for row in rows]


def _cast_for(kind: str) -> str:
    if kind.startswith(("DATE", "TIMESTAMP")):  # Python has no infinite date, and the client needs pytz for a time zone
        return "::VARCHAR"
    if kind == "FLOAT":  # widened in binary, 0.1 becomes 0.10000000149011612
        return "::VARCHAR::DOUBLE"
    return ""


def _sendable(row: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(_cut_down, row))


def _cut_down(value: Any) -> Any:
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    return str(value)[:_MAX_SENT_CHARACTERS] if isinstance(value, str | list | dict) else value


def fetch(
    dialect: str, path: str, sql: str, limit: int, tables: Collection[str] | None, scratch: str
) -> tuple[list[str], list[Any]]:
    """A job for a worker."""
    if dialect == "duckdb":
        import duckdb  # noqa: F401  # before the clock starts

    begin_step()
    try:
        if dialect == "duckdb":
            return _fetch_duckdb(path, sql, limit, scratch)
        return _fetch_sqlite(path, sql, limit, tables)
    except Exception as error:
        if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryException":
            raise MemoryError from error
        raise ToolError(str(error) or type(error).__name__) from error
