"""A table's file as a person left it: reads their corrections, and writes a run's cells around them."""

from dataclasses import replace
from itertools import count
from pathlib import Path

from agentcli.config.own_outputs import is_as_written
from agentcli.config.paths import with_home
from agentcli.errors import UsageError, describe
from agentcli.evidence.findings import FILE, as_text
from agentcli.evidence.model import Finding
from agentcli.render.workbook import contents
from agentcli.render.workbook.contents import NOTES, SOURCE_CHANGED, Column
from agentcli.render.workbook.entries import Entry
from agentcli.render.workbook.grids import CsvGrid, Grid, XlsxGrid
from agentcli.render.workbook.layout import Layout
from agentcli.render.workbook.record import STAMP_LENGTH, CellRecord, RowRecord, stamp
from agentcli.trace.extraction import Extracted

NOT_OURS = "{path} is not a table that extract wrote, and was left alone: give another name, or move it away"
UNREADABLE = "{path} could not be read for corrections, and was left alone ({reason}): give another name"
CORRECTED = "Corrected by hand."
HAS_CHANGED = "{doc} has changed since its {column} was corrected to {value!r}, which is kept. {now}"
QUESTION_CHANGED = "The question for {column} has changed since it was corrected for {doc}. {value!r} is kept. {now}"
NO_RECORD = "{path} has no record of what was written, so each value that differs from this run's is kept as corrected."
DATES_GUESSED = "{path} does not show whether its dates have the day first. Type a corrected one as 2031-05-09."
FILE_GONE = "No longer among the files."
ROW_KEPT = "{doc} is no longer among the files. Its row in {path} is kept as it was."
COLUMN_KEPT = "{column} is no longer a field. Its column in {path} is kept as it was."
BY_HAND = "{ours}\n\nBefore this run: {theirs}"
_UNKNOWN, _OUTDATED = "unknown", "outdated"  # in place of a digest


