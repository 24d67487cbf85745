"""One document, ready to be searched. Each part is built or loaded only when it is first needed."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from agentcli.config.settings import RetrievalSettings
from agentcli.documents import store
from agentcli.documents.formats import DocumentFile, check_size, ocr, read_document
from agentcli.documents.metadata import DocumentMetadata, read_metadata, with_file_name
from agentcli.documents.model import Document, Passage
from agentcli.documents.passages import passages_of
from agentcli.errors import DocumentError
from agentcli.evidence.model import Cell, Evidence
from agentcli.models.embeddings import Embedder
from agentcli.models.weights import Floats
from agentcli.storage import digest, short_hash
from agentcli.text.bm25 import WordIndex
from agentcli.text.words import terms
from agentcli.trace.codec import from_json, to_json

T = TypeVar("T")
_REMEMBERED = 64
_BATCH = 64
_SHARED_VECTORS = 20_000


@dataclass
class Indexer:
    """What the documents of one run share."""

    settings: RetrievalSettings
    embedder: Embedder
    activity: Callable[[str], None] = lambda text: None
    read: list[Path] = field(default_factory=list)
    """The files that had to be read afresh."""
    _vectors: dict[int, Floats] = field(default_factory=dict)

    def embed(self, texts: list[str], name: str) -> Floats:
        """Versions of a document repeat most of their text, which is embedded once."""
        known = self._vectors if len(self._vectors) < _SHARED_VECTORS else {}
        self._vectors = known
        missing = [text for text in dict.fromkeys(texts) if hash(text) not in known]
        for start in range(0, len(missing), _BATCH):
            self.activity(f"Indexing {name}: {start * 100 // len(missing)}%")
            batch = missing[start : start + _BATCH]
            known.update(zip(map(hash, batch), self.embedder.passages(batch), strict=True))
        return np.array([known[hash(text)] for text in texts])


class Content:
    """A document's passages and word indexes."""

    def __init__(self, document: Document, size: int) -> None:
        self.document = document
        self._results: dict[Hashable, Any] = {}
        self.passages = passages_of(document, size)
        self.terms = [terms(f"{passage.nearest_headings} {passage.text}") for passage in self.passages]
        if self.terms and document.blocks[0].page == 1:
            self.terms[0] += terms("title")  # a title page does not say that it is one

    def remembered(self, key: Hashable, work: Callable[[], T]) -> T:
        """One question is looked at from several sides, and each look-up or search is done once."""
        results = self._results = self._results if len(self._results) < _REMEMBERED else {}
        if key not in results:
            results[key] = work()
        result: T = results[key]
        return result

    @cached_property
    def fingerprint(self) -> str:
        """Of what is embedded, so that vectors outlive any change to the reader that leaves this text alone."""
        return short_hash(*map(_meaning, self.passages))

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex(self.terms)

    @cached_property
    def centrality(self) -> list[float]:
        """For each passage, from 0 to 1: on how many other pages its table's figures come up again."""
        figures = [
            {
                term
                for term in found
                if len(term) > 3 and term.isdigit() and not term.startswith(("19", "20")) and not term.endswith("00")
            }
            for found in self.terms
        ]
        pages: dict[str, set[int]] = defaultdict(set)
        for passage, found in zip(self.passages, figures, strict=True):
            for term in found:
                pages[term].add(passage.page)
        echoes = [
            len({page for term in found for page in pages[term]}) - 1 if passage.cells and found else 0
            for passage, found in zip(self.passages, figures, strict=True)
        ]
        most = max([*echoes, 5])
        return [count / most for count in echoes]

    @cached_property
    def page_words(self) -> WordIndex:
        pages: list[list[str]] = [[] for _ in range(self.document.pages + 1)]
        for passage, found in zip(self.passages, self.terms, strict=True):
            pages[passage.page] += found
        return WordIndex(pages)


