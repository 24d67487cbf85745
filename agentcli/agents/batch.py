"""Asks a list of questions of tools that are loaded once. Each is a conversation of its own, with its own trace."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from langchain_core.messages import HumanMessage

from agentcli.agents.conversation import Conversation
from agentcli.checking.choice import judge_for
from agentcli.checking.model_judge import ModelJudge
from agentcli.errors import ModelError
from agentcli.models.replies import ReplyCut, UnusableReply
from agentcli.models.request import Request
from agentcli.secrets import masked
from agentcli.threads import cancelled_by, next_item, start_thread
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import ModelCall
from agentcli.trace.task import Task

AT_ONCE = 4
MOST_FAILURES = 3
ARE_YOU_THERE = "Reply with the word OK."
_SECONDS_TO_STOP = 5.0


@dataclass(frozen=True)
class Asked:
    """How one question ended, with its secrets masked."""

    task: Task
    trace: Path | None
    failure: Exception | None = None


class Batch:
    def __init__(self, toolbox: Toolbox, start: Callable[[Toolbox], Conversation], asks_user: bool = False) -> None:
        """`start` makes a conversation over the tools that it is given. With `asks_user`, a tool may prompt."""
        self._toolbox, self._start = toolbox, start
        self._model = toolbox.resources.model
        # A small model's server works on one request at a time, and the others would time out.
        takes_turns = self._model.endpoint.embedded or self._model.profile.small or asks_user
        self.at_once = 1 if takes_turns else AT_ONCE
        self._failures = 0

    def answers(self, questions: Sequence[str]) -> Generator[tuple[str, Asked], None, None]:
        """Each question as it is finished. Close it to stop the work. Raises ModelError if the model does not work."""
        if self.at_once > 1:
            yield from self._side_by_side(questions)
            return
        for question in questions:
            self._require_model()
            yield question, self._counted(self._ask(question))

    def _side_by_side(self, questions: Sequence[str]) -> Generator[tuple[str, Asked], None, None]:
        waiting, running = deque(questions), dict[str, threading.Thread]()
        finished: queue.Queue[tuple[str, Asked | BaseException]] = queue.Queue()
        stopped = threading.Event()

        def work(question: str) -> None:
            try:
                with cancelled_by(stopped):
                    finished.put((question, self._ask(question)))
            except BaseException as error:
                finished.put((question, error))

        try:
            while waiting or running:
                # While the model is in doubt, those under way are heard out before any other is started.
                while waiting and len(running) < self.at_once and not (running and self._failures >= MOST_FAILURES):
                    self._require_model()
                    question = waiting.popleft()
                    running[question] = start_thread(work, question)

                question, outcome = next_item(finished)
                del running[question]
                if isinstance(outcome, BaseException):
                    raise outcome
                yield question, self._counted(outcome)
        finally:
            stopped.set()
            end = time.monotonic() + _SECONDS_TO_STOP
            for thread in running.values():  # each trace then says how it was left, and none is in native code
                thread.join(max(end - time.monotonic(), 0))

    def _ask(self, question: str) -> Asked:
        failure = None
        with self._start(self._toolbox.apart()) as conversation:
            task = conversation.create_task(question)
            try:
                conversation.finalize(task)
            except Exception as error:
                if task.answer is None:  # not even its trace could be written
                    raise
                failure = error
            return Asked(masked(task), conversation.session.path, failure)

    def _counted(self, asked: Asked) -> Asked:
        """An answer that code gave says nothing of the model."""
        if isinstance(asked.failure, ModelError) or asked.task.ending.judge_failed:
            self._failures += 1
        elif asked.task.all(ModelCall):
            self._failures = 0
        return asked

    def _require_model(self) -> None:
        """Failures in a row may be the questions' own, as with a content filter. A bad key fails the simplest too."""
        if self._failures < MOST_FAILURES:
            return
        judge = judge_for(self._toolbox.resources.config.agent, self._model)
        for model in dict.fromkeys([self._model, judge.model if isinstance(judge, ModelJudge) else self._model]):
            with suppress(ReplyCut, UnusableReply):
                model.complete(Request([HumanMessage(ARE_YOU_THERE)], brief=8))
        self._failures = 0
