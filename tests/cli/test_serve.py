import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

from agentcli import load_config
from agentcli.agents.offers import offers_of
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Listener
from agentcli.trace.file import find_trace, read_trace
from agentcli.trace.task import tasks_of
from tests.support.files import Q3, database
from tests.support.servers import act, final

OWN_TOOLS = '''
import os, pathlib
print("noise on import")

def noisy(text: str) -> str:
    """Prints."""
    print("noise from print")
    os.system("echo noise from a child")
    return "https://example.com/feed?token=hunter2-hunter2"

def erase(text: str) -> str:
    """Erases."""
    pathlib.Path("erased").touch()
    return "Erased."
'''


@pytest.fixture
def served(config):
    Path("own.py").write_text(OWN_TOOLS)
    Path("salaries.md").write_text("The chief's salary is a zebra.")
    Path("ask.md").write_text("# Leave\n\nStaff get 28 days of leave.")
    shop = database("shop.db", "CREATE TABLE pets (name, age); INSERT INTO pets VALUES ('Rex', 7)")
    return config(
        {"type": "documents", "path": str(Q3)},
        {"type": "document", "path": "ask.md"},
        {"type": "document", "path": "salaries.md", "confirm": True},
        {"type": "sql", "path": str(shop)},
        {"type": "python", "function": "own.py:noisy"},
        {"type": "python", "function": "own.py:erase", "confirm": True},
    )


def test_the_official_client_gets_the_tools_and_ask_but_nothing_that_needs_confirming(served, model):
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "agentcli", "serve", "-c", served], env=dict(os.environ)
    )
    progress = []
    reached, released, replied = threading.Event(), threading.Event(), threading.Event()

    def stalls(request):
        reached.set()
        released.wait(30)
        replied.set()
        return act("shop", "SELECT 2")

    async def note(done, total, message):
        progress.append(message)

    async def talk():
        async with Client(server) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert set(tools) == {"ask", "extract", "ask_2", Q3.stem, "shop", "noisy", "library", "compare", "changes"}
            assert tools["shop"].annotations.read_only_hint and not tools["noisy"].annotations

            cell, rows, hidden = await asyncio.gather(
                client.call_tool(Q3.stem, {"query": "total revenue in Q3 2024"}),
                client.call_tool("shop", {"query": "SELECT * FROM pets"}),
                client.call_tool("library", {"find": "zebra"}),
            )
            assert "$60,320 thousand" in cell.content[0].text and cell.structured_content["sources"][0]["page"] == 2
            assert rows.structured_content["rows"] == [["Rex", 7]] and "occurs 0 times" in hidden.content[0].text

            for name, arguments, cause in (
                ("shop", {"query": "DROP TABLE pets"}, "read-only"),
                ("ask", {"question": " "}, "question"),
                (Q3.stem, {"pages": "99"}, "no page 99"),
            ):
                refused = await client.call_tool(name, arguments)
                assert refused.is_error and cause in refused.content[0].text
            with pytest.raises(MCPError, match="no tool 'erase'"):
                await client.call_tool("erase", {"text": "all"})
            with pytest.raises(MCPError, match="Invalid cursor"):
                await client.list_tools(cursor="page-2")

            model.script(act("erase", "all"), act("ask", "leave"), final("Staff get 28 days of leave [1]."))
            answer = await client.call_tool("ask", {"question": "How much leave?"}, progress_callback=note)
            data = answer.structured_content
            assert data == json.loads(answer.content[0].text) and Path(data["trace"]).is_file()
            assert (data["status"], data["claims"][0]["status"]) == ("answered", "sourced")
            assert data["sources"][data["claims"][0]["sources"][0]]["doc"] == "ask.md"

            model.script(final("Not found: nothing says."))
            other = await client.call_tool("ask", {"question": "Who founded it?"})
            assert other.structured_content["status"] == "not_found" and "How much leave" not in model.prompt()

            model.script(stalls)
            stalled = asyncio.create_task(client.call_tool("ask", {"question": "Go on for ever"}))
            await asyncio.to_thread(reached.wait, 30)
            stalled.cancel()
            await asyncio.wait([stalled])
            assert not (await client.call_tool("shop", {"query": "SELECT 1"})).is_error
            assert not replied.is_set()  # the next call did not wait for the model
            released.set()
            assert tasks_of(read_trace(find_trace("last")).events)[-1].answer.status == "interrupted"

            model.script(lambda request: {"quote": "Staff get 28 days of leave.", "value": "28 days"})
            table = await client.call_tool("extract", {"questions": {"leave": "How much leave do staff get?"}})
            values = {row["doc"]: row["cells"]["leave"]["value"] for row in table.structured_content["rows"]}
            assert values == {"ask.md": "28 days", Q3.name: None}

    asyncio.run(talk())
    assert progress and not Path("erased").exists()


