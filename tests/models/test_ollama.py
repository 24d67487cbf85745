"""Ollama, through its own API."""

import json

import pytest
from langchain_core.messages import HumanMessage

from agentcli import AgentError, load_config
from agentcli.models.chat import Model
from agentcli.models.request import Request
from agentcli.models.schemas import TEXT, record
from tests.support.providers import Ollama
from tests.support.servers import Failure, Reply, Stream

WELL = Request([HumanMessage("Well?")])


@pytest.fixture
def model():
    with Ollama() as server:
        server.script("Yes.")
        yield server


@pytest.fixture
def build(config):
    return lambda **llm: Model(load_config(config(llm={"name": Ollama.name} | llm)).model)


def loaded(context):
    return {"models": [{"name": "llama:latest", "context_length": context}]}


@pytest.mark.parametrize(
    ("llm", "shown", "in_memory", "context"),
    [
        ({}, {}, 4096, 16384),
        ({}, {}, 65536, 65536),
        ({}, {"parameters": "stop x\nnum_ctx 8192"}, 0, 8192),
        ({}, {"trained": 2048}, 0, 2048),
        ({"profile": {"small": True}}, {}, 0, 4096),
        ({"context_window": 32768}, {"parameters": "num_ctx 8192"}, 4096, 32768),
        ({"context_window": 32768}, {"trained": 8192}, 0, 8192),
        ({"args": {"num_ctx": 20000}}, {}, 4096, 20000),
        ({"args": {"extra_body": {"options": {"num_ctx": 20000}}}}, {}, 4096, 20000),
    ],
)
def test_the_context_that_prompts_are_fitted_to_is_the_one_asked_for(build, model, llm, shown, in_memory, context):
    model.show(70_000_000_000, **shown)
    model.pages["/api/ps"] = loaded(in_memory)
    llama = build(**llm)
    llama.complete(WELL)
    assert llama.profile.context == model.requests[0]["options"]["num_ctx"] == context


def test_a_prompt_that_does_not_fit_is_refused_and_not_cut(build, model):
    with pytest.raises(AgentError, match=r"does not fit.*Raise model\.context_window"):
        build(context_window=1000).complete(Request([HumanMessage("internationalisation " * 230)]))


def test_a_large_model_calls_natively_and_gets_back_its_thinking_and_named_results(agent, model):
    model.script(Reply(calls=[("calculator", {"expression": "6*7"})], thinking="A product."), "42")
    assert agent(llm={"name": model.name}).ask("6*7?").json["agent"] == "functions"
    *_, called, result = model.requests[1]["messages"]
    assert (called["thinking"], result["tool_name"]) == ("A product.", "calculator")
    assert "temperature" not in model.requests[0]["options"] and "think" not in model.requests[0]


def test_a_tools_nested_arguments_are_sent(build, model):
    parameters = record(place=record(town=TEXT))
    tool = {"type": "function", "function": {"name": "weather", "description": "Rain?", "parameters": parameters}}
    build().complete(Request(WELL.messages, tools=[tool]))
    assert model.requests[0]["tools"] == [tool]


def test_thinking_that_was_not_asked_for_is_not_silence(build, model):
    thought = {"message": {"role": "assistant", "content": "", "thinking": "Hm. "}}
    last = {"message": {"role": "assistant", "content": "Yes."}, "done": True, "done_reason": "stop"}
    model.script(Stream([json.dumps(line) + "\n" for line in [*[thought] * 15, last]], pause=0.1))
    assert build(timeout=1).complete(WELL).text == "Yes." and len(model.requests) == 1


def test_a_small_model_is_brief_and_thinks_only_if_asked_to(build, model):
    model.show(4_000_000_000, "thinking")
    model.script(Reply("It is", finish="length"), "It is Paris.")
    request = Request([HumanMessage("France?")], brief=20)
    assert build().complete(request).cut
    build(reasoning_effort="low").complete(request)
    brief, thinking = model.requests
    assert (brief["think"], brief["options"]) == (False, {"num_ctx": 4096, "num_predict": 20, "temperature": 0})
    assert (thinking["think"], thinking["options"]) == ("low", {"num_ctx": 4096})


def test_an_effort_is_dropped_for_a_model_that_cannot_think(agent, model):
    model.show(70_000_000_000, "tools")
    chat = agent(llm={"name": model.name, "reasoning_effort": "high"})
    assert chat.ask("Well?").answer == "Yes." and "does not support thinking" in chat.tasks[0].warnings[0]


def test_args_go_to_the_client_or_to_their_place_in_the_request(build, model):
    args = {"top_k": 20, "max_tokens": 50, "keep_alive": "1h", "default_headers": {"X-Team": "red"}}
    build(args=args | {"extra_body": {"min_p": 0.1}}).complete(WELL)
    assert model.requests[0]["options"] == {"num_ctx": 16384, "top_k": 20, "num_predict": 50, "min_p": 0.1}
    assert (model.requests[0]["keep_alive"], model.headers[0]["X-Team"]) == ("1h", "red")


@pytest.mark.parametrize(("name", "small"), [("llama:70b", False), ("mixtral:8x7b", False), ("qwen2.5:3b", True)])
def test_a_server_that_says_nothing_leaves_the_size_to_the_name(build, model, name, small):
    model.pages.clear()
    assert build(name=f"ollama:{name}").profile.small == small


def test_a_cloud_model_is_told_the_schema_in_its_prompt(build, model):
    model.show(0, remote_host="elsewhere")
    build().complete(Request([HumanMessage("France?")], schema=record(capital=TEXT)))
    assert '"capital"' in model.prompt() and len(model.requests[0]["messages"]) == 1


def test_a_model_that_is_not_there_is_to_be_pulled(build, model):
    model.script(Failure(404, {"error": "model 'llama' not found"}))
    with pytest.raises(AgentError, match="ollama pull llama"):
        build().complete(WELL)


@pytest.mark.parametrize("path", ["", "/v1"])
def test_a_small_model_is_tight_and_gets_no_key_that_was_not_named(cli, config, model, monkeypatch, path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    monkeypatch.setenv("OLLAMA_API_KEY", "also-secret")
    model.show(1_000_000_000)
    model.script({"answer": "Paris"})
    outcome = cli("ask", "-c", config(), "-m", "ollama:tiny:1b", "--base-url", model.url + path, "Capital of France?")
    assert outcome.out == "Paris\n" and outcome.err.startswith("ollama:tiny:1b at 127.0.0.1")
    assert model.requests[0]["model"] == "tiny:1b" and "secret" not in model.headers[0]["Authorization"]
