"""Makes a run fit to send on: it has no error's words, and names no server and no folder of the sender's.

An error's words are left out whole, as a driver names its server in any way that it likes.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agentcli.checking.judges import NO_VERDICT
from agentcli.evidence.model import ToolResult
from agentcli.render.private_names import PrivateNames, has_content, without_folders
from agentcli.secrets import masked
from agentcli.trace.events import Action, Answer, Documents, Event, Note, Observation, Question
from agentcli.trace.extraction import Extracted
from agentcli.trace.task import Task, tasks_of

_FAILED = "It failed."
_IN_THE_TRACE = "The error's own words may name a server, so only `agentcli replay` shows them."
_HTTP_STATUS = re.compile(r"\bHTTP \d{3}\b")
_PRIVATE_NOTES = ("added", "named", "advice", "setback")


def fit_to_send(events: Sequence[Event], setup: dict[str, Any], opens_files: bool) -> list[Task]:
    """Only a source's `path` is left whole, for its picture. With `opens_files`, the config is read for its servers."""
    names = PrivateNames(events, setup, opens_files)
    return tasks_of(
        masked(_event(event, task, names))
        for task in tasks_of(events)
        for event in (task.question, *task.events)
        if not _is_private(event)
    )


def table_to_send(task: Task, setup: dict[str, Any], opens_files: bool) -> Extracted:
    """Files' names and cells' values stay as they are, for the next run knows a saved table by them."""
    table, names = Extracted.of(task, trace=None), PrivateNames((task.question, *task.events), setup, opens_files)
    rows = {
        doc: [replace(cell, note=_FAILED) if cell.status == "error" else cell for cell in cells]
        for doc, cells in table.rows.items()
    }
    warnings = [_note(note, names).text for note in task.all(Note) if note.is_warning and not _is_private(note)]
    return replace(
        table,
        rows=rows,
        skipped={doc: names.hidden_by_form(reason) for doc, reason in table.skipped.items()},
        warnings=tuple(warnings),
        note=_FAILED if table.status == "error" else table.note,
    )


def _is_private(event: Event) -> bool:
    return isinstance(event, Documents) or (isinstance(event, Note) and event.kind in _PRIVATE_NOTES)


def _event(event: Event, task: Task, names: PrivateNames) -> Event:
    """The question, the documents and the answer lose only the names that are known to be the sender's."""
    match event:
        case Question():
            return replace(event, text=names.hidden(event.text), model=names.hidden_by_form(event.model), where="")
        case Answer():
            return _answer(event, task, names)
        case Observation() if event.result.status == "error":
            return replace(event, result=ToolResult(_FAILED, "error"))
        case Observation() if has_content(event.result):
            return names.hidden(event)
        case Note():
            return _note(event, names)
        case Action():
            return names.hidden_by_form(replace(event, reasoning=None))
        case _:
            return names.hidden_by_form(event)


def _note(note: Note, names: PrivateNames) -> Note:
    if note.model:  # its own text also says where that model runs
        note = replace(note, text=f"Resumed with {note.model}.")
    note = names.hidden_by_form(note)
    return replace(note, text=without_folders(note.text))


def _answer(answer: Answer, task: Task, names: PrivateNames) -> Answer:
    failed = [step for step in task.completed_steps if step.result.status == "error" and not step.observation.guard]

    text = answer.text
    if answer.by == "code":  # which quotes the first line of an error as its reason for finding nothing
        for line in filter(None, (step.result.text.partition("\n")[0] for step in failed)):
            text = text.replace(line, _FAILED)

    note = answer.note
    if answer.status == "error":
        note = _cause_of(answer, failed[-1].action.tool if failed else "")
    elif answer.judge_failed and answer.status == "unverified":
        note = NO_VERDICT

    sent = names.hidden(replace(answer, text=text))
    return replace(sent, note=names.hidden_by_form(note), thought=names.hidden_by_form(answer.thought))


def _cause_of(failure: Answer, failed_tool: str) -> str:
    """An error with text is the model's last word after its tools failed."""
    if failure.text and failed_tool:
        cause = f"The tool {failed_tool} failed"
    else:
        cause = "The run broke off before the model had answered"
    if status := _HTTP_STATUS.search(failure.note):
        cause += f" ({status[0]})"
    return f"{cause}. {_IN_THE_TRACE}"
