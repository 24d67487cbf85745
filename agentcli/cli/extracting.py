"""The extract command."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentcli.cli.options import Shared, TraceFile, print_json
from agentcli.errors import AgentError, UsageError

if TYPE_CHECKING:
    from agentcli.config.settings import Config

# A question may have an equals sign of its own, so only a few plain words before one are a name.
_NAMED = re.compile(r"\s*(\w[\w./%#()-]*(?: [\w./%#()-]+){0,3})=(.*)", re.DOTALL)
_EXIT_CODES = {"answered": 0, "unverified": 3, "interrupted": 130}


def extract(
    shared: Shared,
    fields: Annotated[
        list[str] | None,
        typer.Option("--field", "-f", metavar="NAME=QUESTION", help="A column. Repeatable.", show_default=False),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Write the table with its quotes; - for stdout.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Write a page where each cell opens its quote.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask again for cells that an earlier run filled.")] = False,
    trace: TraceFile = None,
) -> None:
    """Make a table: a row for every file, a column for every question."""
    from agentcli.cli.outputs import with_outputs

    questions = _questions(fields or [])
    targets = [path for path in (csv, html) if path]
    if sum(str(path) == "-" for path in targets) + shared.json > 1:
        raise UsageError("Only one of --json, --csv and --html can go to stdout: give the others a file")

    config = with_outputs(shared.load(), {"--csv": csv, "--html": html, "--trace": trace}, extracting=True)
    run_extraction(shared, config, questions, trace, fresh, csv, html)


def run_extraction(
    shared: Shared, config: "Config", questions: dict[str, str], trace: Path | None = None, fresh: bool = False,
    csv: Path | None = None, html: Path | None = None,
) -> None:  # fmt: skip
    """The rows so far are shown however the run ends. Files are written only when every file has had its turn."""
    from contextlib import closing, suppress

    from agentcli.agents.extraction import ExtractionRun
    from agentcli.cli.outputs import is_stream, write_output
    from agentcli.render.extraction import ExtractionView, extraction_csv
    from agentcli.render.extraction_page import extraction_page
    from agentcli.render.safe import console

    view, is_whole = ExtractionView(console(stderr=True), shared.quiet), False
    with closing(ExtractionRun(config, questions, trace, view)) as run:
        with suppress(KeyboardInterrupt, *(() if shared.debug else (AgentError,))):
            run.read(fresh)
            is_whole = True
        table = run.result

    view.finish(table, None if shared.json or "-" in (str(csv), str(html)) else console())
    if not is_whole:
        view.line("Saved", "Run the same command again to do only the missing cells.")
    if csv and is_whole:
        write_output(csv, extraction_csv(table, is_stream(csv)))
    if html and is_whole:
        write_output(html, extraction_page(table))
    if shared.json:
        print_json(table.json)
    raise typer.Exit(_EXIT_CODES.get(table.status, 1))


def _questions(fields: list[str]) -> dict[str, str]:
    questions: dict[str, str] = {}
    for field in fields:
        named = _NAMED.fullmatch(field)
        name, question = (named[1], named[2].strip()) if named else (field.strip(), field.strip())
        if name in questions:
            raise UsageError(f"Two columns are named '{name}'")
        questions[name] = question
    return questions
