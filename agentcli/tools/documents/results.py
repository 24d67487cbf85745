"""What the document tools share: how much a result may hold, and how it says where to go on from."""

import json
from collections.abc import Sequence
from dataclasses import replace

from agentcli.analysis.answers import Budget, answer_from
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library, Skipped
from agentcli.documents.selection import MOST_DOCUMENTS, Target
from agentcli.errors import DocumentError
from agentcli.evidence.model import ToolResult
from agentcli.question.query import Query
from agentcli.text.sentences import count_of, listed
from agentcli.tools.base import Arguments
from agentcli.tools.context import ToolContext

START = "Where to go on from in a long result. The result gives the number"
SEARCHED = (
    "These are only the best passages of {searched:,} of the {count:,} files ({reason}). "
    "Not read: {others}. For what every file says, use the library's `each`; for the files that hold a word, `find`."
)
UNSEEN = (
    "This result is incomplete. It had no room for {count} that may match as well: {names}. "
    "Before you count or list files, get the rest: {ways}."
)
_WAYS = "use the library's `find` for exact words, or its `each` to ask every file"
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
    """The documents to put the question to, and notes that name those that are gone."""
    _, gone = fresh(library, library.select(query).indexes)
    selection, lost = library.select(query), {skipped.doc for skipped in gone}
    targets = [target for target in selection.targets if target.index.name not in lost]
    notes = [f"{skipped.doc} was not read: {skipped.reason}" for skipped in gone]
    if not targets:
        raise DocumentError("\n".join(notes) or "No document matches")
    return targets, notes


def ask_library(library: Library, query: Query, budget: Budget, each: bool, start: int = 0) -> ToolResult:
    """Puts a question to the documents, and says which were left out. With `each`, each has a share of the room."""
    targets, notes = targets_for(library, query)
    selection = library.select(query)
    result = answer_from(targets, query, budget, each, start, library=None if each else library)

    searched, count, unseen = set(result.consulted), len(library.indexes), result.unseen
    if each or result.statement:  # these speak for all the documents that fit
        beyond = (index.name for index in selection.ranked[MOST_DOCUMENTS:] if index.name not in searched)
        unseen = tuple(dict.fromkeys((*unseen, *beyond)))

    if count > len(searched):
        some = dict.fromkeys(index.name for index in (*selection.ranked, *library.indexes[: _NAMED + len(searched)]))
        others = some_of([name for name in some if name not in searched], count - len(searched))
        notes.append(SEARCHED.format(searched=len(searched), count=count, reason=selection.reason, others=others))
    if unseen:
        ways = f"go on with `start`, or {_WAYS}" if result.more else _WAYS
        notes.append(UNSEEN.format(count=count_of(len(unseen), "more file"), names=some_of(list(unseen)), ways=ways))
    return replace(result, notes=(*result.notes, *notes), unseen=unseen)


def some_of(names: list[str], count: int | None = None) -> str:
    """With a `count`, the names are only the first of that many."""
    count = count or len(names)
    return listed(names if count <= _NAMED else [*names[:_NAMED], f"{count - _NAMED} more"])
