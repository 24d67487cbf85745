"""Finds the files that match a question about as well as its best passage does, whether they were chosen or not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.model import Passage
from agentcli.documents.search.ranking import Hit, ranked_text
from agentcli.documents.selection import MOST_DOCUMENTS, Selection, identity_terms, subject_terms
from agentcli.errors import DocumentError
from agentcli.models.encoders import relevance
from agentcli.question.query import Query
from agentcli.text.words import names, terms

_PATIENCE = MOST_DOCUMENTS  # files in a row that have the words, but no such passage
_MOST_LISTED = 500  # by a collection, for each kind of word
_TRIED = 2  # passages of a file
_NEARLY, _RELEVANT = 4.0, 0.0  # in the reranker's scores


@dataclass
class Rivals:
    passages: dict[DocumentIndex, int] = field(default_factory=dict)
    """The number of each one's matching passage."""
    unopened: list[DocumentIndex] = field(default_factory=list)
    """Those that have the words too, when more files matched than were to be opened."""
    near: list[DocumentIndex] = field(default_factory=list)
    """Those that have the words, and in which no passage matched as well."""


def find_rivals(library: Library, query: Query, hits: Sequence[Hit], most: int) -> Rivals:
    """Every file is weighed by its words. The likeliest are opened, until `most` have matched or they stop matching."""
    selection, best = library.select(query), hits[0]
    standard = _Standard(query, best, selection)
    rivals, misses = Rivals({best.index: best.number}), 0
    rivals.passages |= standard.match_among([hit for hit in hits if hit.index is not best.index])
    if not standard.words:
        return rivals

    for index in _candidates(library, query, standard, rivals):
        if index in rivals.passages:
            continue
        if len(rivals.passages) >= most:
            rivals.unopened.append(index)
        elif (number := _opened(library, index, standard, selection)) is not None:
            rivals.passages[index], misses = number, 0
        else:
            rivals.near.append(index)
            misses += 1
            if misses >= _PATIENCE:
                break
    return rivals


def _candidates(library: Library, query: Query, standard: "_Standard", rivals: Rivals) -> Iterator[DocumentIndex]:
    """A large library lists only its likeliest documents, so it is asked for more once several have matched."""
    shortlisted = library.select(query).weighed
    yield from standard.likeliest(shortlisted)

    if len(rivals.passages) >= MOST_DOCUMENTS // 2:
        listed = {index for shortlist in library.shortlists(query, _MOST_LISTED) for index in shortlist.indexes}
        yield from standard.likeliest(sorted(listed - set(shortlisted), key=lambda index: index.name))


def _opened(library: Library, index: DocumentIndex, standard: "_Standard", selection: Selection) -> int | None:
    if index in selection.indexes:
        return standard.match_in(index)
    try:
        with library.passing(index):
            library.refresh([index])
            return standard.match_in(index)
    except DocumentError:
        return None  # it is gone


class _Standard:
    """What the best passage has of the question, and another must have too."""

    def __init__(self, query: Query, best: Hit, selection: Selection) -> None:
        self._query, self._best, self._selection = query, best, selection
        self._floor = max(best.relevance - _NEARLY, _RELEVANT)
        self._asked = list(dict.fromkeys(query.core.topic_terms or query.core.all_terms))
        self.words = set(best.index.content.words.shared(self._asked, best.number))
        identity = identity_terms(best.index).intersection(self._asked)
        self._topic = set(self._asked) - identity or set(self._asked)

        # The words by which the question picks out a file must be in another too.
        self._needed = identity if selection.is_certain else identity & query.name_terms - self.words
        # A name that not every file has picks out those that do, however they word the rest.
        names = self._names(best.passage, self.words) - subject_terms(best.index)
        self._name_count = len(names)
        self._has_telling_name = any(0 in index.record.vocabulary.counts(list(names)) for index in selection.weighed)

    def likeliest(self, indexes: Sequence[DocumentIndex]) -> list[DocumentIndex]:
        """The files that could hold such a passage, those with the rarest of the words first."""
        held = {}
        for index in indexes:
            if index is not self._best.index and not self._selection.is_off_period(index, self._query):
                counts = zip(self._asked, index.record.vocabulary.counts(self._asked), strict=True)
                held[index] = {term for term, count in counts if count}
        enough = [index for index, words in held.items() if self._is_enough(index, words)]
        holders = Counter(term for words in held.values() for term in words)
        return sorted(enough, key=lambda index: -sum(1 / holders[term] for term in held[index] & self._topic))

    def match_in(self, index: DocumentIndex) -> int | None:
        """A passage with all that the question is about, or with some of it and as many names or as good a score."""
        content = index.content
        scores = content.words.scores(self._asked)
        held = {number: set(content.words.shared(self._asked, number)) for number in scores}
        enough = [
            number
            for number, words in held.items()
            if self._is_enough(index, words) and len(self._names(content.passages[number], words)) >= self._name_count
        ]
        tried = sorted(enough, key=lambda number: (not held[number] >= self._topic, -scores[number]))[:_TRIED]
        if tried and (self._has_telling_name or held[tried[0]] >= self._topic):
            return tried[0]
        if not index.indexer.settings.rerank:
            return next((number for number in tried if len(held[number]) >= len(self.words)), None)
        return next((number for number in tried if self._is_as_relevant(content.passages[number])), None)

    def match_among(self, hits: Sequence[Hit]) -> dict[DocumentIndex, int]:
        """The files of those that the reranker finds as good, in whatever words."""
        good = [hit for hit in hits if hit.relevance >= self._floor and self._needed <= identity_terms(hit.index)]
        return {hit.index: hit.number for hit in reversed(good)}

    def _names(self, passage: Passage, words: set[str]) -> set[str]:
        """Those that it or the question writes as names. They are only counted: "Ohio or Utah" is met by either."""
        lower_case = terms(" ".join(filter(str.islower, passage.text.split())))
        capitalised = set(terms(" ".join(names(passage.text)))).difference(lower_case)
        return words & (capitalised | self._query.name_terms)

    def _is_enough(self, index: DocumentIndex, words: set[str]) -> bool:
        return self._needed <= words | identity_terms(index) and 2 * len(words) >= len(self.words)

    def _is_as_relevant(self, passage: Passage) -> bool:
        if self._best.relevance < _RELEVANT:
            return False
        (score,) = relevance(self._query.core.text, [ranked_text(passage)])
        return score >= self._floor
