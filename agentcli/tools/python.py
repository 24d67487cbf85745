"""A Python function as a tool, with its schema taken from its signature and docstring."""

import inspect
from pathlib import Path
from typing import Any, ClassVar

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import Field

from agentcli.config.imports import import_object
from agentcli.errors import UsageError, describe
from agentcli.text.words import split_identifier
from agentcli.tools.adapter import Adapted
from agentcli.tools.base import Tool, ToolSettings
from agentcli.tools.context import Resources


class Settings(ToolSettings):
    function: str = Field(description="file.py:name or module:name")


class PythonTool(Adapted):
    checks_inputs: ClassVar[bool] = True


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    function = import_object(settings.function, folder)
    if isinstance(function, BaseTool):
        return [PythonTool.of(function, resources=resources)]
    if not callable(function):
        raise UsageError(f"{settings.function} is not a function")
    options: dict[str, Any] = {"coroutine" if inspect.iscoroutinefunction(function) else "func": function}
    if not inspect.getdoc(function):
        options["description"] = split_identifier(settings.function.rpartition(":")[2])
    try:
        inner = StructuredTool.from_function(**options, parse_docstring=True, error_on_invalid_docstring=False)
        return [PythonTool.of(inner, resources=resources)]
    except Exception as error:
        raise UsageError(f"Cannot make a tool of {settings.function}: {describe(error)}") from error
