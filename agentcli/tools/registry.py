"""The tool types. Each names a module that has `Settings` and `build(settings, folder, resources)`."""

from importlib import import_module
from types import ModuleType

from agentcli.config.settings import ToolEntry, checked, nearest
from agentcli.errors import UsageError
from agentcli.tools.base import Tool, ToolSettings
from agentcli.tools.context import Resources
from agentcli.tools.sheets import SheetTool

TOOL_TYPES = {
    "document": "agentcli.tools.documents.build",
    "documents": "agentcli.tools.documents.build",
    "collection": "agentcli.tools.documents.collection",
    "wikipedia": "agentcli.tools.wikipedia.tool",
    "calculator": "agentcli.tools.calculator",
    "sql": "agentcli.tools.sql.build",
    "llm": "agentcli.tools.llm",
    "python": "agentcli.tools.python",
    "langchain": "agentcli.tools.langchain",
    "mcp": "agentcli.tools.mcp",
}


def tool_module(kind: str) -> ModuleType:
    return import_module(TOOL_TYPES[kind])


def settings_of(entry: ToolEntry) -> ToolSettings:
    kind = entry.kind
    if kind not in TOOL_TYPES:
        problem = f"unknown tool type '{kind}'" if kind else f"a tool needs a 'type', and has {', '.join(entry.values)}"
        raise UsageError(f"{where(entry)}{problem}: {nearest(kind, TOOL_TYPES)}")
    settings: ToolSettings = checked(tool_module(kind).Settings, entry.values | {"type": kind}, entry.file, entry.place)
    return settings


def where(entry: ToolEntry) -> str:
    return f"{entry.file.where(entry.place)}: " if entry.file else ""


def build_entry(entry: ToolEntry, resources: Resources) -> list[Tool]:
    kind, settings = entry.kind, settings_of(entry)
    try:
        tools: list[Tool] = tool_module(kind).build(settings, entry.folder, resources)
    except UsageError as error:
        raise UsageError(f"{where(entry)}{error}") from error
    # A sheet that comes to lie beside an entry's one document does not take its name away.
    leading = [tool for tool in tools if not isinstance(tool, SheetTool)] or tools
    for tool in tools:
        is_alone = len(leading) == 1 and tool is leading[0]
        tool.kind = tool.kind or kind
        tool.confirm, tool.return_direct = settings.confirm, settings.return_direct or tool.return_direct
        if settings.name:
            tool.name = settings.name if is_alone else f"{settings.name}_{tool.name}"
        if settings.description:
            tool.description = settings.description if is_alone else f"{settings.description} {tool.description}"
    return tools
