"""A collection, for someone who reads it. The database finds the documents, and only those are fetched."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from agentcli.config.settings import nearest
from agentcli.documents.index import NEAREST_PASSAGES, DocumentIndex, Indexer
from agentcli.documents.selection import LISTED, MOST_DOCUMENTS, OFTEN, Shortlist
from agentcli.documents.shared.columns import document_key, plain, storable
from agentcli.documents.shared.connection import Store
from agentcli.documents.shared.documents import StoredDocuments
from agentcli.documents.shared.index import CARD, SHORT_CARD, StoredIndex
from agentcli.documents.shared.words import WordSearch
from agentcli.errors import UsageError
from agentcli.models.catalogue import EMBEDDER
from agentcli.question.query import Query
from agentcli.text.sentences import count_of

_FEW = 48
"""A collection of no more documents is its own shortlist."""
_PAGE = 100
_RELATED_PASSAGES = 60
_NAMED = 3
_WITHOUT_RUNNING_LINES = "reader < 9 AND pages > 1 AND lower(name) LIKE '%%.pdf'"
"""Readers before that one dropped them, and the store has no copy of the file to read again."""


class StoredCollection(StoredDocuments):
    def __init__(self, store: Store, name: str, indexer: Indexer, prefix: str = "") -> None:
        super().__init__(store, name, indexer, prefix)
        self._in_use: WeakValueDictionary[UUID, StoredIndex] = WeakValueDictionary()
        if not len(self):
            names = [other for (other,) in store.rows("SELECT name FROM collections WHERE documents > 0 ORDER BY name")]
            advice = nearest(name, names) if names else f"fill it with `agentcli index --into {name} -d FOLDER`"
            raise UsageError(f"{store.label} has no collection '{name}': {advice}")

    def __len__(self) -> int:
        return self._tally("documents")

    def __iter__(self) -> Iterator[DocumentIndex]:
        return self._walk("true")

    def __getitem__(self, part: slice) -> list[StoredIndex]:
        count = max(part.stop - part.start, 0)
        condition = "collection = %s ORDER BY name OFFSET %s LIMIT %s"
        return self._cards(condition, self.name, part.start, count, columns=SHORT_CARD)

    def revision(self) -> int:
        """It goes up with every change."""
        return self._tally("revision")

    def shortlist(self, query: Query, listed: int = LISTED) -> Shortlist:
        """`listed` is how many each of the searches by words may give."""
        size = len(self)
        if size <= _FEW:
            return Shortlist(self._few())
        words = WordSearch(self.store, self.name, size, listed)
        lists = words.likely(query)
        if not any(lists):
            lists = [list(self._nearest(query.core.text, NEAREST_PASSAGES))]
        found = {index.key: index for index in self._with_keys(key for keys in lists for key in keys)}
        series = words.series_of((found[keys[0]] for keys in lists if keys and keys[0] in found), query)
        found |= {index.key: index for index in self._with_keys(set(series) - found.keys())}
        terms = list(dict.fromkeys(query.all_terms))
        counts = [pair for i in found.values() for pair in zip(terms, i.record.vocabulary.counts(terms), strict=True)]
        return Shortlist(
            sorted(found.values(), key=lambda index: index.name),
            max(size - len(found), 0),
            words.holders(terms) - Counter(term for term, count in counts if count),
            words.users(terms) - Counter(term for term, count in counts if count >= OFTEN),
        )

    def nearest(self, question: str) -> dict[DocumentIndex, float]:
        """The documents of the nearest passages, each with its best nearness."""
        cosines = self._nearest(question, NEAREST_PASSAGES)
        return {index: self.indexer.embedder.nearness(cosines[index.key]) for index in self._with_keys(cosines)}

    def holds(self, terms: Sequence[str]) -> set[str]:
        return set(+WordSearch(self.store, self.name, len(self)).holders(terms))

    def named(self, names: Collection[str]) -> list[StoredIndex]:
        own = (name.removeprefix(self.prefix) for name in names if name.startswith(self.prefix))
        return self._with_keys(document_key(self.name, name) for name in own)

    def named_loosely(self, name: str) -> list[StoredIndex]:
        """The first few whose name is this one but for its letter case, its folder or its extension."""
        wanted = storable(name).removeprefix(self.prefix).replace("\\", "/")
        # The server folds only ASCII letters in this column, so each letter is given in all its cases.
        cases = (sorted({letter, letter.lower(), letter.upper()}) for letter in wanted)
        spelled = "".join(f"(?:{'|'.join(map(re.escape, forms))})" for forms in cases)
        pattern = rf"(?:^|/){spelled}(?:$|\.)"
        return self._cards("collection = %s AND name ~ %s ORDER BY name LIMIT %s", self.name, pattern, MOST_DOCUMENTS)

    def containing(self, phrase: str) -> Iterator[DocumentIndex]:
        return self._walk("strpos(plain, %s) > 0", plain(phrase))

    def relatives(self, index: DocumentIndex) -> list[StoredIndex]:
        """Those that are named like it, or have a passage like its first."""
        size = len(self)
        if size <= _FEW:
            return self._few()
        alike = list(self._nearest(index.content.meanings[0], _RELATED_PASSAGES))[:MOST_DOCUMENTS]
        return self._with_keys([*WordSearch(self.store, self.name, size).named_like(index), *alike])

    def digest_of(self, path: Path) -> str | None:
        found = self._with_keys([document_key(self.name, path.relative_to(self.root).as_posix())])
        return found[0].record.digest if found else None

    def skipped(self) -> list[tuple[str, str]]:
        """Each file that could not be indexed, and why."""
        rows = self.store.rows(
            "SELECT name, reason FROM problems WHERE collection = %s AND skipped ORDER BY name", (self.name,)
        )
        return [(self.prefix + name, reason) for name, reason in rows]

    def warnings(self) -> list[str]:
        """What those who indexed it were told is missing."""
        said = []
        for skipped, what in ((True, "skipped"), (False, "read only in part")):
            rows = self.store.rows(
                "SELECT name, count(*) OVER () FROM problems WHERE collection = %s AND skipped = %s "
                "ORDER BY name LIMIT %s",
                (self.name, skipped, _NAMED),
            )
            if rows:
                count = rows[0][1]
                names = ", ".join(name for name, _ in rows) + (", …" if count > _NAMED else "")
                said.append(f"In {self.name}, {count:,} {'file was' if count == 1 else 'files were'} {what} ({names})")
        if count := len(self._outdated()):
            said.append(
                f"In {self.name}, an earlier agentcli indexed {count_of(count, 'PDF')} without the lines that repeat "
                f"at the top or foot of a page: run `agentcli index --into {self.name}` on the files again"
            )
        if self.indexer.embedder.local and self.indexer.embedder.model != EMBEDDER:
            said.append(
                f"An earlier agentcli indexed {self.name}, so it is searched by meaning only in English: "
                "its owner can run `agentcli index --rebuild`"
            )
        return said

    def incomplete(self) -> list[str]:
        """The documents of which the store lacks some text."""
        rows = self.store.rows("SELECT name FROM problems WHERE collection = %s AND NOT skipped", (self.name,))
        return [self.prefix + name for name in sorted({*(name for (name,) in rows), *self._outdated()})]

    def _nearest(self, text: str, passages: int) -> dict[UUID, float]:
        """The documents of the nearest passages, each with its best cosine, best first."""
        rows = self.store.rows(
            "SELECT document, embedding <#> %s::halfvec AS distance FROM passages WHERE collection = %s "
            "ORDER BY distance LIMIT %s",
            (self.vector_of(text), self.name, passages),
        )
        cosines: dict[UUID, float] = {}
        for key, distance in sorted(rows, key=lambda row: (row[1], row[0])):
            cosines.setdefault(key, -distance)
        return cosines

    def _outdated(self) -> list[str]:
        statement = f"SELECT name FROM documents WHERE collection = %s AND {_WITHOUT_RUNNING_LINES}"
        return [name for (name,) in self.store.rows(statement, (self.name,))]

    def _tally(self, column: str) -> int:
        rows = self.store.rows(f"SELECT {column} FROM collections WHERE name = %s", (self.name,))
        return int(rows[0][0]) if rows else 0

    def _walk(self, condition: str, *values: Any) -> Iterator[StoredIndex]:
        last, condition = "", f"collection = %s AND name > %s AND {condition} ORDER BY name LIMIT {_PAGE}"
        while page := self._cards(condition, self.name, last, *values, columns=SHORT_CARD):
            yield from page
            if len(page) < _PAGE:
                return
            last = page[-1].stored_name

    def _few(self) -> list[StoredIndex]:
        return self._cards(f"collection = %s ORDER BY name LIMIT {_FEW}", self.name)

    def _with_keys(self, keys: Iterable[UUID]) -> list[StoredIndex]:
        wanted = list(set(keys))
        return self._cards("document = ANY(%s) ORDER BY name", wanted) if wanted else []

    def _cards(self, condition: str, *values: Any, columns: str = CARD) -> list[StoredIndex]:
        """A document is the same object for as long as anything refers to it."""
        indexes = []
        for card in self.store.rows(f"SELECT {columns} FROM documents WHERE {condition}", values):
            with self._lock:
                index = self._in_use[card[0]] = self._in_use.get(card[0]) or StoredIndex(self, card)
            index.update(card)
            indexes.append(index)
        return indexes
