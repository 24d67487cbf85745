"""Step-wise control, from Python and through `resume`."""

import json
import signal
import time
from pathlib import Path

import pytest

from agentcli import UsageError
from tests.support.files import functions, pets
from tests.support.servers import Reply, act, final

SCRIPTS = {
    "functions": [Reply(calls=[("multiply", {"a": 121, "b": 3})]), Reply(calls=[("add", {"a": 363, "b": 42})]), "405"],
    "zero-shot": [act("multiply", '{"a": 121, "b": 3}'), act("add", "363, 42"), final("405")],
}


def wait_for(name):
    for _ in range(1200):
        if Path(name).exists():
            return
        time.sleep(0.05)
    pytest.fail(f"{name} never appeared")


@pytest.mark.parametrize("kind", SCRIPTS)
def test_a_task_runs_one_step_at_a_time(agent, model, kind):
    model.script(*SCRIPTS[kind])
    stepping = agent(functions("multiply", "add"), type=kind)
    task = stepping.create_task("What is (121 * 3) + 42?")
    assert not model.calls
    outputs = [stepping.run_step(task) for _ in range(3)]
    assert [(step.output, step.is_last) for step in outputs] == [("363", False), ("405", False), ("405", True)]
    assert len({step.id for step in outputs}) == 3 and {step.task_id for step in outputs} == {task.id}
    assert (stepping.finalize(task).status, len(task.completed_steps), task.upcoming_steps) == ("answered", 2, [])


def test_a_pending_action_can_be_replaced_answered_or_dropped(agent, model):
    model.script(act("calculator", "1+1"), act("tally", "a"), act("tally", "b"), final("It is 77."))
    stepping = agent("calculator", functions("tally"))
    task = stepping.create_task("Go")
    stepping.replace_action(task, stepping.next_actions(task)[0], input="20+3")
    assert stepping.run_step(task).output == "23"
    stepping.supply_observation(task, stepping.next_actions(task)[0], "The tally is 77")
    stepping.next_actions(task)
    assert stepping.run_step(task, "Just answer now").is_last and "Just answer now" in model.prompt()
    assert not Path("tally").exists() and stepping.finalize(task).status == "answered"
    assert task.completed_steps[0].action.by == "user"


def test_an_older_task_cannot_be_stepped(agent):
    stepping = agent()
    first = stepping.create_task("One")
    stepping.create_task("Two")
    with pytest.raises(UsageError, match="one task at a time"):
        stepping.run_step(first)


def test_stopping_before_the_first_step_saves_a_task_for_later(cli, config, model):
    model.script(act("tally", "a"), final("Done."))
    paused = cli("ask", "-c", config(functions("tally")), "--step", "--json", "Tally", stdin="s\n")
    assert (paused.code, paused.json["status"], Path("tally").exists()) == (3, "paused", False)
    resumed = cli("resume", paused.json["trace"], "--json")
    assert (resumed.code, resumed.json["trace"], len(model.requests)) == (0, paused.json["trace"], 2)


def test_a_fork_keeps_the_early_steps_and_leaves_the_original_alone(cli, config, model):
    model.script(act("tally", "a"), act("calculator", "1+1"), final("2"), final("Forked."))
    first = cli("ask", "-c", config(functions("tally"), "calculator"), "--json", "Go").json
    before = Path(first["trace"]).read_bytes()
    fork = cli("resume", first["trace"], "--at", 1, "--say", "Skip the sum", "-m", "openai:other", "--json").json
    assert (fork["answer"], fork["model"], [step["tool"] for step in fork["steps"]]) == (
        "Forked.",
        "openai:other",
        ["tally"],
    )
    assert "Skip the sum" in model.prompt() and Path("tally").read_text() == "x"
    assert fork["trace"] != first["trace"] and Path(first["trace"]).read_bytes() == before
    assert "choose 0 to 2" in cli("resume", first["trace"], "--at", 9).err


def test_resume_says_when_a_document_has_changed(cli, config, model):
    Path("note.txt").write_text("The gate is green.")
    model.script(act("note", "gate"), final("Green."))
    cli("ask", "-c", config({"type": "document", "path": "note.txt"}), "Colour?")
    Path("note.txt").write_text("The gate is blue.")
    assert "note.txt has changed" in cli("resume", "--at", 1).err


def test_resume_finds_its_files_from_another_folder(cli, model, monkeypatch, tmp_path):
    model.script(act("pets", "SELECT count(*) FROM pets"), final("3"))
    cli("ask", "--db", pets(), "-m", "openai:x", "--base-url", model.url, "--step", "Pets?", stdin="s\n")
    monkeypatch.chdir(tmp_path)
    assert cli("resume", "--json").json["steps"][0]["rows"] == [[3]]


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_run_stopped_mid_step_replays_and_resumes(cli, spawn, config, model, sent, code):
    model.script(act("tally", "a"), act("wait", "b"), final("Done."))
    process = spawn("ask", "-c", config(functions("tally", "wait")), "--trace", "run.jsonl", "--json", "Go")
    wait_for("started-b")
    assert "another agentcli process" in cli("resume", "run.jsonl").err
    process.send_signal(sent)
    out, _ = process.communicate()
    assert process.returncode == code
    if sent == signal.SIGINT:
        assert json.loads(out)["status"] == "interrupted"
    replayed = cli("replay", "run.jsonl")
    assert replayed.code == 0 and "tallied" in replayed.out and "nterrupted" in replayed.out
    Path("go").touch()
    assert cli("resume", "run.jsonl", "--json").json["answer"] == "Done."
    assert (Path("tally").read_text(), len(model.requests)) == ("x", 3)
