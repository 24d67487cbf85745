"""Finds the files that match a question about as well as its best passage does, whether they were chosen or not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agentcli.documents.index import DocumentIndex
from agentcli.documents.library import Library
from agentcli.documents.search import Hit, ranked_text
from agentcli.documents.selection import MOST_DOCUMENTS, Selection, identity_terms, subject_terms
from agentcli.errors import DocumentError
from agentcli.models.encoders import relevance
from agentcli.question.query import Query
from agentcli.text.words import names, terms

_PATIENCE = MOST_DOCUMENTS  # files in a row that have the words, but no such passage
_MOST_LISTED = 500  # by a collection, for each kind of word
_TRIED = 2  # passages of a file
_NEARLY, _RELEVANT = 4.0, 0.0  # in the reranker's scores
_A_KIND = 3  # a word in the names of this many files says what they are, and not which one is meant


@dataclass
class Rivals:
    passages: dict[DocumentIndex, int] = field(default_factory=dict)
    """The number of each one's matching passage."""
    unopened: list[DocumentIndex] = field(default_factory=list)
    """Those that have the words too, when more files matched than were to be opened."""
    near: list[DocumentIndex] = field(default_factory=list)
    """Those that have the words, and in which no passage matched as well."""


def find_rivals(library: Library, query: Query, best: Hit, most: int) -> Rivals:
    """Every file is weighed by its words. The likeliest are opened, until `most` have matched or they stop matching."""
    selection = library.select(query)
    standard = _Standard(query, best, selection)
    rivals, misses = Rivals({best.index: best.number}), 0
    if not standard.words:
        return rivals

    for index in _candidates(library, query, standard, rivals):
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
    """A collection lists only its likeliest documents, so it is asked for more once several have matched."""
    shortlisted = library.select(query).weighed
    yield from standard.likeliest(shortlisted)

    if len(rivals.passages) >= MOST_DOCUMENTS // 2:
        for collection in library.collections:
            listed = collection.shortlist(query, _MOST_LISTED).indexes
            yield from standard.likeliest(sorted(set(listed) - set(shortlisted), key=lambda index: index.name))


def _opened(library: Library, index: DocumentIndex, standard: "_Standard", selection: Selection) -> int | None:
    if index in selection.indexes:
        return standard.match_in(index)
    try:
        with library.passing(index):
            library.refresh([index])
            return standard.match_in(index)
    except DocumentError:
        return None  # it is gone


def _capitalised(text: str) -> frozenset[str]:
    """The terms that the text writes only as names. A question in lower case does not show which those are."""
    return frozenset(terms(" ".join(names(text)))) - set(terms(" ".join(filter(str.islower, text.split()))))


def _kinds(asked: Sequence[str], selection: Selection) -> set[str]:
    sharing = Counter(term for index in selection.weighed for term in identity_terms(index).intersection(asked))
    return {term for term, count in sharing.items() if count >= _A_KIND}


def _naming(identity: frozenset[str], kinds: set[str], query: Query, index: DocumentIndex) -> set[str]:
    """Of the question's words that are in the file's name or title, those that tell which file is meant."""
    proper = query.name_terms | (subject_terms(index) if index.metadata.subject else frozenset())
    return {term for term in identity if term in proper or term not in kinds}


class _Standard:
    """What the best passage has of the question, and another must have too."""

    def __init__(self, query: Query, best: Hit, selection: Selection) -> None:
        self._query, self._best, self._fitting = query, best, set(selection.ranked)
        self._asked = list(dict.fromkeys(query.core.topic_terms or query.core.all_terms))
        self.words = set(best.index.content.words.shared(self._asked, best.number))
        identity = identity_terms(best.index).intersection(self._asked)
        self._topic = set(self._asked) - identity or set(self._asked)

        # The words by which the question picks out a file must be in another's passage too, or else in its name.
        kinds = _kinds(self._asked, selection)
        naming = _naming(identity, kinds, query, best.index) if selection.is_named else set()
        self._needed, self._called = naming & self.words, naming - self.words

        subject = subject_terms(best.index)
        self._names = query.name_terms or (_capitalised(best.passage.text) & self.words) - subject - kinds
        self._name_count = len(self.words & self._names)
        if query.name_terms and query.text[0].isupper():  # its capital hides whether the first word is a name too
            self._names |= frozenset(terms(query.text.split()[0])) - self.words

        # A name that not every file has picks out those that do, however they word the rest. A title does not.
        title = subject | naming if len(naming) > 1 else subject
        telling = list((self.words & self._names) - title)
        self._has_telling_name = bool(telling) and any(
            0 in index.record.vocabulary.counts(telling) for index in selection.weighed
        )
        self._relevance: float | None = None

    def likeliest(self, indexes: Sequence[DocumentIndex]) -> list[DocumentIndex]:
        """The files that could hold such a passage, those with most of the words first."""
        held = {}
        for index in indexes:
            is_off_period = self._query.periods and index.metadata.covers and index not in self._fitting
            if index is not self._best.index and not is_off_period and self._called <= identity_terms(index):
                counts = zip(self._asked, index.record.vocabulary.counts(self._asked), strict=True)
                held[index] = {term for term, count in counts if count}
        enough = [index for index, words in held.items() if self._is_enough(words)]
        return sorted(enough, key=lambda index: -len(held[index] & self._topic))

    def match_in(self, index: DocumentIndex) -> int | None:
        """A passage with all that the question is about, or with some of it and its names or as good a score."""
        content = index.content
        scores = content.words.scores(self._asked)
        held = {number: set(content.words.shared(self._asked, number)) for number in scores}
        enough = [number for number, words in held.items() if self._is_enough(words)]
        tried = sorted(enough, key=lambda number: (not held[number] >= self._topic, -scores[number]))[:_TRIED]
        if tried and (self._has_telling_name or held[tried[0]] >= self._topic):
            return tried[0]
        if not index.indexer.settings.rerank:
            return next((number for number in tried if len(held[number]) >= len(self.words)), None)

        for number in tried:
            if self._is_as_relevant(ranked_text(content.passages[number])):
                return number
        return None

    def _is_enough(self, words: set[str]) -> bool:
        """Names are counted and not compared, since "Ohio or Utah" is met by either."""
        has_names = len(words & self._names) >= self._name_count
        return has_names and self._needed <= words and 2 * len(words) >= len(self.words)

    def _is_as_relevant(self, text: str) -> bool:
        question = self._query.core.text
        if self._relevance is None:
            (self._relevance,) = relevance(question, [ranked_text(self._best.passage)])
        if self._relevance < _RELEVANT:
            return False
        return relevance(question, [text])[0] >= max(self._relevance - _NEARLY, _RELEVANT)
