"""Through a real pseudo-terminal."""

import json
import os
import sys
from pathlib import Path

import pexpect
import pytest

from tests.support.files import Q3, functions
from tests.support.servers import Reply, act, final


@pytest.fixture
def terminal():
    started = []

    def start(*arguments):
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "PROMPT_TOOLKIT_NO_CPR": "1"}
        started.append(
            pexpect.spawn(sys.executable, ["-m", "agentcli", *arguments], env=environment, encoding="utf-8", timeout=60)
        )
        return started[-1]

    yield start
    for child in started:
        child.close(force=True)


def type_at(child, *exchanges):
    for expected, keys in exchanges:
        child.expect_exact(expected)
        child.send(keys)


def exit_status(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_each_step_can_be_edited_redirected_answered_or_guided(terminal, cli, config, model):
    model.script(
        act("calculator", "1+1"),
        act("tally", "2+2"),
        act("tally", "b"),
        act("tally", "c"),
        act("echo", "last"),
        final("Done."),
    )
    child = terminal("ask", "-c", config("calculator", functions("tally", "echo")), "--step", "Go")
    type_at(child, ("step>", "e\r"), ("input>", "0\r"), ("changed by you", ""), ("step>", "\r"))
    type_at(
        child, ("tally ← 2+2", ""), ("step>", "t\r"), ("tool>", "calculator\r"), ("changed by you", ""), ("step>", "\r")
    )
    type_at(child, ("tally ← b", ""), ("step>", "o\r"), ("observation>", "It is seven\r"))
    type_at(child, ("tally ← c", ""), ("step>", "use echo instead\r"), ("echo ← last", ""), ("step>", "c\r"))
    assert exit_status(child) == 0 and not Path("tally").exists() and "use echo instead" in model.prompt()
    assert [step["observation"] for step in cli("replay", "--json").json["steps"]] == ["11", "4", "It is seven", "last"]


def test_an_edited_step_keeps_the_name_of_its_argument(terminal, cli, config, model):
    model.script(Reply(calls=[(Q3.stem, {"pages": "1"})]), "Not found: nothing.")
    child = terminal("ask", "-c", config({"type": "document", "path": str(Q3)}), "-a", "functions", "--step", "Go")
    type_at(child, ("step>", "e\r"), ("input>", '\x7f\x7f\x7f2"}\r'), ("changed by you", ""), ("step>", "c\r"))
    exit_status(child)
    assert {place["page"] for place in cli("replay", "--json").json["read"]} == {2}


def test_ctrl_c_stops_the_turn_and_leaves_the_chat_whole(terminal, config, model):
    model.script(Reply(calls=[("wait", {"name": "a"})]), "Second answer.", "Third answer.")
    child = terminal("chat", "-c", config(functions("wait")), "-a", "functions")
    type_at(child, ("you>", "First\r"), ("Running wait", "\x03"), ("Interrupted", ""), ("you>", "Secnd\x1b[D\x1b[Do\r"))
    type_at(child, ("Second answer.", ""), ("you>", ""))
    assert [(m["role"], m["content"]) for m in model.requests[-1]["messages"][1:]] == [("user", "Second")]
    child.delaybeforesend = 0.5  # the history loads in the background
    type_at(child, ("", "\x1b[A"), ("", "\r"), ("Third answer.", ""), ("you>", "\x04"))
    assert exit_status(child) == 0 and model.requests[-1]["messages"][-1]["content"] == "Second"


def test_trust_and_confirm_are_asked_at_a_terminal(terminal, config, model):
    model.script(Reply(calls=[("draft", {"to": "kim@example.org", "subject": "Hi", "urgent": True})]), "Drafted.")
    config(functions("draft", confirm=True), name="agentcli.yaml")
    child = terminal("ask", "-a", "functions", "Write to Kim")
    type_at(child, ("Trust this file?", "y\r"), ("Run draft", ""))
    assert not Path("drafted").exists()
    type_at(child, ("[y/N]", "y\r"))
    assert exit_status(child) == 0 and Path("drafted").read_text() == "kim@example.org"


@pytest.mark.parametrize("reply", ["y", "n"])
def test_a_trace_from_elsewhere_is_asked_about_at_a_terminal(terminal, config, model, reply):
    header = {"type": "header", "format": 1, "setup": {"config": config(functions("echo")), "base_url": model.url}}
    question = {"type": "question", "id": "q", "text": "Hello", "agent": "functions"}
    Path("sent.jsonl").write_text(f"{json.dumps(header)}\n{json.dumps(question)}\n")
    model.script("Hello.")

    child = terminal("resume", "sent.jsonl")
    type_at(child, (model.url, ""), ("run code", ""), ("Trust this file?", f"{reply}\r"))
    assert (exit_status(child) == 2) == (not model.requests) == (reply == "n")
