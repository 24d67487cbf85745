"""Builds the SQL tool from its settings."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from agentcli.config.paths import find_files, resolve
from agentcli.config.sheet_suffixes import SHEET_SUFFIXES
from agentcli.databases import connections
from agentcli.databases.database import Database
from agentcli.databases.describing import describe_database
from agentcli.databases.sheets.cache import Source
from agentcli.databases.sheets.columns import Conventions
from agentcli.errors import UsageError
from agentcli.secrets import protect
from agentcli.text.names import encodable
from agentcli.tools.base import Tool, ToolSettings
from agentcli.tools.context import Resources
from agentcli.tools.credentials import is_password_export
from agentcli.tools.sql.tool import SqlTool

MAX_ROWS, TIMEOUT = 100, 20


class Settings(ToolSettings):
    url: str | None = Field(None, description="A database's URL. Give this or path")
    path: str | list[str] | None = Field(
        None, description="A database file, or a list, folder or glob of sheets, which can then be joined"
    )
    tables: list[str] | None = Field(None, description="The only tables that can be seen")
    max_rows: int = Field(
        MAX_ROWS, ge=1, le=100_000, description="Rows that the model sees. If it is set, it limits exports too"
    )
    timeout: float = Field(TIMEOUT, gt=0, description="Seconds for a query")
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark of its sheets, where they are in doubt"
    )
    day_first: bool | None = Field(None, description="Whether 01/02/2024 in its sheets is in February")

    @model_validator(mode="after")
    def _one_source(self) -> "Settings":
        if bool(self.url) == bool(self.path):
            raise ValueError("a sql tool takes either url or path")
        return self


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    connection, label, origin = _connect(settings, folder, resources.warnings)
    keeps_rest = "max_rows" not in settings.model_fields_set  # a limit that the user set holds for exports too
    database = Database(connection, label, settings.tables, settings.max_rows, settings.timeout, keeps_rest)
    description = describe_database(database)
    # Files that are given together share a database, and so its warnings.
    resources.warnings += [warning for warning in database.take_warnings() if warning not in resources.warnings]
    name = encodable(origin.stem) if origin and settings.path else "sql"
    return [SqlTool(name=name, description=description, origin=origin, database=database, resources=resources)]


def _connect(settings: Settings, folder: Path, warnings: list[str]) -> tuple[connections.Connection, str, Path | None]:
    if not settings.url:
        given = [settings.path] if isinstance(settings.path, str) else settings.path or []
        return _open_files(given, settings, folder, warnings)
    # SQLAlchemy is slow to import, and files do without it.
    from sqlalchemy.engine import make_url
    from sqlalchemy.exc import ArgumentError

    from agentcli.databases.connections.servers import MySQL, PostgreSQL

    try:
        url = make_url(settings.url)
    except (ArgumentError, ValueError) as error:
        raise UsageError("The database URL is malformed: write it as postgresql://USER:PASSWORD@HOST/NAME") from error
    protect(url.password)
    backend = url.get_backend_name().lower()
    if backend in ("postgresql", "postgres", "mysql", "mariadb"):
        server = PostgreSQL if backend.startswith("postgres") else MySQL
        return server(url), url.render_as_string(), None
    if backend not in ("sqlite", "duckdb"):
        raise UsageError(f"'{backend}' databases are not supported: use SQLite, PostgreSQL, MySQL, MariaDB or DuckDB")
    if not url.database:
        raise UsageError(f"The database URL names no file: write it as {backend}:///PATH")
    return _open_files([url.database], settings, folder, warnings)


def _find(text: str, folder: Path, warnings: list[str]) -> list[Path]:
    listing, place = find_files(text, folder, SHEET_SUFFIXES), resolve(text, folder)
    exports = [path for path in listing.files if is_password_export(path)] if place.is_dir() else []
    files = [path for path in listing.files if path not in exports]

    left_out = {"links that lead out of the folder": listing.outside, "files of passwords or keys": exports}
    skipped = [
        f"In {text}, {what} were skipped: {', '.join(encodable(path.name) for path in paths)}"
        for what, paths in left_out.items()
        if paths
    ]
    if skipped and not files:
        raise UsageError(f"{'. '.join(skipped)}. There is no other file: to read one, name it")
    warnings += skipped
    return files or [place]


def _open_files(
    given: list[str], settings: Settings, folder: Path, warnings: list[str]
) -> tuple[connections.Connection, str, Path]:
    paths = tuple(dict.fromkeys(path for text in given for path in _find(text, folder, warnings)))
    for path in paths:
        if path.is_dir():
            raise UsageError(f"The folder {path} holds no CSV, TSV, workbook, JSON or Parquet file")
        if not path.is_file():
            raise UsageError(f"The database file {path} does not exist")
    if all(path.suffix.lower() in SHEET_SUFFIXES for path in paths):
        source = Source(
            paths,
            Conventions(settings.decimal, settings.day_first),
            optional=frozenset(paths) - {resolve(text, folder) for text in given},
            wanted=frozenset(name.lower() for name in settings.tables or ()),
        )
        return connections.SheetFiles(source), encodable(paths[0].name), paths[0]
    if len(paths) > 1:
        raise UsageError("A sql tool takes one database file, or any number of CSV, workbook, JSON and Parquet files")
    return connections.open_file(paths[0]), encodable(paths[0].name), paths[0]
