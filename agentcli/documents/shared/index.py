"""A document in the store. Its text is fetched when it is read, and its vectors stay in the database."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from agentcli.documents.formats import DocumentFile
from agentcli.documents.index import Content, DocumentIndex
from agentcli.documents.metadata import DocumentMetadata
from agentcli.documents.shared.columns import passage_key, unpacked
from agentcli.documents.shared.documents import StoredDocuments
from agentcli.documents.store import Record, Vocabulary
from agentcli.trace.codec import load_json

CARD = "document, name, stamp, digest, metadata, vocabulary"
"""The columns that say enough of a document to choose it or pass it over."""
SHORT_CARD = CARD.replace("vocabulary", "NULL")
"""For a walk over every document, which seldom needs a vocabulary."""


class _VocabularyOnDemand(Vocabulary):
    def __init__(self, fetch: Callable[[], bytes]) -> None:
        self._fetch = fetch

    @cached_property
    def data(self) -> bytes:  # type: ignore[override]
        return self._fetch()


class StoredIndex(DocumentIndex):
    def __init__(self, collection: StoredDocuments, card: Any) -> None:
        self.key, self.stored_name, *record = card
        super().__init__(
            DocumentFile(collection.root / self.stored_name), collection.prefix + self.stored_name, collection.indexer
        )
        self.collection = collection
        self.record = self._record(*record)

    def update(self, card: Any) -> bool:
        """Take up this card if it is another version's, and say whether it was."""
        with self._lock:
            if card[2] == self.record.stamp:
                return False
            self.record, self._metadata, self._content = self._record(*card[2:]), None, None
            return True

    def refresh(self) -> bool:
        return self._row("stamp")[0] != self.record.stamp and self.update(self._row(CARD))

    @property
    def unembedded(self) -> int:
        return 0

    def nearest(self, question: str) -> dict[int, float]:
        meanings = self.content.meanings
        stored = dict(
            self.collection.store.rows(
                "SELECT passage, -(embedding <#> %s::halfvec) FROM passages WHERE document = %s",
                (self.collection.vector_of(question), self.key),
            )
        )
        keys, nearness = map(passage_key, meanings), self.indexer.embedder.nearness
        found = {number: nearness(stored[key]) for number, key in enumerate(keys) if key in stored}
        # It was replaced a moment ago, or was indexed by a version of agentcli that cut its passages otherwise.
        if missing := [number for number in range(len(meanings)) if number not in found]:
            found |= self.nearness(question, missing)
        return found

    def _load(self) -> Content:
        self.indexer.activity(f"Reading {self.name}")
        *card, size, data = self._row(f"{CARD}, passage_chars, content")
        self.update(card)
        self.collection.note_loaded(self)
        return Content(unpacked(data), size)

    def _row(self, columns: str) -> Any:
        return self.collection.row(self.stored_name, columns)

    def _record(self, stamp: str, digest: str, metadata: str, words: bytes | None) -> Record:
        # Not a method of this, so that no cycle keeps it in memory.
        row = partial(self.collection.row, self.stored_name)
        vocabulary = Vocabulary(words) if words else _VocabularyOnDemand(lambda: row("vocabulary")[0])
        return Record(stamp, digest, load_json(DocumentMetadata, metadata), vocabulary)
