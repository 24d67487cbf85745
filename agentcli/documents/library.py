"""The documents of a run: files on this machine, and collections in the shared store."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentcli.documents.folder import Folder
from agentcli.documents.formats import DocumentFile
from agentcli.documents.index import DocumentIndex
from agentcli.documents.selection import LISTED, MOST_DOCUMENTS, Selection, Shortlist, select
from agentcli.question.query import Query
from agentcli.storage import digest
from agentcli.text.names import encodable

if TYPE_CHECKING:
    from agentcli.documents.shared.collection import StoredCollection

_REMEMBERED = 32
_MOST_RELATIVES = 200


@dataclass(frozen=True)
class Skipped:
    """A file that was named, or lies in a named folder, and was not read."""

    doc: str
    reason: str


class Library:
    def __init__(self, indexes: Sequence[DocumentIndex] = (), collections: Sequence["StoredCollection"] = ()) -> None:
        self.collections = list(collections)
        self._files = list(indexes)
        self._skipped: list[Skipped] = []
        self._selections: dict[tuple[object, ...], Selection] = {}
        self._folder: Folder | None = None

    @property
    def indexes(self) -> Sequence[DocumentIndex]:
        """A collection's are fetched as they are needed. Only a job that reads them all should walk them."""
        return _Joined([self._files, *self.collections]) if self.collections else self._files

    @property
    def files(self) -> Sequence[DocumentIndex]:
        """Those on this machine."""
        return self._files

    @property
    def skipped_files(self) -> Sequence[Skipped]:
        return self._skipped

    @property
    def folder(self) -> Folder:
        """The files on this machine."""
        folder = self._folder = self._folder or Folder(self._files)
        return folder

    @property
    def skipped(self) -> list[Skipped]:
        return [*self._skipped, *(Skipped(*item) for collection in self.collections for item in collection.skipped())]

    def add(self, indexes: Sequence[DocumentIndex], skipped: Sequence[Skipped] = ()) -> None:
        self._files += indexes
        self._skipped += skipped
        clashing, depth = list(self._files), 1
        while clashing:  # files of one name get as many of their folders as tell them apart
            names = {index: _name_of(index.file, depth) for index in clashing}
            counts = Counter(names.values())
            for index, name in names.items():
                index.name = encodable(name)
            clashing = [i for i in clashing if counts[names[i]] > 1 and depth < len(i.file.path.parts)]
            depth += 1
        self._note_change()

    def paths(self) -> set[Path]:
        """The files on this machine."""
        return {index.file.path for index in self._files}

    def digests(self) -> dict[str, str]:
        """The content hash of each file on this machine as it was read, by path."""
        return {str(index.file.path): index.record.digest for index in self._files}

    def incomplete(self) -> set[str]:
        """The names of the documents of which some text could not be read, such as a scanned page."""
        own = {index.name for index in self._files if index.record.metadata.empty_pages or index.record.metadata.unread}
        return own.union(*(collection.incomplete() for collection in self.collections))

    def forget_files(self) -> None:
        """Leaves only the collections, so that the files can be added as they are now."""
        self._files, self._skipped = [], []
        self._note_change()

    def refresh(self, indexes: Sequence[DocumentIndex]) -> None:
        """Make sure that none of these is served as it was before an edit."""
        changed = [index for index in indexes if index.refresh()]
        if changed:
            self._note_change()

    @contextmanager
    def passing(self, index: DocumentIndex) -> Iterator[None]:
        """For a pass over every document: in a large library, each is let go of once it has been read."""
        try:
            yield
        finally:
            if self.collections or len(self._files) > 2 * MOST_DOCUMENTS:
                index.release()

    def holds(self, wanted: Collection[str]) -> set[str]:
        """Those of these search terms that stand in any document."""
        listed = list(wanted)
        counts = (zip(listed, index.record.vocabulary.counts(listed), strict=True) for index in self._files)
        held = {term for found in counts for term, count in found if count}
        return held.union(*(collection.holds(listed) for collection in self.collections))

    def named(self, names: Collection[str]) -> list[DocumentIndex]:
        stored = (index for collection in self.collections for index in collection.named(names))
        return [*(index for index in self._files if index.name in names), *stored]

    def may_contain(self, phrase: str) -> Iterator[DocumentIndex]:
        """Every document in which the phrase stands, and perhaps others. Those left out were searched for it."""
        return chain(self._files, *(collection.containing(phrase) for collection in self.collections))

    def relatives(self, index: DocumentIndex) -> list[DocumentIndex]:
        """The documents among which to look for other versions of this one, itself included."""
        stored = (other for collection in self.collections for other in collection.relatives(index))
        return list(dict.fromkeys([*self._files[:_MOST_RELATIVES], *stored, index]))

    def digest_of(self, path: str) -> str | None:
        """The content hash that the document at this path has now, or None if it is gone."""
        for collection in self.collections:
            if Path(path).is_relative_to(collection.root):
                return collection.digest_of(Path(path))
        return digest(Path(path)) if Path(path).is_file() else None

    def select(self, query: Query) -> Selection:
        key = (query.text, *(collection.revision() for collection in self.collections))
        selections = self._selections = self._selections if len(self._selections) < _REMEMBERED else {}
        if (selection := selections.get(key)) is None:
            selection = selections[key] = select(query, self.shortlists(query))
        return selection

    def shortlists(self, query: Query, listed: int = LISTED) -> list[Shortlist]:
        return [self.folder.shortlist(query, listed), *(other.shortlist(query, listed) for other in self.collections)]

    def nearest(self, question: str) -> list[DocumentIndex]:
        """The documents with the passages that are nearest in meaning, best first."""
        found = self.folder.nearest(question)
        for collection in self.collections:
            found |= collection.nearest(question)
        return sorted(found, key=lambda index: -found[index])

    def _note_change(self) -> None:
        self._selections.clear()
        self._folder = None


def _name_of(file: DocumentFile, depth: int) -> str:
    """Two addresses look alike if they differ only in a secret."""
    if file.address:
        return file.address if depth == 1 else f"{file.address} ({file.path.parent.name[:6]})"
    return "/".join(file.path.parts[-depth:])


class _Joined(Sequence[DocumentIndex]):
    """Several sequences as one, without fetching any of them."""

    def __init__(self, parts: Sequence["list[DocumentIndex] | StoredCollection"]) -> None:
        self._parts = parts

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __iter__(self) -> Iterator[DocumentIndex]:
        return chain.from_iterable(self._parts)

    def __getitem__(self, place: Any) -> Any:
        numbers = range(len(self))[place]
        if isinstance(numbers, int):
            return self[numbers : numbers + 1][0]
        if numbers.step != 1:
            return [self[number] for number in numbers]
        found: list[DocumentIndex] = []
        before = 0
        for part in self._parts:
            found += part[max(numbers.start - before, 0) : max(numbers.stop - before, 0)]
            before += len(part)
        return found
