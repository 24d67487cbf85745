"""What a worker is given, and what it may decide. A worker only decides; the runner does the rest."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from langchain_core.messages import BaseMessage

from agentcli.agents.final import Final
from agentcli.models.chat import Model
from agentcli.models.replies import Reply, ReplyCut
from agentcli.models.request import Request
from agentcli.tools.base import Tool
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Action, Event, Plan, Retry
from agentcli.trace.task import Step, Task

_PLACEHOLDER = re.compile(
    r"\W*(?:(?:the|your|a) )?(?:final )?(?:answer|response|reply)(?: (?:here|goes here|to the (?:original "
    r"|user's )?(?:input )?question))?\W*"
    r"|\W*|<[a-z ,']+>",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Malformed:
    reply: str
    problem: str


Decision = list[Action] | Final | Malformed | Plan


@dataclass(frozen=True)
class StepContext:
    task: Task
    history: Sequence[BaseMessage]
    """Earlier turns of the chat, already cut to fit."""
    toolbox: Toolbox
    model: Model
    tight: bool
    instructions: str
    draft: Callable[[str], None]

    @property
    def question(self) -> str:
        return self.task.standalone

    @property
    def steps(self) -> list[Step]:
        return self.task.completed_steps

    @property
    def tools(self) -> list[Tool]:
        return self.toolbox.shortlist(self.question)

    @property
    def briefing(self) -> str:
        """The user's standing instructions, the notes retrieved for this question, and which files have changed."""
        notes = "".join(f"\nNote: {note}" for note in (*self.task.notes("context"), *self.task.notes("changed")))
        return f"\n{self.instructions}{notes}".rstrip() if self.instructions else notes

    @property
    def correction(self) -> Retry | None:
        """What was wrong with the last reply, if nothing has happened since."""
        since: list[Event] = [event for event in self.task.events if isinstance(event, Retry | Action)]
        return since[-1] if since and isinstance(since[-1], Retry) else None

    def whole_reply(self, request: Request) -> Reply:
        """Raises ReplyCut, which ends the run at its limit, even where it was `brief` that cut the reply."""
        if self.model.settings.max_reply_tokens:  # so that raising it, as ReplyCut advises, does help
            request = replace(request, brief=None)
        reply = self.model.complete(request)
        if reply.cut:
            raise ReplyCut(reply)
        return reply


class Worker:
    def decide(self, context: StepContext) -> Decision:
        raise NotImplementedError

    def is_ready(self, context: StepContext) -> bool:
        """Whether the next decision will be an answer, so that the step limit cuts nothing short."""
        return False


def answer_or_retry(text: str, reply: str, thought: str = "") -> Final | Malformed:
    if _PLACEHOLDER.fullmatch(text):
        return Malformed(reply, "That is empty or a placeholder. Give the actual answer.")
    return Final(text.strip(), thought)
