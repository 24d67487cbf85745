"""The events of one trace: every change of state is written to the file, kept, and shown, in that order.

Secrets are masked in what is written and shown. What is kept, and so what runs, is whole.
"""

import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from agentcli.config.settings import Price
from agentcli.models.chat import Observer
from agentcli.models.replies import Reply
from agentcli.secrets import MASK, masked
from agentcli.trace.events import Answer, Event, Header, Listener, ModelCall, Note, Question, Usage
from agentcli.trace.file import Trace, TraceWriter
from agentcli.trace.task import Task, tasks_of


class Session(Observer):
    def __init__(self, header: Header, path: Path | None, listener: Listener, events: Iterable[Event] = ()) -> None:
        self.listener = listener
        self._header, self._path, self._inherited = header, path, list(events)
        self.tasks = tasks_of(self._inherited)
        self._writer: TraceWriter | None = None
        self._lock = threading.RLock()
        self._seconds = {task.id: answer.usage.seconds for task in self.tasks for answer in task.all(Answer)}
        self._since: float | None = None

    @classmethod
    def continuing(cls, trace: Trace, listener: Listener) -> "Session":
        session = cls(trace.header, trace.path, listener, trace.events)
        session._writer = TraceWriter(trace.path, trace.whole_bytes)
        return session

    @property
    def path(self) -> Path:
        """The trace file, which is created when it is first needed."""
        return self._open().path.absolute()

    @property
    def is_saved(self) -> bool:
        """Whether the trace file is there yet."""
        return self._writer is not None

    @property
    def added_documents(self) -> list[str]:
        """What was added to the chat before it was resumed."""
        return [event.text for event in self._inherited if isinstance(event, Note) and event.kind == "added"]

    @property
    def inherits_masks(self) -> bool:
        """Whether the saved run that this one goes on from has lost text to masking."""
        return any(MASK in repr(event) for event in self._inherited)

    def emit(self, event: Event) -> None:
        with self._lock:
            event = self._open().append(event)
            if isinstance(event, Question):
                self.tasks.append(Task(event))
            elif self.tasks:
                self.tasks[-1].events.append(event)
            self.listener.event(masked(event))

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def start_clock(self, limit: float | None) -> None:
        """Only time spent working counts, not time spent waiting for the user."""
        self._since = time.monotonic()
        self.deadline = self._since + limit - self._seconds.get(self.tasks[-1].id, 0) if limit else None

    def stop_clock(self) -> None:
        self._seconds[self.tasks[-1].id] = self._elapsed(self.tasks[-1])
        self._since = self.deadline = None
        self.activity("")

    def usage(self, task: Task, price: Price | None = None) -> Usage:
        calls = task.all(ModelCall)
        read, written = sum(call.input_tokens for call in calls), sum(call.output_tokens for call in calls)
        usage = Usage(len(calls), read, written, round(self._elapsed(task), 2))
        if price is None:
            return usage

        priced = [call for call in calls if call.model in ("", task.model)]
        unpriced = read + written - sum(call.input_tokens + call.output_tokens for call in priced)
        cost = round(sum(_cost(call, price) for call in priced), 6)
        return replace(usage, cost=cost, unpriced_tokens=unpriced or None)

    def called(self, reply: Reply, seconds: float) -> None:
        cache = reply.cached_tokens, reply.stored_tokens
        self.emit(ModelCall(reply.input_tokens, reply.output_tokens, round(seconds, 2), *cache, reply.model))

    def warn(self, text: str) -> None:
        self._note_once(Note("warning", text))

    def setback(self, text: str) -> None:
        self._note_once(Note("setback", text))

    def activity(self, text: str) -> None:
        self.listener.activity(text)

    def _note_once(self, note: Note) -> None:
        if not self.tasks or note not in self.tasks[-1].events:
            self.emit(note)

    def _elapsed(self, task: Task) -> float:
        return self._seconds.get(task.id, 0) + (time.monotonic() - self._since if self._since else 0)

    def _open(self) -> TraceWriter:
        self._writer = self._writer or TraceWriter.create(self._path, self._header, self._inherited)
        return self._writer


def _cost(call: ModelCall, price: Price) -> float:
    cost = call.input_tokens * price.input + call.output_tokens * price.output
    for tokens, own_price in ((call.cached_tokens, price.cache_read), (call.stored_tokens, price.cache_write)):
        if own_price is not None:
            cost += tokens * (own_price - price.input)
    return cost / 1e6
