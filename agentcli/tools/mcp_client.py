"""A connection to an MCP server, whose tools' results reach LangChain as text. It needs the `mcp` extra."""

import warnings
from pathlib import Path
from typing import Any, TextIO

import httpx2
from fastmcp import Client
from fastmcp.client.transports import ClientTransport, SSETransport, StdioTransport, StreamableHttpTransport
from fastmcp.mcp_config import infer_transport_type_from_url
from langchain_core.tools import BaseTool
from mcp.types import ContentBlock, EmbeddedResource, ResourceLink, TextContent, TextResourceContents

from agentcli.tools.outputs import not_shown

with warnings.catch_warnings():  # that the module is in beta is nothing that a user can act on
    warnings.filterwarnings("ignore", "`langchain.mcp` is in beta")
    from langchain.mcp import as_langchain_tool


class TextClient(Client[ClientTransport]):
    async def connect(self) -> list[BaseTool]:
        """Open the connection, which stays open until `close`, and give the server's tools."""
        await self.__aenter__()  # type: ignore[no-untyped-call]
        return [await as_langchain_tool(tool, self) for tool in await self.list_tools()]

    async def call_tool(self, *arguments: Any, **options: Any) -> Any:
        # LangChain would drop a resource's name, and fail the whole call for one block of audio.
        result = await super().call_tool(*arguments, **options)
        result.content = [TextContent(type="text", text=_text_of(block)) for block in result.content]
        return result


class LastRefusal:
    """Watches the server's replies, because the MCP client's own error does not give their HTTP status."""

    reason = ""

    def http_client(
        self, headers: dict[str, str] | None = None, timeout: httpx2.Timeout | None = None,
        auth: httpx2.Auth | None = None, **_: Any,
    ) -> httpx2.AsyncClient:  # fmt: skip
        timeout = timeout or httpx2.Timeout(30, read=None)  # a call is timed as a whole, by the tool's `timeout`
        return httpx2.AsyncClient(headers=headers, timeout=timeout, auth=auth, event_hooks={"response": [self._note]})

    async def _note(self, response: httpx2.Response) -> None:
        self.reason = f"(HTTP {response.status_code})" if response.is_error else ""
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
