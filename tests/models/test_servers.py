"""Whatever a model server does, the run ends in a bounded retry or a clear message."""

import json
import socket
import time
from itertools import repeat
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage

from agentcli import AgentError, load_config
from agentcli.models.chat import Model
from agentcli.models.endpoint import DEFAULT_OPENAI_MODEL, find_endpoint
from agentcli.models.request import Request
from tests.support.files import Q3
from tests.support.judging import trusting
from tests.support.servers import Failure, Reply, Stream, act, chunk, events, final, refusing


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
    assert not agent(llm={"max_reply_tokens": 64}).ask("Well?").json["warnings"]
    assert model.requests[0]["max_tokens"] == model.requests[1]["max_completion_tokens"] == 64


def test_a_reply_limit_that_is_rejected_under_both_names_is_dropped_with_a_warning(agent, model):
    model.script(
        lambda request: rejecting("max_tokens", rejecting("max_completion_tokens", final("Yes."))(request))(request)
    )
    (warning,) = agent(llm={"max_reply_tokens": 64}).ask("Well?").json["warnings"]
    assert "max_completion_tokens" in warning


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("<think>Hm.</think>\nYes.", "Yes."),
        ("\n<thinking>Hm.</thinking> <reasoning>So.</reasoning>Yes.", "Yes."),
        ("Hm.\n</think>\n\nYes.", "Yes."),
        ("<think>Hm.</think>Put it in <think> tags.", "Put it in <think> tags."),
        ("The <reasoning> element is optional, but <score> is not.", None),
        ("Write:\n<thinking>steps</thinking>\nand then the answer.", None),
        ("It ends at `</think>`.", None),
    ],
)
def test_thinking_is_left_out_but_an_answer_that_names_its_tags_is_whole(config, model, written, text):
    model.script(written)
    assert Model(load_config(config()).model).complete(Request([HumanMessage("Well?")])).text == (text or written)


def test_cached_tokens_are_counted_in_any_service_tier(config, model):
    usage = {"prompt_tokens": 100, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 60}}
    model.script(Stream(events(chunk("stop", content="Yes.") | {"usage": usage, "service_tier": "flex"})))
    assert Model(load_config(config()).model).complete(Request([HumanMessage("Well?")])).cached_tokens == 60


def test_a_key_in_args_is_the_only_one_that_its_server_is_sent(config, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-server")
    sent = []
    model.get = lambda handler, _: (sent.append(handler.headers["Authorization"]), handler.send(404, ""))
    model.script("Yes.")
    Model(load_config(config(llm={"args": {"api_key": "its-own"}})).model).complete(Request([HumanMessage("Well?")]))
    assert sent and {*sent, model.headers[0]["Authorization"]} == {"Bearer its-own"}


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
        (refusing(403, "Project `p` does not have access to model `m`"), "may use this model", 1),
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


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, {"error": "No such widget."}),
        (400, [{"error": {"code": 400, "message": "No such widget."}}]),
        (400, {"detail": "No such widget."}),
        (422, {"detail": [{"loc": ["body", "widget"], "msg": "No such widget."}]}),
        (400, {"error": {"message": "Provider error", "metadata": {"raw": '{"error": "No such widget."}'}}}),
        (502, "No such widget."),
        (
            200,
            Stream(events(chunk(content="Final Answer: Ha"), {"error": {"code": 502, "message": "No such widget."}})),
        ),
        (200, {"error": {"message": "No such widget."}}),
    ],
)
def test_the_servers_reason_is_found_in_any_body(agent, model, status, body):
    model.script(body if isinstance(body, Stream) else Failure(status, body))
    with pytest.raises(AgentError, match="No such widget") as raised:
        agent().ask("Well?")
    assert "{" not in str(raised.value)


@pytest.mark.parametrize(
    ("busy", "waited"),
    [
        (Failure(429, "slow down", {"retry-after-ms": 2500}), 2.5),
        (Failure(429, "slow down", {"Retry-After": 59}), 59),
        (refusing(503, "Loading model"), 1),
        (refusing(429, "Rate limit reached on tokens per min (TPM): Limit 5000, Used 4800, Requested 900."), 1),
        (refusing(400, "Failed to call a function", code="tool_use_failed"), 0.25),
        (Stream(events(chunk("error", content="Final Answer: Ha"))), 0.25),
    ],
)
def test_a_busy_server_is_given_time(agent, model, monkeypatch, busy, waited):
    waits = []
    monkeypatch.setattr("agentcli.models.chat.pause", waits.append)
    model.script(busy, final("Yes."))
    assert agent().ask("Well?").answer == "Yes." and waited in waits


def test_a_wait_ends_at_max_seconds_and_says_what_it_was_for(cli, config, model):
    model.script(Failure(429, "slow down", {"Retry-After": 50}))
    outcome = cli("ask", "-c", config(agent={"max_seconds": 3}), "--json", "Well?")
    assert outcome.json["status"] == "limit" and "slow down" in outcome.err and outcome.json["usage"]["seconds"] < 30


@pytest.mark.parametrize("text", ["", " ", "word "])
def test_a_stream_that_never_ends_times_out(agent, model, text):
    model.script(Stream(repeat(events(chunk(content=text))[0]), pause=0.02))
    with pytest.raises(AgentError, match="timed out"):
        agent(llm={"timeout": 0.15}).ask("Well?")


