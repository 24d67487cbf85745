"""The functions, router and plan agents; context notes; many tools; memory."""

from pathlib import Path

import pytest

from agentcli.trace.events import Plan
from tests.support.files import Q1, Q3, REPORTS, functions
from tests.support.servers import Reply, act, final

ALL_REPORTS = {"type": "documents", "path": str(REPORTS)}
MESSAGE = {"to": "kim@example.org", "subject": "Hello", "urgent": False}


def test_awkward_tool_names_are_made_valid_and_mapped_back(agent, model):
    tools = [
        {"type": "document", "path": str(p), "name": n} for p, n in ((Q1, "Report Q1 (2022)"), (Q3, "Report Q1/2022"))
    ]
    model.script(Reply(calls=[("Report_Q1_2022_2", {"query": "employees"})]), "701 people.")
    result = agent(tools, type="functions").ask("How many staff?")
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]][:2] == [
        "Report_Q1_2022",
        "Report_Q1_2022_2",
    ]
    assert (result.steps[0].action.tool, result.status) == ("Report Q1/2022", "answered")


def test_a_tool_call_left_in_the_text_is_run(agent, model):
    model.script('<tool_call>{"name":"calculator","arguments":{"expression":"6*7"}}</tool_call>', "42")
    result = agent(type="functions").ask("6*7?")
    assert (result.steps[0].result.text, result.answer) == ("42", "42")


def test_a_written_call_to_no_real_tool_is_never_the_answer(agent, model):
    model.script('<tool_call>{"name":"weather","arguments":{}}</tool_call>', "Sunny")
    assert agent(type="functions").ask("Weather?").answer == "Sunny"
    assert "tool parser" in model.prompt()


def test_two_streamed_calls_at_one_index_stay_two_and_run_together(agent, model):
    calls = [("meet", {"me": "a", "other": "b"}), ("meet", {"me": "b", "other": "a"})]
    model.script(Reply(calls=calls, same_index=True), "Both met.")
    result = agent(functions("meet"), type="functions").ask("Meet")
    assert [step.result.text for step in result.steps] == ["met", "met"]
    asked, *answers = model.requests[1]["messages"][-3:]
    assert (
        [call["id"] for call in asked["tool_calls"]] == [m["tool_call_id"] for m in answers] == ["call1-0", "call1-1"]
    )


def test_arguments_are_validated_before_anyone_is_asked(agent, model):
    asked = []
    model.script(
        Reply(calls=[("draft", MESSAGE | {"urgent": "perhaps"})]), Reply(calls=[("draft", MESSAGE)]), "Not sent."
    )
    result = agent(functions("draft", confirm=True), type="functions", confirm=asked.append).ask("Write to Kim")
    assert "urgent" in result.steps[0].result.text and [action.input for action in asked] == [MESSAGE]
    assert not Path("drafted").exists()
    assert model.requests[0]["tools"][0]["function"]["parameters"]["properties"]["to"]["description"] == "The address."


@pytest.mark.parametrize(("flags", "drafted"), [((), False), (("--yes",), True)])
def test_with_no_terminal_confirm_means_no_unless_yes_is_given(cli, config, model, flags, drafted):
    model.script(Reply(calls=[("draft", MESSAGE)]), "Done.")
    outcome = cli("ask", "-c", config(functions("draft", confirm=True)), "-a", "functions", "Write", *flags, stdin="")
    assert Path("drafted").exists() == drafted and "kim@example.org" in outcome.err


def test_return_direct_makes_the_result_the_answer(agent, model):
    model.script(act("calculator", "6*7"))
    assert agent({"type": "calculator", "return_direct": True}).ask("6*7?").answer == "42"
    assert len(model.requests) == 1


def test_the_router_chooses_once_and_answers_once(agent, model):
    model.script(
        {"reason": "It spans quarters.", "tool": "compare", "input": "total revenue"}, "It reached $60.3 million."
    )
    result = agent(ALL_REPORTS, type="router").ask("How did revenue grow?")
    assert [(step.action.tool, step.action.thought) for step in result.steps] == [("compare", "It spans quarters.")]
    assert all(figure in model.prompt() for figure in ("41,180", "55,640", "60,320")) and len(model.requests) == 2


@pytest.mark.parametrize(
    ("question", "chosen"),
    [("Cash in September 2024?", Q3.stem), ("Revenue growth over the last few quarters", "compare")],
)
def test_a_tight_router_leaves_the_choice_to_code(agent, question, chosen):
    (step,) = agent(ALL_REPORTS, type="router", constraints="tight").ask(question).steps
    assert (step.action.tool, step.action.by, step.action.thought) == (chosen, "code", "") and step.action.reason


@pytest.mark.parametrize(
    "answer",
    ["The minutes have one item.\nAction: Ida orders flour.", "The leaflet has this.\nQuestion: Who?\nAnswer: Ida."],
)
def test_a_written_answer_is_kept_whole_though_a_line_looks_like_a_step(agent, model, answer):
    model.script({"tool": "none"}, answer)
    assert agent(type="router").ask("What does it say?").answer == answer


