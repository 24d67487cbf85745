"""Each provider's real client, against a loopback server that enforces that provider's rules."""

import sys
import time
from itertools import repeat
from pathlib import Path

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableLambda

from agentcli import AgentError, load_config
from agentcli.models.chat import Model
from agentcli.models.request import Request
from agentcli.models.schemas import TEXT, record
from tests.support.providers import Anthropic, Gemini, Ollama, OpenAIChat, OpenAIResponses
from tests.support.servers import Failure, Reply, Stream, act, events, final

PRODUCTS = [("calculator", {"expression": "6*7"}), ("calculator", {"expression": "6*8"})]
FIRST = Reply("Multiplying.", calls=PRODUCTS, thinking="Two products are needed.")
SECOND = Reply(calls=[("calculator", {"expression": "42+48"})], thinking="Now their sum.")
QUESTION = "What is 6*7 + 6*8?"


def only(*kinds):
    return pytest.mark.parametrize("provider", kinds, indirect=True)


@pytest.fixture(params=[OpenAIChat, OpenAIResponses, Anthropic, Gemini, Ollama])
def provider(request, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "test-key-of-no-value")
    with request.param() as server:
        yield server


@pytest.fixture
def llm(provider):
    return {"name": provider.name, "base_url": provider.url}


def test_calls_are_native_by_default_and_reasoning_goes_back_with_their_results(agent, provider, llm):
    provider.script(FIRST, SECOND, "It is 90.")
    result = agent(llm=llm).ask(QUESTION)
    assert (result.answer, result.status, result.json["agent"]) == ("It is 90.", "answered", "functions")
    assert (len(result.steps), len(provider.requests), provider.refused) == (3, 3, [])


def test_reasoning_goes_back_after_resume_and_guidance(agent, cli, provider, llm):
    provider.script(FIRST, SECOND, "It is 90.")
    with agent(llm=llm) as first:
        first.run_step(first.create_task(QUESTION))
    outcome = cli("resume", "--json", "--say", "Add them with the calculator.")
    assert (outcome.json["answer"], len(outcome.json["steps"]), provider.refused) == ("It is 90.", 3, [])


def test_a_call_that_the_user_changed_goes_back_as_it_ran(agent, provider, llm):
    provider.script(FIRST, "Done.")
    steered = agent(llm=llm)
    task = steered.create_task("Multiply")
    steered.replace_action(task, steered.next_actions(task)[0], input="5*5")
    steered.finalize(task)
    assert "5*5" in str(provider.requests[1]) and "6*7" not in str(provider.requests[1]) and not provider.refused


@only(Anthropic)
def test_another_model_is_not_sent_the_first_ones_reasoning(agent, cli, model, provider, llm):
    provider.script(FIRST)
    model.script("They are 42 and 48.")
    with agent(llm=llm) as first:
        first.run_step(first.create_task(QUESTION))
    assert cli("resume", "-m", "openai:other", "--base-url", model.url).out == "They are 42 and 48.\n"
    assert FIRST.thinking not in str(model.requests)


@only(Anthropic)
def test_reasoning_that_has_gone_stale_is_left_out_and_newer_reasoning_is_not(agent, provider, llm):
    def stale(request):
        provider.thoughts.clear()
        return Failure(400, provider.error(400, "messages.1.content.0: Invalid `signature` in `thinking` block"))

    provider.script(FIRST, stale, SECOND, "It is 90.")
    assert agent(llm=llm).ask(QUESTION).status == "answered"
    assert FIRST.thinking not in str(provider.requests[-1]) and SECOND.thinking in str(provider.requests[-1])


def test_the_text_protocol_works(agent, provider, llm):
    provider.script(act("calculator", "6*7") + "\nObservation: 40", final("42"))
    result = agent(llm=llm, type="zero-shot").ask("What is 6*7?")
    assert (result.answer, result.status, result.usage.output_tokens) == ("42", "answered", 30)


