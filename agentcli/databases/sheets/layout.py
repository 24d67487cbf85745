"""Finds the tables in a grid: side by side or one below another, without their titles and notes."""

from collections.abc import Iterator, Sequence
from itertools import islice

from agentcli.databases.sheets.footnotes import opens_like_note, take_notes
from agentcli.databases.sheets.grid import MAX_COLUMNS, Grid, Row, filled, quote_rows
from agentcli.databases.sheets.headings import (
    SAMPLE_ROWS,
    are_labels,
    find_heading,
    kind_of,
    size,
    value_columns,
    words_over,
)
from agentcli.databases.sheets.panes import split_panes
from agentcli.databases.sheets.table import CHUNK_ROWS, Table
from agentcli.errors import DocumentError


class _Rows:
    """Rows that can be looked at before they are taken."""

    def __init__(self, rows: Iterator[Row]) -> None:
        self._source = rows
        self._ahead: list[Row] = []

    def peek(self, count: int) -> list[Row]:
        self._ahead += islice(self._source, max(count - len(self._ahead), 0))
        return self._ahead[:count]

    def take(self, count: int) -> list[Row]:
        taken = self.peek(count)
        del self._ahead[:count]
        return taken

    def skip_blank(self) -> bool:
        """Whether any row is left."""
        while (ahead := self.peek(1)) and not any(ahead[0][1]):
            self.take(1)
        return bool(ahead)


def find_tables(grid: Grid) -> Iterator[Table]:
    if grid.is_records:
        rows = iter(grid.rows)
        table = Table(next(rows)[1])
        if len(table.headings) > MAX_COLUMNS:
            raise _too_wide(grid)
        while chunk := list(islice(rows, CHUNK_ROWS)):
            table.add_chunk(chunk)
        yield table
        return
    beside: list[Row] = []
    panes = [_Rows(pane) for pane in split_panes(_within_width(grid), beside)]
    for pane in panes:
        while pane.skip_blank():
            yield _Reader(pane, grid).read()
    if beside := [row for row in beside if any(row[1])]:
        grid.notes.append(f"set aside as notes beside the table: {quote_rows(beside)}")


def _within_width(grid: Grid) -> Iterator[Row]:
    """Checked as they are read, since finding the layout of very wide rows is slow. Empty cells at the end may go."""
    for row in grid.rows:
        if len(row[1]) > MAX_COLUMNS:
            if any(row[1][MAX_COLUMNS:]):
                raise _too_wide(grid)
            del row[1][MAX_COLUMNS:]
        yield row


def _too_wide(grid: Grid) -> DocumentError:
    return DocumentError(f"{grid.where} has more than the limit of {MAX_COLUMNS:,} columns")


