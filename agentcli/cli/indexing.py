"""The command that indexes documents ahead of any question."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from agentcli.cli.options import Shared, print_json
from agentcli.errors import UsageError
from agentcli.secrets import masked
from agentcli.text.sentences import count_of

if TYPE_CHECKING:
    from agentcli.documents.shared.filling import Outcome


def index(
    shared: Shared,
    into: Annotated[
        str | None,
        typer.Option("--into", metavar="COLLECTION", help="Put them into this collection in the config's store."),
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Remove the collection's other documents.")] = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Embed all of the store again, with the config's embedder.")
    ] = False,
) -> None:
    """Build the documents' indexes now."""
    from agentcli.render.safe import console, one_line, plain
    from agentcli.render.terminal.view import RunView
    from agentcli.tools.context import Resources
    from agentcli.tools.documents.indexing import index_into, index_locally, rebuild_store

    if prune and into is None:
        raise UsageError("--prune removes documents from a collection: name it with --into")
    if rebuild and into is not None:
        raise UsageError("--rebuild covers every collection of the store, from its own text: leave out --into")
    view, out = RunView(console(stderr=True), None, shared.quiet), console()
    resources = Resources(shared.load(), activity=view.activity)
    if rebuild:
        outcomes = rebuild_store(resources)
    else:
        outcomes = index_locally(resources) if into is None else index_into(into, resources, prune)

    done = []
    try:
        for outcome in outcomes:
            done.append(outcome)
            view.activity("")
            view.take_warnings(resources.warnings)
            if outcome.state == "skipped":
                view.line("Warning", f"Skipped: {outcome.note}")
            elif outcome.note and outcome.state != "duplicate":
                view.line("Warning", outcome.note)
            if not shared.json and not shared.quiet and outcome.state not in ("unchanged", "skipped"):
                out.print(plain(one_line(_line(outcome))), soft_wrap=True)
    finally:
        view.activity("")
    states = Counter(outcome.state for outcome in done)
    if shared.json:
        print_json(masked([{k: v for k, v in vars(outcome).items() if v != ""} for outcome in done]))
    elif into is not None and not shared.quiet:
        out.print(plain(f"{into}: {', '.join(f'{count:,} {state}' for state, count in states.items())}"))
    elif not done and not shared.quiet:
        out.print("The store has this embedder's vectors." if rebuild else "There are no documents to index.")
    if states.keys() == {"skipped"}:
        raise typer.Exit(1)


def _line(outcome: "Outcome") -> str:
    if outcome.state == "removed":
        return f"{outcome.doc}: removed"
    if outcome.state == "duplicate":
        return f"{outcome.doc}: not added, as {outcome.note}"
    size = f"{count_of(outcome.pages, 'page')}, {count_of(outcome.passages, 'passage')}"
    return f"{outcome.doc}: {size} ({outcome.state})"
