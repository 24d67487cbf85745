"""Whatever a model server does, the run ends in a bounded retry or a clear message."""

import socket
import time
from pathlib import Path

import pytest

from agentcli import load_config
from agentcli.models.endpoint import DEFAULT_OPENAI_MODEL, find_endpoint
from tests.support.files import Q3
from tests.support.servers import Failure, Reply, act, final, refusing


def rejecting(name, reply):
    return lambda request: (
        refusing(400, "Not supported.", code="unsupported_parameter", param=name) if name in request else reply
    )


@pytest.mark.parametrize("name", ["stop", "temperature", "stream_options"])
def test_a_rejected_parameter_is_dropped_and_remembered(agent, model, name):
    model.script(rejecting(name, final("Yes.") + "\nObservation: invented"))
    chat = agent()
    assert [chat.ask("Well?").answer, chat.ask("Again?").answer] == ["Yes.", "Yes."]
    assert [name in request for request in model.requests] == [True, False, False]


def test_the_reply_limit_reaches_a_server_under_either_name(agent, model):
    model.script(rejecting("max_tokens", final("Yes.")))
    agent(llm={"max_reply_tokens": 64}).ask("Well?")
    assert model.requests[0]["max_tokens"] == model.requests[1]["max_completion_tokens"] == 64


def test_a_prompt_that_the_server_cut_is_warned_of(cli, config, model):
    model.script(Reply(final("Yes."), prompt_tokens=2050))
    outcome = cli("ask", "-c", config(), "word " * 7000)
    assert "cut the prompt" in outcome.err and "OLLAMA_CONTEXT_LENGTH" in outcome.err


def test_a_temporary_429_waits_as_long_as_it_is_asked_to(agent, model):
    model.script(Failure(429, "slow down", {"Retry-After": 1}), final("Yes."))
    started = time.monotonic()
    assert agent().ask("Well?").answer == "Yes." and time.monotonic() - started >= 1


@pytest.mark.parametrize("first", [Failure(503, "busy"), Reply(final("Half an ans"), cut=True), ""])
def test_a_passing_fault_is_retried(agent, model, first):
    model.script(first, final("Whole."))
    assert agent().ask("Well?").answer == "Whole."


@pytest.mark.parametrize(
    ("reply", "message", "attempts"),
    [
        (refusing(429, "Over quota", code="insufficient_quota"), "billing", 1),
        (refusing(401, "Incorrect API key provided: sk-very-secret"), "check OPENAI_API_KEY", 1),
        (refusing(404, "no such model"), "was not found", 1),
        (Failure(429, "no", {"Retry-After": 3600}), "asks to wait 3600 s", 1),
        (Failure(500, "<html>oops</html>"), "HTTP 500", 3),
        (Reply(refusal="I cannot help with that."), "refused to answer: I cannot help", 1),
        (Reply(finish="content_filter"), "content filter", 1),
        (Reply("late", delay=3), "timed out", 3),
        (refusing(400, "too long", type="exceed_context_size_error"), "context_window", 1),
        ("", "empty", 3),
    ],
)
def test_a_lasting_fault_is_one_clear_message_and_the_trace_is_kept(
    cli, config, model, monkeypatch, reply, message, attempts
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    model.script(reply)
    outcome = cli("ask", "-c", config(llm={"timeout": 0.5}), "--json", "Well?")
    assert (outcome.code, outcome.json["status"], len(model.requests)) == (1, "error", attempts)
    assert outcome.err.count(message) == 1 and "Traceback" not in outcome.err
    assert "sk-very-secret" not in outcome.out + outcome.err + Path(outcome.json["trace"]).read_text()
    assert message in cli("replay").out


def test_a_full_context_is_met_with_a_shorter_prompt(agent, model):
    Path("long.txt").write_text("\n\n".join(f"Valve v{n} " + "is checked every spring. " * 35 for n in range(40)))
    full = refusing(400, "maximum context length is 4096 tokens", code="context_length_exceeded")
    model.script(
        act("long", "valve"), act("long", "spring"), lambda r: full if len(str(r)) > 14_000 else final("Spring.")
    )
    assert agent({"type": "document", "path": "long.txt"}).ask("When are valves checked?").answer == "Spring."
    assert len(model.requests) == 4


def test_a_server_that_is_down_is_named(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        outcome = cli("ask", "-m", "openai:x", "--base-url", url, "Well?")
    assert outcome.code == 1 and f"Cannot connect to {url}" in outcome.err


def test_embeddings_are_sent_as_strings(cli, config, model):
    name = config({"type": "document", "path": str(Q3)}, embeddings={"name": "openai:e", "base_url": model.url})
    assert cli("search", "-c", name, "--json", "brake levers").json[0]["page"] == 3
    assert model.requests and all(isinstance(text, str) for request in model.requests for text in request["input"])


def test_ollama_is_tight_and_never_gets_the_openai_key(cli, config, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    model.script({"answer": "Paris"})
    outcome = cli("ask", "-c", config(), "-m", "ollama:tiny:1b", "--base-url", model.address, "Capital of France?")
    assert outcome.out == "Paris\n" and outcome.err.startswith("ollama:tiny:1b at 127.0.0.1")
    assert model.requests[0]["model"] == "tiny:1b" and "secret" not in model.headers[0]["Authorization"]


def test_with_no_model_named_a_key_decides(monkeypatch):
    from langchain_openai import ChatOpenAI

    assert find_endpoint(load_config().model).name == "local"
    monkeypatch.setenv("OPENAI_API_KEY", "sk-anything")
    assert find_endpoint(load_config().model).model == DEFAULT_OPENAI_MODEL
    assert ChatOpenAI(model=DEFAULT_OPENAI_MODEL).profile["tool_calling"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("openai:gpt", "OPENAI_API_KEY"),
        ("cohere:command", "langchain-cohere"),
        ("nonesuch:x", "nonesuch"),
        ("missing.gguf", "does not exist"),
        ("gpt", "does not name a model"),
    ],
)
def test_a_named_model_never_falls_back(cli, config, name, message):
    Path("plain.yaml").write_text("tools: [calculator]")
    outcome = cli("ask", "-c", "plain.yaml", "-m", name, "Well?")
    assert outcome.code == 2 and message in outcome.err


def test_cost_is_shown_when_a_price_is_set(cli, config, model):
    model.script(Reply(final("Yes."), prompt_tokens=1000))
    outcome = cli("ask", "-c", config(llm={"price": {"input": 2, "output": 100}}), "--json", "Well?")
    assert outcome.json["usage"]["cost"] == 0.003 and "$0.0030" in outcome.err
