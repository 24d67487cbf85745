"""A file on this machine, with its text and its FAISS index in the cache."""

import hashlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from typing import Any

import numpy as np

from agentcli.cores import usable_cores
from agentcli.documents import store
from agentcli.documents.formats import DocumentFile, check_size, ocr, read_document
from agentcli.documents.formats.pdf.workers import watching_scans
from agentcli.documents.index import Content, DocumentIndex, Indexer
from agentcli.documents.metadata import read_metadata
from agentcli.documents.model import Document
from agentcli.documents.pictures.marks import without_picture_data
from agentcli.errors import DocumentError
from agentcli.models.weights import Floats
from agentcli.storage import digest, short_hash
from agentcli.text.names import encodable
from agentcli.text.words import terms
from agentcli.threads import Job
from agentcli.trace.codec import dump_json, load_json

_READ_AHEAD = 2  # files
_EMBEDDED_ROWS = 3  # passages of a sheet, for one search
_announcing = threading.Lock()


class LocalIndex(DocumentIndex):
    keeps_vectors = True

    def __init__(self, file: DocumentFile, name: str, indexer: Indexer, record: store.Record | None = None) -> None:
        super().__init__(file, name, indexer)
        self._vectors: Any = None
        self._embedded: int | None = None
        """How many passages, from the first on, are known to have vectors."""
        self.record = record if record and record.stamp == self._stamp() else self._catalogue()

    def refresh(self) -> bool:
        with self._lock:
            before = self.record
            if before.stamp != self._stamp():
                self.release()
                self._metadata, self._embedded, self.record = None, None, self._catalogue()
            return before.digest != self.record.digest

    def release(self) -> None:
        self._content = self._vectors = None

    def embed_all(self) -> None:
        with self._lock:
            # The text is loaded first, as that may show that it is now cut into other passages.
            if self.keeps_vectors and self.content.passages and self.unembedded:
                self.embed_more(self.unembedded)

    @property
    def unembedded(self) -> int:
        if self._embedded is None:
            with self._lock:  # a count that was read before another thread's new vectors must not replace theirs
                self._saved()
        return self.record.passages - (self._embedded or 0)

    def embed_more(self, count: int) -> None:
        """The next passages get their vectors, which are saved for later runs."""
        import faiss

        with self._lock:
            was_loaded = self._content is not None
            meanings, vectors = self.content.meanings, self._saved()
            start = self._embedded or 0
            if texts := meanings[start : start + count]:
                matrix = self.indexer.embed(texts, self.name)
                vectors = vectors or no_vectors(matrix.shape[1])
                vectors.add(matrix)
                self._embedded = vectors.ntotal
                store.save_part(self._vectors_key, faiss.serialize_index(vectors).tobytes(), compress=False)
            if not was_loaded:
                self.release()

    def saved_vectors(self, start: int = 0) -> Floats:
        """Those that there are so far, from this passage on. The text is not loaded for them."""
        with self._lock:
            vectors = self._saved() if self._embedded is None or self._embedded > start else None
            if vectors is None or vectors.ntotal <= start:
                return np.zeros((0, 0), np.float32)
            found: Floats = vectors.reconstruct_n(start, vectors.ntotal - start)
            return found

    def nearest(self, question: str) -> dict[int, float]:
        embedder = self.indexer.embedder
        with self._lock:  # another question may be adding to these very vectors
            vectors = self._vectors = self._saved() if self.content.passages else None
            if vectors is None:
                return {}
            cosines, numbers = vectors.search(embedder.question(question), vectors.ntotal)
        return dict(zip(numbers[0].tolist(), map(embedder.nearness, cosines[0].tolist()), strict=True))

    def gaps(self) -> list[str]:
        """A sentence on each part of the file that could not be read."""
        name, empty = self.name, list(self.metadata.empty_pages)
        pictures = [ocr.no_text_message(name, empty, ocr.available())] if empty else []
        return pictures + [f"{name} was read without {part}" for part in self.metadata.unread]

    @property
    def _vectors_key(self) -> str:
        return short_hash(self.record.fingerprint, self.indexer.embedder.identity)

    def _saved(self) -> Any:
        """The FAISS index so far, or None. Python moves its bytes, because FAISS cannot open every path."""
        vectors = self._vectors
        if vectors is None and (data := store.load_part(self._vectors_key)):
            import faiss

            vectors = faiss.deserialize_index(np.frombuffer(data, np.uint8))
        self._embedded = vectors.ntotal if vectors else 0
        return vectors

    def _stamp(self) -> str:
        try:
            status = self.file.path.stat()
        except OSError as error:
            gone = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be opened: {error.strerror}"
            raise DocumentError(f"{self.file.path} {gone}") from error
        size = self.indexer.settings.passage_chars
        return self._key(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {size}")

    def _key(self, identity: str) -> str:
        file = self.file
        suffix = file.path.suffix.lower()
        version = store.READER_VERSION if suffix == ".pdf" else (store.READER_VERSION, store.MARKUP_VERSION)
        reader = file.reader.name if file.reader else file.loader
        return short_hash(identity, version, suffix, reader, _proof(file), ocr.available())

    def _catalogue(self) -> store.Record:
        stamp, content_hash = self._stamp(), digest_of(self.file)
        content = self._content = self._content_with(content_hash)
        vocabulary = store.Vocabulary.of(term for found in content.terms for term in found)
        metadata = read_metadata(content.document)
        record = store.Record(stamp, content_hash, metadata, vocabulary, len(content.passages), content.fingerprint)
        self.indexer.worked_at = time.monotonic()
        return self._kept(record)

    def _kept(self, record: store.Record) -> store.Record:
        if self.indexer.caches and not self.file.password:  # a record quotes its document, and is found by path alone
            store.save_record(self.file.path, record)
        return record

    def _load(self) -> Content:
        content = self._content_with(self.record.digest)
        if content.fingerprint != self.record.fingerprint:  # another release of agentcli cut the passages otherwise
            record = replace(self.record, passages=len(content.passages), fingerprint=content.fingerprint)
            self.record, self._embedded = self._kept(record), None
        return content

    def _content_with(self, content_hash: str) -> Content:
        if data := store.load_part(self._key(content_hash)):
            try:
                return Content(load_json(Document, data), self.indexer.settings.passage_chars)
            except (ValueError, TypeError):
                pass  # damaged, so it is read again
        self._announce(f"Reading {self.name}")
        with watching_scans(self._announce, self.indexer.caches):
            document = without_picture_data(read_document(self.file))
        if digest(self.file.path) != content_hash:
            raise DocumentError(f"{self.name} changed while it was being read: try again")
        self.indexer.read.append(self.file.path)
        if self.indexer.caches:
            store.save_part(self._key(content_hash), dump_json(document).encode(), compress=True)
        return Content(document, self.indexer.settings.passage_chars)

    def _announce(self, progress: str) -> None:
        with _announcing:
            self.indexer.activity(progress)


class SheetIndex(LocalIndex):
    """Rows are many and alike, so they keep no vectors. A search embeds the few that its words find."""

    keeps_vectors = False

    @property
    def unembedded(self) -> int:
        return 0

    def nearest(self, question: str) -> dict[int, float]:
        scores = self.content.words.scores(set(terms(question)))
        best = nlargest(_EMBEDDED_ROWS, scores, key=scores.__getitem__)
        return self.nearness(question, best or range(len(self.content.passages))[:1])


def no_vectors(dimensions: int) -> Any:
    """An empty FAISS index. It has half precision, as the shared store does."""
    import faiss

    return faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT)


