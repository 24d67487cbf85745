"""The commands that use the tools without an agent: search, tools and call."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from agentcli.cli.options import Shared, Yes, print_json
from agentcli.errors import UsageError
from agentcli.secrets import masked

if TYPE_CHECKING:
    from agentcli.render.terminal.view import RunView
    from agentcli.tools.toolbox import Toolbox


@contextmanager
def opened(shared: Shared, only_documents: bool = False) -> Iterator[tuple["Toolbox", "RunView"]]:
    from dataclasses import replace

    from agentcli.render.safe import console
    from agentcli.render.terminal.view import RunView
    from agentcli.tools.context import Resources
    from agentcli.tools.toolbox import Toolbox

    config = replace(shared.load(), watches_files=False)
    view = RunView(console(stderr=True), None, shared.quiet)
    if only_documents:
        config = replace(config, tools=tuple(entry for entry in config.tools if entry.has_documents))
    resources = Resources(config, activity=view.activity, purpose="search" if only_documents else "ask")
    try:
        with Toolbox(config, resources) as toolbox:
            view.take_warnings(resources.warnings)
            view.activity("")
            yield toolbox, view
    finally:
        view.activity("")


def search(
    shared: Shared,
    query: Annotated[list[str], typer.Argument(show_default=False)],
    k: Annotated[int | None, typer.Option("-k", metavar="N", min=1, help="How many passages.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show why each passage ranked where it did.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="List every occurrence of the phrase.")] = False,
) -> None:
    """Find passages, without a language model."""
    from agentcli.cli.searching import print_occurrences, print_passages

    text = " ".join(query).strip()
    if not text:
        raise UsageError("The query is empty")
    if exact and explain:
        raise UsageError("--exact ranks nothing, so there is nothing to --explain: give only one of them")

    with opened(shared, only_documents=True) as (toolbox, view):
        library = toolbox.resources.library
        if not library.indexes:
            raise UsageError("There are no documents to search: name some with -d, or a config with -c")
        if exact:
            print_occurrences(library, text, k, shared, view)
        else:
            print_passages(library, text, k or toolbox.resources.config.retrieval.k, explain, shared, view)


def tools(shared: Shared) -> None:
    """List the tools."""
    from agentcli.render.safe import console, plain

    with opened(shared) as (toolbox, _):
        listed = [{"name": tool.name, "type": tool.kind, "description": tool.description} for tool in toolbox.tools]
    if shared.json:
        print_json(listed)
        return
    out = console()
    for tool in listed:
        out.print(plain(tool["name"], "bold"), plain(f"({tool['type']})", "dim"), soft_wrap=True)
        out.print(plain(f"  {tool['description']}"), soft_wrap=True)


def call(
    shared: Shared,
    tool: Annotated[str, typer.Argument(show_default=False)],
    input: Annotated[
        list[str] | None, typer.Argument(help="Text, or JSON for a tool with several arguments.", show_default=False)
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Show every change, with its changed words marked.")] = False,
    yes: Yes = False,
) -> None:
    """Run one tool and print its observation. The exit status is 1 if it refuses or fails."""
    from agentcli.cli.driving import confirmer
    from agentcli.config.settings import nearest
    from agentcli.errors import AgentError, ToolError
    from agentcli.render.safe import console, escape_terminal
    from agentcli.render.terminal.view import RunView
    from agentcli.tools.base import failure
    from agentcli.trace.events import Action
    from agentcli.trace.task import result_fields

    text = " ".join(input or ())
    with opened(shared) as (toolbox, view):
        found, resources = toolbox.find(tool), toolbox.resources
        if found is None:
            raise UsageError(f"There is no tool '{tool}': {nearest(tool, [other.name for other in toolbox.tools])}")
        chosen = resources.config.agent.constraints
        tight = chosen == "tight" or (
            chosen == "auto" and found.kind == "sql" and found.takes_prose(text) and resources.model.profile.small
        )
        if found.confirm and not confirmer(view, yes)(Action(found.name, text)):
            raise AgentError(f"{found.name} was not run: it was not confirmed")
        try:
            result = found.call(found.arguments(text), resources.context(tight))
        except ToolError as error:
            result = failure(str(error))
    if shared.json:
        print_json(masked({"tool": found.name, "input": text, **result_fields(result)}) | {"status": result.status})
    elif (full and result.changes) or (result.table and console().is_terminal):
        shown = RunView(console(), None, full=True)
        shown.result(result, text)
        shown.show_rows()
    else:
        print(escape_terminal(result.text))
    raise typer.Exit(int(result.status == "error"))
