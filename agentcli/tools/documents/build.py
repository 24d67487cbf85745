"""Builds the document tools from their settings."""

from pathlib import Path

from agentcli.tools.base import Tool
from agentcli.tools.context import Resources
from agentcli.tools.documents.changes import ChangesTool
from agentcli.tools.documents.compare import CompareTool
from agentcli.tools.documents.document import DocumentTool
from agentcli.tools.documents.loading import DocumentSettings, load_documents

Settings = DocumentSettings


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    indexes = load_documents(settings, folder, resources)
    return [
        DocumentTool(
            name=index.file.path.stem, description=f"Searches {index.name}: {index.metadata.description}",
            kind="document", origin=index.file.path, index=index, resources=resources,
        )
        for index in indexes
    ]  # fmt: skip


def across_documents(resources: Resources) -> list[Tool]:
    if len(resources.library.indexes) < 2 or not resources.config.retrieval.compare:
        return []
    compare = (
        "Asks every relevant document one question and sets the answers side by side in time order, with differences "
        "and growth. Use it for trends, comparisons, or when unsure which document to read. Input: the question."
    )
    changes = (
        "Lists what was added, removed or reworded in a section between versions of a document. "
        "Input: the section's name, and the periods if not all."
    )
    return [
        CompareTool(name="compare", description=compare, kind="compare", resources=resources),
        ChangesTool(name="changes", description=changes, kind="changes", resources=resources),
    ]
