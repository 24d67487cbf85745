"""Gives all the pages of one search from one ranking.

Vectors are added between searches, so a new ranking could move a passage that was never shown into a page that was.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.search import Found, search_documents, search_library
from agentcli.documents.selection import Target
from agentcli.errors import DocumentError
from agentcli.question.query import Query

RANKED_AFRESH = "The passages had to be ranked afresh, so this may repeat or skip some. To be sure, start again from 0."
_SEARCHED = 24
_REMEMBERED = 64


@dataclass(frozen=True)
class _Earlier:
    found: Found
    digests: dict[DocumentIndex, str]
    """Of the documents that it has passages of, as they were then."""


def search_in_pages(
    library: Library | None, targets: Sequence[Target], query: Query, spread: bool, goes_on: bool
) -> tuple[Found, list[str]]:
    """The hits, and notes on them. With the `library` that the targets were chosen from, all of it is searched."""
    searches, key = targets[0].index.indexer.searches, (library, tuple(targets), query.text, spread)
    earlier: _Earlier | None = searches.get(key)
    if goes_on and earlier and _still_holds(earlier, library):
        return earlier.found, []

    if library is None:
        found = search_documents(targets, query, _SEARCHED, spread)
    else:
        found = search_library(library, targets, query, _SEARCHED, spread)

    if len(searches) >= _REMEMBERED:
        searches.clear()
    searches[key] = _Earlier(replace(found, weaker=()), {hit.index: hit.index.record.digest for hit in found.hits})
    return found, [RANKED_AFRESH] if goes_on else []


def _still_holds(earlier: _Earlier, library: Library | None) -> bool:
    with suppress(DocumentError):  # one is gone
        if library is not None:  # the targets themselves have just been refreshed
            library.refresh(list(earlier.digests))
        return all(index.record.digest == digest for index, digest in earlier.digests.items())
    return False
