"""Passages that a question asks for by where they stand, which their words do not show to a search."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agentcli.documents.index import DocumentIndex
from agentcli.documents.search import Hit
from agentcli.question.query import Query

_PAGE = re.compile(r"\b(?:pages?|slides?|pp?\.) ?(\d{1,4})\b", re.IGNORECASE)
_LABEL = re.compile(r"\b[^\W\d_]{3,} \d{1,3}(?:\.\d+)*\b")  # as in Table 4 or Annex 2.1
_MOST_PASSAGES = 6
_MOST_CAPTIONS = 2  # a label that opens more lines is no caption
OPENING_CHARS = 600
_CONVINCING = 0.5


def with_places_asked_for(hits: Sequence[Hit], query: Query) -> list[Hit]:
    """In the best hit's file: a page or a caption that the question gives by its number. They follow that hit."""
    if not hits:
        return []

    best = hits[0]
    ranks = {hit.number: rank for rank, hit in enumerate(hits) if hit.index is best.index}
    wanted = dict.fromkeys([*_captioned(best.index, query), *_on_pages(best.index, query)])
    numbers = sorted(wanted, key=lambda number: ranks.get(number, len(hits)))[:_MOST_PASSAGES]

    passages = best.index.content.passages
    placed = [replace(best, passage=passages[number], number=number) for number in numbers if number != best.number]
    return [best, *placed, *(hit for hit in hits[1:] if hit.index is not best.index or hit.number not in numbers)]


def opening(hits: Sequence[Hit]) -> list[Hit]:
    """The first passages of the best hit's file, if no hit is convincing.

    A question about the document itself shares no word with its answer: a cover does not say "date" or "author".
    """
    if not hits or sureness(hits) > _CONVINCING:
        return []

    found, left = [], OPENING_CHARS
    for number, passage in enumerate(hits[0].index.content.passages):
        if left <= 0:
            break
        found.append(replace(hits[0], passage=passage, number=number))
        left -= len(passage.text)
    return found


def sureness(hits: Sequence[Hit]) -> float:
    """From 0 to 1: how well the best of the first hits answers the question. With no reranker, nothing is in doubt."""
    reranked = [hit for hit in hits[:3] if "reranker" in hit.signals]
    return max((max(hit.signals["reranker"], hit.signals.get("cell", 0)) for hit in reranked), default=1)


def _on_pages(index: DocumentIndex, query: Query) -> list[int]:
    pages = {int(page) for page in _PAGE.findall(query.text)} if index.metadata.paging != "none" else set()
    return [number for number, passage in enumerate(index.content.passages) if passage.page in pages]


def _captioned(index: DocumentIndex, query: Query) -> list[int]:
    """A caption's passage, and any table on its page that stands next to it."""
    passages, found = index.content.passages, []
    for label in _LABEL.findall(query.text):
        caption = re.compile(rf"^{re.escape(label)}(?:[:.](?!\d)|\s(?-i:(?![a-z\d]))|$)", re.IGNORECASE | re.MULTILINE)
        holders = [number for number, passage in enumerate(passages) if caption.search(passage.text)]
        for number in holders if len(holders) <= _MOST_CAPTIONS else ():
            beside = [n for n in (number - 1, number + 1) if 0 <= n < len(passages) and passages[n].is_table]
            found += [number, *(n for n in beside if passages[n].page == passages[number].page)]
    return found
