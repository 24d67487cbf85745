"""Arranges a search's hits: adds those that are asked for by their place, and parts the strong from the weak."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from agentcli.documents.index import DocumentIndex
from agentcli.documents.search import Hit
from agentcli.models.chat import estimate_tokens
from agentcli.question.query import Query
from agentcli.text.sentences import count_of, shorten

_PAGE = re.compile(r"\b(?:pages?|slides?|pp?\.) ?(\d{1,4})\b", re.IGNORECASE)
_LABEL = re.compile(r"\b[^\W\d_]{3,} \d{1,3}(?:\.\d+)*\b")  # as in Table 4 or Annex 2.1
_MOST_PASSAGES = 6
_MOST_CAPTIONS = 2  # a label that opens more lines is no caption
OPENING_CHARS = 600
_CONVINCING = 0.5
LEFT_OUT = "Left out, as they match less well: {count}{places}. If the answer or a list may be incomplete, go on."
# Gaps are measured down from the best score.
_ALIKE = 0.5  # such hits are all given, as a list may need every one
_NAMED = 0.55  # and so are those under a heading that the question names as fully as this
_NEAR, _NEAR_IN_DOUBT = 0.9, 1.3
_TOKENS_FOR_THE_NEAR = 2400
_CLEAR = 0.6  # the sureness of a search that is in no doubt
_NO_MATCH = 0.15  # and of one whose order says little
_OTHER_PART = 0.5  # of the best score, for a hit with a word of the question that no better one has
_FEWEST = 4
_FEWEST_TOKENS, _FEWEST_TOKENS_IN_DOUBT = 500, 2800
_LEADING = 2
_PLACES_NAMED = 6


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
    if not hits or _sureness(hits) > _CONVINCING:
        return []

    found, left = [], OPENING_CHARS
    for number, passage in enumerate(hits[0].index.content.passages):
        if left <= 0:
            break
        found.append(replace(hits[0], passage=passage, number=number))
        left -= len(passage.text)
    return found


def _sureness(hits: Sequence[Hit]) -> float:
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
        if len(holders) > _MOST_CAPTIONS:
            continue
        for number in holders:
            beside = [n for n in (number - 1, number + 1) if 0 <= n < len(passages) and passages[n].is_table]
            found += [number, *(n for n in beside if passages[n].page == passages[number].page)]
    return found


def split_at_the_fall(hits: Sequence[Hit], files: Collection[str] = ()) -> tuple[list[Hit], list[Hit]]:
    """The strong hits and the weak ones, each in their order. Each of these `files` has a strong one."""
    bare = [hit for hit in hits[1:] if hit.is_bare_heading]
    hits = _with_the_opening([hit for hit in hits if hit not in bare])
    if _sureness(hits) <= _NO_MATCH:
        return hits, bare

    best = max((hit.score for hit in hits), default=0)
    is_clear = _sureness(hits) > _CLEAR
    near = best - (_NEAR if is_clear else _NEAR_IN_DOUBT)
    fewest_tokens = _FEWEST_TOKENS if is_clear else _FEWEST_TOKENS_IN_DOUBT
    # A page's best passage may only announce what the table or list beside it holds.
    pages = {(hit.index, hit.passage.page) for hit in hits[:_LEADING] if hit.index.metadata.paging != "none"}

    strong: list[Hit] = []
    weak: list[Hit] = []
    waiting, covered, texts = set(files), set[str](), set[str]()
    for hit in hits:
        tokens = sum(map(estimate_tokens, texts))  # what several files share is shown once
        is_needed = len(strong) < _FEWEST or tokens < fewest_tokens or hit.index.name in waiting
        is_other_part = hit.score >= _OTHER_PART * best and not covered.issuperset(hit.words)
        is_near = (hit.score >= near or is_other_part) and tokens < _TOKENS_FOR_THE_NEAR
        is_alike = hit.score >= best - _ALIKE or hit.signals.get("heading", 0) > _NAMED
        if is_needed or is_near or is_alike or (hit.index, hit.passage.page) in pages:
            strong.append(hit)
            waiting.discard(hit.index.name)
            covered.update(hit.words)
            texts.add(hit.passage.text)
        else:
            weak.append(hit)
    return strong, [*weak, *bare]


def _with_the_opening(hits: Sequence[Hit]) -> list[Hit]:
    """Where it is called for, it follows the first few."""
    ordered = [*hits[:_FEWEST], *opening(hits), *hits[_FEWEST:]]
    firsts = {(hit.index, hit.number): hit for hit in reversed(ordered)}
    return [hit for hit in ordered if firsts[hit.index, hit.number] is hit]


def left_out_note(weak: Sequence[Hit]) -> str:
    """With the headings of the first few, so that a model can tell whether to ask for them."""
    nearest = (shorten(hit.passage.section.rpartition(" › ")[2], 40) for hit in weak)
    headings = [f'"{heading}"' for heading in dict.fromkeys(nearest) if heading][:_PLACES_NAMED]
    places = f", under headings such as {', '.join(headings)}" if headings else ""
    return LEFT_OUT.format(count=count_of(len(weak), "passage"), places=places)
