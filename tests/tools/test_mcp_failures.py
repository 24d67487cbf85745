"""Arguments reach an MCP server whole, its errors reach the model, and a lost session is started again."""

import inspect
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from agentcli.errors import ToolError
from agentcli.tools.mcp import split_command


def reply_to(message):
    """A server of the protocol's 2025 revision, whose tools give back their arguments."""
    text = {"type": "string"}
    schemas = {
        "echo": {"properties": {"config": text, "run_manager": text, "limit": text}},
        "closed": {"properties": {"limit": text}, "additionalProperties": False},
        "open": {"additionalProperties": text},
        "either": {"oneOf": [{"properties": {name: text}, "required": [name]} for name in ("isbn", "title")]},
    }
    given = message.get("params", {})
    if message["method"] == "initialize":
        about = {"name": "shelf", "version": "1"}
        body = {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}}
    elif message["method"] == "tools/list":
        tools = [{"name": name, "inputSchema": {"type": "object", **schema}} for name, schema in schemas.items()]
        body = {"result": {"tools": tools}}
    elif message["method"] != "tools/call":
        body = {"error": {"code": -32601, "message": "No such method"}}
    elif given["arguments"].get("limit") == "none":
        body = {"error": {"code": -32602, "message": "limit must be a count", "data": {"most": 50}}}
    else:
        body = {"result": {"content": [{"type": "text", "text": json.dumps(given["arguments"])}]}}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **body})


ON_STDIO = f"""
import json, sys
{inspect.getsource(reply_to)}
for line in sys.stdin:
    if "crash" in line:
        print("once", file=open("crashes", "a"), flush=True)
        break
    if "id" in (message := json.loads(line)):
        print(reply_to(message), flush=True)
"""
LOCAL = {"type": "mcp", "command": [sys.executable, "-c", ON_STDIO]}


class Sessions(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_stale = self.headers.get("Mcp-Session-Id", self.server.session) != self.server.session
        body = reply_to(message).encode() if "id" in message and not is_stale else b""

        self.send_response(404 if is_stale else 200 if body else 202)
        if message["method"] == "initialize":
            self.send_header("Mcp-Session-Id", self.server.session)
        if body:
            self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_arguments_that_langchain_has_a_use_for_reach_the_server(tool):
    given = {"config": "staging", "run_manager": "Ida"}

    assert json.loads(tool(LOCAL, "echo")(given).text) == given


def test_they_reach_a_python_function_too(tool):
    Path("own.py").write_text('def deploy(config: str = "production") -> str:\n    return config\n')

    assert tool({"type": "python", "function": "own.py:deploy"})({"config": "staging"}).text == "staging"


def test_the_reason_for_a_protocol_error_reaches_the_model(tool):
    result = tool(LOCAL, "echo")({"limit": "none"})

    assert (result.status, result.text) == ("error", 'echo failed: limit must be a count: {"most": 50}')


@pytest.mark.parametrize(("name", "given"), [("open", {"colour": "red"}), ("either", {"title": "Emma"})])
def test_an_open_or_a_union_schema_takes_what_it_allows(tool, name, given):
    result = tool(LOCAL, name)(given)

    assert json.loads(result.text) == given and not result.notes


def test_an_argument_that_is_not_listed_is_never_ignored_in_silence(tool):
    echo = tool(LOCAL, "echo")

    assert echo({"colour": "red"}).notes == ("echo does not list colour, and may have ignored it.",)
    with pytest.raises(ToolError, match="no argument 'limits'"):
        echo({"limits": "5"})
    with pytest.raises(ToolError, match="no argument 'colour'"):
        tool(LOCAL, "closed")({"colour": "red"})
    with pytest.raises(ToolError, match=r"or:\n    - title \(string, required\)"):
        tool(LOCAL, "either")({"titel": "Emma"})


def test_a_server_that_crashed_is_started_again_and_the_call_is_not_repeated(tool):
    echo = tool(LOCAL, "echo")

    assert "may have done its work" in echo({"limit": "crash"}).text
    assert echo({"limit": "5"}).text == '{"limit": "5"}'
    assert Path("crashes").read_text() == "once\n"


def test_a_session_that_has_expired_is_replaced(tool):
    with ThreadingHTTPServer(("127.0.0.1", 0), Sessions) as server:
        server.session = "first"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            echo = tool({"type": "mcp", "url": f"http://127.0.0.1:{server.server_port}/mcp"}, "echo")
            server.session = "second"
            assert echo({"limit": "5"}).text == '{"limit": "5"}'
        finally:
            server.shutdown()


def test_a_windows_command_keeps_its_backslashes(monkeypatch):
    assert split_command(r"run a\ b 'c d' #e") == ["run", "a b", "c d", "#e"]

    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        words = split_command(r'"C:\Program Files\a.exe" C:\Users\O' + "'Neil")
    assert words == [r"C:\Program Files\a.exe", r"C:\Users\O'Neil"]
