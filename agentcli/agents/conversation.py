"""The runner as a command uses it: building one from a config, steering it, and reading its results."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self

from agentcli.agents.guards import Confirm
from agentcli.agents.registry import WORKERS, worker_type
from agentcli.agents.runner import Runner
from agentcli.agents.session import Session
from agentcli.config.addresses import located
from agentcli.config.paths import with_home
from agentcli.config.settings import Config, ToolEntry, nearest
from agentcli.errors import AgentError, UsageError
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.evidence.receipts import CheckedClaim, CheckedFigure, Source
from agentcli.models.chat import Model
from agentcli.secrets import MASK, masked, redact
from agentcli.tools.base import Tool
from agentcli.tools.context import Resources
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import (
    Action,
    Documents,
    Event,
    Header,
    Listener,
    Note,
    Observation,
    Status,
    ToolInput,
    Usage,
)
from agentcli.trace.file import Trace
from agentcli.trace.forks import events_through
from agentcli.trace.names import is_naming
from agentcli.trace.task import Step, Task, files_at_hand, input_text, summary

MASKED_ACTION = (
    f"Not run: {MASK} stands for text that was masked as a secret when this run was saved. "
    "Write the call out in full if you can tell what the text was. Otherwise say that you cannot."
)


@dataclass(frozen=True)
class Result:
    """What a caller gets for a question."""

    answer: str
    status: Status
    steps: tuple[Step, ...]
    sources: tuple[Source, ...]
    figures: tuple[CheckedFigure, ...]
    usage: Usage
    trace: Path
    json: dict[str, Any]
    """What `--json` prints."""
    claims: tuple[CheckedClaim, ...] = ()


class Conversation(Runner):
    """One conversation, written to one trace. Later questions remember earlier ones."""

    def __init__(
        self,
        config: Config,
        *,
        trace: str | Path | None = None,
        listener: Listener | None = None,
        confirm: Confirm | None = None,
        mode: Literal["ask", "chat"] = "ask",
        session: Session | None = None,
        toolbox: Toolbox | None = None,
    ) -> None:
        header = Header(created=time.strftime("%Y-%m-%dT%H:%M:%S%z"), mode=mode, setup=config.setup)
        session = session or Session(header, with_home(trace) if trace else None, listener or Listener())
        resources = toolbox.resources if toolbox else Resources(config)
        kind = worker_type(config, mode, resources.model)
        resources.model.observer, resources.activity = session, session.activity
        self._mode = mode
        self._edited: set[str] = set()
        self._owns_tools = toolbox is None
        try:
            super().__init__(config, kind, WORKERS[kind](), toolbox or Toolbox(config, resources), session, confirm)
        finally:
            session.activity("")

    @classmethod
    def resume(
        cls, trace: Trace, config: Config, *, at: int | None = None, fork_to: str | Path | None = None,
        listener: Listener | None = None, confirm: Confirm | None = None,
    ) -> Self:  # fmt: skip
        """Go on with a saved run. With `at` or `fork_to`, in a new trace; `at` keeps only that many steps.

        A trace that was made elsewhere is never written to, and its added documents are read only if it is trusted.
        """
        listener = listener or Listener()
        if at is None and fork_to is None and trace.is_made_here:
            session = Session.continuing(trace, listener)
        else:
            header = replace(
                trace.header,
                setup=config.setup,
                forked_from=f"{trace.path}" + (f" after step {at}" if at is not None else ""),
            )
            events = trace.events if at is None else events_through(trace.events, at)
            events = [event for event in events if not is_naming(event)]  # the name stays with the original
            if not trace.is_trusted:
                events = [_without_added(event) for event in events]
            session = Session(header, with_home(fork_to) if fork_to else None, listener, events)
        try:
            agent = cls(config, confirm=confirm, mode=trace.header.mode, session=session)
        except BaseException:
            session.close()
            raise
        if session.tasks:
            agent._take_up()
        else:
            agent._add_again()
        return agent

    @property
    def tasks(self) -> list[Task]:
        return self.session.tasks

    @property
    def files(self) -> dict[str, str]:
        """Its documents and database files as the trace lists them: each path, with a mark of its version."""
        return {redact(path): version[:12] for path, version in self.toolbox.file_versions().items()}

    def create_task(self, question: str) -> Task:
        task = super().create_task(question)
        if self._mode == "chat" and (files := self.files) != files_at_hand(self.tasks):
            self.session.emit(Documents({}, files))
        return task

    def finalize(self, task: Task) -> Result:
        """Run whatever steps remain, and give the result."""
        while not task.is_done:
            self.run_step(task)
        return self.result(task)

    def result(self, task: Task) -> Result:
        """The task as it is shown: like the trace, with its secrets masked."""
        task = masked(task)
        answer, path = task.answer, self.session.path
        if answer is None:
            raise UsageError(f"Task {task.id} has no result yet: call finalize")
        steps = tuple(task.completed_steps)
        return Result(
            answer.text, answer.status, steps, answer.sources, answer.figures, answer.usage, path, summary(task, path),
            answer.claims,
        )  # fmt: skip

    def replace_action(
        self, task: Task, action: Action, *, tool: str | None = None, input: ToolInput | None = None
    ) -> Action:
        """Change a pending action's tool or input before it runs."""
        self._require_pending(task, action)
        if tool is not None and self.toolbox.find(tool) is None:
            raise UsageError(f"There is no tool '{tool}': {nearest(tool, [t.name for t in self.toolbox.tools])}")
        changed = replace(
            action, tool=tool or action.tool, input=action.input if input is None else input, by="user", reason=""
        )
        self.session.emit(self.resolved(changed))
        if input is not None:
            self._edited.add(action.id)
        return next(pending for pending in task.pending if pending.id == action.id)

    def supply_observation(self, task: Task, action: Action, text: str) -> None:
        """Answer a pending action yourself. Its tool does not run."""
        self._require_pending(task, action)
        self.session.emit(Observation(action.id, ToolResult(text, evidence=(Evidence("user", "you", text),)), "user"))

    def forget(self) -> None:
        """Later questions no longer remember the earlier ones."""
        if self.tasks:
            self.session.emit(Note("cleared", "The conversation was cleared.", "user"))

    def add_documents(self, path: str | Path) -> list[str]:
        added = self._add(str(path))
        self.session.emit(Note("added", located(path, Path.cwd()), "user"))
        return [tool.name for tool in added]

    def use_model(self, config: Config) -> None:
        """Switch to that config's model, keeping the conversation and the tools."""
        self.model = self.toolbox.resources.model = Model(config.model)
        self.model.observer = self.session
        self.config = replace(self.config, model=config.model)

    def close(self) -> None:
        self.session.close()
        if self._owns_tools:
            self.toolbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self.close()

    def _execute(self, task: Task) -> None:
        # A mask can come back in a pending action, in a plan, or in a new call that copies the saved steps.
        for action in task.pending:
            has_mask = MASK in action.tool or MASK in input_text(action.input)
            if has_mask and action.id not in self._edited and self.session.inherits_masks:
                self.session.warn(
                    f"A call to {action.tool} was not run, because the trace keeps only {MASK} for a part of it. "
                    "To give it in full, resume with --step and edit it, or with --say."
                )
                self.session.emit(Observation(action.id, ToolResult(MASKED_ACTION, "error"), "code", "invalid"))
        super()._execute(task)

    def _require_pending(self, task: Task, action: Action) -> None:
        self._require_current(task)
        if action.id not in {pending.id for pending in task.pending}:
            raise UsageError(f"Action {action.id} is not pending")

    def _take_up(self) -> None:
        endpoint = self.model.endpoint
        self.session.emit(Note("resumed", f"Resumed with {endpoint.name} {endpoint.where}.", model=endpoint.name))
        if not self.tasks[-1].is_done and MASK in self.tasks[-1].question.text:
            self.session.warn(
                f"The saved question has {MASK}, which may stand for a masked secret. Use --say to give it in full."
            )
        self._note_changed_files()
        self._add_again()
        for tool in self.toolbox.tools:
            tool.restore(self.tasks[-1].completed_steps)

    def _add_again(self) -> None:
        for path in self.session.added_documents:
            if MASK in path:  # it would be read as a glob, and match other files
                self.session.warn(f"{path} was saved with a part of its name masked. Add it again.")
                continue
            try:
                self._add(path)
            except AgentError as error:
                self.session.warn(str(error))

    def _add(self, path: str) -> list[Tool]:
        try:
            return self.toolbox.add([ToolEntry({"type": "documents", "path": path})])
        finally:
            self.session.activity("")


def _without_added(event: Event) -> Event:
    if isinstance(event, Note) and event.kind == "added":
        return Note("warning", f"{event.text} is not read, because the trace that added it was made elsewhere.")
    return event
