"""A list of questions in the terminal: how far it has come, and each answer under its question."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from agentcli.render.safe import plain
from agentcli.render.terminal.view import RunView
from agentcli.text.sentences import count_of
from agentcli.trace.events import Listener
from agentcli.trace.task import Task

_OUTCOMES = {"not_found": "not found", "limit": "cut short", "error": "failed", "interrupted": "still to do"}


class QuestionListView(Listener):
    """Follows all the questions at once, from their threads. Their steps are left to their traces."""

    def __init__(self, aside: RunView, out: Console | None, quiet: bool) -> None:
        """`out` gets the answers; None leaves them to the caller."""
        self._aside, self._out, self._quiet = aside, out, quiet
        self._lock = threading.RLock()
        self._is_closed = False
        self._warned: set[str] = set()
        self.is_alone = True
        """One question is asked at a time, so the spinner makes way when it says so, as for a download's bar."""

    def activity(self, text: str) -> None:
        with self._lock:
            if text and not self._is_closed:  # a question that was given up may still be heard from
                self._aside.activity(text)
            elif self.is_alone:
                self._aside.activity("")

    def progress(self, done: int, count: int) -> None:
        with self._lock:
            text = f"{done:,} of {count:,} done"
            if done and not (self._quiet or self._aside.console.is_interactive):  # a log has a line for each
                self._aside.line("Progress", text)
            self._aside.progress(text)

    def warn(self, text: str) -> None:
        """Of something that concerns every question, which is then not said again for each."""
        self._warned.add(text)
        self._aside.line("Warning", text)

    def answer(self, number: int, task: Task, trace: Path) -> None:
        if task.answer is None:
            return
        with self._lock:
            self._aside.activity("")
            if self._out is None:
                if task.answer.status == "error":
                    self._aside.line("Failed", f"Question {number}: {task.answer.note}")
                return
            view = RunView(self._out, self._out, self._quiet)
            view.line(f"Question {number}" if number < 100 else f"Q. {number}", plain(task.question.text, "bold"))
            for warning in task.warnings:
                if warning not in self._warned:
                    view.line("Warning", warning)
            view.event(replace(task.answer, thought=""))
            if not self._quiet:
                view.line("Steps", plain(f"agentcli replay {trace.stem}", "dim"))
            self._out.print()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._aside.activity("")


def tally(statuses: Sequence[str]) -> str:
    """`20 questions: 17 answered, 2 not found, 1 failed.`"""
    counts = Counter(_OUTCOMES.get(status, status) for status in statuses)
    parts = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common())
    return f"{count_of(len(statuses), 'question')}: {parts}."