def open_in_turn(
    files: Sequence[DocumentFile], indexer: Indexer
) -> Iterator[tuple[DocumentFile, Callable[[], LocalIndex]]]:
    """Each file, with a function that gives its index or raises.

    PDFs are read by other processes, so the next few are started while this one turns a file into passages.
    """
    records = store.load_records(file.path for file in files)
    has_cores = len(files) > 1 and usable_cores() > 1
    started: deque[tuple[DocumentFile, Callable[[], LocalIndex]]] = deque()
    for file in files:
        kind = SheetIndex if file.reader else LocalIndex
        work = partial(kind, file, file.address or encodable(file.path.name), indexer, records.get(file.path))
        is_new_pdf = file.path not in records and file.path.suffix.lower() == ".pdf" and not file.loader
        started.append((file, Job(work).result if is_new_pdf and has_cores else work))
        if len(started) > _READ_AHEAD:
            yield started.popleft()
    yield from started


def digest_of(file: DocumentFile) -> str:
    """The hash of the file's content. Raises DocumentError if it is no file that could be read."""
    try:
        if not file.path.is_file():
            raise DocumentError(f"{file.path} is not a regular file")
        check_size(file.path)
        return digest(file.path)
    except OSError as error:
        raise DocumentError(f"{file.path} cannot be opened: {error.strerror}") from error


def _proof(file: DocumentFile) -> bytes:
    """Ties a cache entry to the password, without making the password quick to guess from the entry's name."""
    return hashlib.pbkdf2_hmac("sha256", file.password.encode(), b"agentcli", 50_000) if file.password else b""
