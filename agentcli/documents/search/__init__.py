"""From a question to its hits, whether the documents are files or in the store.

The library chooses the documents (`documents/selection.py`), `ranking` orders their passages with the help of `cells`
and `vectors`, and `rivals` adds the other files that match as well. `paging` goes on from an earlier search.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.search.ranking import Hit, PassageSearch, search, under_their_headings
from agentcli.documents.search.rivals import Rivals, find_rivals
from agentcli.documents.search.vectors import embed_further, meaning_warnings
from agentcli.documents.selection import MOST_DOCUMENTS, Selection, Target
from agentcli.errors import DocumentError
from agentcli.question.query import Query

__all__ = ["Found", "Hit", "best_passages", "search", "search_documents", "search_library"]
_MOST_OPENED = 48
_LEADING = 3


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    """The `k` best, and one of each file that matches about as well as the best. These come early."""
    matching: tuple[str, ...] = ()
    """All the files that match so. Of very many, some have no hit."""
    searched: tuple[str, ...] = ()
    """The files whose passages were ranked."""
    warnings: tuple[str, ...] = ()
    """How much could be searched by meaning, if not all."""
    weaker: Sequence[Hit] = ()
    """The hits that come next."""

    def left_out(self, shown: set[str]) -> tuple[str, ...]:
        return tuple(name for name in self.matching if name not in shown)


def search_documents(targets: Sequence[Target], query: Query, k: int, spread: bool = True) -> Found:
    """Of these and no others."""
    hits = PassageSearch(query, k, spread).hits(targets)
    return Found(hits[:k], searched=_names(targets), warnings=_warnings(targets), weaker=hits[k:])


def search_library(
    library: Library, targets: Sequence[Target], query: Query, k: int, spread: bool = True, files: int = 0
) -> Found:
    """`targets` are the library's choice for the question. Weaker matches are added to them to make up `files`."""
    if len(library.indexes) == 1:
        return search_documents(targets, query, k, spread)

    selection = library.select(query)
    if not selection.is_certain:
        targets = [*targets, *map(Target, _nearest_others(library, targets, query))]
    ranking = PassageSearch(query, k, spread)
    hits = ranking.hits(targets)
    if selection.is_certain:
        warnings = _warnings(targets)
    else:
        warnings = meaning_warnings(library.folder.waiting(), library.folder.passages)
    if not hits:
        return Found([], searched=_names(targets), warnings=warnings)

    rivals = find_rivals(library, query, hits, max(k, _MOST_OPENED))
    if added := _further_files(targets, rivals, selection, files):
        targets = [*targets, *map(Target, added)]
        hits = ranking.hits(targets)

    matching = tuple(index.name for index in (*rivals.passages, *rivals.unopened))
    own = [hit for hit in hits if rivals.passages.get(hit.index) == hit.number]
    # Behind the very best, each matching file has its turn before any has a second.
    early = {id(hit): hit for hit in (*hits[:_LEADING], *own)}
    rest = [hit for hit in hits if id(hit) not in early]
    room = max(k - len(early), 0)
    return Found([*early.values(), *rest[:room]], matching, _names(targets), warnings, rest[room:])


def best_passages(library: Library, query: Query, k: int) -> Found:
    """No more than `k`, from as many files as that takes."""
    library.refresh(library.select(query).indexes)
    files = k if k > MOST_DOCUMENTS else 0
    found = search_library(library, library.select(query).targets, query, k, files=files)

    distinct: dict[tuple[DocumentIndex, int], Hit] = {}
    for hit in under_their_headings([*found.hits, *found.weaker[:k]]):
        distinct.setdefault((hit.index, hit.number), hit)
    return replace(found, hits=list(distinct.values())[:k], weaker=())


def _nearest_others(library: Library, targets: Sequence[Target], query: Query) -> list[DocumentIndex]:
    """The documents that the question's meaning finds and its words did not, but for those on another period."""
    embed_further(library.folder.waiting())
    chosen, selection = {target.index for target in targets}, library.select(query)
    others = []
    for index in library.nearest(query.core.text):
        if index not in chosen and not selection.is_off_period(index, query):
            with suppress(DocumentError):  # it is gone
                library.refresh([index])
                others.append(index)
    return others


def _further_files(targets: Sequence[Target], rivals: Rivals, selection: Selection, files: int) -> list[DocumentIndex]:
    """Every rival that was not searched, and then weaker matches until there are `files` in all."""
    chosen = {target.index for target in targets}
    added = [index for index in rivals.passages if index not in chosen]

    likely = [*rivals.near, *selection.ranked, *(() if selection.is_certain else selection.weighed)]
    weaker = [index for index in dict.fromkeys(likely) if index not in chosen and index not in rivals.passages]
    return added + weaker[: max(files - len(chosen) - len(added), 0)]


def _warnings(targets: Sequence[Target]) -> tuple[str, ...]:
    indexes = list({target.index for target in targets})
    return meaning_warnings(indexes, sum(index.record.passages for index in indexes))


def _names(targets: Sequence[Target]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(target.index.name for target in targets))
