"""Builds the document tools from their settings."""

from collections.abc import Sequence
from pathlib import Path

from agentcli.text.names import encodable
from agentcli.tools.base import Tool
from agentcli.tools.context import Resources
from agentcli.tools.documents import changes, compare, library, series
from agentcli.tools.documents.document import DocumentTool
from agentcli.tools.documents.loading import DocumentSettings, load_files
from agentcli.tools.sheets import SheetTool

Settings = DocumentSettings


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    indexes, sheets = load_files(settings, folder, resources)
    documents = [
        DocumentTool(
            name=encodable(index.file.path.stem),
            description=f"Searches and reads {index.name}: {index.metadata.description}",
            kind="document", origin=index.file.path, index=index, resources=resources,
        )
        for index in indexes
    ]  # fmt: skip
    return [*documents, *sheets]


def across_documents(resources: Resources, sheets: Sequence[SheetTool]) -> list[Tool]:
    documents = len(resources.library.indexes)
    if documents < 2 and not sheets:
        return []
    tools: list[Tool] = []
    if resources.config.retrieval.compare and documents > 1:
        tools += [
            compare.CompareTool(name="compare", description=compare.DESCRIPTION, kind="compare", resources=resources),
            changes.ChangesTool(name="changes", description=changes.DESCRIPTION, kind="changes", resources=resources),
        ]
    return [
        *tools,
        library.LibraryTool(
            name="library", description=library.DESCRIPTION, kind="library", sheets=sheets, resources=resources
        ),
    ]


def series_tool(resources: Resources) -> Tool | None:
    if not (resources.library.indexes and resources.config.retrieval.compare):
        return None
    return series.SeriesTool(name="table rows", description=series.DESCRIPTION, kind="series", resources=resources)