class SavedTable:
    def __init__(self, path: Path, form: str, table: Extracted) -> None:
        """`form` is `.xlsx` or `.csv`. The file need not exist, but one that does must be such a table."""
        self._path, self._table, self._has_comments = path, table, form == ".xlsx"
        self._columns = contents.columns_of(table, self._has_comments)
        file = with_home(path)
        self.grid = self._open(file if file.is_file() and file.stat().st_size else None)
        if self.grid.rows and not self.grid.records and is_as_written(file):  # another output, and untouched
            self.grid = self._open(None)

        self._layout = layout = Layout(self.grid, table, self._columns)
        is_ours = layout.file_column is not None and (layout.records or NOTES in layout.columns)
        if (self.grid.rows or self.grid.has_more) and not is_ours:
            raise UsageError(NOT_OURS.format(path=path))

        cells = [layout.cell(doc, heading) for doc in layout.rows for heading in layout.columns]
        self._spelling = self.grid.spelling.with_date_order((entry, own.value) for entry, own in cells if own)
        self.warnings = [DATES_GUESSED.format(path=path)] if self._spelling.is_guessed else []
        self._digests_then: dict[tuple[str, str], str] = {}
        found = (self._correction(finding) for row in table.rows.values() for finding in row)
        self.corrections = [finding for finding in found if finding]
        if self.corrections and not layout.records:
            self.warnings.append(NO_RECORD.format(path=path))

    def updated(self) -> bytes:
        """The file with this run's cells. A row or column that the run has not goes only if it is all the run's own."""
        layout, grid = self._layout, self.grid
        corrected = {(finding.doc, finding.column): finding for finding in self.corrections}
        rows = {doc: [corrected.get((doc, own.column), own) for own in row] for doc, row in self._table.rows.items()}
        table = replace(self._table, rows=rows)

        current = {column.heading for column in self._columns}
        old_columns = [heading for heading in layout.columns if heading not in current]
        kept_columns = [heading for heading in old_columns if not (grid.can_shift and self._is_plain_column(heading))]
        self.warnings += [COLUMN_KEPT.format(column=heading, path=self._path) for heading in kept_columns]

        file_column, places = self._headings()
        free_rows = count(max(len(grid.rows), layout.heading_row + 1))
        records = {}
        for doc in (*table.rows, *table.skipped):
            row = layout.rows[doc] if doc in layout.rows else next(free_rows)
            if layout.entry(row, file_column).text != doc:
                grid.write(row, file_column, doc)
            cells = [self._write(table, doc, column, row, places[column.heading]) for column in self._columns]
            cells += [layout.cell(doc, heading)[1] for heading in kept_columns]
            records[row] = RowRecord(doc, self._digest(doc), tuple(filter(None, cells)))

        rows_out = []
        for doc, row in layout.rows.items():
            if row in records:
                continue
            if not table.is_finished:  # the run may only not have come to it
                records[row] = layout.records[doc]
            elif grid.can_shift and self._is_plain_row(doc):
                rows_out.append(row)
            else:
                records[row] = self._keep_row(doc, row, places[self._columns[-1].heading])

        columns_out = [layout.columns[heading] for heading in old_columns if heading not in kept_columns]
        data = grid.finish(layout.heading_row, records, list(contents.source_rows(table)), rows_out, columns_out)
        self.warnings += grid.warnings
        return data

    def _open(self, file: Path | None) -> Grid:
        try:
            return XlsxGrid(file, [column.heading for column in self._columns]) if self._has_comments else CsvGrid(file)
        except Exception as error:  # a damaged workbook fails in ways that openpyxl does not list
            raise UsageError(UNREADABLE.format(path=self._path, reason=describe(error))) from error

    def _digest(self, doc: str) -> str:
        return self._table.digests.get(doc, "")[:STAMP_LENGTH]

    def _correction(self, finding: Finding) -> Finding | None:
        doc, field = finding.doc, self._table.fields[finding.column]
        entry, written = self._layout.cell(doc, finding.column)
        if written and written.corrected and not self._is_changed(entry, written):
            value, digest_then = written.value, written.corrected
        elif written and self._is_changed(entry, written):
            value, digest_then = self._spelling.value_of(entry, field), self._layout.records[doc].digest
        elif not written and entry.text and not self._spelling.holds(entry, finding.value):
            value, digest_then = self._spelling.value_of(entry, field), self._digest(doc)
        else:
            return None
        self._digests_then[doc, finding.column] = digest_then or self._digest(doc) or _UNKNOWN

        read = finding.draft if finding.value is None or finding.status == "corrected" else finding.value
        now = f"The model gives {as_text(read)!r}." if read != "" else "The model gives no value."
        named = {"doc": doc, "column": finding.column, "value": as_text(value), "now": now}
        is_outdated = digest_then not in ("", _UNKNOWN, self._digest(doc)) and bool(self._digest(doc))
        if is_outdated:
            self.warnings.append(HAS_CHANGED.format(**named))
        elif written and written.asked != stamp(field.question):
            self.warnings.append(QUESTION_CHANGED.format(**named))
        note = f"{SOURCE_CHANGED if is_outdated else CORRECTED} {now}"
        return Finding(doc, finding.column, "corrected", value, note=note, draft=read)

    def _is_changed(self, entry: Entry, written: CellRecord) -> bool:
        if entry.lacks_result:
            return not written.corrected
        return not self._spelling.holds(entry, written.value)

    def _is_theirs(self, doc: str, heading: str) -> bool:
        """Whether the cell holds anything of a person's."""
        entry, written = self._layout.cell(doc, heading)
        if written is None:
            return bool(entry.text or entry.comment)
        if written.is_remark:
            return stamp(entry.text) not in ("", written.text) or bool(entry.comment)
        has_own_comment = stamp(entry.comment) not in ("", written.text)
        return bool(written.corrected) or self._is_changed(entry, written) or has_own_comment

    def _is_plain_row(self, doc: str) -> bool:
        layout, row = self._layout, self._layout.rows[doc]
        ours = {layout.file_column, *layout.columns.values()}
        entries = list(enumerate(self.grid.rows[row]))
        has_more = any(entry.text or entry.comment for place, entry in entries if place not in ours)
        is_commented = layout.entry(row, layout.file_column or 0).comment
        return not (has_more or is_commented or any(self._is_theirs(doc, heading) for heading in layout.columns))

    def _is_plain_column(self, heading: str) -> bool:
        layout, place = self._layout, self._layout.columns[heading]
        ours = {layout.heading_row, *layout.rows.values()}
        others = (layout.entry(row, place) for row in range(len(self.grid.rows)) if row not in ours)
        title = layout.entry(layout.heading_row, place)
        has_more = title.comment or title.text != heading or any(entry.text or entry.comment for entry in others)
        return not (has_more or any(self._is_theirs(doc, heading) for doc in layout.rows))

    def _headings(self) -> tuple[int, dict[str, int]]:
        """The place of the files' names, and of each column. New ones go at the end."""
        layout, grid = self._layout, self.grid
        free = count(max(map(len, grid.rows), default=0))
        file_column = next(free) if layout.file_column is None else layout.file_column
        if layout.file_column is None:
            grid.write_heading(layout.heading_row, file_column, contents.own_heading(FILE, self._table))

        places = dict(layout.columns)
        for heading in (column.heading for column in self._columns):
            if heading not in places:
                places[heading] = next(free)
            if heading not in layout.columns or layout.was_renamed(heading):
                grid.write_heading(layout.heading_row, places[heading], heading)
        return file_column, places

    def _write(self, table: Extracted, doc: str, column: Column, row: int, place: int) -> CellRecord | None:
        findings = table.rows.get(doc, [])
        entry, written = self._layout.cell(doc, column.heading)
        if column.part != "value":
            text = contents.remark(table, doc, column, findings, self._has_comments)
            return self._write_remark(doc, column, text, row, place)
        if not findings and self._is_theirs(doc, column.heading):  # the file was skipped this time
            return self._carried(doc, column.heading)

        finding = next((own for own in findings if own.column == column.name), Finding(doc, column.name, "not_found"))
        value = contents.shown_value(finding, self._has_comments)
        digest_then = self._digests_then.get((doc, column.name), "")
        is_as_it_should_be = self._has_comments and (digest_then or self._spelling.holds(entry, value))
        if not is_as_it_should_be:
            self.grid.write(row, place, contents.sheet_value(value, table.fields[column.name]))
        if finding.status == "corrected" and not digest_then:  # in another file
            digest_then = _OUTDATED if finding.note.startswith(SOURCE_CHANGED) else self._digest(doc) or _UNKNOWN

        comment = contents.comment_on(finding) if self._has_comments else ""
        self.grid.mark(row, place, _with_theirs(comment, entry.comment, written), contents.colour_of(finding, table))
        return CellRecord(column.heading, column.asked, value, stamp(comment), digest_then)

    def _write_remark(self, doc: str, column: Column, text: str, row: int, place: int) -> CellRecord:
        entry, written = self._layout.cell(doc, column.heading)
        theirs = entry.value if isinstance(entry.value, str) else entry.text
        if (whole := _with_theirs(text, theirs, written)) != theirs:
            self.grid.write(row, place, whole or None)
        return CellRecord(column.heading, column.asked, text=stamp(text), is_remark=True)

    def _carried(self, doc: str, heading: str) -> CellRecord | None:
        written = self._layout.cell(doc, heading)[1]
        return written and replace(written, column=heading)

    def _keep_row(self, doc: str, row: int, notes_place: int) -> RowRecord:
        self.warnings.append(ROW_KEPT.format(doc=doc, path=self._path))
        notes = self._columns[-1]
        cells = [self._carried(doc, heading) for heading in self._layout.columns if heading != notes.heading]
        cells.append(self._write_remark(doc, notes, FILE_GONE, row, notes_place))
        return replace(self._layout.records[doc], cells=tuple(filter(None, cells)))


def _with_theirs(ours: str, found: str, written: CellRecord | None) -> str:
    """A comment or remark. What a person made of the last one stays, under the new one if that is any different."""
    if stamp(found) in ("", stamp(ours), written and written.text):
        return ours
    if not ours or (written and written.text == stamp(ours)):
        return found
    return BY_HAND.format(ours=ours, theirs=found)
