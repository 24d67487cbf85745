"""Loads files into a SQLite database in the cache, together with what was set aside or guessed."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from agentcli.databases.sheets.columns import Conventions
from agentcli.databases.sheets.files import naming, read_grids
from agentcli.databases.sheets.grid import Grid
from agentcli.databases.sheets.store import Stored, store_grid
from agentcli.errors import DocumentError
from agentcli.storage import atomic, cache_folder, digest, short_hash
from agentcli.trace.codec import dump_json, load_json

CONTENTS_TABLE = "agentcli contents"
"""No file's table can have a space in its name."""
_VERSION = 6


@dataclass(frozen=True)
class Source:
    """The files of one database, and how to read them."""

    paths: tuple[Path, ...]
    conventions: Conventions = field(default_factory=Conventions)
    optional: frozenset[Path] = frozenset()
    """Those found in a folder rather than named: one that cannot be read is skipped."""
    wanted: frozenset[str] = frozenset()
    """Table names, in lower case. A hidden sheet is read only if it is among them."""
    keeps_order: bool = False
    """Of two tables with one name, the earlier file's keeps it. Otherwise any order of the files shares a cache."""


@dataclass
class Contents:
    tables: list[Stored] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return [*self.skipped, *(note for table in self.tables for note in table.notes)]


def load_sheets(source: Source) -> tuple[Path, Contents]:
    files = [(path.name, path in source.optional, digest(path)) for path in source.paths]
    files = files if source.keeps_order else sorted(files)
    key = short_hash(_VERSION, tuple(source.conventions), sorted(source.wanted), files, source.keeps_order)
    target = cache_folder() / "tables" / f"{key}.sqlite"
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if target.parent.stat().st_mode & 0o077:  # as an earlier version left it
        target.parent.chmod(0o700)
    contents = _cached(target)
    if contents is None:
        with atomic(target) as scratch:
            scratch.touch(mode=0o600)
            with closing(sqlite3.connect(scratch, isolation_level=None)) as database:
                contents = _Loader(database, source).load()
    return target, contents


def _cached(path: Path) -> Contents | None:
    if not path.exists():
        return None
    try:
        with closing(sqlite3.connect(path)) as database:
            (saved,) = database.execute(f'SELECT * FROM "{CONTENTS_TABLE}"').fetchone()
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                return None
        return load_json(Contents, saved)
    except (sqlite3.Error, ValueError, TypeError):
        return None


class _Loader:
    def __init__(self, database: sqlite3.Connection, source: Source) -> None:
        self._database, self._source = database, source
        self._contents = Contents()
        self._taken: set[str] = set()

    def load(self) -> Contents:
        self._database.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; BEGIN")
        problems = []
        for path in self._source.paths:
            try:
                with naming(path.name):
                    self._load_file(path)
            except DocumentError as error:
                if path not in self._source.optional:
                    raise
                problems.append(error)
                self._contents.skipped.append(f"Skipped: {error}")
        if not self._contents.tables:
            raise problems[0]
        self._database.execute(f'CREATE TABLE "{CONTENTS_TABLE}" AS SELECT ?', [dump_json(self._contents)])
        self._database.execute("COMMIT")
        return self._contents

    def _load_file(self, path: Path) -> None:
        problems: list[DocumentError] = []
        grids = read_grids(path, self._source.wanted, problems)
        before = len(self._contents.tables)
        for grid in grids:
            try:
                self._load_grid(grid)
            except DocumentError as error:
                problems.append(error)
        if len(self._contents.tables) == before:
            raise problems[0] if problems else DocumentError(f"{path.name} holds no rows")
        self._contents.skipped += [f"Skipped: {problem}" for problem in problems]

    def _load_grid(self, grid: Grid) -> None:
        """All of its tables or none."""
        self._database.execute("SAVEPOINT grid")
        try:
            with naming(grid.where):
                self._contents.tables += store_grid(self._database, grid, self._source.conventions, self._taken)
        except DocumentError:
            if self._database.in_transaction:
                self._database.execute("ROLLBACK TO grid")
            raise
        self._database.execute("RELEASE grid")
