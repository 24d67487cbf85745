"""Any LangChain tool or toolkit, named by its class."""

from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import Field

from agentcli.config.imports import import_object
from agentcli.errors import UsageError, describe
from agentcli.tools.adapter import Adapted
from agentcli.tools.base import Tool, ToolSettings
from agentcli.tools.context import Resources


class Settings(ToolSettings):
    target: str = Field(alias="class", description="module:Name of a tool, a toolkit, or a function that makes one")
    args: dict[str, Any] = Field(default_factory=dict, description="What it is made with")


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    made = import_object(settings.target, folder)
    try:
        made = made if isinstance(made, BaseTool) else made(**settings.args)
        if hasattr(made, "get_tools"):
            made = list(made.get_tools())
    except Exception as error:
        raise UsageError(f"Cannot create {settings.target}: {describe(error)}") from error

    tools = made if isinstance(made, list) else [made]
    if not all(isinstance(tool, BaseTool) for tool in tools):
        raise UsageError(f"{settings.target} is not a LangChain tool")
    return [Adapted.of(tool, resources=resources) for tool in tools]
