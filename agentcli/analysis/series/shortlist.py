"""The few rows that a question may mean, for a model to choose from. Nothing is answered from their order."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from agentcli.analysis.series.rows import Printing, Row, followed, rows_of
from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.search.row_series import SLIGHT_TERMS
from agentcli.documents.selection import Target, identity_terms, subject_terms
from agentcli.models.encoders import embed_english, likeness
from agentcli.question.query import CHANGE_TERMS, Query
from agentcli.text.sentences import shorten
from agentcli.text.words import names, terms, words

_MOST_ROWS = 7
_EMBEDDED = 60
_OFTEN = 3  # pages
_MAIN_ROWS = 3
_PLAUSIBLE = 0.4
_FAR_BEHIND = 0.4
_SYNONYM = 0.5
_SHORTEST_NAME = 3
_LONGEST_HEADING = 50


@dataclass(frozen=True)
class Candidate:
    name: str
    """Its own label, with as much of its place as tells it from rows of the same label."""
    rows: dict[DocumentIndex, Row | None]
    """In each report of one organisation."""
    label: str
    """Of the printing that it is named after."""

    @property
    def printings(self) -> list[Printing]:
        return [printing for row in self.rows.values() if row for printing in row.printings]

    @property
    def terms(self) -> frozenset[str]:
        """Those of its labels, its tables and its documents."""
        places = (own.series.label | own.series.around | set(terms(own.heading)) for own in self.printings)
        return frozenset[str]().union(*places, *map(identity_terms, self.rows))


@dataclass(frozen=True)
class _Place:
    index: DocumentIndex
    row: Row
    printing: Printing
    name: str


def shortlist(library: Library, query: Query, targets: Sequence[Target]) -> list[Candidate]:
    """Rows of the targets, the likeliest first, each followed through the reports on all periods."""
    asked = list(dict.fromkeys(target.index for target in targets))
    owners = {_owner(index) for index in asked}
    ranked = _ranked(query, [place for index in reversed(asked) for place in _places(index)])
    if not ranked:
        return []

    reports = list(dict.fromkeys([*asked, *library.select(Query(query.without_periods)).indexes]))
    found: dict[str, Candidate] = {}
    for place in ranked:
        if any(candidate.rows.get(place.index) is place.row for candidate in found.values()):
            continue
        name = place.name if len(owners) == 1 else f"{place.index.metadata.subject or place.index.name}: {place.name}"
        family = [index for index in reports if _owner(index) == _owner(place.index)]
        rows = followed(place.row, place.index, family)
        if name not in found and (place.printing.values or sum(map(bool, rows.values())) > 1):
            found[name] = Candidate(name, rows, place.printing.label)
        if len(found) == _MOST_ROWS:
            break
    return list(found.values())


def has_every_name(query: Query, candidates: Sequence[Candidate]) -> bool:
    """A question that names something else, such as a rival or a product, is not about these rows.

    In "Follow Arden's sales", the first word only seems to be a part of the name.
    """
    held = set[str]().union(*(candidate.terms for candidate in candidates))
    for name in names(query.text):
        if query.text.startswith(name) and " " in name:
            held.update(terms(name.partition(" ")[0]))
    return all(term in held or len(term) < _SHORTEST_NAME for term in query.name_terms)


def words_naming(query: Query, candidates: Sequence[Candidate]) -> str:
    """The question's words that spell out the label of one of these rows."""
    topic = set(query.topic_terms)
    labels = (printing.series.essential for candidate in candidates for printing in candidate.printings)
    spelled = frozenset[str]().union(*(label for label in labels if label <= topic))
    return " ".join(word for word in words(query.text) if spelled.intersection(terms(word)))


def words_left_over(query: Query, figure: str, chosen: Sequence[Candidate]) -> str:
    """Those of a figure's name that the rows have neither as they are nor in a word of like meaning."""
    held = frozenset[str]().union(*(candidate.terms for candidate in chosen))
    missing = set(Query(figure).topic_terms) - held - SLIGHT_TERMS
    left = [word for word in dict.fromkeys(words(figure)) if missing.intersection(terms(word))]
    if not left:
        return ""

    labels = " ".join(printing.label for candidate in chosen for printing in candidate.printings)
    # In "sales and profit", the row's "sales" is spoken for, and cannot stand for "profit" too.
    taken = SLIGHT_TERMS.union(query.all_terms)
    own = [word for word in dict.fromkeys(words(labels)) if set(terms(word)) - taken]
    vectors = embed_english([*left, *own])
    nearness = (vectors[: len(left)] @ vectors[len(left) :].T).max(axis=1, initial=0)
    return " ".join(word for word, cosine in zip(left, nearness, strict=True) if cosine < _SYNONYM)


def _owner(index: DocumentIndex) -> frozenset[str]:
    return subject_terms(index) if index.metadata.subject else frozenset()


