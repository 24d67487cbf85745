"""Writes answers to a file, in the form that its name asks for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentcli.cli.outputs import form_of, is_stream, warn, write_json, write_output
from agentcli.errors import AgentError
from agentcli.render.memo.contents import memo_of
from agentcli.render.sending import fit_to_send
from agentcli.render.spreadsheets import as_csv, as_xlsx
from agentcli.render.tables import last_table, left_out_of
from agentcli.trace.events import UNFINISHED, Event
from agentcli.trace.task import Task, summary


def save_answers(
    path: Path, events: Sequence[Event], setup: dict[str, Any], opens_files: bool = True, form: str = "",
    is_chat: bool = False, only_last: bool = False,
) -> None:  # fmt: skip
    """Every question among the events, which may be those of several runs, or `only_last` that was answered.

    `setup` is a trace header's.
    """
    tasks, form = fit_to_send(events, setup, opens_files), form or form_of(path)
    if not tasks:
        raise AgentError("There is no answer to write yet")

    earlier: Sequence[Task] = ()
    if only_last:
        *earlier, last = (task for task in tasks if task.is_done)
        tasks = [last]
    if form == ".json":
        write_json(path, json_of(tasks, None, is_chat))
        return

    memo = memo_of(tasks, earlier)
    if form == ".md":
        from agentcli.render.memo.markdown import as_markdown

        write_output(path, as_markdown(memo))
    elif form == ".docx":
        from agentcli.render.memo.word import as_word

        write_output(path, as_word(memo))
    elif form == ".html":
        from agentcli.render.html.pages import as_html
        from agentcli.render.html.pictures import Pictures, unchanged_pdfs

        write_output(path, as_html(memo, Pictures(unchanged_pdfs(events) if opens_files else (), opens_files)))
    else:
        from agentcli.render.memo.sheets import tables_as_csv, tables_as_xlsx, typed_tables

        tables = typed_tables(memo)
        write_output(path, tables_as_csv(tables, is_stream(path)) if form == ".csv" else tables_as_xlsx(tables, memo))
        for warning in filter(None, (table.warning for table in tables)):
            warn(warning)


def save_list(path: Path, tasks: Sequence[Task], setup: dict[str, Any]) -> None:
    """The answers to a list of questions: a row or a JSON object for each, or one document."""
    from agentcli.render.memo.sheets import answers_sheet

    form = form_of(path)
    if form in (".md", ".docx", ".html"):
        save_answers(path, events_of(tasks), setup)
        return

    tasks = fit_to_send(events_of(tasks), setup, opens_files=True)
    if form == ".json":
        write_json(path, [summary(task, None) for task in tasks])
    elif form == ".csv":
        write_output(path, as_csv(answers_sheet(tasks).rows, is_stream(path)))
    else:
        write_output(path, as_xlsx([answers_sheet(tasks)]))


def save_last_result(path: Path, events: Sequence[Event]) -> None:
    """A tool's own rows as CSV, whatever the answer made of them."""
    table = last_table(events)
    write_output(path, as_csv([table.columns, *table.rows, *table.rest], is_stream(path)))
    if left_out := left_out_of(table):
        warn(left_out)


def is_worth_saving(task: Task) -> bool:
    """A run that failed or was stopped leaves an earlier file as it is, even if the model had a last word."""
    return task.ending.status not in UNFINISHED


def events_of(tasks: Sequence[Task]) -> list[Event]:
    return [event for task in tasks for event in (task.question, *task.events)]


def json_of(tasks: Sequence[Task], trace: Path | None, is_chat: bool) -> dict[str, Any]:
    """What `ask --json` prints. For a chat or several questions, the last one, with all of them under `turns`."""
    turns = [summary(task, trace) for task in tasks]
    if len(turns) == 1 and not is_chat:
        return turns[0]
    return (turns[-1] if turns else {}) | {"turns": turns}