class _Reader:
    """Takes one table's rows, up to the end of the grid or the start of the next table."""

    def __init__(self, rows: _Rows, grid: Grid) -> None:
        self._rows, self._grid = rows, grid
        heading = find_heading(rows.peek(SAMPLE_ROWS))
        self._titles = [row for row in rows.take(heading.start) if any(row[1])]
        self._heading = [row for row in rows.take(heading.end - heading.start) if any(row[1])]
        self._table, self._width = Table(heading.names), len(heading.names)
        self._names = [filled(cells) for _, cells in self._heading]
        self._named = len(self._names[0]) if self._names else self._width
        """How many cells the first row of the heading fills."""
        self._body: list[Row] = []
        self._repeats: list[Row] = []
        self._too_long: list[Row] = []
        self._values: dict[int, str] = {}
        notes = self._table.notes
        if heading.has_units:
            notes.append(f"set aside as units: {quote_rows(self._heading[-1:])}")
        if len(self._heading) > (2 if heading.has_units else 1):
            notes.append(f"lines {self._heading[0][0]} to {self._heading[-1][0]} were joined to name the columns")
        if not self._heading:
            notes.append("the first row looks like a record, so the columns are named column_1, column_2 and so on")

    def read(self) -> Table:
        rows, table = self._rows, self._table
        if rows.skip_blank() and self._heading and (first := rows.peek(1)[0][0]) > self._heading[-1][0] + 1:
            table.after_gap.add(first)
        self._values = value_columns(self._first_block(rows.peek(SAMPLE_ROWS)))
        while self._read_block() and rows.skip_blank():
            ahead = rows.peek(SAMPLE_ROWS)
            if self._body and (self._starts_table(ahead) or self._starts_table_of_words(ahead)):
                break
            table.after_gap.add(ahead[0][0])
            self._pack(keep=SAMPLE_ROWS)
        below = take_notes(self._body, table, self._values)
        self._refuse_long_rows(below)
        self._pack(keep=0)
        for what, found in (("a title", self._titles), ("a repeated heading", self._repeats), ("a note", below)):
            if found:
                table.notes.append(f"set aside as {what}: {quote_rows(found)}")
        return table

    @staticmethod
    def _first_block(rows: Sequence[Row]) -> list[Row]:
        block: list[Row] = []
        for row in rows:
            if not any(row[1]) and block:
                break
            if size(row[1]) > 1 or len(row[1]) == 1:
                block.append(row)
        return block

    def _read_block(self) -> bool:
        """Takes the rows up to a blank one, and says whether there was one."""
        width, body = self._width, self._body
        probe = min(self._values, default=0) if max(self._values, default=0) < width else 0
        names = {cells[probe] if probe < len(cells) else "" for _, cells in self._heading}
        count = 8  # grows, so that a file with a blank line after every row is not slow
        while ahead := self._rows.peek(count):
            for taken, row in enumerate(ahead):
                cells = row[1]
                # Nearly every row is an ordinary record, and is told from the rest by this line alone.
                if len(cells) == width > 1 and cells[0] and cells[0] != cells[1] and cells[probe] not in names:
                    body.append(row)
                elif any(cells):
                    self._add_unusual(row)
                else:
                    self._rows.take(taken)
                    return True
            self._rows.take(count)
            self._pack(keep=SAMPLE_ROWS)
            count = min(count * 4, CHUNK_ROWS)
        return False

    def _add_unusual(self, row: Row) -> None:
        line, cells = row
        present, width = filled(cells), self._width
        if present in self._names and (width > 1 or self._values):
            self._repeats.append(row)
            self._take_section_title()
        elif self._renames_first_column(cells):
            self._table.sections |= {0: self._table.headings[0], line: cells[0]}
        elif len(present) >= max(self._named, 2) and self._is_banner(cells):
            self._table.sections[line] = present[0]
        else:
            self._body.append(row)
            if self._grid.delimiter and any(cells[width:]) and size(cells) > 1:
                self._too_long.append(row)
                if not opens_like_note(present[0]):  # no need to read on
                    self._refuse_long_rows(notes=())

    def _refuse_long_rows(self, notes: Sequence[Row]) -> None:
        """Only a note may run past the last heading. In a record, every value after the cut is in the wrong column."""
        for line, cells in self._too_long:
            if (line, cells) not in notes:
                raise DocumentError(
                    f"{self._grid.where}, line {line}: {len(cells)} fields under {self._width} headings. "
                    f"Put quotes around values that hold '{self._grid.delimiter}'"
                )

    def _take_section_title(self) -> None:
        """A lone cell between a gap and a repeated heading names the rows below, as the table's title did the first."""
        table = self._table
        if (
            self._width < 2
            or not self._body
            or size(self._body[-1][1]) != 1
            or self._body[-1][0] not in table.after_gap
        ):
            return
        line, title = self._body.pop()
        table.sections[line] = filled(title)[0]
        if self._titles and size(self._titles[-1][1]) == 1 and 0 not in table.sections:
            table.sections[0] = filled(self._titles.pop()[1])[0]

    def _renames_first_column(self, cells: list[str]) -> bool:
        """`Rural, Population` under the heading `Urban, Population` opens a section."""
        same = [cell if cell == name else "" for cell, name in zip(cells, self._table.headings, strict=False)]
        return bool(cells[0] and self._values) and words_over(same, self._values) == len(self._values)

    def _is_banner(self, cells: list[str]) -> bool:
        return size(cells) == 1 and words_over(cells, self._values) > 0

    def _pack(self, keep: int) -> None:
        """The last rows stay unpacked, since they may turn out to be notes."""
        while len(self._body) >= CHUNK_ROWS + keep or (self._body and not keep):
            self._table.add_chunk(self._body[:CHUNK_ROWS])
            del self._body[:CHUNK_ROWS]

    def _is_capitalised(self) -> bool:
        return not any(name.islower() for name in self._table.headings)

    def _starts_table_of_words(self, ahead: Sequence[Row]) -> bool:
        """With no values to tell a heading by, only a wide first gap is a sign, and a narrow one is mentioned."""
        block = self._first_block(ahead)
        if self._values or self._table.after_gap or len(self._body) < 2 or len(block) < 3 or size(block[0][1]) < 2:
            return False
        seen = {cell for _, cells in self._body for cell in filled(cells)}
        if filled(block[0][1]) in self._names or seen & set(block[0][1]):
            return False
        if ahead[0][0] - self._body[-1][0] > 2:
            return True
        self._table.notes.append(f"taken for a record, not the heading of another table: {quote_rows(block[:1])}")
        return False

    def _starts_table(self, ahead: Sequence[Row]) -> bool:
        """Whether what follows a blank row has a heading of its own."""
        wide = list(islice((row for row in ahead if size(row[1]) > 1), 6))
        if len(wide) < 2 or filled(wide[0][1]) in self._names or size(wide[0][1]) > len(set(wide[0][1])):
            return False
        heading = wide[0][1]
        if not are_labels(heading):
            return False
        below = self._first_block([row for row in ahead if row[0] > wide[0][0]])
        values = value_columns(below)
        if any(words_over(cells, values) for _, cells in below[:1]) or not below:
            return False
        heads_values = words_over(heading, values)
        if heading[0].istitle() and any(cell.islower() for cell in heading) and self._is_capitalised():
            heads_values = 0  # a record with `pending` for a number
        if heads_values and (heads_values == len(values) or len(filled(heading)) > heads_values + 1):
            return True
        return self._cannot_be_record(heading, below, values)

    def _cannot_be_record(self, heading: list[str], below: Sequence[Row], values: dict[int, str]) -> bool:
        """Whether a row of labels, with what is `below` it, has another shape than this table's records."""
        if min(size(heading), size(below[0][1])) > self._named:
            return True

        kinds = list(map(kind_of, heading))
        if values and "word" in kinds and kinds.count("number") > 1 and not any(are_labels(row) for _, row in below):
            return True  # years head its columns

        if any(size(cells) != size(heading) for _, cells in below) or opens_like_note(filled(heading)[0]):
            return False
        if self._names and set(self._names[0]) & set(heading):
            return True
        return all(words_over(cells, self._values) for cells in (heading, below[0][1]))
