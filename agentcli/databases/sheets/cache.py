"""Loads files into a SQLite database in the cache, together with what was set aside or guessed."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agentcli.config.sheet_suffixes import DELIMITED, WORKBOOKS
from agentcli.databases.sheets.columns import Conventions
from agentcli.databases.sheets.delimited import read_delimited
from agentcli.databases.sheets.grid import Grid, filled
from agentcli.databases.sheets.records import read_records
from agentcli.databases.sheets.store import Stored, identifier, store_grid
from agentcli.databases.sheets.workbooks import open_workbook
from agentcli.errors import AgentError, DocumentError, describe
from agentcli.storage import atomic, cache_folder, digest, short_hash

MAX_BYTES = 100_000_000
CONTENTS_TABLE = "agentcli contents"
"""No file's table can have a space in its name."""
_VERSION = 5


@dataclass(frozen=True)
class Source:
    """The files of one database, and how to read them."""

    paths: tuple[Path, ...]
    conventions: Conventions = field(default_factory=Conventions)
    optional: frozenset[Path] = frozenset()
    """Those found in a folder rather than named: one that cannot be read is skipped."""
    wanted: frozenset[str] = frozenset()
    """Table names, in lower case. A hidden sheet is read only if it is among them."""


@dataclass
class Contents:
    tables: list[Stored] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return [*self.skipped, *(note for table in self.tables for note in table.notes)]


def load_sheets(source: Source) -> tuple[Path, Contents]:
    files = sorted((path.name, path in source.optional, digest(path)) for path in source.paths)
    key = short_hash(_VERSION, tuple(source.conventions), sorted(source.wanted), files)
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
            saved = json.loads(database.execute(f'SELECT * FROM "{CONTENTS_TABLE}"').fetchone()[0])
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                return None
        return Contents([Stored(**table) for table in saved["tables"]], saved["skipped"])
    except (sqlite3.Error, ValueError, TypeError, KeyError):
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
                with _naming(path.name):
                    self._load_file(path)
            except DocumentError as error:
                if path not in self._source.optional:
                    raise
                problems.append(error)
                self._contents.skipped.append(f"Skipped: {error}")
        if not self._contents.tables:
            raise problems[0]
        self._database.execute(f'CREATE TABLE "{CONTENTS_TABLE}" AS SELECT ?', [json.dumps(asdict(self._contents))])
        self._database.execute("COMMIT")
        return self._contents

    def _load_file(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise DocumentError(f"{path.name} is past the {MAX_BYTES // 1_000_000} MB limit: load it into a database")
        problems: list[DocumentError] = []
        if path.suffix.lower() in DELIMITED or _is_text_export(path):
            grids = [read_delimited(path)]
        elif path.suffix.lower() in WORKBOOKS:
            grids = self._sheets(path, problems)
        else:
            grids = read_records(path)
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
            with _naming(grid.where):
                self._contents.tables += store_grid(self._database, grid, self._source.conventions, self._taken)
        except DocumentError:
            if self._database.in_transaction:
                self._database.execute("ROLLBACK TO grid")
            raise
        self._database.execute("RELEASE grid")

    def _sheets(self, path: Path, problems: list[DocumentError]) -> list[Grid]:
        grids, others = [], 0
        with open_workbook(path) as sheets:
            for sheet in sheets:
                where = f"{path.name}, sheet {sheet.name}" if len(sheets) > 1 else path.name
                name = identifier(sheet.name)
                notes: list[str] = []
                try:
                    if sheet.hidden and name.lower() not in self._source.wanted:
                        raise DocumentError(f"{where} is hidden. To read it, list {name} in the sql tool's `tables`")
                    with _naming(where):
                        rows = sheet.read(notes)
                except DocumentError as error:
                    problems.append(error)
                    others += 1
                    continue
                cells = sum(len(filled(cells)) for _, cells in rows)
                if cells == 1 and len(sheets) > 1:
                    problems.append(DocumentError(f"{where} holds a single cell"))
                elif cells:
                    grids.append(Grid(sheet.name, where, rows, notes))
        if len(grids) + others == 1 and grids:
            grids[0].name = path.stem
        return grids


def _is_text_export(path: Path) -> bool:
    """Many programs name a file of tab-separated text `.xls`."""
    if path.suffix.lower() != ".xls":
        return False
    with path.open("rb") as file:
        head = file.read(200)
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
        raise DocumentError(f"{path.name} is HTML or XML, not a workbook: save it as xlsx or CSV")
    return not head.startswith((b"\xd0\xcf\x11\xe0", b"PK"))


@contextmanager
def _naming(where: str) -> Iterator[None]:
    """The readers' libraries raise anything at a damaged file, even a Rust panic, which is no Exception."""
    try:
        yield
    except (AgentError, KeyboardInterrupt, SystemExit):
        raise
    except RecursionError as error:
        raise DocumentError(f"Cannot load {where}: it is nested too deeply to be read as a table") from error
    except BaseException as error:
        raise DocumentError(f"Cannot load {where}: {describe(error)}") from error