def test_a_schema_is_sent_to_the_server(config, provider, llm):
    provider.script({"capital": "Paris"})
    model = Model(load_config(config(llm=llm)).model)
    reply = model.complete(Request([HumanMessage("France?")], schema=record(capital=TEXT)))
    assert reply.text == '{"capital": "Paris"}'
    assert "capital" in str(provider.requests[0]) and "Reply with JSON" not in str(provider.requests[0])


@pytest.mark.parametrize("text", ["The supplier is not", ""])
def test_a_cut_reply_is_a_limit(agent, provider, llm, text):
    provider.script(Reply(text, finish="length", thinking="Let me think at length."))
    result = agent(llm=llm).ask("Who is the supplier?")
    assert (result.status, len(provider.requests)) == ("limit", 1) and "max_reply_tokens" in result.json["note"]


@only(OpenAIChat, OpenAIResponses, Anthropic, Gemini)
@pytest.mark.parametrize(
    ("reply", "message"),
    [(Reply("Not found: I", finish="content_filter"), "refused to answer"), (Reply(), "empty replies")],
)
def test_a_refused_or_empty_reply_is_an_error(agent, provider, llm, reply, message):
    provider.script(reply)
    with pytest.raises(AgentError, match=message):
        agent(llm=llm).ask("Well?")


def test_a_stream_that_closes_early_is_asked_for_again_and_then_whole(agent, provider, llm):
    provider.script(*[Reply("The supplier is not", cut=True)] * 2, "The supplier is Norbury.")
    assert agent(llm=llm, verify="off").ask("Who?").answer == "The supplier is Norbury."


@only(OpenAIChat, Anthropic)
def test_a_providers_own_host_is_also_asked_for_a_whole_reply_once_its_streams_break(agent, provider, llm):
    provider.script(lambda request: Reply("The supplier is Norbury.", cut=bool(request.get("stream"))))
    chat = agent(llm=llm | {"args": {"require_finish_signal": True}}, verify="off")
    assert chat.ask("Who?").answer == "The supplier is Norbury."


@pytest.mark.parametrize(("status", "tries"), [(400, 1), (401, 1), (404, 1), (500, 3)])
def test_an_error_shows_the_servers_reason_and_the_client_does_not_retry_by_itself(agent, provider, llm, status, tries):
    provider.script(Failure(status, provider.error(status, "This model is asleep.")))
    with pytest.raises(AgentError, match=rf"HTTP {status}\).*[ (]This model is asleep"):
        agent(llm=llm).ask("Well?")
    assert len(provider.requests) == tries


def test_a_rate_limit_is_waited_out_for_over_a_minute(agent, provider, llm, monkeypatch):
    waits = []
    monkeypatch.setattr("agentcli.models.chat.pause", waits.append)
    limited = Failure(429, provider.error(429, "Too many requests this minute."))
    provider.script(lambda request: limited if sum(waits) < 60 else "Yes.")
    chat = agent(llm=llm)
    assert chat.ask("Well?").answer == "Yes." and "this minute" in chat.tasks[0].warnings[0]


def test_keep_alives_do_not_hold_off_the_time_out(agent, provider, llm):
    provider.script(Stream(repeat(provider.keep_alive), pause=0.02))
    with pytest.raises(AgentError, match="timed out"):
        agent(llm=llm | {"timeout": 0.3, "profile": {"thinking": False}}).ask("Well?")


@only(OpenAIResponses, Anthropic, Gemini)
def test_thinking_that_is_not_streamed_may_outlast_the_time_out(agent, provider, llm):
    provider.script(Reply("Yes.", delay=1))
    assert agent(llm=llm | {"timeout": 0.5}).ask("Well?").answer == "Yes." and len(provider.requests) == 1


