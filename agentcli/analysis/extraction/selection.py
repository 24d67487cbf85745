"""Chooses what of one file a model is shown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import TypeVar

from agentcli.analysis.excerpts import ranked_lines, without_repeats
from agentcli.analysis.extraction.dates import days_in
from agentcli.analysis.pictures import View, figures_beside, figures_of
from agentcli.documents.index import DocumentIndex
from agentcli.documents.model import Passage
from agentcli.documents.search import search
from agentcli.documents.selection import Target
from agentcli.evidence.fields import Field
from agentcli.evidence.model import Evidence
from agentcli.models import spans
from agentcli.models.chat import estimate_tokens
from agentcli.question.query import Query
from agentcli.text.sentences import sentences, shorten
from agentcli.text.words import terms

T = TypeVar("T")
SMALL_MODEL_CHARACTERS = 740
_SEARCHED, _SEARCHED_FOR_SMALL = 24, 4
MOST_FIGURES = 3
_PASSAGES_WITH_FIGURES = 6
_OPENING = 2  # passages. A document says there what it is, whose and of when, in words that no search would match.
_LONGEST_EXCERPT, _LONGEST_LIST = 400, 1200
_MOST_EXCERPTS = 3
_AROUND_A_DATE, _MOST_DATES = 260, 12
_HARDLY_RELEVANT = -6.0
_UNLIKELY_SPAN, _FAR_BEHIND, _OPENING_BONUS = -3.5, 7.0, 2.5  # in the scores of the extractive reader


def fits_whole(index: DocumentIndex, tokens: int) -> bool:
    return sum(estimate_tokens(passage.text) for passage in index.content.printed) <= tokens


def passages_for(index: DocumentIndex, questions: Sequence[str], tokens: int) -> list[Evidence]:
    """The whole file if it fits. Otherwise its opening and each question's best passages, in the file's order."""
    if fits_whole(index, tokens):
        return list(_under_headings(index, index.content.printed))

    found = (without_repeats(search([Target(index)], Query(asked), _SEARCHED, spread=False)) for asked in questions)
    best = in_turns([hit.passage for hit in hits] for hits in found)
    chosen = dict.fromkeys([*index.content.passages[:_OPENING], *best[:1]])
    tokens -= sum(map(_tokens, chosen))
    for passage in best:
        if passage not in chosen and _tokens(passage) <= tokens:
            chosen[passage] = None
            tokens -= _tokens(passage)
    order = {passage: place for place, passage in enumerate(index.content.passages)}
    return list(_under_headings(index, sorted(chosen, key=lambda passage: (passage.page, order.get(passage, 0)))))


def in_turns(rankings: Iterable[Sequence[T]]) -> list[T]:
    """The first of each, then the second of each, and so on, without repeats."""
    return [item for item in dict.fromkeys(chain.from_iterable(zip_longest(*rankings))) if item is not None]


def _tokens(passage: Passage) -> int:
    return estimate_tokens(f"{passage.section} {passage.caption} {passage.text}")


def _under_headings(index: DocumentIndex, passages: Sequence[Passage]) -> Iterator[Evidence]:
    """Each begins with the headings and the caption that are new, so that these can be read and quoted too."""
    above = Passage(0, "")
    for passage in passages:
        headings = [heading for heading in passage.section.split(" › ") if heading not in above.section.split(" › ")]
        captions = [] if passage.caption == above.caption else [passage.caption]
        lines = [line for line in (*headings, *captions) if line not in f"{above.text}\n{passage.text}"]
        yield replace(index.evidence(passage), text="\n".join([*lines, _without_repeated_lead(passage, above)]))
        above = passage


def _without_repeated_lead(passage: Passage, above: Passage) -> str:
    """Each part of a long list begins with the sentence that leads into it, which the file has only once."""
    lead, _, items = passage.text.partition("\n")
    is_repeated = passage.page == above.page and not passage.is_table and lead in above.text.split("\n")
    return items if items and is_repeated else passage.text


def figures_for(index: DocumentIndex, question: str) -> list[View]:
    """All the file's figures if they are few. Otherwise those beside its best passages."""
    if len(figures := figures_of(index)) <= MOST_FIGURES:
        return figures
    hits = search([Target(index)], Query(question), _PASSAGES_WITH_FIGURES)
    return list(dict.fromkeys(view for hit in hits for view in figures_beside(index, hit.passage)))[:MOST_FIGURES]


