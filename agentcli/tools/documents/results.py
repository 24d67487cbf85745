"""What the document tools share: how much a result may hold, and how it says where to go on from."""

import json
from collections.abc import Sequence
from dataclasses import replace

from agentcli.analysis.answers import Budget
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library, Skipped, Target
from agentcli.errors import DocumentError
from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.text.sentences import listed
from agentcli.tools.base import Arguments
from agentcli.tools.context import ToolContext

START = "Where to go on from in a long result. The result gives the number"
_NAMED = 20


def budget_of(context: ToolContext) -> Budget:
    retrieval = context.config.retrieval
    most = retrieval.k if "k" in retrieval.model_fields_set else None
    return Budget(context.observation_tokens, excerpts=context.tight, passages=most)


def with_the_way_on(result: ToolResult, arguments: Arguments) -> ToolResult:
    if result.more is None:
        return result
    more = arguments.model_dump(exclude_defaults=True) | result.more
    note = f"There is more. To go on, call again with {json.dumps(more, ensure_ascii=False)}"
    return replace(result, more=more, notes=(*result.notes, note))


def fresh(library: Library, indexes: Sequence[DocumentIndex]) -> tuple[list[DocumentIndex], list[Skipped]]:
    """The documents as they are now, and those that can no longer be read."""
    readable, gone = [], []
    for index in indexes:
        try:
            library.refresh([index])
            readable.append(index)
        except DocumentError as error:
            gone.append(Skipped(index.name, str(error)))
    return readable, gone


def targets_for(library: Library, query: Query) -> tuple[list[Target], list[str]]:
    """The documents to put the question to, and notes that name those left out."""
    _, gone = fresh(library, library.select(query).indexes)
    selection, lost = library.select(query), {skipped.doc for skipped in gone}
    targets = [target for target in selection.targets if target.index.name not in lost]
    notes = [f"{skipped.doc} was not read: {skipped.reason}" for skipped in gone]
    if not targets:
        raise DocumentError("\n".join(notes) or "No document matches")
    chosen, count = set(selection.indexes), len(library.indexes)
    if count > len(chosen):
        some = dict.fromkeys((*selection.ranked, *library.indexes[: _NAMED + len(chosen)]))
        others = some_of([index.name for index in some if index not in chosen], count - len(chosen))
        notes.append(
            f"{len(chosen) - len(gone)} of {count} files were read ({selection.reason}). "
            f"Not read: {others}. The library's `each` reads them all."
        )
    return targets, notes


def some_of(names: list[str], count: int | None = None) -> str:
    """With a `count`, the names are only the first of that many."""
    count = count or len(names)
    return listed(names if count <= _NAMED else [*names[:_NAMED], f"{count - _NAMED} more"])
