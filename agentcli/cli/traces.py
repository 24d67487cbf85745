"""The commands that read saved runs: replay and traces. They need no model, config or LangChain."""

from pathlib import Path
from typing import Annotated

import typer

from agentcli.cli.options import print_json
from agentcli.errors import AgentError, UsageError


def replay(
    trace: Annotated[
        str | None, typer.Argument(help="A trace's file or id, or `sample`. Default: the last run.", show_default=False)
    ] = None,
    step: Annotated[bool, typer.Option("--step", help="Page through it, a step at a time.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Do not fold observations, rows or changes.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print what `ask --json` printed.")] = False,
    html: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Write a self-contained web page.")
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option("--csv", metavar="FILE", help="Write the last table or list of changes; - for stdout."),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only the answer.")] = False,
    debug: Annotated[bool, typer.Option("--debug", hidden=True)] = False,
) -> None:
    """Show a saved run."""
    from agentcli.render.safe import console
    from agentcli.render.view import RunView
    from agentcli.trace.events import Answer, Observation
    from agentcli.trace.file import find_trace, read_trace
    from agentcli.trace.task import summary, tasks_of

    saved = read_trace(find_trace(trace))
    tasks = tasks_of(saved.events)
    out, aside = console(), RunView(console(stderr=True), None)
    if html:
        from agentcli.render.html import as_html

        write_export(html, as_html(saved.events), saved.path)
    if csv:
        from agentcli.render.export import as_csv, last_table, left_out_of

        table = last_table(saved.events)
        write_export(csv, as_csv([table.columns, *table.rows, *table.rest]), saved.path)
        if left_out := left_out_of(table):
            aside.line("Warning", left_out)
    if json:
        turns = [summary(task, saved.path) for task in tasks]
        print_json(
            {
                **(turns[-1] if turns else {}),
                **({"turns": turns} if saved.header.mode == "chat" or len(turns) != 1 else {}),
            }
        )
    elif not html and not csv:
        view = RunView(aside.console if quiet else out, out, quiet, full)
        aside = view
        if saved.header.forked_from and not quiet:
            view.line("Note", f"Forked from {saved.header.forked_from}")
        for number, event in enumerate(saved.events, 1):
            view.event(event)
            if step and isinstance(event, Observation | Answer) and number < len(saved.events):
                view.show_rows()
                step = _turn_page()
    if saved.torn or (tasks and tasks[-1].answer is None):
        cause = "Its last line was cut off" if saved.torn else "It has no ending"
        aside.line("Warning", f"This run was interrupted. {cause}; `agentcli resume` goes on from there.")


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


def write_export(path: Path, text: str, trace: Path) -> None:
    from agentcli.storage import atomic

    if str(path) == "-":
        print(text, end="")
        return
    if path.exists() and path.samefile(trace):
        raise UsageError(f"{path} is the trace itself: choose another name")
    with atomic(path.expanduser()) as scratch:
        scratch.write_bytes(text.encode())
    typer.echo(f"Wrote {path}", err=True)


def traces(
    count: Annotated[int, typer.Option("-n", metavar="N", min=1, help="How many to list.")] = 20,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    debug: Annotated[bool, typer.Option("--debug", hidden=True)] = False,
) -> None:
    """List saved runs, newest first."""
    from agentcli.render.safe import console, plain
    from agentcli.text.sentences import shorten, squeeze
    from agentcli.trace.file import read_trace, saved_traces
    from agentcli.trace.task import tasks_of

    rows = []
    for path in saved_traces()[:count]:
        row = {"id": path.stem, "trace": str(path), "created": "", "turns": 0, "status": "unreadable", "question": ""}
        try:
            saved = read_trace(path)
            tasks = tasks_of(saved.events)
            row |= {"created": saved.header.created, "turns": len(tasks), "status": "interrupted"}
            row |= {"question": tasks[0].question.text} if tasks else {}
            row |= {"status": tasks[-1].answer.status} if tasks and tasks[-1].answer else {}
        except AgentError as error:
            row["question"] = str(error)
        rows.append(row)
    if json:
        print_json(rows)
        return
    out = console()
    for row in rows:
        turns = f" (+{int(str(row['turns'])) - 1} turns)" if row["turns"] not in (0, 1) else ""
        lead = f"{row['id']:<20}  {row['status']:<11}  "
        room = max(out.width - len(lead) - len(turns), 20) if out.is_terminal else 300
        out.print(plain(lead + shorten(squeeze(str(row["question"])), room) + turns), soft_wrap=True)
    if not rows:
        typer.echo("There are no saved runs yet.", err=True)
