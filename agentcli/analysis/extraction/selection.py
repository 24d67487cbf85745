"""Chooses what of one file a model is shown for one question."""

from agentcli.analysis.excerpts import passages_within_budget, ranked_lines, without_repeats
from agentcli.analysis.pictures import View, figures_beside, figures_of
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Target
from agentcli.documents.model import Passage
from agentcli.documents.search import search
from agentcli.evidence.model import Evidence
from agentcli.models import spans
from agentcli.models.chat import estimate_tokens
from agentcli.question.query import Query
from agentcli.text.sentences import sentences
from agentcli.text.words import terms

SMALL_MODEL_CHARACTERS = 740
_SEARCHED, _SEARCHED_FOR_SMALL = 24, 4
MOST_FIGURES = 3
_PASSAGES_WITH_FIGURES = 6
_OPENING = 2  # passages. A document says there what it is, whose and of when, in words that no search would match.
_LONGEST_EXCERPT = 400
_MOST_EXCERPTS = 3
_HARDLY_RELEVANT = -6.0
_UNLIKELY_SPAN, _FAR_BEHIND, _OPENING_BONUS = -3.5, 7.0, 2.5  # in the scores of the extractive reader


def fits_whole(index: DocumentIndex, tokens: int) -> bool:
    return sum(estimate_tokens(passage.text) for passage in index.content.printed) <= tokens


def passages_for(index: DocumentIndex, question: str, tokens: int) -> list[Evidence]:
    """The whole file if it fits. Otherwise its opening and its best passages."""
    if fits_whole(index, tokens):
        return [index.evidence(passage) for passage in index.content.printed]
    opening = index.content.passages[:_OPENING]
    hits = without_repeats(search([Target(index)], Query(question), _SEARCHED, spread=False))
    left = tokens - sum(estimate_tokens(passage.text) for passage in opening)
    best = passages_within_budget([hit for hit in hits if hit.passage not in opening], left)
    return [*map(index.evidence, opening), *best]


def figures_for(index: DocumentIndex, question: str) -> list[View]:
    """All the file's figures if they are few. Otherwise those beside its best passages."""
    if len(figures := figures_of(index)) <= MOST_FIGURES:
        return figures
    hits = search([Target(index)], Query(question), _PASSAGES_WITH_FIGURES)
    return list(dict.fromkeys(view for hit in hits for view in figures_beside(index, hit.passage)))[:MOST_FIGURES]


def excerpts_for(index: DocumentIndex, question: str) -> list[Evidence]:
    """A few sentences, best first, for a slow model. None if nothing in the file comes near the question."""
    query = Query(question)
    hits = search([Target(index)], query, _SEARCHED_FOR_SMALL, spread=False)
    if query.wants_yes_or_no:  # no span of the text is the answer
        lines = [line for line in ranked_lines(hits, query) if line.relevance > _HARDLY_RELEVANT]
        found = [index.evidence(hits[line.hit].passage, text=_about(line.text, query)) for line in lines[:1]]
    else:
        found = _with_spans(index, question, [hit.passage for hit in hits])
    kept: list[Evidence] = []
    for item in {item.text: item for item in found}.values():
        if len(item.text) + sum(len(other.text) for other in kept) <= SMALL_MODEL_CHARACTERS:
            kept.append(item)
    return kept[:_MOST_EXCERPTS]


def _with_spans(index: DocumentIndex, question: str, best: list[Passage]) -> list[Evidence]:
    opening = index.content.passages[:_OPENING]
    found = {passage: spans.best_span(question, passage.text) for passage in dict.fromkeys([*opening, *best])}
    scores = {passage: span.score + (_OPENING_BONUS if passage in opening else 0) for passage, span in found.items()}
    floor = max(*scores.values(), _UNLIKELY_SPAN + _FAR_BEHIND) - _FAR_BEHIND
    likely = sorted((passage for passage in found if scores[passage] > floor), key=lambda passage: -scores[passage])
    # The reader knows only English, so the search's best passage is still worth a look when it finds nothing.
    return [index.evidence(p, text=_around(p.text, found[p].start, found[p].end)) for p in likely or best[:1]]


def _about(sentence: str, query: Query) -> str:
    """Of a long sentence, the part with the question's words."""
    topic, at, places = set(query.topic_terms), 0, []
    for word in sentence.split(" "):
        if topic.intersection(terms(word)):
            places.append(at)
        at += len(word) + 1
    middle = places[len(places) // 2] if places else 0
    return _around(sentence, middle, middle)


def _around(text: str, start: int, end: int) -> str:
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
    if last - first <= _LONGEST_EXCERPT:
        return text[first:last]
    left = max(first, min((start + end - _LONGEST_EXCERPT) // 2, last - _LONGEST_EXCERPT))
    right = left + _LONGEST_EXCERPT
    part = text[left:right]
    part = part if left == first else f"… {part.partition(' ')[2]}"
    return part if right >= last else f"{part.rpartition(' ')[0]} …"