def _places(index: DocumentIndex) -> list[_Place]:
    """A label that several rows have is left bare only for the one that the document keeps repeating."""
    rows = rows_of(index)
    pages: dict[str, Counter[Row]] = {}
    for row in rows:
        for printing in row.printings:
            pages.setdefault(printing.label, Counter())[row] = 0 if printing.is_percent else row.pages

    places = []
    for row in rows:
        for printing in row.printings:
            namesakes = pages[printing.label]
            is_main = all(namesakes[row] > count for other, count in namesakes.items() if other is not row)
            needs_heading = printing.heading and not (is_main and (printing.series.group or _is_known(printing, row)))
            name = printing.label + (" (%)" if printing.is_percent else "")
            name += f" ({shorten(printing.heading, _LONGEST_HEADING)})" if needs_heading else ""
            places.append(_Place(index, row, printing, name))
    return places


def _is_known(printing: Printing, row: Row) -> bool:
    """Whether the label says enough alone: it is printed more than once, nowhere with more words, as no mere part."""
    own = set(terms(printing.label)) | SLIGHT_TERMS
    fuller = any(set(terms(other.series.row)) | SLIGHT_TERMS > own for other in row.printings)
    is_part = bool(printing.series.total) and any(other.series.group for other in row.printings)
    return row.pages > 1 and not (fuller or is_part)


def _ranked(query: Query, places: list[_Place]) -> list[_Place]:
    """By the words in common, by meaning, and by how often the document prints the row."""
    subjects = frozenset[str]().union(*map(_owner, {place.index for place in places}))
    topic = frozenset(query.topic_terms) - subjects - SLIGHT_TERMS
    if not places or not topic:
        return []

    said = (frozenset(query.all_terms) | subjects) - CHANGE_TERMS
    by_words = {place: _shared_words(place.printing, topic, said) for place in places}
    text = " ".join(word for word in words(query.without_periods) if topic.intersection(terms(word)))
    by_meaning = _nearness(text, by_words)
    near = {place: by_meaning[place.printing.label] for place in places if place.printing.label in by_meaning}
    if max(near[place] + 0.5 * by_words[place] for place in near) < _PLAUSIBLE:
        return []

    scores = {place: near[place] + 0.5 * by_words[place] + 0.1 * math.log2(place.row.pages) for place in near}
    floor = max(scores.values()) - _FAR_BEHIND
    ranked = sorted((place for place in scores if scores[place] > floor), key=lambda place: -scores[place])

    # The question may have another word for a main row, as "revenue" is for sales, and a minor row that very word.
    first = ranked[0].printing.series
    is_spelled_out = by_words[ranked[0]] and first.essential <= said | first.implied(said)
    if not (is_spelled_out and (ranked[0].row.pages > 1 or len(topic) > 1)):
        main = sorted((place for place in near if place.row.pages >= _OFTEN), key=lambda place: -scores[place])
        named = {place.row: place for place in reversed(main) if place.index is main[0].index}
        ranked[2:2] = sorted(named.values(), key=main.index)[:_MAIN_ROWS]
    return [_plainest(place, places, topic) for place in ranked]


def _plainest(place: _Place, places: list[_Place], topic: frozenset[str]) -> _Place:
    """The row's shortest name that has as much of the question. Where it is only repeated, its group misleads."""
    held = topic.intersection(terms(place.printing.label))
    alike = (other for other in places if other.row is place.row and held.issubset(terms(other.printing.label)))
    return min(alike, key=lambda other: len(other.name))


def _shared_words(printing: Printing, topic: frozenset[str], said: frozenset[str]) -> float:
    """The mean of how much of the label the question has, and how much of the question the label has."""
    series = printing.series
    held = topic & (series.label | set(terms(series.group)))
    if not held:
        return 0
    named = said | series.implied(said)
    weights = series.required
    precision = sum(weight for term, weight in weights.items() if term in named) / (sum(weights.values()) or 1)
    return (precision + len(held) / len(topic)) / 2


def _nearness(question: str, by_words: dict[_Place, float]) -> dict[str, float]:
    """The cosines of the labels that are worth embedding: the likeliest at a glance, and the document's main rows."""
    rough = {place.printing.label: score for place, score in sorted(by_words.items(), key=lambda item: item[1])}
    for label, guess in zip(list(rough), likeness(question, list(rough)), strict=True):
        rough[label] += guess
    main = [place.printing.label for place in by_words if place.row.pages >= _OFTEN]
    labels = list(dict.fromkeys([*sorted(rough, key=lambda label: -rough[label])[:_EMBEDDED], *main]))[: 2 * _EMBEDDED]
    return _cosines(question, tuple(labels))


@lru_cache(maxsize=1)
def _cosines(question: str, labels: tuple[str, ...]) -> dict[str, float]:
    """Cached, as the tool makes the shortlist again once a model has chosen from it."""
    vectors = embed_english([question, *labels])
    return dict(zip(labels, map(float, vectors[1:] @ vectors[0]), strict=True))
