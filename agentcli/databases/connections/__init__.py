"""Read-only connections, one kind for each database: the second line of defence, behind the parser."""

from pathlib import Path

from agentcli.databases.connections.base import Connection
from agentcli.databases.connections.files import DuckDB, SheetFiles, SQLite
from agentcli.errors import ToolError
from agentcli.storage import utf8_path
from agentcli.text.names import encodable

__all__ = ["Connection", "DuckDB", "SQLite", "SheetFiles", "open_file"]


def open_file(path: Path) -> Connection:
    with path.open("rb") as file:
        head = file.read(16)
    if head.startswith(b"SQLite format 3"):
        return SQLite(path)
    if head[8:12] == b"DUCK":
        if encodable(path.name) != path.name:  # it names its catalogue after the file, even through a link
            raise ToolError(f"DuckDB cannot open {path.name}, because its name is not UTF-8: rename it")
        return DuckDB(utf8_path(path))
    raise ToolError(f"{path.name} is not a SQLite or DuckDB database, nor a CSV, TSV, workbook, JSON or Parquet file")
