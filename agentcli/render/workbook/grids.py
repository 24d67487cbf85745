"""An xlsx or CSV file as a grid whose cells are changed in place, so that all else in it stays as it is."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Protocol

from agentcli.config.own_outputs import RECORD
from agentcli.databases.sheets.delimited import read_delimited
from agentcli.evidence.findings import as_text
from agentcli.render.spreadsheets import (
    GREEN,
    GREY,
    RED,
    YELLOW,
    Sheet,
    SheetCell,
    add_sheet,
    csv_value,
    fill_cell,
    mark_cell,
    marked_as_utf8,
    stored_value,
    widths_of,
    workbook_bytes,
)
from agentcli.render.workbook.contents import SOURCES
from agentcli.render.workbook.entries import Entry, Spelling
from agentcli.render.workbook.record import RowRecord, read_record, stamp

TABLE = "Table"
OWN_SOURCES = "The sheet of sources was changed by hand. It is kept as '{name}', beside a new one."
_BOOLEANS = {"=TRUE()": True, "=FALSE()": False}  # as LibreOffice saves them
_FRAGILE = re.compile(r"xl/(?:threadedComments|slicer|ctrlProps|embeddings|richData|connections)")


class Grid(Protocol):
    rows: list[list[Entry]]
    """As they were read. Places count from 0."""
    records: list[RowRecord]
    spelling: Spelling
    can_shift: bool
    """Nothing refers to a cell by its place, so rows and columns can be taken out."""
    may_lose_parts: bool
    """It has drawings or the like, which may not come through whole."""
    has_more: bool
    """Some sheet is not empty."""
    warnings: list[str]

    def write(self, row: int, column: int, value: object) -> None: ...

    def write_heading(self, row: int, column: int, text: str) -> None: ...

    def mark(self, row: int, column: int, comment: str, colour: str) -> None: ...

    def finish(
        self, heading_row: int, records: Mapping[int, RowRecord], sources: Sequence[Sequence[str]],
        rows_out: Collection[int], columns_out: Collection[int],
    ) -> bytes: ...  # fmt: skip


class CsvGrid:
    """Each row carries its own record in a last column, so that the two are sorted together."""

    can_shift, may_lose_parts, has_more = True, False, False

    def __init__(self, path: Path | None) -> None:
        read = read_delimited(path) if path else None
        self._delimiter = read.delimiter if read else ","
        self._cells: list[list[object]] = [list(cells) for _, cells in read.rows] if read else []
        self.records = self._take_out_records()
        self.rows = [[Entry(cell) for cell in row] for row in self._cells]
        self.spelling = Spelling(is_typed=False, decimal="," if self._delimiter == ";" else ".")
        self.warnings: list[str] = []

    def write(self, row: int, column: int, value: object) -> None:
        self._cells += [[] for _ in range(row + 1 - len(self._cells))]
        self._cells[row] += [""] * (column + 1 - len(self._cells[row]))
        if isinstance(value, float):
            self._cells[row][column] = as_text(value).replace(".", self.spelling.decimal)
        else:
            self._cells[row][column] = csv_value(value if isinstance(value, str) else as_text(value))

    write_heading = write

    def mark(self, row: int, column: int, comment: str, colour: str) -> None:
        """A CSV has neither comments nor colours."""

    def finish(
        self, heading_row: int, records: Mapping[int, RowRecord], sources: Sequence[Sequence[str]],
        rows_out: Collection[int], columns_out: Collection[int],
    ) -> bytes:  # fmt: skip
        width = max(map(len, self._cells))
        last = {heading_row: RECORD} | {row: record.written() for row, record in records.items()}
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self._delimiter)
        for row, cells in enumerate(self._cells):
            cells = [*cells, *[""] * (width - len(cells)), last.get(row, "")]
            if row not in rows_out:
                writer.writerow(cell for column, cell in enumerate(cells) if column not in columns_out)
        return marked_as_utf8(text.getvalue()).encode(errors="backslashreplace")

    def _take_out_records(self) -> list[RowRecord]:
        records, columns = [], set()
        for cells in self._cells:
            for column, cell in enumerate(cells):
                record = read_record(cell) if str(cell).startswith('{"file":') else None
                if record or cell == RECORD:
                    records += [record] if record else []
                    columns.add(column)
                    cells[column] = ""

        for column in sorted(columns, reverse=True):
            if not any(any(cells[column : column + 1]) for cells in self._cells):
                self._cells = [cells[:column] + cells[column + 1 :] for cells in self._cells]
        return records


class XlsxGrid:
    """The record is a hidden sheet."""

    spelling = Spelling(is_typed=True)

    def __init__(self, path: Path | None, headings: Collection[str]) -> None:
        """The table is on the sheet that has most of the `headings` and of those recorded."""
        from openpyxl import Workbook

        self._book, results = (_load(path, False), _load(path, True)) if path else (Workbook(), Workbook())
        recorded = [row[0] for row in results[RECORD].values if row] if RECORD in results else []
        self.records = [record for text in recorded[1:] if (record := read_record(text))]
        self._sources_stamp = recorded[0] if recorded else ""
        self._sources = _entries(self._book[SOURCES], results[SOURCES]) if SOURCES in results else []

        known = {*headings, *(cell.column for record in self.records for cell in record.cells)}
        sheets = [sheet for sheet in self._book.worksheets if sheet.title not in (RECORD, SOURCES)]
        self._sheet = max(sheets or [self._book.create_sheet(TABLE)], key=lambda sheet: _fit(sheet, known))
        self.rows = _entries(self._sheet, results[self._sheet.title]) if path and sheets else []
        self.has_more = any(value is not None for sheet in sheets for row in sheet.values for value in row)
        self.can_shift = not any(map(_refers_to_places, self._book.worksheets)) and not self._book.defined_names
        self.may_lose_parts = path is not None and _has_fragile_parts(path)
        self.warnings: list[str] = []
        self._is_new = path is None
        self._new_columns: list[int] = []

    def write(self, row: int, column: int, value: object) -> None:
        cell = self._cell(row, column)
        if cell.is_date and not isinstance(value, date):
            cell.number_format = "General"
        fill_cell(cell, value)

    def write_heading(self, row: int, column: int, text: str) -> None:
        from openpyxl.styles import Font

        cell = self._cell(row, column)
        if cell.value is None:
            self._new_columns.append(column + 1)
            cell.font = Font(name=cell.font.name, size=cell.font.size, bold=True)
        fill_cell(cell, text)

    def mark(self, row: int, column: int, comment: str, colour: str) -> None:
        """A colour that a person chose stays."""
        from openpyxl.styles import PatternFill

        cell = self._cell(row, column)
        cell.comment = None
        is_ours = not cell.fill.fill_type or str(cell.fill.start_color.rgb)[-6:] in (YELLOW, RED, GREEN, GREY)
        if is_ours:
            cell.fill = PatternFill()
        mark_cell(cell, SheetCell(None, comment, colour if is_ours else ""))

    def finish(
        self, heading_row: int, records: Mapping[int, RowRecord], sources: Sequence[Sequence[str]],
        rows_out: Collection[int], columns_out: Collection[int],
    ) -> bytes:  # fmt: skip
        from openpyxl.utils import get_column_letter

        sheet = self._sheet
        widths = widths_of(list(sheet.values))
        for column in self._new_columns:
            sheet.column_dimensions[get_column_letter(column)].width = widths[column]
        for row in sorted(rows_out, reverse=True):
            sheet.delete_rows(row + 1)
        for column in sorted(columns_out, reverse=True):
            sheet.delete_cols(column + 1)

        if self._is_new:
            sheet.title, sheet.freeze_panes = TABLE, "B2"
        if sheet.auto_filter.ref:  # one that left out the new columns would sort the rows apart from them
            sheet.auto_filter.ref = f"A{heading_row + 1}:{get_column_letter(sheet.max_column)}{sheet.max_row}"

        self._set_aside_sources()
        if RECORD in self._book:
            del self._book[RECORD]
        add_sheet(self._book, Sheet(SOURCES, sources))
        written = _stamp_of([[Entry(stored_value(cell)) for cell in row] for row in sources])
        kept = [[record.written()] for row, record in records.items() if row not in rows_out]
        add_sheet(self._book, Sheet(RECORD, [[written], *kept], hidden=True))

        self._book.active = sheet
        for other in self._book.worksheets:
            other.sheet_view.tabSelected = other is sheet
        return workbook_bytes(self._book)

    def _set_aside_sources(self) -> None:
        if SOURCES not in self._book:
            return
        sheet = self._book[SOURCES]
        if _stamp_of(self._sources) == self._sources_stamp:
            self._book.remove(sheet)
        else:
            sheet.title = f"{SOURCES}, edited"  # which openpyxl numbers if it is taken
            self.warnings.append(OWN_SOURCES.format(name=sheet.title))

    def _cell(self, row: int, column: int) -> Any:
        """One that a merged cell covers cannot be written to."""
        cell = self._sheet.cell(row + 1, column + 1)
        for merged in list(self._sheet.merged_cells.ranges):
            if cell.coordinate in merged and cell is not merged.start_cell:
                self._sheet.unmerge_cells(str(merged))
        return self._sheet.cell(row + 1, column + 1)


def _load(path: Path, results: bool) -> Any:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        return load_workbook(file, data_only=results, rich_text=not results)


def _has_fragile_parts(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        drawings = (archive.read(name) for name in names if name.startswith("xl/drawings/drawing"))
        return any(map(_FRAGILE.match, names)) or any(b"Anchor" in drawing for drawing in drawings)


def _entries(sheet: Any, results: Any) -> list[list[Entry]]:
    """Without the empty rows and columns at the end, which may only be formatted."""
    rows = [[_entry(cell, results[cell.coordinate].value) for cell in row] for row in sheet.iter_rows()]
    for row in rows:
        while row and row[-1] == Entry():
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _entry(cell: Any, result: object) -> Entry:
    comment = cell.comment.text if cell.comment else ""
    if cell.data_type != "f" or result is not None:
        return Entry(result, comment)
    formula = getattr(cell.value, "text", cell.value)
    return Entry(_BOOLEANS.get(formula, formula), comment, lacks_result=formula not in _BOOLEANS)


def _fit(sheet: Any, headings: Collection[str]) -> tuple[bool, int]:
    """A copy of the table may have more of them."""
    count = max((len(set(map(str, row)).intersection(headings)) for row in sheet.values), default=0)
    return sheet.title == TABLE and count > 0, count


def _refers_to_places(sheet: Any) -> bool:
    cells = (cell for row in sheet.iter_rows() for cell in row)
    if any(cell.hyperlink or (cell.data_type == "f" and cell.value not in _BOOLEANS) for cell in cells):
        return True
    ranges = (sheet.merged_cells.ranges, sheet.tables, sheet.conditional_formatting, sheet.data_validations.count)
    return any(ranges) or bool(sheet._charts or sheet._images or sheet._pivots)


def _stamp_of(rows: Iterable[Sequence[Entry]]) -> str:
    """Whatever order they are in."""
    return "sources " + stamp("".join(sorted("".join(entry.text + entry.comment for entry in row) for row in rows)))
