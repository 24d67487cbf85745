"""One search of a whole library: the files that a question is about, and any other that matches as well."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.documents.library import Library, Target
from agentcli.documents.rivals import find_rivals
from agentcli.documents.search import Hit, PassageSearch
from agentcli.documents.selection import MOST_DOCUMENTS
from agentcli.question.query import Query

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

    def left_out(self, shown: set[str]) -> tuple[str, ...]:
        return tuple(name for name in self.matching if name not in shown)


def search_library(
    library: Library, targets: Sequence[Target], query: Query, k: int, spread: bool = True, files: int = 0
) -> Found:
    """`targets` are the library's choice for the question. Weaker matches are added to them to make up `files`."""
    ranking = PassageSearch(query, k, spread)
    hits = ranking.hits(targets)
    if not hits or len(library.indexes) == 1:
        return Found(hits[:k], searched=_names(targets))

    rivals = find_rivals(library, query, hits[0], max(k, _MOST_OPENED))
    chosen = {target.index for target in targets}
    added = [index for index in rivals.passages if index not in chosen]
    selection = library.select(query)
    weaker = dict.fromkeys((*rivals.near, *selection.ranked, *(() if selection.is_named else selection.weighed)))
    room = max(files - len(chosen) - len(added), 0)
    added += [index for index in weaker if index not in chosen and index not in rivals.passages][:room]
    if added:
        targets = [*targets, *map(Target, added)]
        hits = ranking.hits(targets)

    matching = tuple(index.name for index in (*rivals.passages, *rivals.unopened))
    own = [hit for hit in hits if rivals.passages.get(hit.index) == hit.number]
    # Behind the very best, each matching file has its turn before any has a second.
    early = {id(hit): hit for hit in (*hits[:_LEADING], *own)}
    rest = [hit for hit in hits if id(hit) not in early]
    return Found([*early.values(), *rest[: max(k - len(early), 0)]], matching, _names(targets))


def best_passages(library: Library, query: Query, k: int) -> Found:
    """No more than `k`, from as many files as that takes."""
    library.refresh(library.select(query).indexes)
    files = k if k > MOST_DOCUMENTS else 0
    found = search_library(library, library.select(query).targets, query, k, files=files)
    return Found(found.hits[:k], found.matching, found.searched)


def _names(targets: Sequence[Target]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(target.index.name for target in targets))
