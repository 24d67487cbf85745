"""The cache of documents that have been read: one archive for each, and a catalogue of their cards.

An archive holds plain JSON and FAISS's own format, never a pickle. Its name comes from the file's content and the
settings, so a changed file is a new entry; its checksums show damage.
"""

import sqlite3
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentcli.documents.metadata import DocumentMetadata
from agentcli.storage import atomic, cache_folder
from agentcli.trace.codec import dump_json, load_json

READER_VERSION = 12  # raise it whenever the same file would be read differently
MARKUP_VERSION = 5  # or this, if PDFs are read as before: they are slow to read again
_TABLE = "CREATE TABLE IF NOT EXISTS cards (path BLOB PRIMARY KEY, stamp, digest, card, vocabulary, checksum)"


def term_key(term: str) -> int:
    return zlib.crc32(term.encode())


class Vocabulary:
    """How often a document uses each term, small enough to hold for thousands of documents."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @cached_property
    def table(self) -> NDArray[np.uint32]:
        return np.frombuffer(self.data, np.uint32).reshape(2, -1)

    @classmethod
    def of(cls, terms: Iterable[str]) -> "Vocabulary":
        counts = sorted((term_key(term), count) for term, count in Counter(terms).items())
        return cls(np.array(counts or [(0, 0)], np.uint32).T.tobytes())

    def overlap(self, other: "Vocabulary") -> float:
        """The share of the larger vocabulary that the other has too."""
        shared = np.intersect1d(self.table[0], other.table[0]).size
        return float(shared / max(self.table.shape[1], other.table.shape[1]))

    def counts(self, terms: Sequence[str]) -> list[int]:
        wanted = np.array([term_key(term) for term in terms], np.uint32)
        places = np.minimum(np.searchsorted(self.table[0], wanted), self.table.shape[1] - 1)
        return list(map(int, np.where(self.table[0, places] == wanted, self.table[1, places], 0)))


@dataclass(frozen=True)
class Record:
    stamp: str
    digest: str
    metadata: DocumentMetadata
    vocabulary: Vocabulary
    passages: int = 0
    fingerprint: str = ""
    """Of a local file's passages. With it, their vectors are found without reading the text."""


@dataclass(frozen=True)
class _Card:
    """The part of a record that the catalogue holds as JSON."""

    metadata: DocumentMetadata
    passages: int
    fingerprint: str


def index_folder() -> Path:
    return cache_folder() / "indexes"


def load_part(key: str) -> bytes | None:
    try:
        with zipfile.ZipFile(index_folder() / f"{key}.zip") as archive:
            return archive.read("data")
    except (OSError, KeyError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None


def save_part(key: str, data: bytes, compress: bool) -> None:
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with atomic(index_folder() / f"{key}.zip", durable=False) as scratch:
        scratch.touch(0o600)  # it may hold the text of a file that has a password
        with zipfile.ZipFile(scratch, "w", method, compresslevel=1) as archive:
            archive.writestr("data", data)


def load_records(paths: Iterable[Path]) -> dict[Path, Record]:
    wanted = {bytes(path): path for path in paths}
    keys, records = list(wanted), {}
    for start in range(0, len(keys), 500):
        batch = keys[start : start + 500]
        for path, stamp, digest, card, vocabulary, checksum in _run(
            f"SELECT * FROM cards WHERE path IN ({','.join('?' * len(batch))})", batch
        ):
            with suppress(ValueError, TypeError, AttributeError):
                if checksum == zlib.crc32(card.encode() + vocabulary):
                    known = load_json(_Card, card)
                    records[wanted[path]] = Record(
                        stamp, digest, known.metadata, Vocabulary(vocabulary), known.passages, known.fingerprint
                    )
    return records


def save_record(path: Path, record: Record) -> None:
    card, vocabulary = dump_json(_Card(record.metadata, record.passages, record.fingerprint)), record.vocabulary.data
    row = (bytes(path), record.stamp, record.digest, card, vocabulary, zlib.crc32(card.encode() + vocabulary))
    _run("INSERT OR REPLACE INTO cards VALUES (?, ?, ?, ?, ?, ?)", row)


def _run(statement: str, values: Sequence[Any]) -> list[Any]:
    """The catalogue only saves time, so when it cannot be used the files are simply looked at again."""
    catalogue = index_folder() / "catalogue-2.sqlite"
    try:
        if not catalogue.exists():
            catalogue.parent.mkdir(parents=True, exist_ok=True)
            catalogue.touch(0o600)
            # Anyone could read the first catalogue, and it held text from files that have a password.
            catalogue.with_name("catalogue.sqlite").unlink(missing_ok=True)
        with closing(sqlite3.connect(catalogue, timeout=10)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")  # damage shows, and costs only time
            connection.execute(_TABLE)
            return connection.execute(statement, values).fetchall()
    except (sqlite3.OperationalError, OSError):
        return []
    except sqlite3.DatabaseError:
        catalogue.unlink(missing_ok=True)
        return []
