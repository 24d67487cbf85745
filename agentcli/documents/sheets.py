"""The sheets of a run. They are queried as tables, and their rows are read only once something searches them."""

import threading
from collections.abc import Sequence
from pathlib import Path

from agentcli.documents.formats import DocumentFile
from agentcli.documents.index import Indexer
from agentcli.documents.library import Library, Skipped
from agentcli.documents.local import LocalIndex, open_in_turn
from agentcli.errors import DocumentError
from agentcli.text.names import encodable

NOT_READ_AS_TEXT = "a table, which is queried and not read as a document"


class Sheets:
    def __init__(self) -> None:
        self.files: dict[Path, DocumentFile] = {}
        self._indexes: dict[Path, LocalIndex | Skipped] = {}
        self._joined: tuple[object, Library] | None = None
        self._lock = threading.RLock()

    def add(self, files: Sequence[DocumentFile]) -> None:
        self.files |= {file.path: file for file in files}

    def forget(self) -> None:
        self.files, self._indexes, self._joined = {}, {}, None

    def indexes(self, indexer: Indexer) -> list[LocalIndex]:
        with self._lock:
            unopened = [file for path, file in self.files.items() if path not in self._indexes]
            for file, opened in open_in_turn(unopened, indexer):
                try:
                    index = self._indexes[file.path] = opened()
                    index.release()
                except DocumentError as error:
                    self._indexes[file.path] = Skipped(encodable(file.path.name), encodable(str(error)))
            return [index for index in self._indexes.values() if isinstance(index, LocalIndex)]

    def joined_with(self, documents: Library, indexer: Indexer) -> Library:
        """One library of the documents and these."""
        with self._lock:
            state = (documents.folder, len(self.files), len(documents.collections))  # a change makes a new folder
            if self._joined is None or self._joined[0] != state:
                indexes = self.indexes(indexer)
                skipped = [item for item in documents.skipped_files if item.reason != NOT_READ_AS_TEXT]
                skipped += [item for item in self._indexes.values() if isinstance(item, Skipped)]
                library = Library(collections=documents.collections)
                library.add([*documents.files, *indexes], skipped)
                self._joined = state, library
            return self._joined[1]
