"""The tools that a model is offered: in a form that every provider takes, and the same all through a question."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from agentcli import load_config, load_tools
from agentcli.agents.transcript import fit_to_context
from agentcli.agents.workers.functions import USE_TOOL
from agentcli.models.chat import Model, message_tokens
from agentcli.models.request import Request
from agentcli.models.tool_schemas import portable
from tests.support.providers import Anthropic, Gemini, OpenAIChat
from tests.support.servers import Reply, act, final

SHEDS = {"type": "documents", "path": "sheds"}


@pytest.fixture(params=[OpenAIChat, Anthropic, Gemini])
def provider(request, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "test-key-of-no-value")
    with request.param() as server:
        yield server


@pytest.fixture
def llm(provider):
    return {"name": provider.name, "base_url": provider.url}


@pytest.fixture
def sheds():
    Path("sheds").mkdir()
    for number in range(20):
        Path(f"sheds/shed{number}.txt").write_text(f"Shed s{number} stores grain and tools.")
    Path("sheds/hangar.txt").write_text("The zeppelin is kept under copper.")


def test_a_file_whose_name_opens_with_a_digit_is_a_tool_for_every_provider(agent, cli, provider, llm):
    Path("10-K.txt").write_text("The auditor is Marsh and Vale.")
    provider.script(Reply(calls=[("_10-K", {"query": "auditor"})]), "Marsh and Vale [1].")
    result = agent({"type": "document", "path": "10-K.txt"}, llm=llm, verify="off").ask("Who is the auditor?")
    assert (result.steps[0].action.tool, provider.refused) == ("10-K", []) and "Marsh" in result.steps[0].result.text
    assert "Marsh" in cli("call", "-d", "10-K.txt", "10-K", "auditor").out
    assert "_10-K" in [tool.name for tool in load_tools(load_config(docs=["10-K.txt"]))]


def test_an_unlisted_tool_is_reached_with_no_change_to_the_list(agent, provider, llm, sheds):
    steps = [
        ("find_tools", {"query": "zeppelin"}),
        (USE_TOOL, {"tool": "hangar", "input": '{"find": "copper"}'}),
        (USE_TOOL, {"tool": "shed17.txt", "input": "grain"}),
    ]
    provider.script(*(Reply(calls=[step], thinking=f"Next is {step}.") for step in steps), "Copper.")
    chat = agent(SHEDS, llm=llm, verify="off")
    result = chat.ask("What does shed3 store?")

    assert [step.action.tool for step in result.steps] == ["find_tools", "hangar", "shed17"]
    assert "under copper" in result.steps[1].result.text and "s17" in result.steps[2].result.text
    assert (len(provider.requests), provider.refused, chat.tasks[0].warnings) == (4, [], [])
    assert "hangar" not in str(provider.requests[0]["tools"])
    for before, after in pairwise(provider.requests):
        key = "messages" if "messages" in before else "contents"
        assert before["tools"] == after["tools"] and before[key] == after[key][: len(before[key])]


def test_a_text_agents_prompt_only_grows(agent, model, sheds):
    model.script(act("find_tools", "zeppelin"), act("hangar", "copper"), final("Copper."))
    result = agent(SHEDS, verify="off").ask("What does shed3 store?")
    assert "under copper" in result.steps[1].result.text
    assert model.prompt(2).startswith(model.prompt(1)) and model.prompt(1).startswith(model.prompt(0))


def test_a_full_context_changes_earlier_results_only_now_and_then():
    messages, prompts = [HumanMessage("Well?")], []
    for step in range(60):
        messages += [AIMessage("More."), ToolMessage(f"Result {step}. " * 150, tool_call_id=str(step))]
        prompts.append(fit_to_context(messages, 16_000, grows=True))
        assert sum(map(message_tokens, prompts[-1])) <= 16_000 and prompts[-1][-1] == messages[-1]
    changes = sum(before != after[: len(before)] for before, after in pairwise(prompts))
    assert 0 < changes <= 5


def form(kind, **properties):
    return {"type": "object", "properties": {"kind": {"const": kind}, **properties}, "required": ["kind", *properties]}


ODD = {
    "level": {"type": "integer", "enum": [1, 2, 3]},
    "tags": {"type": "array"},
    "rows": {"type": "array", "items": {"type": "array", "items": {"type": ["number", "null"]}}},
    "size": {"oneOf": [{"enum": [0.5, None]}, {"type": ["string", "boolean"]}]},
    "pair": {"type": "array", "items": [{"type": "string"}, {"type": "integer"}]},
    "anything": True,
    "tree": {"$ref": "#/$defs/Tree"},
    "lost": {"$ref": "#/$defs/Tree/properties/branches"},
}
TREE = {"type": "object", "properties": {"branches": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}}


@pytest.mark.parametrize(
    ("schema", "shown"),
    [
        ({"type": "object", "properties": ODD, "$defs": {"Tree": TREE}}, [*ODD, "One of [1, 2, 3]"]),
        ({"type": "object", "properties": ODD}, list(ODD)),
        ({"oneOf": [form("town", town={"type": "string"}), form("point", north=ODD["level"])]}, ["town", "north"]),
        (
            {"type": "object", "allOf": [form("a", first=ODD["tags"]), form("a", second=ODD["size"])]},
            ["first", "second"],
        ),
    ],
)
def test_any_schema_reaches_every_provider_with_all_its_arguments(config, provider, llm, schema, shown):
    provider.script("Yes.")
    tool = {"type": "function", "function": {"name": "odd", "description": "Odd.", "parameters": portable(schema)}}
    Model(load_config(config(llm=llm)).model).complete(Request([HumanMessage("Well?")], tools=[tool]))
    assert not provider.refused and all(text in json.dumps(provider.requests[0]["tools"]) for text in shown)


def test_of_several_forms_only_what_all_need_is_required():
    assert portable({"oneOf": [form("town", town={}), form("point", north={})]})["required"] == ["kind"]
