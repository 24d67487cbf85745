"""A connection to an MCP server, whose tools' results reach LangChain as text. It needs the `mcp` extra."""

import asyncio
import json
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import httpx2
from fastmcp import Client
from fastmcp.client.transports import ClientTransport, SSETransport, StdioTransport, StreamableHttpTransport
from fastmcp.mcp_config import infer_transport_type_from_url
from langchain_core.tools import BaseTool
from mcp import MCPError
from mcp.types import CONNECTION_CLOSED, ContentBlock, EmbeddedResource, ResourceLink, TextContent, TextResourceContents

from agentcli.errors import ToolError, describe
from agentcli.secrets import redact
from agentcli.text.sentences import shorten
from agentcli.tools.outputs import not_shown

with warnings.catch_warnings():  # that the module is in beta is nothing that a user can act on
    warnings.filterwarnings("ignore", "`langchain.mcp` is in beta")
    from langchain.mcp import as_langchain_tool

_LONGEST_REASON = 12_000


class Connection:
    """One session with a server, and a new one whenever that has expired or the server has stopped."""

    def __init__(self, transport: Callable[[], ClientTransport], refusal: "LastRefusal") -> None:
        self._transport, self._refusal = transport, refusal
        self._client: Client[ClientTransport] | None = None
        self._opening = asyncio.Lock()

    async def tools(self) -> list[BaseTool]:
        client = await self._open()
        tools = [await as_langchain_tool(tool, client) for tool in await client.list_tools()]
        # LangChain's own call drops an error's reason and a resource's name, and fails for one block of audio.
        return [tool.model_copy(update={"coroutine": self._caller(tool.name)}) for tool in tools]

    async def close(self) -> None:
        if self._client:
            await self._drop(self._client)

    def _caller(self, name: str) -> Callable[..., Awaitable[tuple[list[str], dict[str, Any] | None]]]:
        async def call(**arguments: Any) -> tuple[list[str], dict[str, Any] | None]:
            result = await self._call(name, arguments)
            blocks = [_text_of(block) for block in result.content]
            if result.is_error:
                raise ToolError(f"{name} failed: " + shorten("\n\n".join(blocks), _LONGEST_REASON))

            data = result.structured_content
            return blocks, None if data is None else {"structured_content": data}

        return call

    async def _call(self, name: str, arguments: dict[str, Any], may_repeat: bool = True) -> Any:
        """Only a call that the server turned away is repeated. One that was cut off may have done its work."""
        client = await self._open()
        expiries = self._refusal.expiries
        try:
            return await client.call_tool(name, arguments, raise_on_error=False)
        except Exception as error:
            was_cut_off = not isinstance(error, MCPError) or error.code == CONNECTION_CLOSED
            has_expired = not was_cut_off and self._refusal.expiries > expiries
            if was_cut_off or has_expired:
                await self._drop(client)
            if has_expired and may_repeat:
                return await self._call(name, arguments, may_repeat=False)

            reason = f"{_reason_of(error)} {self._refusal.reason}".strip()
            outlook = ". It may have done its work. The next call connects to the server anew" if was_cut_off else ""
            raise ToolError(redact(f"{name} failed: {reason}{outlook}")) from error

    async def _open(self) -> Client[ClientTransport]:
        async with self._opening:
            if self._client and not self._client.is_connected():
                await self._drop(self._client)
            if self._client is None:
                self._client = Client(self._transport())
                await self._client.__aenter__()  # type: ignore[no-untyped-call]
            return self._client

    async def _drop(self, client: Client[ClientTransport]) -> None:
        if self._client is client:
            self._client = None
            with suppress(Exception):  # it says again why it ended
                await client.close()  # type: ignore[no-untyped-call]


def _reason_of(error: Exception) -> str:
    if not isinstance(error, MCPError):
        return describe(error)
    details = "" if error.data in (None, "") else f": {json.dumps(error.data, ensure_ascii=False)}"
    return shorten(f"{error.message}{details}", _LONGEST_REASON)


class LastRefusal:
    """Watches the server's replies, because the MCP client's own error does not give their HTTP status."""

    reason = ""
    expiries = 0
    """How often it has said that the session is no more."""

    def http_client(
        self, headers: dict[str, str] | None = None, timeout: httpx2.Timeout | None = None,
        auth: httpx2.Auth | None = None, **_: Any,
    ) -> httpx2.AsyncClient:  # fmt: skip
        timeout = timeout or httpx2.Timeout(30, read=None)  # a call is timed as a whole, by the tool's `timeout`
        return httpx2.AsyncClient(headers=headers, timeout=timeout, auth=auth, event_hooks={"response": [self._note]})

    async def _note(self, response: httpx2.Response) -> None:
        self.reason = f"(HTTP {response.status_code})" if response.is_error else ""
        request = response.request
        if response.status_code == 404 and request.method == "POST" and "mcp-session-id" in request.headers:
            self.expiries += 1
        if response.status_code in (401, 403):
            self.reason += ". Check the credentials in this tool's `headers`"


def local_server(command: list[str], env: dict[str, str], folder: Path, log: TextIO) -> ClientTransport:
    return StdioTransport(command[0], command[1:], env=env or None, cwd=str(folder), keep_alive=False, log_file=log)


def remote_server(url: str, headers: dict[str, str], refusal: LastRefusal) -> ClientTransport:
    if infer_transport_type_from_url(url) == "sse":
        return SSETransport(url, headers, httpx_client_factory=refusal.http_client)
    return StreamableHttpTransport(url, headers, httpx_client_factory=refusal.http_client)


def _text_of(block: ContentBlock) -> str:
    match block:
        case TextContent():
            return block.text
        case EmbeddedResource(resource=TextResourceContents() as resource):
            return f"[resource, {resource.uri}]\n{resource.text}"
        case EmbeddedResource():
            return not_shown("resource", block.resource.uri, block.resource.mime_type)
        case ResourceLink():
            return not_shown("resource", block.name, block.uri, block.mime_type, block.description)
    return not_shown(block.type, block.mime_type)
