"""The agent as LangChain's users meet it: runs, callbacks and the Runnable interface."""

import asyncio
import threading
from contextlib import closing
from uuid import uuid4

import pytest
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from agentcli import Agent, AgentError, Result, UsageError, load_config
from tests.support.servers import Reply, refusing

TWO_AT_ONCE = Reply(calls=[("calculator", {"expression": "6 * 7"}), ("calculator", {"expression": "6 + 7"})])
QUESTION = "What are 6 * 7 and 6 + 7?"


@pytest.fixture
def adder(agent, model):
    model.script(lambda request: "42 and 13." if request["messages"][-1]["role"] == "tool" else TWO_AT_ONCE)
    return agent(type="functions")


@pytest.fixture
def runs():
    return RunCollectorCallbackHandler()


def calls_under(run):
    return [child.run_type for child in run.child_runs]


def test_a_question_is_one_run_with_its_concurrent_calls_under_it(adder, runs):
    config = {"callbacks": [runs], "tags": ["sums"], "metadata": {"user": 7}, "run_name": "adding", "run_id": uuid4()}
    adder.ask(QUESTION, config)
    adder.ask(QUESTION, callbacks=[runs])
    first, second = runs.traced_runs
    assert calls_under(first) == calls_under(second) == ["llm", "tool", "tool", "llm", "llm"]
    assert (first.name, first.id, second.name) == ("adding", config["run_id"], "agentcli")
    assert (first.inputs, first.outputs["answer"]) == ({"question": QUESTION}, "42 and 13.")
    assert all("sums" in call.tags and call.metadata["user"] == 7 for call in first.child_runs)


def test_steps_taken_one_by_one_share_the_run(adder, runs):
    task = adder.create_task(QUESTION, {"callbacks": [runs]})
    adder.next_actions(task)
    adder.run_step(task)
    assert not runs.traced_runs
    adder.finalize(task)
    adder.run_step(task)
    assert [calls_under(run) for run in runs.traced_runs] == [["llm", "tool", "tool", "llm", "llm"]]


def test_a_model_call_inside_a_tool_is_under_that_tool_even_with_a_deadline(agent, model, runs):
    model.script(Reply(calls=[("sage", {"query": "Why?"})]), "Because.")
    agent({"type": "llm", "name": "sage"}, type="functions", max_seconds=60).ask("Why?", callbacks=[runs])
    (run,) = runs.traced_runs
    assert calls_under(run.child_runs[1]) == ["llm"]


def test_a_run_ends_when_it_fails_or_is_left(adder, model, runs):
    adder.run_step(adder.create_task(QUESTION, {"callbacks": [runs]}))
    model.script(refusing(401, "No."))
    with pytest.raises(AgentError):
        list(adder.stream(QUESTION, {"callbacks": [runs]}))
    left, failed = runs.traced_runs
    assert left.outputs["status"] == "interrupted" and failed.error


def test_a_callback_that_is_set_by_a_context_manager_hears_the_calls(adder):
    with get_usage_metadata_callback() as counter:
        result = asyncio.run(adder.ainvoke(QUESTION))
    assert counter.usage_metadata["scripted"]["output_tokens"] == result.usage.output_tokens == 30


@pytest.mark.parametrize(
    "given",
    [QUESTION, {"input": QUESTION}, {"question": QUESTION}, {"messages": [("user", QUESTION)]}, HumanMessage(QUESTION)],
)
def test_it_is_invoked_with_a_question_in_any_usual_form(adder, given):
    result = adder.invoke(given)
    assert (result.json["question"], result.answer, result.status) == (QUESTION, "42 and 13.", "answered")


def test_earlier_messages_are_kept_and_other_input_is_refused(adder, model):
    adder.invoke([HumanMessage("I am Kim."), AIMessage("Hello."), HumanMessage(QUESTION)])
    assert "Human: I am Kim.\nAI: Hello." in model.prompt()
    with pytest.raises(UsageError, match="question, input, messages"):
        adder.invoke({"topic": "sums"})


def test_a_stream_gives_each_step_and_then_the_result(adder):
    async def collect():
        return [chunk async for chunk in adder.astream(QUESTION)]

    for step, result in (list(adder.stream(QUESTION)), asyncio.run(collect())):
        assert step.output == "42\n13" and isinstance(result, Result) and result.answer == "42 and 13."


def test_in_a_chain_its_run_is_under_the_chains(adder, runs):
    chain = ChatPromptTemplate([("user", "What are {a} * 7 and {a} + 7?")]) | adder | (lambda result: result.answer)
    config = {"callbacks": [runs]}
    assert chain.invoke({"a": 6}, config) == asyncio.run(chain.ainvoke({"a": 6}, config)) == "42 and 13."
    assert list(chain.stream({"a": 6}, config)) == ["42 and 13."] and len(runs.traced_runs) == 3
    for run in runs.traced_runs:
        (ours,) = (child for child in run.child_runs if child.name == "agentcli")
        assert calls_under(ours) == ["llm", "tool", "tool", "llm", "llm"]


def test_its_events_can_be_streamed(adder):
    async def collect():
        return [event["event"] async for event in adder.astream_events(QUESTION)]

    events = asyncio.run(collect())
    assert (events[0], events[-1], events.count("on_tool_end")) == ("on_chain_start", "on_chain_end", 2)
    assert "on_chat_model_stream" in events


def test_the_questions_of_a_batch_do_not_mix_but_a_chat_remembers(agent, config, model):
    model.script(lambda request: f"You said {request['messages'][-1]['content']}")
    colours, echo = ["red", "green", "blue"], agent(type="functions")
    for results in (echo.batch(colours), asyncio.run(echo.abatch(colours))):
        assert [result.answer for result in results] == [f"You said {colour}" for colour in colours]
    assert not any("You said" in model.prompt(number) for number in range(6))
    with Agent(load_config(config(agent={"type": "functions"})), mode="chat") as chat:
        chat.invoke("red")
        chat.invoke("green")
    assert "You said red" in model.prompt()


def test_a_cancelled_call_stops_after_its_step_and_leaves_the_agent_usable(adder, model):
    asked, cancelled = threading.Event(), threading.Event()

    def slow(request):
        asked.set()
        cancelled.wait(30)
        return TWO_AT_ONCE

    async def cancel():
        call = asyncio.ensure_future(adder.ainvoke(QUESTION))
        await asyncio.to_thread(asked.wait, 30)
        call.cancel()
        await asyncio.wait([call])
        cancelled.set()

    model.script(slow, "Hello.")
    asyncio.run(cancel())
    assert adder.invoke("Hi").answer == "Hello." and adder.tasks[0].answer.status == "interrupted"


def test_a_stream_that_is_closed_early_can_be_resumed(adder, model, runs):
    model.script(TWO_AT_ONCE, Reply(calls=[("calculator", {"expression": "7 * 6"})], delay=0.5), "42 and 13.")
    with closing(adder.stream(QUESTION, {"callbacks": [runs]})) as chunks:
        next(chunks)
    assert [run.outputs["status"] for run in runs.traced_runs] == ["interrupted"]
    assert adder.finalize(adder.tasks[-1]).answer == "42 and 13."
