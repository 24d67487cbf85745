"""The tools of an MCP server, which is started once and kept for the whole run."""

import asyncio
import logging
import shlex
import tempfile
import threading
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from agentcli.config.settings import WebAddress
from agentcli.errors import AgentError, ToolError, UsageError, describe, missing_extra
from agentcli.tools.adapter import Adapted
from agentcli.tools.base import Tool, ToolSettings
from agentcli.tools.context import Resources


class Settings(ToolSettings):
    command: list[str] | str | None = None
    env: dict[str, str] = Field(default_factory=dict)
    url: WebAddress | None = None
    timeout: float = Field(60, gt=0)

    @model_validator(mode="after")
    def _one_server(self) -> "Settings":
        if bool(self.command) == bool(self.url):
            raise ValueError("an mcp tool takes either command or url")
        return self


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    try:
        from fastmcp.client.transports import StdioTransport
        from langchain.mcp import MCPAdapter
    except ImportError as error:
        raise UsageError(missing_extra("An MCP server", "mcp")) from error
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    resources.closing.callback(loop.call_soon_threadsafe, loop.stop)

    def wait(work: Coroutine[Any, Any, Any]) -> Any:
        future = asyncio.run_coroutine_threadsafe(work, loop)
        try:
            return future.result(settings.timeout)
        except TimeoutError as error:
            raise ToolError(f"The MCP server did not reply within {settings.timeout:g} s") from error
        finally:
            future.cancel()

    command = shlex.split(settings.command) if isinstance(settings.command, str) else settings.command or []
    log = resources.closing.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
    target: Any = settings.url or StdioTransport(
        command[0], command[1:], env=settings.env or None, cwd=str(folder), keep_alive=False, log_file=log
    )

    def disconnect() -> None:
        with suppress(Exception):
            wait(adapter.__aexit__(None, None, None))

    try:
        adapter = MCPAdapter(target)
        wait(adapter.__aenter__())
        resources.closing.callback(disconnect)
        return [Adapted.of(tool, resources=resources, wait=wait) for tool in wait(adapter.list_tools())]
    except Exception as error:
        log.seek(0)
        said = "".join(log.read().splitlines()[-1:])
        server = settings.url or shlex.join(command)
        raise AgentError(f"Cannot start the MCP server {server}: {describe(error)} {said}".strip()) from error