@only(Anthropic)
def test_thinking_that_never_ends_is_not_paid_for_twice(agent, provider, llm):
    provider.script(Stream(repeat(provider.keep_alive), pause=0.02))
    with pytest.raises(AgentError, match="timed out"):
        agent(llm=llm | {"timeout": 0.2}).ask("Well?")
    assert len(provider.requests) == 1


def test_a_drip_does_not_hold_off_max_seconds(agent, provider, llm):
    provider.script(Stream("data: " + " " * 3000, pause=0.02))
    chat, started = agent(llm=llm, max_seconds=0.5), time.monotonic()
    assert chat.ask("Well?").status == "limit" and time.monotonic() - started < 15


def test_a_call_runs_under_the_callers_langchain_run(config, provider, llm):
    parents = []

    class Recorder(BaseCallbackHandler):
        def on_chat_model_start(self, serialized, messages, parent_run_id=None, **_):
            parents.append(parent_run_id)

    provider.script("Yes.")
    model = Model(load_config(config(llm=llm)).model)
    RunnableLambda(lambda text: model.complete(Request([HumanMessage(text)]))).invoke("Hi", {"callbacks": [Recorder()]})
    assert parents and all(parents)


@pytest.mark.parametrize(
    ("provider", "sent"),
    [
        (OpenAIResponses, "'reasoning': {'effort': 'low'}"),
        (Anthropic, "'effort': 'low'"),
        (Gemini, "level': 'low'"),
    ],
    indirect=["provider"],
)
def test_reasoning_effort_and_args_reach_the_provider(agent, provider, llm, sent):
    provider.script("Yes.")
    agent(llm=llm | {"reasoning_effort": "low", "args": {"max_tokens": 777}}).ask("Well?")
    assert sent in str(provider.requests[0]).lower() and "777" in str(provider.requests[0]) and not provider.refused


@pytest.mark.parametrize(
    ("provider", "name", "sent"),
    [
        (Anthropic, "anthropic:claude-sonnet-5", "'thinking': {'type': 'disabled'}"),
        (Gemini, "gemini:gemini-3.5-flash", "level': 'minimal'"),
        (Gemini, "gemini:gemini-2.5-flash-preview", "budget': 0"),
    ],
    indirect=["provider"],
)
def test_an_effort_of_none_is_put_in_the_providers_words(agent, provider, llm, name, sent):
    provider.script("Yes.")
    agent(llm=llm | {"name": name, "reasoning_effort": "off"}).ask("Well?")
    assert sent in str(provider.requests[0]).lower() and not provider.refused


@pytest.mark.parametrize(
    ("provider", "name", "effort"),
    [
        (Anthropic, "anthropic:claude-haiku-4-5", "low"),
        (Anthropic, "anthropic:claude-fable-5-1", "none"),
        (Gemini, "gemini:gemini-2.5-flash", "low"),
    ],
    indirect=["provider"],
)
def test_an_effort_that_the_model_refuses_is_dropped_with_a_warning(agent, provider, llm, name, effort):
    provider.script("Yes.")
    chat = agent(llm=llm | {"name": name, "reasoning_effort": effort})
    assert chat.ask("Well?").answer == "Yes." and "reasoning_effort" in chat.tasks[0].warnings[0]


@only(Anthropic, Gemini)
def test_an_effort_that_the_provider_does_not_have_is_answered_with_those_it_has(agent, provider, llm):
    with pytest.raises(AgentError, match=r"reasoning_effort: Input should be .*'medium'[^\[]*$"):
        agent(llm=llm | {"reasoning_effort": "plenty"}).ask("Well?")


@only(Anthropic)
@pytest.mark.parametrize(("name", "limit"), [("claude-sonnet-4-5", 32_000), ("claude-sonnet-5-20260630", 128_000)])
def test_a_claude_that_is_not_listed_calls_natively_and_has_room_to_think(agent, provider, llm, name, limit):
    provider.script("Yes.")
    assert agent(llm=llm | {"name": f"anthropic:{name}"}).ask("Well?").json["agent"] == "functions"
    assert provider.requests[0]["max_tokens"] == limit


