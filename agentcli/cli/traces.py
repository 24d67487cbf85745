"""The commands that read saved runs: replay and traces. They need no model, config or LangChain."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agentcli.cli.options import Output, print_json
from agentcli.errors import AgentError

if TYPE_CHECKING:
    from agentcli.cli.outputs import Outputs
    from agentcli.render.terminal.view import RunView
    from agentcli.trace.file import Trace
    from agentcli.trace.task import Task


def replay(
    trace: Annotated[
        str | None,
        typer.Argument(help="A trace's file, id or name, or `sample`. Default: the last run.", show_default=False),
    ] = None,
    step: Annotated[bool, typer.Option("--step", help="Page through it, a step at a time.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Do not fold observations, rows or changes.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print what `ask --json` printed.")] = False,
    output: Output = None,
    html: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Write a self-contained web page.")
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option("--csv", metavar="FILE", help="Write the last table or list of changes; - for stdout."),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only the answer and its sources.")] = False,
    debug: Annotated[bool, typer.Option("--debug", hidden=True)] = False,
) -> None:
    """Show a saved run."""
    from agentcli.cli.saving import json_of
    from agentcli.render.safe import console
    from agentcli.render.terminal.view import RunView
    from agentcli.trace.extraction import Extracted, is_extraction
    from agentcli.trace.file import find_trace, read_trace
    from agentcli.trace.task import tasks_of

    saved = read_trace(find_trace(trace))
    tasks = tasks_of(saved.events)
    extracted = Extracted.of(tasks[-1], saved.path) if tasks and is_extraction(tasks[-1]) else None
    out, aside = console(), RunView(console(stderr=True), None)
    if output or html or csv:
        _export(saved, tasks[-1] if extracted else None, {"-o": output, "--html": html, "--csv": csv})
    if json and extracted:
        print_json(extracted.json)
    elif json:
        print_json(json_of(tasks, saved.path, is_chat=saved.header.mode == "chat"))
    elif not (output or html or csv):
        if extracted and not (full or step):
            from agentcli.render.terminal.extraction import ExtractionView

            aside = brief = ExtractionView(aside.console, quiet)
            _show(saved, brief, step=False)
            brief.finish(extracted, out)
        else:
            aside = RunView(aside.console if quiet else out, out, quiet, full)
            aside.shows_sources = True
            if saved.header.forked_from and not quiet:
                aside.line("Note", f"Forked from {saved.header.forked_from}")
            _show(saved, aside, step)
    if saved.torn or (tasks and tasks[-1].answer is None):
        cause = "Its last line was cut off" if saved.torn else "It has no ending"
        aside.line("Warning", f"This run was interrupted. {cause}; `agentcli resume` goes on from there.")


def _show(saved: "Trace", view: "RunView", step: bool) -> None:
    from agentcli.trace.events import Answer, Observation

    for number, event in enumerate(saved.events, 1):
        view.event(event)
        if step and isinstance(event, Observation | Answer) and number < len(saved.events):
            view.show_rows()
            step = _turn_page()


def _export(saved: "Trace", extraction: "Task | None", outputs: "Outputs") -> None:
    from agentcli.cli.outputs import check_outputs, forms_of
    from agentcli.cli.saving import save_answers, save_last_result

    check_outputs(outputs, saved.setup, saved, extracting=extraction is not None)
    if extraction:
        from agentcli.cli.saving_tables import save_table

        save_table(forms_of(outputs, extracting=True), extraction, saved.header.setup, saved.is_trusted)
        return

    for path, form in forms_of(outputs | {"--csv": None}).items():
        save_answers(path, saved.events, saved.header.setup, saved.is_trusted, form, saved.header.mode == "chat")
    if csv := outputs["--csv"]:
        save_last_result(csv, saved.events)


def _turn_page() -> bool:
    """Whether to keep paging."""
    from agentcli.cli.prompts import read_line

    try:
        choice = read_line("Enter next · c to the end · q quit> ").strip().lower()
    except EOFError:
        return False
    if choice == "q":
        raise typer.Exit
    return choice != "c"


def traces(
    count: Annotated[int, typer.Option("-n", metavar="N", min=1, help="How many to list.")] = 20,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    named: Annotated[bool, typer.Option("--named", help="Only the chats that have a name.")] = False,
    debug: Annotated[bool, typer.Option("--debug", hidden=True)] = False,
) -> None:
    """List saved runs, newest first."""
    from agentcli.render.safe import console, plain
    from agentcli.text.sentences import shorten, squeeze
    from agentcli.trace.file import saved_traces
    from agentcli.trace.names import name_of

    rows = [_listed(path) for path in [path for path in saved_traces() if not named or name_of(path)][:count]]
    if json:
        print_json(rows)
        return

    out = console()
    for row in rows:
        lead = f"{row['id']:<20}  {row['status']:<11}  " + (f"[{squeeze(row['name'])}] " if row["name"] else "")
        turns = f" (+{row['turns'] - 1} turns)" if row["turns"] > 1 else ""
        room = max(out.width - len(lead) - len(turns), 20) if out.is_terminal else 300
        out.print(plain(lead + shorten(squeeze(row["question"]), room) + turns), soft_wrap=True)
    if not rows:
        typer.echo("No chat has a name yet." if named else "There are no saved runs yet.", err=True)


def _listed(path: Path) -> dict[str, Any]:
    from agentcli.trace.file import read_trace
    from agentcli.trace.names import name_of
    from agentcli.trace.task import tasks_of

    row = {"id": path.stem, "trace": str(path), "created": "", "turns": 0, "status": "unreadable", "question": ""}
    row["name"] = name_of(path) or None
    try:
        saved = read_trace(path)
        tasks = tasks_of(saved.events)
    except AgentError as error:
        return row | {"question": str(error)}

    question = tasks[0].question.text if tasks else ""
    status = tasks[-1].ending.status if tasks else "interrupted"
    return row | {"created": saved.header.created, "turns": len(tasks), "status": status, "question": question}
