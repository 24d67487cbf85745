"""One question's events, read as a task: its steps so far, what is pending, and how it ended."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from agentcli.evidence.model import Change, Evidence, ToolResult
from agentcli.evidence.receipts import CheckedClaim, Source
from agentcli.text.sentences import listed
from agentcli.trace.events import (
    UNFINISHED,
    Action,
    Answer,
    Documents,
    Event,
    Note,
    Observation,
    Plan,
    PlanItem,
    Question,
    Status,
    ToolInput,
)

E = TypeVar("E")


def input_text(given: ToolInput) -> str:
    """A tool's input on one line: a lone text argument bare, anything else as JSON."""
    if isinstance(given, str):
        return given
    values = list(given.values())
    return values[0] if len(values) == 1 and isinstance(values[0], str) else json.dumps(given, ensure_ascii=False)


def input_in_full(given: ToolInput) -> str:
    """With its argument's name, even if it has only one, so that it means the same when it is given again."""
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


@dataclass(frozen=True)
class Step:
    """A tool call and what came of it."""

    action: Action
    observation: Observation

    @property
    def id(self) -> str:
        return self.action.id

    @property
    def input(self) -> str:
        return input_text(self.action.input)

    @property
    def result(self) -> ToolResult:
        return self.observation.result


@dataclass
class Task:
    question: Question
    events: list[Event] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.question.id

    @property
    def model(self) -> str:
        """The one that answers. A resumed run may have changed it."""
        return next((note.model for note in reversed(self.all(Note)) if note.model), self.question.model)

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def notes(self, kind: str) -> list[str]:
        return [note.text for note in self.all(Note) if note.kind == kind]

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(note.text for note in self.all(Note) if note.is_warning))

    @property
    def standalone(self) -> str:
        """The question with shorthand and references to earlier turns spelled out."""
        return (self.notes("restated") or [self.question.text])[-1]

    @property
    def actions(self) -> list[Action]:
        return list({action.id: action for action in self.all(Action)}.values())

    @property
    def completed_steps(self) -> list[Step]:
        seen = {observation.action: observation for observation in self.all(Observation)}
        steps = [Step(action, seen[action.id]) for action in self.actions if action.id in seen]
        return [step for step in steps if step.observation.guard != "dropped"]

    @property
    def pending(self) -> list[Action]:
        done = {observation.action for observation in self.all(Observation)}
        return [action for action in self.actions if action.id not in done]

    @property
    def planned(self) -> dict[int, PlanItem]:
        """The plan's items that have not become actions yet, by number."""
        started = {action.item for action in self.actions}
        plans = self.all(Plan)
        items = plans[-1].items if plans else ()
        return {number: item for number, item in enumerate(items, 1) if number not in started}

    @property
    def upcoming_steps(self) -> list[Action]:
        later = (Action(item.tool, item.input, id=f"{self.id}.plan{n}", item=n) for n, item in self.planned.items())
        return [*self.pending, *later]

    @property
    def step_count(self) -> int:
        return len({step.action.step for step in self.completed_steps})

    @property
    def evidence(self) -> list[Evidence]:
        return [item for _, item in self.evidence_by_step]

    @property
    def evidence_by_step(self) -> list[tuple[Step, Evidence]]:
        """A passage that several steps found comes once, with the first of them."""
        found, seen = [], set[Evidence]()
        for step in self.completed_steps:
            found += [(step, item) for item in step.result.evidence if not (item.is_from_document and item in seen)]
            seen.update(item for item in step.result.evidence if item.is_from_document)
        return found

    @property
    def answer(self) -> Answer | None:
        """The answer, or the reason for stopping if nothing has happened since."""
        last = next((event for event in reversed(self.events) if not isinstance(event, Note)), None)
        return last if isinstance(last, Answer) else None

    @property
    def ending(self) -> Answer:
        """A task with no answer was killed."""
        return self.answer or Answer("", "interrupted")

    @property
    def is_done(self) -> bool:
        """An error with text is an ending: the tools failed, and the model has had its last word."""
        return self.answer is not None and (self.answer.status not in UNFINISHED or bool(self.answer.text))


def places(steps: Sequence[Step]) -> str:
    """The documents and articles that the steps read or, failing any, the tools that they called."""
    read = [name for step in steps for name in step.result.consulted] or [step.action.tool for step in steps]
    return listed(list(dict.fromkeys(read)))


def files_at_hand(tasks: Sequence[Task]) -> dict[str, str]:
    """The files that a chat had at its last question."""
    lists = (event.at_hand for task in reversed(tasks) for event in task.all(Documents) if event.at_hand is not None)
    return next(lists, {})


def tasks_of(events: Iterable[Event]) -> list[Task]:
    tasks: list[Task] = []
    for event in events:
        if isinstance(event, Question):
            tasks.append(Task(event))
        elif tasks:
            tasks[-1].events.append(event)
    return tasks


def summary(task: Task, trace: Path | None) -> dict[str, Any]:
    """The object that `--json` prints."""
    answer = task.ending
    return {
        "question": task.question.text,
        "answer": answer.text,
        **status_fields(answer.status, answer.note),
        **({"draft": answer.draft} if answer.draft else {}),
        "warnings": task.warnings,
        "agent": task.question.agent,
        "model": task.model,
        "trace": trace and str(trace),
        "steps": [_step(step) for step in task.completed_steps],
        "sources": [_place(source) | {"quote": source.quote} for source in answer.sources],
        "read": [_place(source) for source in answer.read],
        "claims": [_claim(claim) for claim in answer.claims],
        "figures": [
            {"text": figure.text, "status": figure.status, "note": figure.note, "sources": list(figure.sources)}
            for figure in answer.figures
        ],
        "usage": answer.usage.json,
    }


def status_fields(status: Status, note: str) -> dict[str, str]:
    if not note:
        return {"status": status}
    return {"status": status, "error" if status == "error" else "note": note}


def _place(source: Source) -> dict[str, Any]:
    known = {"section": source.section, "line": source.line, "picture": bool(source.picture)}
    return {"doc": source.doc, "page": source.page} | {key: value for key, value in known.items() if value}


def _change(change: Change) -> dict[str, Any]:
    sides = {"before": change.before, "after": change.after}
    return {"kind": change.kind} | {
        name: side and _place(Source.of(side)) | {"quote": side.text} for name, side in sides.items()
    }


def _claim(claim: CheckedClaim) -> dict[str, Any]:
    problems = [{"text": problem.text, "note": problem.note} for problem in claim.problems]
    judged = {"text": claim.text, "status": claim.status, "verdict": claim.verdict}
    return judged | {"sources": list(claim.sources), "problems": problems}


def _step(step: Step) -> dict[str, Any]:
    action = step.action
    values = {
        "id": step.id,
        "thought": action.thought,
        "tool": action.tool,
        "input": step.input,
        "decided_by": action.by,
    }
    return values | ({"arguments": action.input} if isinstance(action.input, dict) else {}) | result_fields(step.result)


def result_fields(result: ToolResult) -> dict[str, Any]:
    values: dict[str, Any] = {"observation": result.text, "status": result.status}
    if result.sql:
        values |= {"sql": result.sql, "rows": []}
    if result.table:
        values |= {"columns": list(result.table.columns), "rows": [list(row) for row in result.table.rows]}
        if result.table.rest or result.table.unfetched != 0:
            unfetched = result.table.unfetched
            values["rows_left_out"] = None if unfetched is None else len(result.table.rest) + unfetched
    if result.changes:
        values["changes"] = [_change(change) for revision in result.changes for change in revision.changes]
    return values