def test_a_plan_runs_independent_steps_together_and_feeds_dependent_ones(agent, model):
    steps = [
        {"tool": "meet", "input": {"me": "a", "other": "b"}},
        {"tool": "meet", "input": {"me": "b", "other": "a"}},
        {"tool": "calculator", "input": "6*7"},
        {"tool": "calculator", "input": "#3 + 8", "needs": [3]},
        {"tool": "echo", "input": "say what #1 found", "needs": [1]},
    ]
    model.script({"steps": steps}, "they met", "50")
    planner = agent(functions("meet", "echo"), "calculator", type="plan")
    task = planner.create_task("What is 6*7 + 8?")
    planner.next_actions(task)
    assert (len(task.all(Plan)), len(task.pending), len(task.upcoming_steps)) == (1, 3, 5)
    result = planner.finalize(task)
    assert [step.result.text for step in result.steps] == ["met", "met", "42", "50", "they met"]


def test_a_plan_that_depends_on_a_later_step_is_sent_back(agent, model):
    model.script({"steps": [{"tool": "calculator", "input": "1", "needs": [2]}]}, {"steps": []}, "Fine.")
    assert agent(type="plan").ask("Go").answer == "Fine."
    assert "come before it" in model.prompt(1)


@pytest.mark.parametrize("kind", ["zero-shot", "conversational", "docstore", "functions", "router", "plan"])
def test_every_agent_remembers_the_chat(agent, model, kind):
    def reply(request):
        first = request["messages"][0]["content"]
        return {"tool": "none", "steps": []} if "JSON" in first else final("Noted.") if "Action" in first else "Noted."

    model.script(reply)
    chat = agent(type=kind)
    chat.ask("My boat is called Petrel.")
    assert chat.ask("What is it called?").answer == "Noted." and "Petrel" in model.prompt()


def test_a_long_chat_is_summarised_to_fit_and_says_so(agent, model):
    model.script(lambda request: "The boat is Petrel." if "Summarise" in str(request) else "AI: " + "word " * 60)
    chat = agent(type="conversational", llm={"context_window": 1600})
    for number in range(12):
        chat.ask(f"Turn {'x' * number}: " + "talk " * 40)
    assert "The boat is Petrel." in model.prompt() and len(model.prompt()) < 1600 * 3
    assert any(task.notes("summary") for task in chat.tasks)


def test_a_context_note_is_shown_and_reaches_the_tools_input(agent, model):
    model.script(act(Q1.stem, "YZ"), final("Weather and one supplier."))
    notes = ["X is revenue", "YZ means risk factors", "Z = costs"]
    asking = agent({"type": "document", "path": str(Q1)}, context=notes)
    result = asking.ask("YZ of March 2024")
    assert asking.tasks[0].notes("context") == ["YZ means risk factors"] and "X is revenue" not in model.prompt()
    assert result.steps[0].input == "risk factors" and "battery cells" in result.steps[0].result.text


def test_shorthand_is_spelled_out_in_the_argument_that_has_it(agent, model):
    model.script(Reply(calls=[(Q3.stem, {"section": "YZ"})]), "Not found: nothing.")
    chat = agent({"type": "document", "path": str(Q3)}, type="functions", context=["YZ means risk factors"])
    assert chat.ask("What is under YZ?").steps[0].action.input == {"section": "risk factors"}


def test_notes_come_from_files_too(agent, model):
    Path("notes.md").write_text("- The Heron is our folding model\n- Payroll runs monthly\n")
    model.script(final("It folds."))
    agent(context=[{"file": "notes.md"}]).ask("What is special about the Heron?")
    assert "folding model" in model.prompt() and "Payroll" not in model.prompt()


def make_documents(count):
    Path(f"docs{count}").mkdir()
    for number in range(count):
        topic = "The zeppelin hangar has a copper roof." if number == 7 else f"Shed s{number} stores grain and tools."
        Path(f"docs{count}/site{number}.txt").write_text(f"Site notes\n\n{topic}")
    return {"type": "documents", "path": f"docs{count}"}


def test_the_prompt_does_not_grow_with_the_number_of_documents(agent, model):
    model.script(final("Copper."))
    for count in (20, 1000):
        agent(make_documents(count)).ask("What is the roof of the zeppelin hangar made of?")
    assert "site7:" in model.prompt() and model.prompt().count("Searches ") <= 4
    assert len(model.prompt(1)) == len(model.prompt(0))


def test_the_agent_can_search_for_more_tools(agent, model):
    model.script(act("find_tools", "zeppelin"), act("site7", "roof"), final("Copper."))
    result = agent(make_documents(30)).ask("What is the airship shelter covered with?")
    assert "site7:" in result.steps[0].result.text and "copper" in result.steps[1].result.text
