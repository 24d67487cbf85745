"""Finds a table's rows and columns again in a grid that a person has sorted, moved, renamed and added to."""

from collections import Counter
from collections.abc import Collection, Sequence

from agentcli.evidence.findings import FILE
from agentcli.render.workbook.contents import Column, own_heading
from agentcli.render.workbook.entries import Entry
from agentcli.render.workbook.grids import Grid
from agentcli.render.workbook.record import STAMP_LENGTH, CellRecord, RowRecord
from agentcli.trace.extraction import Extracted


class Layout:
    """Rows and columns go by the names that they have in this run."""

    def __init__(self, grid: Grid, table: Extracted, columns: Sequence[Column]) -> None:
        self._grid = grid
        self.records = {record.file: record for record in reversed(grid.records)}
        self._recorded = {cell.column: cell.asked for record in grid.records for cell in record.cells}
        self._earlier_names: dict[str, str] = {}

        headings = [own_heading(FILE, table), *(column.heading for column in columns), *self._recorded]
        self.heading_row = max(range(len(grid.rows)), key=lambda row: self._count(row, headings), default=0)
        self.columns = self._places(headings, list(enumerate(self._row(self.heading_row))))
        docs = list(dict.fromkeys([*table.rows, *table.skipped, *self.records]))
        self.file_column = self._file_column(self.columns.pop(headings[0], None), docs)
        below = range(self.heading_row + 1, len(grid.rows)) if self.file_column is not None else ()
        self.rows = self._places(docs, [(row, self.entry(row, self.file_column or 0)) for row in below])

        self._find_retitled_columns()
        self._follow_renamed_fields(columns)
        self._follow_renamed_files(table)

    def entry(self, row: int, column: int) -> Entry:
        cells = self._row(row)
        return cells[column] if column < len(cells) else Entry()

    def cell(self, doc: str, heading: str) -> tuple[Entry, CellRecord | None]:
        """As it stands now, and as it was written."""
        if doc not in self.rows or heading not in self.columns:
            return Entry(), None
        record = self.records.get(doc)
        written = record.cell(self._earlier_names.get(heading, heading)) if record else None
        return self.entry(self.rows[doc], self.columns[heading]), written

    def was_renamed(self, heading: str) -> bool:
        return heading in self._earlier_names

    def _row(self, row: int) -> list[Entry]:
        return self._grid.rows[row] if row < len(self._grid.rows) else []

    def _count(self, row: int, headings: Collection[str]) -> int:
        return len({entry.text for entry in self._row(row)}.intersection(headings))

    def _places(self, names: Sequence[str], entries: Sequence[tuple[int, Entry]]) -> dict[str, int]:
        """Where each name first stands. One that a code page has spoilt is found if nothing else is like it."""
        first = {entry.text: place for place, entry in reversed(entries)}
        places = {name: first[text] for name in names if (text := Entry(name).text) in first}
        taken = set(places.values())
        others = [(place, entry) for place, entry in entries if place not in taken and entry.text]
        missing = [name for name in dict.fromkeys(names) if name not in places]
        pairs = [(name, place) for place, entry in others for name in missing if self._grid.spelling.holds(entry, name)]
        counts = Counter(part for pair in pairs for part in pair)
        return places | {name: place for name, place in pairs if counts[name] == counts[place] == 1}

    def _file_column(self, headed: int | None, docs: Sequence[str]) -> int | None:
        if headed is not None or not self.records:
            return headed
        names = set(docs)
        counts = Counter(place for row in self._grid.rows for place, entry in enumerate(row) if entry.text in names)
        return counts.most_common(1)[0][0] if counts else None

    def _find_retitled_columns(self) -> None:
        """A column with a heading of the person's own is known by most of its values."""
        for name in (name for name in self._recorded if name not in self.columns):
            cells = ((row, record.cell(name)) for doc, row in self.rows.items() if (record := self.records.get(doc)))
            written = [(row, cell.value) for row, cell in cells if cell and cell.value is not None]
            for place in range(len(self._row(self.heading_row))):
                same = sum(self._grid.spelling.holds(self.entry(row, place), value) for row, value in written)
                if 2 * same > len(written) and place not in (self.file_column, *self.columns.values()):
                    self.columns[name] = place
                    break

    def _follow_renamed_fields(self, columns: Sequence[Column]) -> None:
        current = {column.heading for column in columns}
        for column in (column for column in columns if column.asked and column.heading not in self.columns):
            for name, asked in self._recorded.items():
                if asked == column.asked and name in self.columns and name not in current:
                    self.columns[column.heading] = self.columns.pop(name)
                    self._earlier_names[column.heading] = name
                    break

    def _follow_renamed_files(self, table: Extracted) -> None:
        gone: dict[str, RowRecord] = {
            record.digest: record for doc, record in self.records.items() if doc in self.rows and doc not in table.rows
        }
        for doc, digest in table.digests.items():
            if digest and doc not in self.rows and (record := gone.pop(digest[:STAMP_LENGTH], None)):
                self.rows[doc], self.records[doc] = self.rows.pop(record.file), self.records.pop(record.file)
