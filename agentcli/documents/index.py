"""One document, ready to be searched. Each part is built or loaded only when it is first needed."""

import math
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from agentcli.config.settings import RetrievalSettings
from agentcli.documents.formats import DocumentFile
from agentcli.documents.metadata import DocumentMetadata, with_file_name
from agentcli.documents.model import Document, Passage
from agentcli.documents.passages import passages_of, with_running_lines
from agentcli.documents.store import Record
from agentcli.evidence.model import Cell, Evidence
from agentcli.models.embeddings import Embedder
from agentcli.models.weights import Floats
from agentcli.storage import short_hash
from agentcli.text.bm25 import WordIndex
from agentcli.text.words import terms

T = TypeVar("T")
NEAREST_PASSAGES = 12
"""The documents of this many, in a whole folder or collection, take part in a search whatever their words."""
_REMEMBERED = 64
_BATCH = 64
_SHARED_VECTORS = 20_000


@dataclass
class Indexer:
    """What the documents of one run share."""

    settings: RetrievalSettings
    embedder: Embedder
    activity: Callable[[str], None] = lambda text: None
    caches: bool = True
    """What is read and embedded is saved on this machine."""
    read: list[Path] = field(default_factory=list)
    """The files that had to be read afresh."""
    worked_at: float = -math.inf
    """When the user last had to wait for reading or embedding, by the monotonic clock."""
    searches: dict[Hashable, Any] = field(default_factory=dict)
    """The latest ones, for `search/paging.py` to go on from."""
    _vectors: dict[int, Floats] = field(default_factory=dict, init=False)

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

    @cached_property
    def terms(self) -> list[list[str]]:
        found = [terms(f"{passage.nearest_headings} {passage.text}") for passage in self.passages]
        if found and self.document.blocks[0].page == 1:
            found[0] += terms("title")  # a title page does not say that it is one
        return found

    @cached_property
    def printed(self) -> list[Passage]:
        """The passages for someone who reads whole pages: with their running lines."""
        return with_running_lines(self.passages, self.document)

    @cached_property
    def running_terms(self) -> list[frozenset[str]]:
        """Those of each running line."""
        return [frozenset(terms(line.text)) for line in self.document.running_lines]

    def remembered(self, key: Hashable, work: Callable[[], T]) -> T:
        """One question is looked at from several sides, and each look-up or search is done once."""
        results = self._results = self._results if len(self._results) < _REMEMBERED else {}
        if key not in results:
            results[key] = work()
        result: T = results[key]
        return result

    @cached_property
    def meanings(self) -> list[str]:
        """What is embedded for each passage."""
        return [_meaning(passage) for passage in self.passages]

    @cached_property
    def fingerprint(self) -> str:
        """Of what is embedded, so that vectors outlive any change to the reader that leaves this text alone."""
        return short_hash(*self.meanings)

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex(self.terms)

    @cached_property
    def centrality(self) -> list[float]:
        """For each passage, from 0 to 1: on how many other pages its table's figures come up again."""
        figures = [set(filter(_is_telling_figure, found)) for found in self.terms]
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


class DocumentIndex(ABC):
    """A file on this machine, or a document in the shared store."""

    record: Record

    def __init__(self, file: DocumentFile, name: str, indexer: Indexer) -> None:
        self.file, self.name, self.indexer = file, name, indexer
        self.description = ""
        self._lock = threading.RLock()
        self._content: Content | None = None
        self._metadata: DocumentMetadata | None = None

    @property
    def metadata(self) -> DocumentMetadata:
        self._metadata = self._metadata or with_file_name(self.record.metadata, self.file.path)
        return self._metadata

    @property
    def content(self) -> Content:
        with self._lock:
            content = self._content = self._content or self._load()
            return content

    def release(self) -> None:
        self._content = None

    @abstractmethod
    def refresh(self) -> bool:
        """Take the document up again if it has changed, and say whether it had. Raises if it is gone."""

    @property
    @abstractmethod
    def unembedded(self) -> int:
        """How many passages a search by meaning would first have to embed."""

    @abstractmethod
    def nearest(self, question: str) -> dict[int, float]:
        """How near the question each passage is that has a vector."""

    def nearness(self, question: str, numbers: Sequence[int]) -> dict[int, float]:
        """That of just these passages, which are embedded for it."""
        if not numbers:
            return {}
        meanings = self.content.meanings
        vectors = self.indexer.embed([meanings[number] for number in numbers], self.name)
        embedder = self.indexer.embedder
        cosines = (vectors @ embedder.question(question)[0]).tolist()
        return dict(zip(numbers, map(embedder.nearness, cosines), strict=True))

    def evidence(self, passage: Passage, text: str | None = None, cell: Cell | None = None) -> Evidence:
        """The passage, a sentence of it or one of its cells, as evidence."""
        cells = () if text else passage.cells
        if cell:
            cells = (cell,)
        metadata = self.metadata
        return Evidence(
            "cell" if cell else "passage", self.name, str(cell or text or passage.text), passage.page,
            str(self.file.path), passage.section, cells, metadata.covers, metadata.year_end,
            caption=passage.caption, line=passage.line, paging=self.content.document.paging,
            decimal=self.content.document.decimal,
        )  # fmt: skip

    @abstractmethod
    def _load(self) -> Content: ...


def _meaning(passage: Passage) -> str:
    """What is embedded. A table's numbers say nothing about its topic, so only its labels go in."""
    if passage.cells:
        labels = dict.fromkeys(cell.row or cell.column for cell in passage.cells)
        return f"{passage.caption or passage.nearest_headings}. {'; '.join(labels)}"
    return passage.text


def _is_telling_figure(term: str) -> bool:
    """Years and short or round numbers come up again by chance."""
    return len(term) > 3 and term.isdigit() and not term.startswith(("19", "20")) and not term.endswith("00")