def test_stdout_has_only_messages_with_secrets_masked_and_the_server_ends_with_its_input(served, spawn):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    server, replies = spawn("serve", "-c", served, stdin=subprocess.PIPE), []
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "noisy", "arguments": {"text": "go"}}},
    ):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        if "id" in message:
            replies.append(server.stdout.readline())
    out, err = server.communicate(timeout=60)
    assert [json.loads(reply)["id"] for reply in replies] == [1, 2] and (out, server.returncode) == ("", 0)
    assert "token=***" in replies[1] and "hunter2" not in replies[1]
    assert err.count("noise") == 3 and "salaries.md, own.py:erase" in err


def test_many_documents_share_one_tool():
    for number in range(40):
        Path(f"note{number}.md").write_text(f"The code of door {number} is {number + 500}.")
    with Toolbox(load_config(docs=["*.md"])) as toolbox:
        offers = {offer.name: offer for offer in offers_of(toolbox)}
        assert len(offers) < 8
        assert "537" in offers["document"].run({"doc": "note37.md", "pages": "1"}, Listener()).text


def test_a_long_table_says_how_to_go_on(config, model):
    line = "The rent is $40" + ", come rain or shine" * 14 + "."
    for number in range(12):
        Path(f"lease{number}.md").write_text(f"# Lease {number}\n\n{line}")
    model.script({"answers": [{"question": n, "quotes": [line], "value": "$40"} for n in range(1, 13)]})
    with Toolbox(load_config(config({"type": "documents", "path": "*.md"}))) as toolbox:
        run = next(offer.run for offer in offers_of(toolbox) if offer.name == "extract")
        first = run({"questions": {f"rent {n}": "What is the rent?" for n in range(12)}}, Listener()).data
        rest = run(first["more"], Listener()).data
    assert len({row["doc"] for row in first["rows"] + rest["rows"]}) == 12 and rest["more"] is None


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    refused = cli("serve")
    assert refused.code == 2 and "'mcp' extra" in refused.err and not refused.out


def test_a_served_question_shares_no_open_article_with_other_calls(config, model):
    articles = {"Otter": "Otters swim. They eat crabs.", "Heron": "Herons wade. They eat frogs."}
    Path("a.jsonl").write_text("\n".join(json.dumps({"title": name, "text": text}) for name, text in articles.items()))
    name = config({"type": "wikipedia", "path": "a.jsonl"}, agent={"type": "zero-shot", "verify": "off"})
    with Toolbox(load_config(name)) as toolbox:
        offers = {offer.name: offer.run for offer in offers_of(toolbox)}
        offers["wikipedia"]({"query": "Otter"}, Listener())

        model.script(act("wikipedia", "Lookup[eat]"), act("wikipedia", "Heron"), final("Frogs."))
        offers["ask"]({"question": "What do herons eat?"}, Listener())
        assert "No article is open" in model.prompt(1) and "frogs" in model.prompt(2)
        assert "crabs" in offers["wikipedia"]({"query": "Lookup[eat]"}, Listener()).text