class DocumentIndex:
    def __init__(self, file: DocumentFile, name: str, indexer: Indexer, record: store.Record | None = None) -> None:
        self.file, self.name, self.indexer = file, name, indexer
        self.description = ""
        self._lock = threading.RLock()
        self._content: Content | None = None
        self._vectors: Any = None
        self._card: DocumentMetadata | None = None
        self.record = record if record and record.stamp == self._stamp() else self._catalogue()

    @property
    def metadata(self) -> DocumentMetadata:
        self._card = self._card or with_file_name(self.record.metadata, self.file.path)
        return self._card

    def refresh(self) -> bool:
        """Read the file again if it has changed, and say whether it had. Raises if it is gone."""
        with self._lock:
            before = self.record
            if before.stamp != self._stamp():
                self.release()
                self._card, self.record = None, self._catalogue()
            return before.digest != self.record.digest

    def release(self) -> None:
        self._content = self._vectors = None

    @property
    def content(self) -> Content:
        with self._lock:
            self._content = self._content or self._load(self.record.digest)
            return self._content

    @property
    def vectors(self) -> Any:
        """The FAISS index of the passages. Python moves its bytes, because FAISS cannot open every path."""
        import faiss

        with self._lock:
            if self._vectors is None:
                passages, indexer = self.content.passages, self.indexer
                key = self._vectors_key
                if data := store.load_part(key):
                    self._vectors = faiss.deserialize_index(np.frombuffer(data, np.uint8))
                if self._vectors is None or self._vectors.ntotal != len(passages):
                    matrix = indexer.embed([_meaning(passage) for passage in passages], self.name)
                    self._vectors = faiss.IndexFlatIP(matrix.shape[1])
                    self._vectors.add(matrix)
                    store.save_part(key, faiss.serialize_index(self._vectors).tobytes(), compress=False)
            return self._vectors

    @property
    def unembedded(self) -> int:
        """How many passages a search by meaning would first have to embed."""
        return 0 if self._vectors is not None or store.has_part(self._vectors_key) else len(self.content.passages)

    def nearest(self, question: str) -> dict[int, float]:
        """Each passage's cosine with the question, nearest first."""
        cosines, numbers = self.vectors.search(self.indexer.embedder.question(question), len(self.content.passages))
        return dict(zip(numbers[0].tolist(), cosines[0].tolist(), strict=True))

    def evidence(self, passage: Passage, text: str | None = None, cell: Cell | None = None) -> Evidence:
        """The passage, a sentence of it or one of its cells, as evidence."""
        cells = (cell,) if cell else () if text else passage.cells
        metadata = self.metadata
        return Evidence(
            "cell" if cell else "passage", self.name, str(cell or text or passage.text), passage.page,
            str(self.file.path), passage.section, cells, metadata.covers, metadata.year_end,
            caption=passage.caption, line=passage.line, paging=self.content.document.paging,
            decimal=self.content.document.decimal,
        )  # fmt: skip

    @property
    def _vectors_key(self) -> str:
        return short_hash(self.content.fingerprint, self.indexer.embedder.identity)

    def _stamp(self) -> str:
        try:
            status = self.file.path.stat()
        except OSError as error:
            gone = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be opened: {error.strerror}"
            raise DocumentError(f"{self.file.path} {gone}") from error
        return self._key(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")

    def _key(self, identity: str) -> str:
        file = self.file
        suffix = file.path.suffix.lower()
        version = store.READER_VERSION if suffix == ".pdf" else (store.READER_VERSION, store.MARKUP_VERSION)
        return short_hash(identity, version, suffix, file.loader, _proof(file), ocr.available())

    def _catalogue(self) -> store.Record:
        stamp = self._stamp()
        if not self.file.path.is_file():
            raise DocumentError(f"{self.file.path} is not a regular file")
        check_size(self.file.path)
        try:
            content_hash = digest(self.file.path)
        except OSError as error:
            raise DocumentError(f"{self.file.path} cannot be opened: {error.strerror}") from error
        content = self._content = self._load(content_hash)
        vocabulary = store.Vocabulary.of(term for found in content.terms for term in found)
        record = store.Record(stamp, content_hash, read_metadata(content.document), vocabulary)
        if not self.file.password:  # a record quotes its document, and is found by the file's path alone
            store.save_record(self.file.path, record)
        return record

    def _load(self, content_hash: str) -> Content:
        if data := store.load_part(self._key(content_hash)):
            try:
                return Content(from_json(Document, json.loads(data)), self.indexer.settings.passage_chars)
            except (ValueError, TypeError):
                pass  # damaged, so it is read again
        self.indexer.activity(f"Reading {self.name}")
        document = read_document(self.file)
        if digest(self.file.path) != content_hash:
            raise DocumentError(f"{self.name} changed while it was being read: try again")
        self.indexer.read.append(self.file.path)
        store.save_part(self._key(content_hash), json.dumps(to_json(document)).encode(), compress=True)
        return Content(document, self.indexer.settings.passage_chars)


def _proof(file: DocumentFile) -> bytes:
    """Ties a cache entry to the password, without making the password quick to guess from the entry's name."""
    import hashlib

    return hashlib.pbkdf2_hmac("sha256", file.password.encode(), b"agentcli", 50_000) if file.password else b""


def _meaning(passage: Passage) -> str:
    """What is embedded. A table's numbers say nothing about its topic, so only its labels go in."""
    if passage.cells:
        labels = dict.fromkeys(cell.row or cell.column for cell in passage.cells)
        return f"{passage.caption or passage.nearest_headings}. {'; '.join(labels)}"
    return passage.text
