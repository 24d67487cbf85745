"""Turns a table's grid into cells that each know their row, column, unit and period."""

import itertools
import re
from dataclasses import replace

from agentcli.documents.layout.superscripts import without_note
from agentcli.documents.layout.tables.grid import BLANK, CURRENCIES, VALUE, Grid, Line
from agentcli.documents.layout.tables.labels import without_note_marks
from agentcli.documents.model import Block, TableRow
from agentcli.evidence.model import Cell
from agentcli.periods import Period, merge, read_period, without_periods
from agentcli.text.words import terms

_SCALE = r"(thousand|million|billion)s?"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|SEK|NOK|DKK|PLN|INR"
UNIT_NOTE = re.compile(
    rf"\b(?:in ?|of )(?:[{CURRENCIES}] ?|[A-Z]{{3}} )?(thousand|million|billion)s\b[^)\n]{{0,160}}"
    rf"|\((?:[^\d()]{{0,12}} )?[{CURRENCIES}]?{_SCALE}\b[^)\n]{{0,160}}"
    rf"|(?:[{CURRENCIES}]|\b(?:{_CODES}))[ '’]?(m|mn|bn|k|['’]?000s?|{_SCALE})\b",
    re.IGNORECASE,
)
_NOT_MONEY = re.compile(r"\b(shares|number)\b|%", re.IGNORECASE)
_UNIT_COLUMN = re.compile(r"units?(?: of measure(?:ment)?)?", re.IGNORECASE)
_SHORT_SCALES = {"m": "million", "b": "billion", "k": "thousand", "t": "thousand", "0": "thousand"}


def table_block(grid: Grid, page: int, caption: str, text_above: str) -> Block:
    """`caption` is what introduces the table; `text_above` is searched for a note on units."""
    notes = [*UNIT_NOTE.finditer(text_above)][-1:]
    bare = (line.label for line in grid.lines[:2] if not line.values and not line.is_spanner)
    shared = _notes_for_all(grid)
    note = next(filter(None, map(UNIT_NOTE.search, (grid.corner, *bare, *shared))), notes[0] if notes else None)
    whole = read_period(grid.corner) or read_period(caption)
    periods = [read_period(heading) for heading in grid.headings]
    units = next((n for n, heading in enumerate(grid.headings) if _UNIT_COLUMN.fullmatch(heading)), None)
    rows, signs = [], _shared_signs(grid)
    for number, line in enumerate(grid.lines):
        cells = []
        label, named_by = _row_name(line)
        label = without_note_marks(label)
        own = read_period(line.label) or read_period(line.group)
        values = line.values | ({-1: line.label} if named_by is not None and line.label else {})
        if units in values and not VALUE.fullmatch(unit := values[units]) and units != named_by and len(unit) <= 12:
            label += "" if BLANK.fullmatch(values.pop(units)) else f" ({unit.replace('(', ' ').replace(')', '')})"
        for column, value in values.items():
            if BLANK.fullmatch(value) or column == named_by or len(value) > 80 or column in grid.unsure:
                continue
            heading = grid.headings[column] if column >= 0 else grid.corner
            value = without_note(value) if VALUE.fullmatch(value) else value
            group = "" if UNIT_NOTE.match(line.group.lstrip("(")) else line.group
            cell = Cell(label, without_note_marks(heading), value, group=group)
            if VALUE.fullmatch(value):
                cell = replace(cell, value=signs.get((number, column), "") + value, unit=_unit(cell, note))
            cells.append(replace(cell, period=_period(periods[column] if column >= 0 else None, own, whole)))
        text = "\t".join([line.label, *(line.values.get(n, "") for n in range(len(grid.headings)))])
        rows.append(TableRow(text.rstrip(), tuple(cells)))
    corner = grid.corner if not note or UNIT_NOTE.search(grid.corner) else f"{grid.corner} (in {_scale(note)}s)"
    return Block("table", page, "\t".join([corner.strip(), *grid.headings]).rstrip(), rows=tuple(rows), caption=caption)