def excerpts_for(index: DocumentIndex, field: Field) -> list[Evidence]:
    """A few sentences, best first, for a slow model. None if nothing in the file comes near the question."""
    query = Query(" ".join([field.question, *field.choices]))
    hits = search([Target(index)], query, _SEARCHED_FOR_SMALL, spread=False)
    best = [hit.passage for hit in hits]
    if field.type in ("boolean", "choices") or (field.type == "text" and query.wants_yes_or_no):
        # Only the best sentence is shown. A file with none near the question is ruled out without asking the model.
        lines = [line for line in ranked_lines(hits, query) if line.relevance > _HARDLY_RELEVANT]
        found = [index.evidence(hits[line.hit].passage, text=_about(line.text, query)) for line in lines[:1]]
    elif field.type == "list":  # its members may be sentences or lines of their own, so it needs a whole passage
        passages = list(_with_spans(index, field.question, best))[:1]
        return [index.evidence(passage, text=shorten(passage.text, _LONGEST_LIST)) for passage in passages]
    else:
        found = _with_dates(index, field.question, best) if field.type == "date" else []
        found = found or [index.evidence(*pair) for pair in _with_spans(index, field.question, best).items()]

    kept: list[Evidence] = []
    for item in {item.text: item for item in found}.values():
        if len(item.text) + sum(len(other.text) for other in kept) <= SMALL_MODEL_CHARACTERS:
            kept.append(item)
    return kept[:_MOST_EXCERPTS]


def _with_dates(index: DocumentIndex, question: str, best: list[Passage]) -> list[Evidence]:
    """The words around each date of the opening and the best passages, and of the others while they are few."""
    opening = index.content.passages[:_OPENING]
    dated = (
        (passage, _around(passage.text, day.start, day.start + len(day.text), _AROUND_A_DATE))
        for passage in dict.fromkeys([*opening, *best, *index.content.passages])
        for day in days_in(passage.text)
    )
    scores = {
        index.evidence(passage, text=text): spans.best_span(question, text).score + _bonus(passage, opening)
        for passage, text in islice(dated, _MOST_DATES)
    }
    likely = sorted(scores, key=lambda item: -scores[item])
    return [item for item in likely if scores[item] > scores[likely[0]] - _FAR_BEHIND]


def _bonus(passage: Passage, opening: Sequence[Passage]) -> float:
    return _OPENING_BONUS if passage in opening else 0


def _with_spans(index: DocumentIndex, question: str, best: list[Passage]) -> dict[Passage, str]:
    """The likeliest passages first, each with the words around its answer."""
    opening = index.content.passages[:_OPENING]
    found = {passage: spans.best_span(question, passage.text) for passage in dict.fromkeys([*opening, *best])}
    scores = {passage: span.score + _bonus(passage, opening) for passage, span in found.items()}
    floor = max(*scores.values(), _UNLIKELY_SPAN + _FAR_BEHIND) - _FAR_BEHIND
    likely = sorted((passage for passage in found if scores[passage] > floor), key=lambda passage: -scores[passage])
    # The reader knows only English, so the search's best passage is still worth a look when it finds nothing.
    return {passage: _around(passage.text, found[passage].start, found[passage].end) for passage in likely or best[:1]}


def _about(sentence: str, query: Query) -> str:
    """Of a long sentence, the part with the question's words."""
    topic, at, places = set(query.topic_terms), 0, []
    for word in sentence.split(" "):
        if topic.intersection(terms(word)):
            places.append(at)
        at += len(word) + 1
    middle = places[len(places) // 2] if places else 0
    return _around(sentence, middle, middle)


def _around(text: str, start: int, end: int, longest: int = _LONGEST_EXCERPT) -> str:
    """The sentences or rows that hold a span, cut between words where they are long."""
    first, last, at = 0, len(text), 0
    for sentence in sentences(text):
        at = text.index(sentence, at)
        if at <= start + 1:
            first = at
        at += len(sentence)
        if at >= end and at > start + 1:
            last = at
            break
    if "\t" in text[first:last]:  # a row means nothing without its headings
        headings = next(line for line in text.split("\n") if "\t" in line)
        row = text[text.rfind("\n", 0, first + 1) + 1 : last]
        return (row if row.startswith(headings) else f"{headings}\n{row}")[:SMALL_MODEL_CHARACTERS]
    if last - first <= longest:
        return text[first:last]
    left = max(first, min((start + end - longest) // 2, last - longest))
    right = left + longest
    part = text[left:right]
    part = part if left == first else f"… {part.partition(' ')[2]}"
    return part if right >= last else f"{part.rpartition(' ')[0]} …"
