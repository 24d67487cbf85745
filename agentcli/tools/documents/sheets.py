"""Makes tables of the sheets among a documents entry's files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from agentcli.config.paths import find_files
from agentcli.config.places import named_paths
from agentcli.config.settings import Config
from agentcli.config.sheet_suffixes import SHEET_SUFFIXES
from agentcli.documents.formats import DocumentFile, Reader
from agentcli.errors import DocumentError, describe
from agentcli.tools.context import Resources
from agentcli.tools.sheets import SheetTool

_FEW = 4
"""Of more sheets, what was set aside in each is said when it is first queried."""


def is_sheet(path: Path) -> bool:
    """A JSON file is more often a configuration than a table."""
    return path.suffix.lower() in SHEET_SUFFIXES and path.suffix.lower() != ".json"


def row_reader(path: Path, whole: bool) -> Reader:
    from agentcli.databases.sheets.searchable import RowReader

    return RowReader() if whole else RowReader.quick_for(path)


def _given_as_databases(config: Config) -> set[Path]:
    """Such a file keeps its `sql` tool, whose name and `tables` then hold."""
    texts = [
        (text, entry.folder) for entry in config.tools if entry.kind == "sql" for text in named_paths(entry.values)
    ]
    return {path for text, folder in texts for path in find_files(text, folder, SHEET_SUFFIXES).files}


def load_tables(
    files: Sequence[DocumentFile], decimal: Literal[".", ","] | None, day_first: bool | None, resources: Resources
) -> tuple[list[SheetTool], dict[Path, str]]:
    """A tool for each, and the reason for each that cannot be loaded."""
    from agentcli.databases.sheets.columns import Conventions
    from agentcli.tools.sql.sheet import sheet_tool

    tools: list[SheetTool] = []
    failures = {}
    taken = _given_as_databases(resources.config)
    for file in (file for file in files if file.path not in taken):
        resources.activity(f"Reading {file.path.name}")
        try:
            tool = sheet_tool(file, Conventions(decimal, day_first), resources)
        except (DocumentError, OSError) as error:
            failures[file.path] = describe(error)
            continue
        tools.append(tool)
        if len(files) <= _FEW:
            resources.warnings += tool.database.take_warnings()
    return tools, failures
