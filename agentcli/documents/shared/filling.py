"""Brings a collection up to date with some files.

A document is written in one transaction, so a machine that is killed leaves all of it or none. The transaction also
claims the document, so several machines that have the same files share the work.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal
from uuid import UUID

from agentcli.documents.formats import DocumentFile, ocr
from agentcli.documents.index import Indexer
from agentcli.documents.local import LocalIndex, digest_of
from agentcli.documents.shared import columns, schema
from agentcli.documents.shared.columns import storable
from agentcli.documents.shared.connection import Store
from agentcli.documents.shared.words import parts_of
from agentcli.documents.store import MARKUP_VERSION, READER_VERSION
from agentcli.errors import DocumentError
from agentcli.models.weights import Floats
from agentcli.storage import short_hash
from agentcli.trace.codec import dump_json


@dataclass(frozen=True)
class Outcome:
    """What indexing did with one file. Only the local index has `read` and `cached`."""

    doc: str
    state: Literal["read", "cached", "added", "updated", "unchanged", "duplicate", "removed", "skipped"]
    pages: int = 0
    passages: int = 0
    note: str = ""


@dataclass(frozen=True)
class _Stored:
    digest: str
    reader: int
    loader: str | None
    awaits_ocr: bool
    passage_chars: int
    pages: int
    passages: int


class Filling:
    def __init__(self, store: Store, collection: str, indexer: Indexer) -> None:
        self._store, self._collection = store, collection
        schema.create(store, indexer.embedder)
        self._indexer = replace(schema.indexer_for(store, indexer), caches=False)
        store.rows("INSERT INTO collections VALUES (%s, 0, 0) ON CONFLICT DO NOTHING", (collection,))

    def run(self, files: Mapping[str, DocumentFile], left_out: Mapping[str, str], prune: bool) -> Iterator[Outcome]:
        """`files` are by their names in the collection. `left_out` are the names that are not read, and why."""
        # Noted first, so that what another machine adds in the meantime is not taken for something that is gone.
        gone = self._all_but(files, left_out) if prune else []
        is_changed = False
        for outcome in self._put_all(files, gone):
            is_changed = is_changed or outcome.state in ("added", "updated")
            yield outcome
        for name, reason in left_out.items():
            self._note_skipped(name, reason)
        for name in gone:
            if self._remove(name):
                yield Outcome(name, "removed")
        if is_changed:  # the planner must know a collection's size, to choose between HNSW and a look at every vector
            self._store.rows("ANALYZE (SKIP_LOCKED) passages (document, collection), documents (collection, digest)")

    def _all_but(self, files: Mapping[str, DocumentFile], left_out: Mapping[str, str]) -> list[str]:
        """What lies in a folder that could not be listed is not known to be gone."""
        rows = self._store.rows(
            "SELECT name FROM documents WHERE collection = %s UNION SELECT name FROM problems WHERE collection = %s",
            (self._collection, self._collection),
        )

        def is_left_out(name: str) -> bool:
            parts = name.split("/")
            return any("/".join(parts[:depth]) in left_out for depth in range(1, len(parts) + 1))

        return sorted(name for (name,) in rows if name not in files and not is_left_out(name))

    def _put_all(self, files: Mapping[str, DocumentFile], gone: list[str]) -> Iterator[Outcome]:
        claimed, own = [], {*files, *gone}
        for name, file in files.items():
            if outcome := self._put(name, file, own, wait=False):
                yield outcome
            else:
                claimed.append(name)
        for name in claimed:
            self._indexer.activity(f"Waiting for another machine to finish {name}")
            if outcome := self._put(name, files[name], own, wait=True):
                yield outcome

    def _put(self, name: str, file: DocumentFile, own: set[str], wait: bool) -> Outcome | None:
        """None if another machine is at work on it. `own` are the names that this run writes or removes."""
        key = columns.document_key(self._collection, name)
        try:
            digest = digest_of(file)
            with self._store.transaction():
                if not self._claim(key, wait):
                    return None
                stored = self._stored(key)
                if stored and self._is_current(stored, file, digest):
                    return Outcome(name, "unchanged", stored.pages, stored.passages)
                twins = self._store.rows(
                    "SELECT document, collection, name FROM documents WHERE digest = %s LIMIT 100", (digest,)
                )
                others = [other for _, where, other in twins if where == self._collection and other not in own]
                if others and not stored:
                    self._delete(key)  # a note that it was once skipped
                    return Outcome(name, "duplicate", note=f"the collection has it as {others[0]}")
                index = LocalIndex(file, name, self._indexer)
                self._write(key, index, self._vectors(index, [key, *(twin[0] for twin in twins[:1])]))
        except DocumentError as error:
            reason = str(error).replace(str(file.path), name)
            kept = "" if self._note_skipped(name, reason) else "; the collection keeps its earlier version"
            return Outcome(name, "skipped", note=reason + kept)
        pages, passages = index.metadata.pages, len(index.content.passages)
        return Outcome(name, "updated" if stored else "added", pages, passages, "; ".join(index.gaps()))

    def _claim(self, key: UUID, wait: bool) -> bool:
        function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
        ((granted,),) = self._store.rows(f"SELECT {function}(%s)", (int.from_bytes(key.bytes[:8], signed=True),))
        return wait or bool(granted)

    def _stored(self, key: UUID) -> _Stored | None:
        rows = self._store.rows(
            "SELECT digest, reader, loader, awaits_ocr, passage_chars, pages, passages FROM documents "
            "WHERE document = %s",
            (key,),
        )
        return _Stored(*rows[0]) if rows else None

    def _is_current(self, stored: _Stored, file: DocumentFile, digest: str) -> bool:
        """A machine with an older agentcli, or without OCR, leaves a better reading alone."""
        if stored.reader < _reader_of(file) or (stored.awaits_ocr and ocr.available()):
            return False
        size = self._indexer.settings.passage_chars
        return (stored.digest, stored.loader, stored.passage_chars) == (digest, file.loader, size)

    def _vectors(self, index: LocalIndex, donors: list[UUID]) -> dict[int, Floats]:
        """Only the passages are embedded that neither this machine nor an earlier version or copy has vectors for."""
        keys = [columns.passage_key(meaning) for meaning in index.content.meanings]
        if not index.unembedded:
            return dict(zip(keys, index.saved_vectors(), strict=True))
        rows = self._store.rows(
            "SELECT passage, embedding::text FROM passages WHERE document = ANY(%s) AND passage = ANY(%s)",
            (donors, keys),
        )
        vectors = {key: columns.vector_from(text) for key, text in rows}
        missing = {key: text for key, text in zip(keys, index.content.meanings, strict=True) if key not in vectors}
        return vectors | dict(zip(missing, self._indexer.embed(list(missing.values()), index.name), strict=True))

    def _write(self, key: UUID, index: LocalIndex, vectors: dict[int, Floats]) -> None:
        store, content, record, file = self._store, index.content, index.record, index.file
        self._indexer.activity(f"Storing {index.name}")
        removed, packed = self._delete(key), columns.packed(content.document)
        for dimensions in {len(vector) for vector in vectors.values()}:  # after a write, so no rebuild can end unseen
            schema.check_vector(store, self._indexer.embedder, dimensions)
        size = self._indexer.settings.passage_chars
        row: dict[str, Any] = {
            "document": key,
            "collection": self._collection,
            "name": index.name,
            "digest": record.digest,
            "reader": _reader_of(file),
            "loader": file.loader,
            "awaits_ocr": bool(record.metadata.empty_pages) and not ocr.available(),
            "passage_chars": size,
            "pages": record.metadata.pages,
            "passages": len(content.passages),
            "stamp": short_hash(record.digest, size, packed),
            "metadata": dump_json(record.metadata),
            "vocabulary": record.vocabulary.data,
            "content": packed,
            "plain": columns.plain("\n".join(block.full_text for block in content.document.printed_blocks())),
        }
        store.rows(f"INSERT INTO documents ({', '.join(row)}) VALUES ({', '.join(['%s'] * len(row))})", [*row.values()])
        year, month, day = index.metadata.covers.order if index.metadata.covers else (0, 0, 0)
        for number, lexemes in enumerate(parts_of(index, self._collection)):
            store.rows(
                "INSERT INTO words VALUES (%s, %s, %s, array_to_tsvector(%b::text[]))",
                (key, number, year * 10_000 + month * 100 + day, lexemes),
            )
        store.copy("passages", [(key, p, self._collection, columns.vector_text(v)) for p, v in vectors.items()])
        if gaps := index.gaps():
            self._note_problem(key, index.name, "; ".join(gaps), skipped=False)
        self._count(0 if removed else 1)

    def _remove(self, name: str) -> bool:
        key = columns.document_key(self._collection, name)
        with self._store.transaction():
            self._claim(key, wait=True)
            if removed := self._delete(key):
                self._count(-1)
            return removed

    def _delete(self, key: UUID) -> bool:
        self._store.rows("DELETE FROM problems WHERE document = %s", (key,))
        return bool(self._store.rows("DELETE FROM documents WHERE document = %s RETURNING 1", (key,)))

    def _count(self, change: int) -> None:
        """Last in its transaction, because every machine needs this one row."""
        self._store.rows(
            "UPDATE collections SET documents = documents + %s, revision = revision + 1 WHERE name = %s",
            (change, self._collection),
        )

    def _note_skipped(self, name: str, reason: str) -> bool:
        """Tell those who ask that the file is missing. False if it is not, as an earlier version is there."""
        key = columns.document_key(self._collection, name)
        with self._store.transaction():
            self._claim(key, wait=True)
            if self._stored(key):
                return False
            self._note_problem(key, name, reason, skipped=True)
            return True

    def _note_problem(self, key: UUID, name: str, reason: str, skipped: bool) -> None:
        self._store.rows(
            "INSERT INTO problems VALUES (%s, %s, %s, %s, %s) ON CONFLICT (document) DO UPDATE SET reason = %s",
            (key, self._collection, name, skipped, storable(reason), storable(reason)),
        )


def _reader_of(file: DocumentFile) -> int:
    """A number that goes up whenever this file would be read differently."""
    return READER_VERSION if file.path.suffix.lower() == ".pdf" else READER_VERSION + MARKUP_VERSION
