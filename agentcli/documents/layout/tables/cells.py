"""Turns a table's grid into cells that each know their row, column, unit and period."""

import itertools
import re
from dataclasses import replace
from functools import lru_cache

from agentcli.documents.layout.rows import LETTER
from agentcli.documents.layout.superscripts import without_note
from agentcli.documents.layout.tables.grid import BLANK, CENTS, CURRENCIES, VALUE, Grid, Line, is_value
from agentcli.documents.layout.tables.labels import without_marks
from agentcli.documents.model import Block, TableRow
from agentcli.evidence.figures import SMALL_NUMBERS, currency_after
from agentcli.evidence.model import Cell
from agentcli.periods import Period, merge, read_period, without_periods
from agentcli.text.words import terms

_SCALE_WORD = "(?:thousand|million|billion)"
_SCALE = rf"({_SCALE_WORD})s?"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|SEK|NOK|DKK|PLN|INR"
_COUNTS = "|".join(
    [*SMALL_NUMBERS, r"\w+teen", "(?:twen|thir|for|fif|six|seven|eigh|nine)ty", "hundred", "a", "several", "few", "of"]
)
_NO_AMOUNT = rf"(?![^()]{{0,12}}\b(?:{_COUNTS}) {_SCALE_WORD})"
"""Contracts repeat an amount in words, as in "(two million dollars)", which is no note on a table."""
UNIT_NOTE = re.compile(
    rf"\bin ?(?:[{CURRENCIES}] ?|[A-Z]{{3}} )?({_SCALE_WORD})s\b[^)\n]{{0,160}}"
    rf"|\({_NO_AMOUNT}(?:[^\d()]{{0,12}} )?[{CURRENCIES}]?{_SCALE}\b[^)\n]{{0,160}}"
    rf"|(?:[{CURRENCIES}]|\b(?:{_CODES}))[ '’]?(m|mn|bn|k|['’]?000s?|{_SCALE})\b",
    re.IGNORECASE,
)
_OF_SOMETHING = re.compile(rf"in {_SCALE} of(?= )", re.IGNORECASE)
_NOT_MONEY = re.compile(r"\b(shares|number)\b|%", re.IGNORECASE)
_UNIT_COLUMN = re.compile(r"units?(?: of measure(?:ment)?)?", re.IGNORECASE)
_PRICE = re.compile(r"\b(per|eps|price)\b", re.IGNORECASE)
_HAS_OWN_UNIT = re.compile(r"[%x]|pts|bps")
_NO_EXCEPTION = frozenset(terms("amounts data number thousands millions"))
_LONGEST_UNIT, _LONGEST_VALUE = 12, 80
_LABELS = -1  # the column of labels, which the corner heads
_SHORT_SCALES = {"m": "million", "b": "billion", "k": "thousand", "t": "thousand", "0": "thousand"}


def table_block(grid: Grid, page: int, caption: str, text_above: str) -> Block:
    """`caption` is what introduces the table; `text_above` is searched for a note on units."""
    notes_above = list(UNIT_NOTE.finditer(text_above))
    note = _note_in(grid) or next((note for note in reversed(notes_above) if not _may_be_prose(note)), None)
    if notes_above and not note:  # whether it has a scale is for a model to say, so code names no value
        grid = replace(grid, unsure=frozenset(range(len(grid.headings))))

    table = _Table(grid, caption, note)
    rows = (TableRow(_joined(grid.texts_of(line)), table.cells(n, line)) for n, line in enumerate(grid.lines))

    corner = grid.corner
    if note and not UNIT_NOTE.search(corner):
        corner += f" (in {_scale(note)}s)"
    return Block("table", page, _joined([corner.strip(), *grid.headings]), rows=tuple(rows), caption=caption)


def plain_table(cells: list[list[str]], page: int, caption: str = "") -> Block:
    """A table with no figures: its rows are kept whole, under the first."""
    head, *body = map(_joined, cells)
    return Block("table", page, head, rows=tuple(map(TableRow, body)), caption=caption)


def _joined(texts: list[str]) -> str:
    return "\t".join(texts).rstrip()


