"""The tools of an MCP server, which is started once and kept for as long as it runs."""

import asyncio
import logging
import queue
import re
import shlex
import sys
import tempfile
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from agentcli.config.settings import WebAddress
from agentcli.errors import AgentError, ToolError, UsageError, describe, missing_extra
from agentcli.secrets import protect, redact
from agentcli.threads import next_item
from agentcli.tools.adapter import Adapted
from agentcli.tools.base import Tool, ToolSettings
from agentcli.tools.context import Resources


class Settings(ToolSettings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: list[str] | str | None = Field(None, description="Starts a server on stdio. Give this or url")
    env: dict[str, str] = Field(default_factory=dict, description="Environment variables for the command")
    url: WebAddress | None = Field(None, description="A running server's address")
    headers: dict[str, str] = Field(default_factory=dict, description="Sent to `url`. Their values are masked")
    timeout: float = Field(60, gt=0, description="Seconds for a call")

    @model_validator(mode="after")
    def _one_server(self) -> "Settings":
        if bool(self.command) == bool(self.url):
            raise ValueError("an mcp tool takes either command or url")
        if self.headers and not self.url:
            raise ValueError("headers are for a server at a url: give a command its secrets in env")
        return self


def build(settings: Settings, folder: Path, resources: Resources) -> list[Tool]:
    try:
        from agentcli.tools.mcp_client import Connection, LastRefusal, local_server, remote_server
    except ImportError as error:
        raise UsageError(missing_extra("An MCP server", "mcp")) from error
    headers = _secret_headers(settings.headers)
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    resources.closing.callback(loop.call_soon_threadsafe, loop.stop)

    def wait(work: Coroutine[Any, Any, Any]) -> Any:
        future = asyncio.run_coroutine_threadsafe(work, loop)
        finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        future.add_done_callback(finished.put)
        try:
            return next_item(finished, settings.timeout).result()
        except queue.Empty as error:
            raise ToolError(f"The MCP server did not reply within {settings.timeout:g} s") from error
        finally:
            future.cancel()

    command = split_command(settings.command) if isinstance(settings.command, str) else settings.command or []
    log = resources.closing.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115

    def disconnect() -> None:
        with suppress(Exception):
            wait(connection.close())

    refusal = LastRefusal()
    if settings.url:
        connection = Connection(partial(remote_server, settings.url, headers, refusal), refusal)
    else:
        connection = Connection(partial(local_server, command, settings.env, folder, log), refusal)
    resources.closing.callback(disconnect)
    try:
        return [Adapted.of(tool, resources=resources, wait=wait) for tool in wait(connection.tools())]
    except Exception as error:
        log.seek(0)
        said = refusal.reason or "".join(log.read().splitlines()[-1:])
        problem = f"Cannot start the MCP server {settings.url or shlex.join(command)}: {describe(error)} {said}"
        raise AgentError(redact(problem.strip())) from error


def split_command(line: str) -> list[str]:
    """As a shell would, but on Windows a backslash or an apostrophe is part of a path."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape, words.quotes = "", '"'
    try:
        return list(words)
    except ValueError as error:
        raise UsageError(f"An MCP server's command cannot be read: {error}. Give it as a list") from error


def _secret_headers(given: dict[str, str]) -> dict[str, str]:
    headers = {name: value.strip() for name, value in given.items()}
    for name, value in headers.items():
        protect(value)
        protect(value.partition(" ")[2])  # a server's error quotes the token without its "Bearer"
        if not re.fullmatch(r"[ -~]*", value):
            raise UsageError(f"The value of the header {name} must be one line of ASCII text")
    return headers
