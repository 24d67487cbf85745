"""Builds the SQL tool from its settings."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator
from sqlalchemy.engine import make_url
from sqlalchemy.exc import ArgumentError

from agentcli.config.paths import find_files, resolve
from agentcli.databases import connections, sheets
from agentcli.databases.database import Database
from agentcli.databases.values import Conventions
from agentcli.errors import UsageError
from agentcli.secrets import protect
from agentcli.tools.base import Tool, ToolSettings
from agentcli.tools.context import Resources
from agentcli.tools.sql.tool import SqlTool, describe_database


class Settings(ToolSettings):
    url: str | None = None
    path: str | list[str] | None = Field(None, description="A database file, or CSV, TSV and xlsx files")
    tables: list[str] | None = Field(None, description="The only tables that can be seen")
    max_rows: int = Field(100, ge=1, le=100_000)
    timeout: float = Field(20, gt=0)
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None

    @model_validator(mode="after")
    def _one_source(self) -> "Settings":
        if bool(self.url) == bool(self.path):
            raise ValueError("a sql tool takes either url or path")
        return self


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    connection, label, origin = _connect(settings, folder)
    database = Database(connection, label, settings.tables, settings.max_rows, settings.timeout)
    description = describe_database(database)
    name = origin.stem if origin and settings.path else "sql"
    return [SqlTool(name=name, description=description, origin=origin, database=database, resources=resources)]


def _connect(settings: Settings, folder: Path) -> tuple[connections.Connection, str, Path | None]:
    given = [settings.path] if isinstance(settings.path, str) else settings.path or []
    paths = [path for text in given for path in find_files(text, folder, sheets.SUFFIXES) or [resolve(text, folder)]]
    if settings.url:
        try:
            url = make_url(settings.url)
        except (ArgumentError, ValueError) as error:
            raise UsageError(
                "The database URL is malformed: write it as postgresql://USER:PASSWORD@HOST/NAME"
            ) from error
        protect(url.password)
        backend = url.get_backend_name().lower()
        if backend in ("postgresql", "postgres", "mysql", "mariadb"):
            server = connections.PostgreSQL if backend.startswith("postgres") else connections.MySQL
            return server(url), url.render_as_string(), None
        if backend not in ("sqlite", "duckdb"):
            raise UsageError(
                f"'{backend}' databases are not supported: use SQLite, PostgreSQL, MySQL, MariaDB or DuckDB"
            )
        paths = [resolve(url.database or "", folder)]
    for path in paths:
        if not path.is_file():
            raise UsageError(f"The database file {path} does not exist")
    if all(path.suffix.lower() in sheets.SUFFIXES for path in paths):
        loaded = sheets.load_sheets(paths, Conventions(settings.decimal, settings.day_first))
        return connections.SQLite(loaded), paths[0].name, paths[0]
    if len(paths) > 1:
        raise UsageError("A sql tool takes one database file, or any number of CSV, TSV and xlsx files")
    return connections.open_file(paths[0]), paths[0].name, paths[0]