class _Table:
    """What a table's rows share."""

    def __init__(self, grid: Grid, caption: str, note: re.Match[str] | None) -> None:
        self._grid, self._note = grid, note
        self._names = [without_marks(text) for text in (*grid.headings, grid.corner)]
        self._periods = [*map(read_period, grid.headings), None]
        self._period = read_period(grid.corner) or read_period(caption)
        self._signs = _shared_signs(grid)
        self._units = next((n for n, heading in enumerate(grid.headings) if _UNIT_COLUMN.fullmatch(heading)), None)

    def cells(self, number: int, line: Line) -> tuple[Cell, ...]:
        label, values = self._label_and_values(line)
        group = "" if UNIT_NOTE.match(line.group.lstrip("(")) else line.group
        own_period = read_period(line.label) or read_period(line.group)

        cells = []
        for column, value in values.items():
            if BLANK.fullmatch(value) or len(value) > _LONGEST_VALUE or column in self._grid.unsure:
                continue
            period = _period(self._periods[column], own_period, self._period)
            heading, unit = self._names[column], ""
            if VALUE.fullmatch(value):
                value = self._signs.get((number, column), "") + without_note(value)
                unit = _unit(Cell(label, heading, value, group=group), self._note)
            cells.append(Cell(label, heading, value, unit, group, period))
        return tuple(cells)

    def _label_and_values(self, line: Line) -> tuple[str, dict[int, str]]:
        """A cell that names the row, or gives its unit, goes into the label."""
        label, values = line.label, dict(line.values)
        if (named_by := _naming_column(line)) is not None:
            label = values.pop(named_by)
            if line.label:
                values[_LABELS] = line.label
        label = without_marks(label)

        if self._units in values:
            unit = values[self._units]
            if len(unit) <= _LONGEST_UNIT and not VALUE.fullmatch(unit):
                del values[self._units]
                label += "" if BLANK.fullmatch(unit) else f" ({unit.replace('(', ' ').replace(')', '')})"
        return label, values


def _note_in(grid: Grid) -> re.Match[str] | None:
    bare_labels = (line.label for line in grid.lines[:2] if not line.values and not line.is_spanner)
    for text in (grid.corner, *bare_labels, *_notes_for_all(grid)):
        if note := UNIT_NOTE.search(text):
            return note
    return None


def _may_be_prose(note: re.Match[str]) -> bool:
    """Outside brackets, only meaning tells "sold in millions of homes" from "given in millions of tonnes"."""
    counted = _OF_SOMETHING.match(note.string, note.start())
    if counted is None or currency_after(note.string, counted.end()):
        return False
    before = note.string[: note.start()].rpartition("\n")[2]
    return bool(before) and before.count("(") <= before.count(")")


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


def _naming_column(line: Line) -> int | None:
    """A row with no label, or a number for one, is named by its first cell of text."""
    if line.named_by is not None:
        return line.named_by
    if not line.label or (VALUE.fullmatch(line.label) and not read_period(line.label)):
        for column, value in sorted(line.values.items()):
            if LETTER.search(value) and not is_value(value):
                return column
    return None


def _period(column: Period | None, row: Period | None, table: Period | None) -> Period | None:
    period = column or row
    if column and row and not (column.year and row.year):
        period = merge(column, row)
    if not period or not table:
        return period or table

    is_only_a_year = period.month is None and period.quarter is None and period.months is None
    return merge(period, table) if is_only_a_year or period.year is None else period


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
    if _HAS_OWN_UNIT.search(cell.value) or "%" in cell.column:
        return ""
    note = _own_note(cell.row) or _own_note(cell.column) or _own_note(cell.group) or note
    name = f"{cell.label} {cell.column}"
    if note is None or (CENTS.search(cell.value) and _PRICE.search(name)):
        return ""

    for subject, scale in _exceptions(note.group()):
        if subject.intersection(terms(re.sub(r"(?i)share-based|per share", "", name))):
            return scale
    return _scale(note)


@lru_cache(maxsize=256)
def _own_note(name: str) -> re.Match[str] | None:
    return UNIT_NOTE.search(name)


@lru_cache(maxsize=256)
def _exceptions(note: str) -> list[tuple[set[str], str]]:
    """Each subject with its own scale, or none, as in "In millions, except shares in thousands and employees"."""
    found = []
    for clause in re.split(r"(?i),|;|\band\b|\bexcept\b", note)[1:]:
        scale = re.search(_SCALE, clause, re.IGNORECASE)
        if "per" not in clause.lower() and (scale or "except" in note.lower()):
            found.append((set(terms(clause)) - _NO_EXCEPTION, scale[1].lower() if scale else ""))
    return found
