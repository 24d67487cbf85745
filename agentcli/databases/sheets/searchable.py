"""A sheet as a document to be searched: its rows in short runs, each under its column headings and its place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from agentcli.config.sheet_suffixes import WORKBOOKS
from agentcli.databases.sheets.files import naming, read_grids
from agentcli.databases.sheets.grid import EXACT, Grid, Row, filled
from agentcli.databases.sheets.layout import find_tables
from agentcli.documents.model import Block, Document, TableRow
from agentcli.errors import DocumentError
from agentcli.text.sentences import squeeze

_VERSION = 2  # raise it whenever the same file would be read differently
_RUN_CHARACTERS = 700
_LARGE_BYTES = 500_000
_FIRST_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class RowReader:
    is_whole: bool = True
    """Otherwise only the first rows are read."""

    @classmethod
    def quick_for(cls, path: Path) -> "RowReader":
        """Whole, unless the file is too large to be waited for."""
        with suppress(OSError):  # reading it says why
            return cls(is_whole=path.stat().st_size <= _LARGE_BYTES)
        return cls()

    @property
    def name(self) -> str:
        return f"rows {_VERSION} {'whole' if self.is_whole else _FIRST_CHARACTERS}"

    def read(self, path: Path) -> Document:
        blocks: list[Block] = []
        problems: list[DocumentError] = []
        unread: list[str] = []
        with naming(path.name):
            grids = read_grids(path, (), problems)
            for grid in grids:
                has_name = path.suffix.lower() in WORKBOOKS or len(grids) > 1
                sheet = f"sheet {grid.sheet or grid.name}, " if has_name and not grid.delimiter else ""
                rows, is_cut = self._rows_of(grid, _FIRST_CHARACTERS // len(grids))
                blocks += _blocks(grid, rows, sheet)
                if is_cut:
                    unread.append(f"{sheet or 'its '}rows after {rows[-1][0]:,}")
        if problems and not blocks:
            raise problems[0]

        unread += [f"a sheet ({problem})" for problem in problems]
        return Document(tuple(blocks), paging="none", unread=tuple(unread), is_sheet=True)

    def _rows_of(self, grid: Grid, room: int) -> tuple[list[Row], bool]:
        """The rows, and whether more follow."""
        rows: list[Row] = []
        for row in grid.rows:
            if room < 0 and any(row[1]) and not self.is_whole:
                return rows, True
            rows.append(row)
            room -= sum(map(len, row[1])) + len(row[1])
        return rows, False


def _blocks(grid: Grid, rows: list[Row], sheet: str) -> Iterator[Block]:
    """What stands outside every table, such as a title or a note, is kept too, under no headings."""
    placed: list[tuple[str, Row]] = []
    cells_in_tables: Counter[int] = Counter()
    headings: set[tuple[str, ...]] = set()
    for names, records in _tables(grid, rows):
        heading = _text(names)
        headings.add(tuple(filled(names)))
        for row in records:
            placed.append((heading, row))
            cells_in_tables[row[0]] += len(filled(row[1]))

    outside = [
        ("", (line, filled(cells)))
        for line, cells in rows
        if len(filled(cells)) > cells_in_tables[line] and tuple(filled(cells)) not in headings
    ]
    for heading, own in groupby([*placed, *outside], key=lambda item: item[0]):
        for run in _runs([row for _, row in own]):
            first, last = run[0][0], run[-1][0]
            place = f"row {first}" if first == last else f"rows {first}–{last}"
            yield Block("heading", 1, sheet + place, level=1)
            yield Block("table", 1, heading, rows=tuple(TableRow(text) for _, text in run))


def _tables(grid: Grid, rows: list[Row]) -> list[tuple[list[str], list[Row]]]:
    """Each table's headings and rows. None where the layout is beyond reading: the rows can still be searched."""
    copy = replace(grid, rows=[(line, list(cells)) for line, cells in rows], notes=[])
    try:
        return [(table.headings, [table.row(index) for index in range(len(table))]) for table in find_tables(copy)]
    except DocumentError:
        return []


def _runs(rows: Sequence[Row]) -> Iterator[list[tuple[int, str]]]:
    """Neighbouring rows, as many as make a short passage."""
    run: list[tuple[int, str]] = []
    length = 0
    for line, cells in rows:
        text = _text(cells)
        if run and (length + len(text) > _RUN_CHARACTERS or line > run[-1][0] + 2):
            yield run
            run, length = [], 0
        run.append((line, text))
        length += len(text) + 1
    if run:
        yield run


def _text(cells: Sequence[str]) -> str:
    return "\t".join(squeeze(cell.replace(EXACT, "")) for cell in cells).rstrip("\t")
