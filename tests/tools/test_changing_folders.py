"""Files that come, change and go while a run is open."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from agentcli import load_config
from agentcli.tools.documents import loading
from agentcli.tools.toolbox import Toolbox
from tests.support.servers import Reply


@pytest.fixture(autouse=True)
def docs(isolated):
    Path("docs").mkdir()
    Path("docs/barn.md").write_text("The barn has a tin roof.")
    Path("docs/shed.md").write_text("The shed has a felt roof.")


def roofs(toolbox):
    return toolbox.find("library").call({"find": "roof"}).consulted


def test_files_that_came_and_went_are_taken_up_and_named(config):
    with Toolbox(load_config(config({"type": "documents", "path": "docs", "confirm": True}, "calculator"))) as toolbox:
        calculator = toolbox.find("calculator")
        Path("docs/mill.md").write_text("The mill has a slate roof.")
        Path("docs/shed.md").unlink()
        assert toolbox.refresh() == ["New among the documents: mill.md.", "No longer among the documents: shed.md."]
        assert roofs(toolbox) == ("barn.md", "mill.md") and toolbox.find("shed") is None
        assert toolbox.find("mill").confirm and toolbox.find("library").confirm
        assert toolbox.find("calculator") is calculator

        tools = list(toolbox.tools)
        assert not toolbox.refresh() and all(new is old for new, old in zip(toolbox.tools, tools, strict=True))


def test_the_next_question_of_a_chat_sees_the_folder_as_it_is(agent, model):
    chat = agent({"type": "documents", "path": "docs"}, type="functions")
    search = Reply(calls=[("library", {"find": "roof"})])
    model.script(search, "Not found: it.", search, "Not found: it.")
    assert chat.ask("Which has a slate roof?").steps[0].result.consulted == ("barn.md", "shed.md")

    Path("docs/mill.md").write_text("The mill has a slate roof.")
    Path("docs/shed.md").unlink()
    asked = len(model.requests)
    assert chat.ask("And now?").steps[0].result.consulted == ("barn.md", "mill.md")
    offered = {tool["function"]["name"] for tool in model.requests[asked]["tools"]}
    assert "mill" in offered and "shed" not in offered
    assert "New among the documents: mill.md" in str(model.requests[asked]["messages"])


def test_a_question_after_every_file_has_gone_says_so(agent, model):
    chat = agent({"type": "documents", "path": "docs"}, type="functions")
    Path("docs").rename("away")
    model.script("Not found: there are no documents.")
    result = chat.ask("What is the barn's roof made of?")
    assert result.status == "not_found" and "No longer among the documents" in result.json["warnings"][0]


def test_an_edit_decides_which_file_a_search_chooses():
    with Toolbox(load_config(docs=["docs"])) as toolbox:
        Path("docs/barn.md").write_text("It holds the zeppelin.")
        toolbox.refresh()
        assert toolbox.find("library").call({"query": "Where is the zeppelin?"}).consulted[0] == "barn.md"


def test_a_file_that_cannot_be_read_is_reported_once_and_read_when_it_is_mended():
    with Toolbox(load_config(docs=["docs"])) as toolbox:
        Path("docs/mill.md").touch()
        toolbox.refresh()
        Path("docs/hut.md").write_text("The hut has no roof.")
        toolbox.refresh()
        assert toolbox.resources.warnings == ["Skipped: mill.md is empty"]
        Path("docs/mill.md").write_text("The mill has a slate roof.")
        toolbox.refresh()
        assert "mill.md" in roofs(toolbox) and not toolbox.resources.library.skipped


@pytest.mark.parametrize("path", ["docs", "docs/*.md", ["docs/barn.md", "docs/shed.md"]])
def test_every_file_may_go_and_come_back(config, path):
    with Toolbox(load_config(config({"type": "documents", "path": path}))) as toolbox:
        Path("docs").rename("away")
        toolbox.refresh()
        assert not toolbox.tools
        Path("away/shed.md").unlink()
        Path("away").rename("docs")
        toolbox.refresh()
        assert [tool.name for tool in toolbox.tools] == ["barn"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_serve_sees_the_folder_as_it_is_at_each_call(mode):
    arguments = ["-m", "agentcli", "serve", "-d", "docs"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def talk():
        async with Client(server, mode=mode) as client:
            Path("docs/mill.md").write_text("The mill has a slate roof.")
            assert "slate" in (await client.call_tool("library", {"find": "roof"})).content[0].text
            assert "mill" in {tool.name for tool in (await client.list_tools()).tools}
            Path("docs/shed.md").unlink()
            assert (await client.call_tool("shed", {"query": "roof"})).is_error

    asyncio.run(talk())


def test_one_question_lists_its_folder_once(cli, config, model, monkeypatch):
    listed, list_folder = [], loading.list_folder
    monkeypatch.setattr(loading, "list_folder", lambda root: listed.append(root.name) or list_folder(root))
    model.script("Final Answer: Hello.")
    cli("ask", "-c", config({"type": "documents", "path": "docs"}), "--verify", "off", "Hello?")
    assert model.requests and listed == ["docs"]
