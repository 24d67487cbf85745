"""The files of a run as one whole: which of them a question's words find, and which its meaning does."""

import sys
import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentcli.documents.index import NEAREST_PASSAGES, DocumentIndex
from agentcli.documents.local import LocalIndex, no_vectors
from agentcli.documents.selection import LISTED, OFTEN, Shortlist, identity_terms, subject_terms
from agentcli.documents.store import term_key
from agentcli.question.query import Query
from agentcli.text.bm25 import rarity

_FEW = 300
"""A folder of no more files is its own shortlist."""


class Folder:
    """It stands for the files as they were when it was made."""

    def __init__(self, indexes: Sequence[DocumentIndex]) -> None:
        self._indexes = list(indexes)
        self._lock = threading.Lock()
        self._vectors: Any = None
        self._owners: list[LocalIndex] = []
        """The file of each vector."""
        self._waiting = {index: 0 for index in indexes if isinstance(index, LocalIndex) and index.keeps_vectors}
        """The files of which some vectors are yet to be taken, and how many have been."""
        self.passages = sum(index.record.passages for index in self._waiting)

    def shortlist(self, query: Query, listed: int = LISTED) -> Shortlist:
        """The best files for the question's words and for each name in it, and their other periods."""
        size = len(self._indexes)
        if size <= _FEW:
            return Shortlist(self._indexes)

        counts = {term: self._counts(term) for term in query.all_terms}
        fit = np.zeros(size)
        for own in counts.values():
            fit += rarity(int(np.count_nonzero(own)), size) * own / (own + 1.5)

        groups = [np.arange(size), *(self._named(term, query) for term in counts)]
        lists = [group[np.argsort(-fit[group], kind="stable")[:listed]].tolist() for group in groups if len(group)]
        series = (self._series.get(subject_terms(self._indexes[numbers[0]]), []) for numbers in lists)
        chosen = sorted(set[int]().union(*lists, *series))
        for own in counts.values():
            own[chosen] = 0

        holders = Counter({term: int(np.count_nonzero(own)) for term, own in counts.items()})
        users = Counter({term: int(np.count_nonzero(own >= OFTEN)) for term, own in counts.items()})
        return Shortlist([self._indexes[number] for number in chosen], size - len(chosen), holders, users)

    def nearest(self, question: str) -> dict[DocumentIndex, float]:
        """The files of the nearest passages that have vectors so far, each with its best nearness."""
        with self._lock:
            self._take_new_vectors()
            if not self._owners:
                return {}
            embedder = self._owners[0].indexer.embedder
            cosines, places = self._vectors.search(embedder.question(question), NEAREST_PASSAGES)

        found: dict[DocumentIndex, float] = {}
        for cosine, place in zip(cosines[0].tolist(), places[0].tolist(), strict=True):
            if place >= 0:
                found.setdefault(self._owners[place], embedder.nearness(cosine))
        return found

    def waiting(self) -> list[DocumentIndex]:
        """The files that lack some vectors."""
        with self._lock:
            self._take_new_vectors()
            return list(self._waiting)

    def _take_new_vectors(self) -> None:
        for index, taken in list(self._waiting.items()):
            vectors = index.saved_vectors(taken)
            if len(vectors):
                self._vectors = self._vectors or no_vectors(vectors.shape[1])
                self._vectors.add(vectors)
                self._owners += [index] * len(vectors)
                self._waiting[index] += len(vectors)
            if self._waiting[index] >= index.record.passages:
                del self._waiting[index]

    def _counts(self, term: str) -> NDArray[np.float64]:
        """How often each file has the term."""
        table, ends = self._vocabularies
        places = np.flatnonzero(table[0] == term_key(term))
        counts = np.zeros(len(self._indexes))
        counts[np.searchsorted(ends, places, side="right")] = table[1, places]
        return counts

    def _named(self, term: str, query: Query) -> NDArray[np.intp]:
        """The files with the term in their name or subject. A name may be cut short, as in "Micro" for Microsoft."""
        forms = [term]
        if term in query.name_terms and len(term) > 2:
            known = self._identity_terms
            forms = known[bisect_left(known, term) : bisect_left(known, term + chr(sys.maxunicode))]
        return np.array(sorted({number for form in forms for number in self._identities.get(form, ())}), np.intp)

    @cached_property
    def _vocabularies(self) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """All of them in a row, and where each ends."""
        tables = [index.record.vocabulary.table for index in self._indexes]
        return np.concatenate(tables, axis=1), np.cumsum([table.shape[1] for table in tables])

    @cached_property
    def _identities(self) -> dict[str, list[int]]:
        files = defaultdict(list)
        for number, index in enumerate(self._indexes):
            for term in identity_terms(index):
                files[term].append(number)
        return files

    @cached_property
    def _identity_terms(self) -> list[str]:
        return sorted(self._identities)

    @cached_property
    def _series(self) -> dict[frozenset[str], list[int]]:
        files = defaultdict(list)
        for number, index in enumerate(self._indexes):
            if index.metadata.covers:
                files[subject_terms(index)].append(number)
        return files
