import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from agentcli import UsageError, load_config
from agentcli.tools.exported import exported
from agentcli.tools.toolbox import Toolbox
from tests.support.servers import act, final

TOKEN = "tulip-4471-lantern"
SERVER = f'''
import socket, sys
from typing import Literal

import uvicorn
from mcp import types
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse

server = MCPServer("depot")

class Line(BaseModel):
    part: str = Field(description="Its catalogue name")
    size: Literal["small", "large"] | None = None

@server.tool()
def order(lines: list[Line]) -> int:
    """Orders parts."""
    return len(lines)

@server.tool()
def report(kind: str) -> types.CallToolResult:
    """Reports on the depot."""
    def text(value):
        return types.TextContent(type="text", text=value)
    notes = types.TextResourceContents(uri="depot://notes", text="Shut on Sunday.")
    plan = types.BlobResourceContents(uri="depot://plan", blob="QUJD", mime_type="application/pdf")
    content, structured = {{
        "blocks": ([text("12"), text("34")], {{"result": [12, 34]}}),
        "structured": ([], {{"bolts": 140}}),
        "both": ([text("Done.")], {{"paid": False}}),
        "token": ([text("Signed in with {TOKEN}.")], None),
        "media": ([
            text("See these."),
            types.ImageContent(type="image", data="QUJD", mime_type="image/png"),
            types.AudioContent(type="audio", data="QUJD", mime_type="audio/wav"),
            types.ResourceLink(type="resource_link", name="Stock list", uri="depot://stock"),
            types.EmbeddedResource(type="resource", resource=notes),
            types.EmbeddedResource(type="resource", resource=plan),
        ], None),
    }}[kind]
    return types.CallToolResult(content=content, structured_content=structured)

if len(sys.argv) == 1:
    server.run()
else:
    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", b"Bearer {TOKEN}") in scope["headers"]
        await (app if allowed else PlainTextResponse("Who are you?", 401))(scope, receive, send)

    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([socket.socket(fileno=int(sys.argv[1]))])
'''


@pytest.fixture(scope="module")
def remote():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        number = listening.fileno()
        with subprocess.Popen([sys.executable, "-c", SERVER, str(number)], pass_fds=[number]) as process:
            yield {"type": "mcp", "url": f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"}
            process.kill()


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_every_part_of_a_result_is_kept_apart_or_named(config, remote, transport):
    local = {"type": "mcp", "command": [sys.executable, "-c", SERVER]}
    entry = local if transport == "stdio" else remote | {"headers": {"Authorization": f"Bearer {TOKEN}"}}
    with Toolbox(load_config(config(entry))) as box:
        report = exported(box.find("report")).invoke
        assert report("blocks") == "12\n\n34"
        assert report("structured") == '{"bolts": 140}'
        assert report("both") == 'Done.\n\n{"paid": false}'
        assert report("media").split("\n\n") == [
            "See these.",
            "[image, image/png: not shown]",
            "[audio, audio/wav: not shown]",
            "[resource, Stock list, depot://stock: not shown]",
            "[resource, depot://notes]\nShut on Sunday.",
            "[resource, depot://plan, application/pdf: not shown]",
        ]


def test_nested_arguments_are_described_and_a_header_stays_out_of_the_trace(agent, model, remote):
    model.script(act("order", '{"lines": [{"part": "bolt"}]}'), act("report", "token"), final("It is ordered."))
    entry = remote | {"headers": {"Authorization": f"Bearer {TOKEN}", "X-Version": 2}}
    result = agent(entry, type="zero-shot").ask("Order a bolt.")
    described = "- part (string, required): Its catalogue name"
    assert described in model.prompt(0) and result.steps[0].result.text == "1"
    assert "Signed in with ***" in result.trace.read_text() and TOKEN not in result.trace.read_text()


def test_a_server_that_refuses_the_headers_says_so(cli, config, remote):
    outcome = cli("tools", "-c", config(remote | {"headers": {"Authorization": "Bearer mistaken"}}))
    assert outcome.code == 1 and "HTTP 401" in outcome.err and "headers" in outcome.err


def test_headers_that_cannot_be_sent_are_refused_without_being_shown(cli, config, remote):
    for entry in (
        remote | {"headers": {"X-Key": f"{TOKEN}\nmore"}},
        {"type": "mcp", "command": "x", "headers": {"X-Key": TOKEN}},
    ):
        outcome = cli("tools", "-c", config(entry))
        assert outcome.code == 2 and "header" in outcome.err and TOKEN not in outcome.err


def test_a_config_that_was_only_found_needs_trust_to_send_headers(remote):
    entry = remote | {"headers": {"command": TOKEN, "Authorization": "Bearer ${DEPOT}"}}
    Path("agentcli.yaml").write_text(yaml.safe_dump({"tools": [entry]}))
    with pytest.raises(UsageError, match=r"send the header Authorization.*environment variable DEPOT") as refusal:
        load_config()
    assert TOKEN not in str(refusal.value)
