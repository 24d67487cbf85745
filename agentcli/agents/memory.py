"""What a chat remembers: its earlier turns, read from the trace, with the oldest summarised when they do not fit."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from agentcli.models.chat import Model, message_tokens
from agentcli.models.failures import PromptTooLong
from agentcli.models.replies import UnusableReply
from agentcli.models.request import Request
from agentcli.text.sentences import shorten, squeeze
from agentcli.trace.events import Note
from agentcli.trace.task import Task

SUMMARISE = "Summarise this conversation in under {words} words. Keep names, periods and figures exactly."
SUMMARY = "Summary of the conversation so far:\n{text}"
_SHARE = 3  # memory may take a third of the prompt


class Memory:
    """One serves a whole question, as the turns before it no longer change."""

    def __init__(self, tasks: Sequence[Task], current: Task, model: Model) -> None:
        earlier = list(tasks[: tasks.index(current)])
        cleared = max((n + 1 for n, task in enumerate(earlier) if task.notes("cleared")), default=0)
        self.turns = [task for task in earlier[cleared:] if task.is_done]
        self._earlier_summary = _last_summary(earlier[cleared:]) or Note("summary", "")
        self.current, self.model = current, model

    @property
    def _summary(self) -> Note:
        return _last_summary([self.current]) or self._earlier_summary

    @property
    def _budget(self) -> int:
        return self.model.prompt_budget // _SHARE

    def messages(self) -> list[BaseMessage]:
        said = [message for task in self.turns[self._summary.turns :] for message in self._said(task)]
        return [HumanMessage(SUMMARY.format(text=self._summary.text)), *said] if self._summary.text else said

    def condensed(self) -> Note | None:
        """A new summary, if the turns have outgrown their share of the prompt."""
        if sum(map(message_tokens, self.messages())) <= self._budget:
            return None

        keep, room = len(self.turns), self._budget // 2
        while keep > self._summary.turns + 1:
            room -= sum(map(message_tokens, self._said(self.turns[keep - 1])))
            if room <= 0:
                break
            keep -= 1

        summary = self._summary.text
        old = [[squeeze(said.text) for said in self._said(task)] for task in self.turns[self._summary.turns : keep]]
        limit = self._budget  # in characters, so a third of the budget in tokens
        if not self.model.profile.small:
            text = "\n".join([summary, *(f"User: {asked}\nAssistant: {said}" for asked, said in old)])
            prompt = [
                SystemMessage(SUMMARISE.format(words=min(limit // 8, 400))),
                HumanMessage(text[-self._budget * 6 :]),
            ]
            with suppress(UnusableReply, PromptTooLong):
                if written := self.model.complete(Request(prompt)).text:
                    return Note("summary", shorten(written, limit), "model", keep)

        # A small model's summary would invent things, so code keeps the gist of each turn.
        lines = [*summary.splitlines(), *(f"{shorten(asked, 90)} → {shorten(said, 110)}" for asked, said in old)]
        while len(lines) > 2 and sum(map(len, lines)) > limit:
            del lines[1]
        return Note("summary", "\n".join(lines), "code", keep)

    def _said(self, task: Task) -> tuple[BaseMessage, BaseMessage]:
        answer = task.answer
        return _exchange(task.question.text, (answer.draft or answer.text) if answer else "", self._budget * 3 // 4)


def _last_summary(tasks: Sequence[Task]) -> Note | None:
    notes = (note for task in reversed(tasks) for note in reversed(task.all(Note)) if note.kind == "summary")
    return next(notes, None)


@lru_cache(maxsize=1024)
def _exchange(question: str, answer: str, limit: int) -> tuple[BaseMessage, BaseMessage]:
    """Cached, as every step goes through all the turns before it."""
    return HumanMessage(shorten(question, limit)), AIMessage(shorten(answer, limit))