def test_reasoning_that_goes_on_for_longer_than_the_time_out_is_not_silence(agent, model):
    model.script(Stream(events(*[chunk(reasoning="Hm. ")] * 30, chunk("stop", content=final("Yes."))), pause=0.1))
    assert agent(llm={"timeout": 2}).ask("Well?").answer == "Yes." and len(model.requests) == 1


def test_calls_with_no_index_or_id_and_arguments_as_objects_are_run(agent, model):
    calls = [{"function": {"name": "calculator", "arguments": {"expression": text}}} for text in ("6*7", "6*8")]
    model.script(Stream(events(*(chunk(tool_calls=[call]) for call in calls), chunk("stop"))), "42 and 48")
    result = agent(type="functions").ask("6*7 and 6*8?")
    ids = [call["id"] for call in model.requests[1]["messages"][-3]["tool_calls"]]
    assert [step.input for step in result.steps] == ["6*7", "6*8"]
    assert len(set(ids)) == 2 and all(id.isalnum() and len(id) == 9 for id in ids)


def test_a_routers_reasoning_details_go_back_whole(agent, model):
    details = [{"type": "reasoning.text", "index": 0, "format": "f1", "text": text} for text in ("Mul", "tiply.")]
    call = {"index": 0, "id": "a", "function": {"name": "calculator", "arguments": '{"expression": "6*7"}'}}
    thinking = [chunk(reasoning_details=[detail]) for detail in details]
    model.script(Stream(events(*thinking, chunk("tool_calls", tool_calls=[call]))), "42")
    agent(type="functions").ask("6*7?")
    assert model.requests[1]["messages"][-2]["reasoning_details"] == details


def test_a_server_without_a_tool_parser_is_answered_with_advice(agent, model):
    model.script(refusing(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser'))
    with pytest.raises(AgentError, match="-a zero-shot"):
        agent(type="functions").ask("Well?")


def test_args_go_to_the_client_or_into_the_request(agent, model):
    model.script(final("Yes."))
    args = {"top_k": 20, "temperature": 0.7, "default_headers": {"X-Team": "red"}, "extra_body": {"min_p": 0.1}}
    agent(llm={"args": args, "reasoning_effort": "low"}).ask("Well?")
    sent = {name: model.requests[0][name] for name in ("top_k", "temperature", "min_p", "reasoning_effort")}
    assert sent == {"top_k": 20, "temperature": 0.7, "min_p": 0.1, "reasoning_effort": "low"}
    assert model.headers[0]["X-Team"] == "red"


def read_until_full(agent, model, full, most_characters):
    """A chat that reads too much for the server, and has answered once."""
    Path("long.txt").write_text("\n\n".join(f"Valve v{n} " + "is checked every spring. " * 35 for n in range(40)))

    def reply(request):
        if len(str(request["messages"])) > most_characters:
            return full
        reads = str(request["messages"]).count("Action: long")
        return act("long", ("valve", "spring", "checked")[reads]) if reads < 3 else final("Spring.")

    model.script(reply)
    chat = agent({"type": "document", "path": "long.txt"}, retrieval={"k": 8})
    assert chat.ask("When are valves checked?").answer == "Spring." and chat.tasks[0].notes("shortened")
    return chat


@pytest.mark.parametrize(
    "full",
    [
        refusing(400, "This model's maximum context length is 5000 tokens.", code="context_length_exceeded"),
        refusing(400, "the request exceeds the available context size", type="exceed_context_size_error", n_ctx=5000),
        refusing(400, "prompt is too long: 9000 tokens > 5000 maximum"),
        refusing(429, "Request too large for m on tokens per min (TPM): Limit 5000, Requested 6100."),
    ],
)
def test_a_full_context_shrinks_the_prompt_to_what_the_server_allows(agent, model, full):
    chat = read_until_full(agent, model, full, 15_000)
    assert chat.model.profile.context == 5000 and len(model.prompt()) > chat.model.prompt_budget * 3 * 0.75


@pytest.mark.parametrize(
    "full",
    [
        refusing(413, "Request too large"),
        refusing(400, "input length and `max_tokens` exceed context limit: 150000 + 64000 > 200000"),
    ],
)
def test_a_limit_that_had_to_be_guessed_holds_for_one_question(agent, model, full):
    chat = read_until_full(agent, model, full, 15_000)
    chat.create_task("And then?")
    assert chat.model.prompt_budget > 100_000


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
    outcome = cli("ask", "-c", config(llm={"price": {"input": 2, "output": 100}}), "--verify", "off", "--json", "Well?")
    assert outcome.json["usage"]["cost"] == 0.003 and "$0.0030" in outcome.err


@pytest.mark.parametrize(("judge", "cost", "unpriced"), [("auto", 0.005, None), ("openai:careful", 0.003, 510)])
def test_only_the_priced_models_tokens_are_priced(cli, config, model, judge, cost, unpriced):
    model.script(Reply(final("Oslo is in Norway."), prompt_tokens=1000))
    model.judges = [lambda case: Reply(json.dumps(trusting(case)), prompt_tokens=500)]
    name = config(llm={"price": {"input": 2, "output": 100}})
    outcome = cli("ask", "-c", name, "--judge", judge, "--verify", "mark", "--json", "Where is Oslo?")
    assert (outcome.json["usage"]["cost"], outcome.json["usage"].get("unpriced_tokens")) == (cost, unpriced)
    assert ("510 tokens of another model" in " ".join(outcome.err.split())) == bool(unpriced)
