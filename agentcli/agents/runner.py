"""The one loop. The runner owns tasks, memory, limits and the trace; a worker only decides."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile
from typing import Any

from agentcli.agents.answering import unfinished_answer, write_answer
from agentcli.agents.constrained.opening import standalone
from agentcli.agents.guards import Call, Confirm, admit
from agentcli.agents.limits import Limit, count_malformed, reached
from agentcli.agents.memory import Memory
from agentcli.agents.notes import Notebook
from agentcli.agents.session import Session
from agentcli.agents.staleness import Stale, stale_in
from agentcli.agents.verdicts import CheckContext, best_so_far, conclude, evidence_of
from agentcli.agents.worker import Decision, Final, Malformed, StepContext, Worker, is_tight
from agentcli.checking.choice import judge_for
from agentcli.config.settings import Config
from agentcli.errors import OutOfTime, UsageError, describe
from agentcli.evidence.model import ToolResult
from agentcli.evidence.observation import Numbering
from agentcli.evidence.unseen_figures import figure_warnings, that_mattered
from agentcli.models.chat import MOST_SHORTENINGS
from agentcli.models.encoders import load_encoders_ahead
from agentcli.models.failures import PromptTooLong
from agentcli.models.replies import ReplyCut
from agentcli.threads import in_parallel
from agentcli.tools.context import ToolContext
from agentcli.tools.toolbox import Toolbox
from agentcli.trace.events import Action, Answer, Documents, Note, Observation, Plan, Question, Retry, Status
from agentcli.trace.task import Step, Task

TIGHTEN_AFTER = 2


@dataclass(frozen=True)
class StepOutput:
    id: str
    task_id: str
    steps: tuple[Step, ...]
    """The tool calls that this step made, with their observations."""
    output: str
    """The observations or, for the last step, the answer."""
    is_last: bool


class Runner:
    def __init__(
        self, config: Config, kind: str, worker: Worker, toolbox: Toolbox, session: Session, confirm: Confirm | None
    ) -> None:
        super().__init__()
        self.config, self.kind, self.toolbox, self.session = config, kind, toolbox, session
        self._worker, self._confirm = worker, confirm
        self._notebook = Notebook(config.context)
        self.model = toolbox.resources.model
        self._last_memory: Memory | None = None
        self._stale = Stale()
        if config.agent.judge not in ("auto", "encoder"):
            judge_for(config.agent, self.model)  # a mistake in its name shows now, and not once the answer is there

    def create_task(self, question: str) -> Task:
        """Record the question. Nothing runs."""
        if not question.strip():
            raise UsageError("The question is empty")
        self.model.forget_overflow()
        endpoint = self.model.endpoint
        constraints = "tight" if self._is_tight(None) else "loose"
        self.session.emit(
            Question(os.urandom(4).hex(), question.strip(), self.kind, endpoint.name, endpoint.where, constraints)
        )
        for change in self.toolbox.refresh():
            self.session.emit(Note("changed", change))
        while self.toolbox.resources.warnings:
            self.session.warn(self.toolbox.resources.warnings.pop(0))
        self._note_changed_files()
        return self.session.tasks[-1]

    def next_actions(self, task: Task) -> list[Action]:
        """The actions that the next step will run, deciding them if need be. Empty once the task has its answer."""
        with self._working(task):
            while not task.pending and not task.is_done:
                self._decide(task)
        return task.pending

    def run_step(self, task: Task, input: str | None = None) -> StepOutput:
        """Take one step. `input` is guidance from the user, which the step is decided with."""
        if input:
            self.guide(task, input)
        number = task.pending[0].step if task.pending else task.step_count + 1
        if self.next_actions(task):
            with self._working(task):
                self._execute(task)
        steps = tuple(step for step in task.completed_steps if step.action.step == number)
        output = task.answer.text if task.answer and task.is_done else "\n".join(step.result.text for step in steps)
        return StepOutput(f"{task.id}.{number}", task.id, steps, output, task.is_done)

    def guide(self, task: Task, text: str) -> None:
        """Add the user's guidance. Actions that were decided without it are dropped."""
        self._require_current(task)
        for action in task.pending:
            self.session.emit(
                Observation(action.id, ToolResult("Dropped after the user’s guidance.", "empty"), "user", "dropped")
            )
        self.session.emit(Note("guidance", text, "user"))
        if self._is_tight(task):
            self.session.emit(Note("restated", f"{task.standalone} {self._notebook.spelled_out(text)}"))

    def stop(self, task: Task, status: Status, note: str = "") -> None:
        """Record why a task is being left unfinished. It can be resumed."""
        self._record(task, Answer("", status, by="user" if status != "error" else "code", note=note))

    def _note_changed_files(self) -> None:
        """Tells the user and the model. An unfinished task goes back to before it read such a file."""
        task = self.session.tasks[-1]
        self._stale = stale_in([*self._memory(task).turns, task], self.toolbox.resources.library)
        for notice in self._stale.notices.values():
            self.session.emit(Note("changed", notice))

        if task.is_done:
            return
        for action in list(dropwhile(lambda action: action.id not in self._stale.actions, task.actions)):
            dropped = ToolResult("Dropped, because a file has changed.", "empty")
            self.session.emit(Observation(action.id, dropped, "code", "dropped"))

    def _decide(self, task: Task) -> None:
        if not task.actions and not task.all(Retry) and not task.notes("context") and not task.notes("restated"):
            self._prepare(task, self._memory(task))
        context = self._step_context(task)
        if self.session.deadline and time.monotonic() >= self.session.deadline:
            raise OutOfTime
        try:
            if limit := reached(context, self._worker, self.config.agent, self.session.usage(task)):
                self._close(context, limit)
            else:
                self._apply(context, self._worker.decide(context))
        except ReplyCut as cut:
            self._finish(task, unfinished_answer(cut.text) or best_so_far(task), str(cut))
        except PromptTooLong:
            if len(task.notes("shortened")) >= MOST_SHORTENINGS or not (task.actions or self._memory(task).turns):
                raise
            budget = self.model.prompt_budget
            self.session.emit(Note("shortened", f"The prompt was too long, so it is now cut to {budget:,} tokens."))
            if summary := self._memory(task).condensed():
                self.session.emit(summary)

    def _prepare(self, task: Task, memory: Memory) -> None:
        if self.toolbox.resources.library.indexes and self.config.retrieval.rerank and not self._is_tight(task):
            load_encoders_ahead()
        if summary := memory.condensed():
            self.session.emit(summary)
        for note in self._notebook.relevant(task.question.text):
            self.session.emit(Note("context", note))
        question = self._notebook.spelled_out(task.question.text)
        whole = question
        if memory.turns and self._is_tight(task):
            whole = standalone(self.model, question, memory.turns[-1])
        if whole != task.question.text:
            self.session.emit(Note("restated", whole, "code" if whole == question else "model"))

    def _apply(self, context: StepContext, decision: Decision) -> None:
        task = context.task
        if isinstance(decision, Final):
            self._finish(task, decision)
        elif isinstance(decision, Plan):
            self.session.emit(decision)
        elif isinstance(decision, Malformed):
            self.session.emit(Retry("malformed", decision.reply, decision.problem))
            may_tighten = self.config.agent.constraints == "auto" and not context.tight
            if may_tighten and count_malformed(task.events) >= TIGHTEN_AFTER:
                self.session.emit(
                    Note("tightened", "Two steps were malformed, so the rest are decoded under a schema.")
                )
        else:
            first = len(task.actions) + 1
            for number, action in enumerate(decision, first):
                self.session.emit(replace(self.resolved(action), id=f"{task.id}.a{number}", step=task.step_count + 1))

    def resolved(self, action: Action) -> Action:
        """The action with its tool's real name, and the user's shorthand spelled out."""
        tool = self.toolbox.find(action.tool)
        if tool is None:
            return action

        def spelled(value: Any) -> Any:
            is_prose = isinstance(value, str) and action.by != "code" and tool.takes_prose(value)
            return self._notebook.spelled_out(value) if is_prose else value

        if isinstance(action.input, str):
            return replace(action, tool=tool.name, input=spelled(action.input))
        return replace(action, tool=tool.name, input={name: spelled(value) for name, value in action.input.items()})

    def _execute(self, task: Task) -> None:
        evidence = None
        tools = (self.toolbox.find(action.tool) for action in task.pending)
        if self.config.agent.verify == "repair" and any(tool and tool.checks_inputs for tool in tools):
            evidence = evidence_of(task, self._memory(task).turns, self._stale.evidence)
        calls: list[Call] = []
        for action in task.pending:
            admitted = admit(action, task, self.toolbox, evidence, self._confirm)
            if isinstance(admitted, Call):
                calls.append(admitted)
            else:
                self.session.emit(admitted)

        self.session.activity(f"Running {', '.join(call.tool.name for call in calls)}" if calls else "")
        context = self.toolbox.resources.context(self._is_tight(task), self.model, Numbering(task.evidence))
        context = replace(context, in_view=frozenset(piece.picture for piece in task.evidence if piece.picture))
        jobs = [partial(self._call_tool, call, context) for call in calls]
        lanes = [call.tool.name if call.tool.keeps_state else "" for call in calls]
        for number, result in in_parallel(jobs, deadline=self.session.deadline, lanes=lanes):
            self._note_documents(task, result.consulted)
            self.session.emit(Observation(calls[number].action.id, result))
            for warning in result.warnings:
                self.session.warn(warning)
            if result.advice and not task.notes("advice"):
                self.session.emit(Note("advice", result.advice))

        direct = {call.action.id for call in calls if call.tool.return_direct}
        if steps := [step for step in task.completed_steps if step.id in direct and step.result.status == "ok"]:
            self._finish(task, _returned_directly(steps))

    def _call_tool(self, call: Call, context: ToolContext) -> ToolResult:
        return call.tool.call(call.arguments, context)

    def _note_documents(self, task: Task, names: Sequence[str]) -> None:
        known = {path: digest for event in task.all(Documents) for path, digest in event.digests.items()}
        read = {str(i.file.path): i.record.digest for i in self.toolbox.resources.library.named(names)}
        if read.items() - known.items():
            self.session.emit(Documents(read))

    def _close(self, context: StepContext, limit: Limit) -> None:
        """One last call, without tools, for the best answer so far; none if tokens are what ran out."""
        final = None if limit.kind == "tokens" else write_answer(context, cut_short=True)
        if not isinstance(final, Final):
            self._finish(context.task, best_so_far(context.task), limit.message)
        elif limit.kind == "stuck" and not final.found:  # there was nothing to find, so nothing was cut short
            self._finish(context.task, final)
        else:
            self._finish(context.task, final, limit.message)

    def _finish(self, task: Task, final: Final, limit: str = "") -> None:
        settings = self.config.agent
        # A small model that is sent back only finds other words for the same mistake.
        may_repair = settings.verify == "repair" and not self.model.profile.small
        judge = judge_for(settings, self.model)
        self.session.activity("Checking the answer")
        library = self.toolbox.resources.library
        context = CheckContext(task, self._memory(task).turns, judge, may_repair, self._stale.evidence, library)
        outcome = conclude(final, context, limit)
        if isinstance(outcome, Retry):
            self.session.emit(outcome)
            return

        results = [step.result for step in task.completed_steps]
        for warning in figure_warnings(that_mattered(results, outcome.sources, outcome.status == "answered")):
            self.session.warn(warning)
        self._record(task, outcome)

    def _record(self, task: Task, answer: Answer) -> None:
        self.session.emit(replace(answer, usage=self.session.usage(task, self.config.model.price)))

    def _memory(self, task: Task) -> Memory:
        kept = self._last_memory
        if kept is None or kept.current is not task or kept.model is not self.model:
            kept = self._last_memory = Memory(self.session.tasks, task, self.model)
        return kept

    def _step_context(self, task: Task) -> StepContext:
        history = self._memory(task).messages()
        tight = self._is_tight(task)
        return StepContext(
            task, history, self.toolbox, self.model, tight, self.config.agent.instructions, self.session.listener.draft
        )

    def _is_tight(self, task: Task | None) -> bool:
        was_tightened = self.config.agent.constraints == "auto" and bool(task and task.notes("tightened"))
        return was_tightened or is_tight(self.config.agent, self.model)

    def _require_current(self, task: Task) -> None:
        if task is not self.session.tasks[-1]:
            raise UsageError(f"Task {task.id} is not this agent's latest. An agent runs one task at a time")

    @contextmanager
    def _working(self, task: Task) -> Iterator[None]:
        """However the work ends, the trace says so."""
        if task.is_done:
            yield
            return
        self._require_current(task)
        self.session.start_clock(self.config.agent.max_seconds)
        try:
            yield
        except OutOfTime:
            self._finish(
                task, best_so_far(task), f"The limit of {self.config.agent.max_seconds:g} s (max_seconds) was reached."
            )
        except KeyboardInterrupt:
            self.stop(task, "interrupted")
            raise
        except Exception as error:
            self.stop(task, "error", describe(error))
            raise
        finally:
            self.session.stop_clock()


def _returned_directly(steps: Sequence[Step]) -> Final:
    """The results as they are. If a model wrote any of them, all of the text is checked."""
    finals = [Final.of_result(replace(step.result, statement="", claims=())) for step in steps]
    text = "\n".join(final.text for final in finals)
    if not all(final.claims for final in finals):
        return Final(text, by="code")
    return Final(text, by="code", claims=tuple(claim for final in finals for claim in final.claims))
