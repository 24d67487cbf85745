"""What a slow run says when stderr is a pipe."""

import threading
import time
from pathlib import Path

import pytest

from agentcli.errors import ModelError
from agentcli.render.terminal import progress
from tests.support.progress import is_watching
from tests.support.servers import final


class Clock:
    """It moves only when it is told to."""

    def __init__(self):
        self.now = 0
        self._looked = threading.Semaphore(0)

    def __call__(self):
        if is_watching(threading.current_thread()):
            self._looked.release()
        return self.now

    def passes(self, seconds):
        """Returns once the log has had a look at the new time, if it is watching."""
        self.now += seconds
        while self._looked.acquire(blocking=False):
            pass
        looks = 0  # the first is over when the second begins
        while looks < 2 and any(map(is_watching, threading.enumerate())):
            looks += self._looked.acquire(timeout=0.05)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(progress, "monotonic", clock)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOOKS", 0.005)
    return clock


def slowly(clock, reply, *waits):
    def answer(request):
        for seconds in waits:
            clock.passes(seconds)
        return reply

    return answer


def said(outcome):
    return [line.removeprefix("Progress").strip() for line in outcome.err.splitlines() if line.startswith("Progress")]


def test_a_silent_model_is_reported_now_and_then_and_stdout_is_the_answer(cli, config, model, clock):
    model.script(slowly(clock, final("Hello."), 9, 3, 20, 10))
    asked = cli("ask", "-c", config(), "Hello")
    assert said(asked) == ["Thinking (12 s so far)", "Thinking (42 s so far)"]
    assert asked.out == "Hello.\n"


def test_a_quick_run_says_nothing_and_nor_does_one_that_has_ended(cli, config, model, clock, capsys):
    model.script(slowly(clock, final("Hello."), 9))
    assert said(cli("ask", "-c", config(), "Hello")) == []

    clock.now += 100
    time.sleep(0.05)
    assert capsys.readouterr().err == ""


def test_quiet_says_nothing_and_json_stays_json(cli, config, model, clock):
    model.script(slowly(clock, final("Hello."), 60))
    assert cli("ask", "-c", config(), "-q", "Hello").err == ""
    asked = cli("ask", "-c", config(), "--json", "Hello")
    assert asked.json["answer"] == "Hello." and said(asked) == ["Thinking (60 s so far)"]


def test_loading_the_embedded_model_is_reported(cli, clock, monkeypatch):
    def load(*_):
        clock.passes(15)
        raise ModelError("It is not run here")

    monkeypatch.setattr("agentcli.models.clients.connect", load)
    Path("calculator.yaml").write_text("tools: [calculator]")
    assert said(cli("ask", "-c", "calculator.yaml", "-m", "local", "Hello")) == ["Loading the model (15 s so far)"]


def test_extract_and_a_list_of_questions_say_how_far_they_are_too(cli, config, model, clock):
    Path("barn.md").write_text("# Barn\n\nThe rent is $900 a month.")
    model.script(slowly(clock, {"quote": "The rent is $900 a month.", "value": "$900"}, 20))
    extracted = cli("extract", "-c", config({"type": "documents", "path": "barn.md"}), "-f", "What is the rent?")
    assert said(extracted)[0] == "Read 0 of 1 files · Thinking (20 s so far)"

    model.script(slowly(clock, final("Hello."), 20))
    listed = cli("ask", "-c", config(), "--questions", "-", stdin="Hello")
    assert said(listed) == ["0 of 1 done · Thinking (20 s so far)", "1 of 1 done"]
