import asyncio
import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from agentcli import load_config, load_tools
from tests.support.files import Q3, functions
from tests.support.servers import Reply

MCP_SERVER = '''
from mcp.server.mcpserver import MCPServer

server, seen = MCPServer("depot"), []

@server.tool()
def stock(part: str, shelf: int) -> str:
    """How many of a part are on a shelf."""
    if shelf > 9:
        raise ValueError("no such shelf")
    seen.append(part)
    return f"{part}: 140 left (call {len(seen)})"

server.run()
'''


def test_the_tools_of_a_real_mcp_server_are_used_over_one_connection(agent, model):
    Path("depot.py").write_text(MCP_SERVER)
    calls = [
        Reply(calls=[("stock", {"part": part, "shelf": shelf})])
        for part, shelf in (("bolt", 1), ("nut", 50), ("nut", 2))
    ]
    model.script(*calls, "140 are left.")
    result = agent({"type": "mcp", "command": [sys.executable, "depot.py"]}, type="functions").ask("Stock?")
    assert [step.result.status for step in result.steps] == ["ok", "error", "ok"] and "(call 2)" in result.steps[
        2
    ].result.text
    assert (result.status, result.sources[0].doc) == ("answered", "stock")


def test_an_mcp_server_that_does_not_start_is_named(cli, config):
    outcome = cli(
        "tools", "-c", config({"type": "mcp", "command": [sys.executable, "-c", "raise SystemExit('no licence')"]})
    )
    assert outcome.code == 1 and "Cannot start the MCP server" in outcome.err


def test_a_langchain_community_tool_works(tool):
    Path("note.txt").write_text("hello")
    entry = {"type": "langchain", "class": "langchain_community.tools:ReadFileTool", "args": {"root_dir": "."}}
    assert tool(entry)("note.txt").text == "hello"


def test_a_function_takes_json_pairs_or_values(tool):
    multiply = tool(functions("multiply"))
    assert {multiply(text).text for text in ('{"a": 6, "b": 7}', "a=6, b=7", "6, 7")} == {"42"}


def test_a_misnamed_function_gets_the_nearest_name(cli, config):
    outcome = cli("tools", "-c", config(functions("multipy")))
    assert outcome.code == 2 and "did you mean 'multiply'" in outcome.err and "test.yaml, line" in outcome.err


def test_our_tools_work_unchanged_in_create_agent(model):
    model.script(Reply(calls=[(Q3.stem, {"query": "employees"}), ("calculator", {"expression": "6*7"})]), "Done.")
    tools = load_tools(load_config(docs=[Q3]))
    chat = ChatOpenAI(model="x", base_url=model.url, api_key="none")
    messages = create_agent(chat, tools).invoke({"messages": ["Go"]}, {"recursion_limit": 10})["messages"]
    assert "701 employees" in messages[2].text and messages[3].text == "42"
    assert tools[0].as_retriever().invoke("brake levers")[0].metadata == {"doc": Q3.name, "page": 3}


OWN = '''
def echo(text: str | None, loud: bool = False) -> str:
    """Says it back."""
    return f"<{text}>"

async def count(items: list[str]) -> int:
    """Counts them."""
    return len(items)

def parts(order: int) -> list[str]:
    """An order's part numbers."""
    return ["12", "34"]
'''


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("calculator", "6 * 7", "42"),
        ("echo", "name = 'Kim'", "<name = 'Kim'>"),
        ("echo", '"quoted"', "<quoted>"),
        ("echo", "text", "<text>"),
        ("echo", "123", "<123>"),
        ("count", "bolt", "1"),
        ("count", '["bolt", "nut"]', "2"),
        ("parts", "7", "12\n\n34"),
    ],
)
def test_a_tool_with_one_required_argument_is_invoked_with_a_plain_string(config, name, given, expected):
    Path("own.py").write_text(OWN)
    entry = name if name == "calculator" else {"type": "python", "function": f"own.py:{name}"}
    tool = load_tools(load_config(config(entry)))[0]
    assert tool.invoke(given) == asyncio.run(tool.ainvoke(given)) == expected
