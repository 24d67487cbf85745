"""One collection's rows in the store, and the embedder that its vectors were made with."""

import threading
from collections import deque
from pathlib import Path
from typing import Any

from agentcli.documents.index import DocumentIndex, Indexer
from agentcli.documents.selection import MOST_DOCUMENTS
from agentcli.documents.shared import schema
from agentcli.documents.shared.columns import document_key, vector_text
from agentcli.documents.shared.connection import Store
from agentcli.errors import DocumentError

_KEPT_IN_MEMORY = 2 * MOST_DOCUMENTS


class StoredDocuments:
    """What a document needs of its collection in order to be read."""

    def __init__(self, store: Store, name: str, indexer: Indexer, prefix: str = "") -> None:
        """`prefix` goes before each document's name, to tell it from those of other sources."""
        self.store, self.name, self.prefix = store, name, prefix
        self.indexer = schema.indexer_for(store, indexer)
        self.root = Path(f"{name}:")
        """What stands for the folder in a document's path."""
        self._lock = threading.Lock()
        self._loaded: deque[DocumentIndex] = deque()

    def row(self, name: str, columns: str) -> Any:
        rows = self.store.rows(f"SELECT {columns} FROM documents WHERE document = %s", (document_key(self.name, name),))
        if not rows:
            raise DocumentError(f"{name} has been removed from the collection {self.name}")
        return rows[0]

    def vector_of(self, question: str) -> str:
        vector = self.indexer.embedder.question(question)[0]
        schema.check_vector(self.store, self.indexer.embedder, len(vector))
        return vector_text(vector)

    def note_loaded(self, index: DocumentIndex) -> None:
        """However long a run goes on, only the documents that were read last stay in memory."""
        with self._lock:
            if index in self._loaded:
                self._loaded.remove(index)
            self._loaded.append(index)
            if len(self._loaded) > _KEPT_IN_MEMORY:
                self._loaded.popleft().release()