def _notes_for_all(grid: Grid) -> list[str]:
    """A note printed above the table lands in the heading under it.

    One that follows a column's name is that column's own, unless every column holds money.
    """
    noted = {heading: note for heading in grid.headings if (note := UNIT_NOTE.search(heading))}
    if len(noted) == len(set(grid.headings)):
        return grid.headings
    if len({_scale(note) for note in noted.values()}) != 1:
        return []
    first = next((line.values.values() for line in grid.lines if line.values), [""])
    all_money = all(value.lstrip("(")[:1] in tuple(CURRENCIES) for value in first)
    return [h for h, note in noted.items() if all_money or not terms(without_periods(h[: note.start()]))]


def _row_name(line: Line) -> tuple[str, int | None]:
    """A row with no label, or a number for one, is named by its first cell of text."""
    if line.named_by is not None:
        return line.values[line.named_by], line.named_by
    if not line.label or (VALUE.fullmatch(line.label) and not read_period(line.label)):
        for column, value in sorted(line.values.items()):
            if re.search(r"[^\W\d_]", value) and not VALUE.fullmatch(value) and not BLANK.fullmatch(value):
                return value, column
    return line.label, None


def _period(column: Period | None, row: Period | None, table: Period | None) -> Period | None:
    period = column or row
    if column and row and not (column.year and row.year):
        period = merge(column, row)
    if period and table and period.month is None and period.quarter is None and period.months is None:
        return merge(period, table)
    if period and table and period.year is None:
        return merge(period, table)
    return period or table


def _shared_signs(grid: Grid) -> dict[tuple[int, int], str]:
    """By row and column. Statements print the sign on the first and last amounts only; those between share it."""
    signs = {}
    for column in range(len(grid.headings)):
        values = [line.values.get(column, " ") for line in grid.lines]
        signed = [number for number, value in enumerate(values) if value[0] in CURRENCIES]
        for opening, closing in itertools.pairwise(signed):
            for number in range(opening + 1, closing):
                if _NOT_MONEY.search(grid.lines[number].label):
                    break
                if not any(mark in values[number] for mark in f"%{CURRENCIES}"):
                    signs[number, column] = values[opening][0]
    return signs


def _scale(note: re.Match[str]) -> str:
    return _SHORT_SCALES[next(group for group in note.groups() if group).lower().lstrip("'’")[0]]


def _unit(cell: Cell, note: re.Match[str] | None) -> str:
    named = f"{cell.label} {cell.column}"
    if re.search(r"[%x]|pts|bps", cell.value) or "%" in cell.column:
        return ""
    if own := UNIT_NOTE.search(cell.row) or UNIT_NOTE.search(cell.column) or UNIT_NOTE.search(cell.group):
        note = own
    if note is None or (re.search(r"\.\d\d", cell.value) and re.search(r"\b(per|eps|price)\b", named, re.IGNORECASE)):
        return ""
    # "In millions, except shares in thousands and employees": each exception has its own scale, or none.
    for clause in re.split(r",|;|\band\b|\bexcept\b", note.group(), flags=re.IGNORECASE)[1:]:
        subject = (
            set(terms(clause)) - set(terms("amounts data number thousands millions"))
            if "per" not in clause.lower()
            else set()
        )
        if subject & set(terms(re.sub(r"share-based|per share", "", named, flags=re.IGNORECASE))):
            other = re.search(_SCALE, clause, re.IGNORECASE)
            if other or "except" in note.group().lower():
                return other[1].lower() if other else ""
    return _scale(note)


def plain_table(cells: list[list[str]], page: int, caption: str = "") -> Block:
    """A table with no figures: its rows are kept whole, under the first."""
    lines = ["\t".join(row).rstrip() for row in cells]
    return Block("table", page, lines[0], rows=tuple(map(TableRow, lines[1:])), caption=caption)