@only(Anthropic)
def test_claude_is_asked_to_cache_the_steps_of_a_run_and_no_single_call(agent, provider, llm):
    provider.script("Yes.")
    chat = agent(llm=llm)
    chat.ask("Well?")
    chat.model.complete(Request([HumanMessage("Once?")]))
    assert provider.requests[0]["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" not in provider.requests[-1]


@only(Anthropic)
def test_cached_input_has_its_own_prices(agent, provider, llm):
    provider.usage |= {"cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 1000}
    provider.script("Yes.")
    price = {"input": 4, "output": 20, "cache_read": 0.4, "cache_write": 5}
    usage = agent(llm=llm | {"price": price}, verify="off").ask("Well?").usage
    assert usage.cost == (100 * 4 + 10 * 20 + 4000 + 5000) / 1e6


@only(OpenAIResponses)
def test_a_server_can_send_an_unknown_model_to_the_responses_api(agent, provider, llm):
    provider.script(FIRST, "They are 42 and 48.")
    assert agent(llm=llm | {"name": "openai:newest"}, type="functions").ask(QUESTION).status == "answered"
    assert provider.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses", "/v1/responses"]


def test_a_proxy_without_the_responses_api_gets_chat_completions(agent, model):
    model.script(lambda request: Failure(404, {"detail": "Not Found"}) if "input" in request else "Yes.")
    assert agent(llm={"name": "openai:gpt-5.6"}).ask("Well?").answer == "Yes."


@only(Anthropic)
def test_a_rejected_temperature_is_dropped_with_a_warning(agent, provider, llm):
    provider.script("Yes.")
    chat = agent(llm=llm | {"name": "anthropic:claude-newest", "temperature": 0.5})
    assert chat.ask("Well?").answer == "Yes." and "temperature" in chat.tasks[0].warnings[0]


@only(Anthropic)
def test_an_overload_in_mid_stream_is_retried(agent, provider, llm):
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    provider.script(Stream(events(overloaded)), "Yes.")
    assert agent(llm=llm).ask("Well?").answer == "Yes."


@only(Gemini)
def test_a_blocked_prompt_is_a_refusal(agent, provider, llm):
    provider.script(Stream(events({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})))
    with pytest.raises(AgentError, match=r"refused to answer.*PROHIBITED_CONTENT"):
        agent(llm=llm).ask("Well?")


@only(Gemini)
def test_the_wait_that_a_body_asks_for_is_kept(agent, provider, llm, monkeypatch):
    waits = []
    monkeypatch.setattr("agentcli.models.chat.pause", waits.append)
    body = {"error": {"code": 429, "message": "Quota exceeded", "details": [{"retryDelay": "37s"}]}}
    provider.script(Failure(429, body), "Yes.")
    assert agent(llm=llm | {"name": "gemini:gemini-3.5-flash"}).ask("Well?").answer == "Yes." and 37 in waits


@only(Anthropic, Gemini)
def test_a_missing_key_is_named(cli, config, provider, llm, monkeypatch):
    variable = "ANTHROPIC_API_KEY" if isinstance(provider, Anthropic) else "GOOGLE_API_KEY"
    monkeypatch.delenv(variable)
    outcome = cli("ask", "-c", config(llm=llm), "Well?")
    assert outcome.code in (1, 2) and variable in outcome.err and not provider.paths


def test_a_missing_package_names_its_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_anthropic", None)
    monkeypatch.setattr("langchain.chat_models.init_chat_model", lambda *_, **__: __import__("langchain_anthropic"))
    Path("plain.yaml").write_text("tools: [calculator]")
    outcome = cli("ask", "-c", "plain.yaml", "-m", "anthropic:claude", "Well?")
    assert outcome.code == 2 and "'anthropic' extra" in outcome.err
