"""The extract command."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentcli.cli.options import Output, Shared, TraceFile, exit_code, print_json
from agentcli.errors import AgentError, UsageError

if TYPE_CHECKING:
    from agentcli.config.settings import Config
    from agentcli.evidence.fields import Field, Fields

# A question may have an equals sign of its own, so only a few plain words before one are a name.
_NAMED = re.compile(r"\s*(\w[\w./%#()-]*(?: [\w./%#()-]+){0,3})=(.*)", re.DOTALL)


def extract(
    shared: Shared,
    questions: Annotated[
        list[str] | None,
        typer.Option("--field", "-f", metavar="NAME=QUESTION", help="A column. Repeatable.", show_default=False),
    ] = None,
    fields_file: Annotated[
        Path | None, typer.Option("--fields", metavar="FILE", help="Columns in YAML, each with a question and a type.")
    ] = None,
    output: Output = None,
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
    from agentcli.cli.outputs import forms_of, not_reading, refuse_to_overwrite, with_outputs

    fields = _fields(fields_file, questions or [])
    if [str(csv) == "-", str(html) == "-", shared.json].count(True) > 1:
        raise UsageError("Only one of --json, --csv and --html can go to stdout: give the others a file")

    outputs = {"-o": output, "--csv": csv, "--html": html}
    config = with_outputs(shared.load(), outputs | {"--trace": trace}, extracting=True)
    if fields_file:
        refuse_to_overwrite(fields_file, "this run's fields", [*outputs.values(), trace])
        config = not_reading(config, fields_file)
    run_extraction(shared, config, fields, forms_of(outputs, extracting=True), trace, fresh)


def run_extraction(
    shared: Shared, config: "Config", fields: "Fields", forms: dict[Path, str], trace: Path | None, fresh: bool = False
) -> None:
    """The rows so far are shown however the run ends. Files are written only when every file has had its turn."""
    from contextlib import closing, suppress
    from functools import partial

    from agentcli.agents.extraction import ExtractionRun
    from agentcli.cli.saving_tables import read_corrections, save_table
    from agentcli.evidence.fields import read_fields
    from agentcli.render.safe import console
    from agentcli.render.terminal.extraction import ExtractionView
    from agentcli.trace.extraction import Extracted

    read_corrections(forms, Extracted.empty(read_fields(fields)))  # so that a wrong file is refused before any work

    view = ExtractionView(console(stderr=True), shared.quiet)
    with closing(ExtractionRun(config, fields, trace, view)) as run:
        endings = (KeyboardInterrupt,) if shared.debug else (KeyboardInterrupt, AgentError)
        with suppress(*endings):
            run.read(fresh, partial(read_corrections, forms), view.progress)
        task, table = run.task, run.result

    view.finish(table, None if shared.json or Path("-") in forms else console())
    if table.is_finished:
        save_table(forms, task, config.setup)
    else:
        view.line("Saved", "Run the same command again to do only the missing cells.")
    if shared.json:
        print_json(table.json)
    raise typer.Exit(exit_code(table.status))


def _fields(file: Path | None, questions: list[str]) -> "dict[str, Field]":
    """Those of the file, and then those of `-f`."""
    from agentcli.config.fields_file import read_fields_file
    from agentcli.evidence.fields import read_field, read_fields

    fields = {}
    for name, (written, place) in (read_fields_file(file) if file else {}).items():
        try:
            fields[name] = read_field(name, written)
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from error

    for text in questions:
        named = _NAMED.fullmatch(text)
        name, question = (named[1], named[2].strip()) if named else (text.strip(), text.strip())
        if name in fields:
            raise UsageError(f"Two columns are named '{name}'")
        fields[name] = read_field(name, question)
    return read_fields(fields)
