"""Rows as a spreadsheet opens them: xlsx, CSV or tab-separated. Text stays text, and never runs as a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from agentcli.errors import AgentError
from agentcli.render.safe import escape_terminal, one_line
from agentcli.text.cells import FLOAT_DIGITS, exact

YELLOW, RED, GREEN, GREY = "FFF2CC", "F8CBAD", "E2EFDA", "EDEDED"

# A spreadsheet takes the quotes off a cell that is pasted or tab-separated.
_FORMULA = re.compile(r'[\s"]*[=+\-@＝＋－＠]|[\t\r]')
_NUMBER = re.compile(r"[-+]?[$€£¥]?\d[\d,]*(?:\.\d+)?%?")
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")  # xlsx reads _x0041_ as "A"
_NOT_IN_XML = re.compile("[\ufffe\uffff]")
_NOT_IN_NAMES = re.compile(r"[\\/?*:\[\]'\s]+")
_CUT = " … (cut here, as a cell holds no more)"

# Excel's limits.
_LONGEST_TEXT, _LONGEST_NAME, _MOST_ROWS, _FIRST_YEAR = 32_767, 31, 1_048_576, 1900
_NARROWEST, _WIDEST, _ROWS_MEASURED = 12, 60, 200


@dataclass(frozen=True)
class SheetCell:
    value: object
    """A number, boolean or date keeps its type, and None is an empty cell. Anything else is text."""
    comment: str = ""
    colour: str = ""
    """Of its background, such as `YELLOW`."""
    number_format: str = ""
    """Excel's code, such as `0.0%`."""


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Sequence[Sequence[object]]
    """The first has the headings, and stays in view. A cell is a `SheetCell` or a bare value."""
    hidden: bool = False


def as_xlsx(sheets: Iterable[Sheet]) -> bytes:
    return workbook_bytes(workbook_of(sheets))


def workbook_of(sheets: Iterable[Sheet]) -> Any:
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for sheet in sheets:
        add_sheet(book, sheet)
    return book


def add_sheet(book: Any, sheet: Sheet) -> Any:
    """Adds it to an openpyxl workbook, under a name that is allowed and not taken."""
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    if len(sheet.rows) > _MOST_ROWS:
        raise AgentError(f"A sheet holds {_MOST_ROWS:,} rows, and this table has {len(sheet.rows):,}: write a .csv")

    page = book.create_sheet(_free_name(sheet.name, book.sheetnames))
    page.sheet_state = "hidden" if sheet.hidden else "visible"
    page.freeze_panes = "A2"
    for number, row in enumerate(sheet.rows, 1):
        for column, cell in enumerate(row, 1):
            fill_cell(page.cell(number, column), cell)

    for heading in page[1]:
        heading.font = Font(name=heading.font.name, size=heading.font.size, bold=True)
    for column, width in widths_of(sheet.rows).items():
        page.column_dimensions[get_column_letter(column)].width = width
    return page


def fill_cell(target: Any, cell: object) -> None:
    """Gives an openpyxl cell its value, comment and colour."""
    from openpyxl.styles import Alignment

    cell = cell if isinstance(cell, SheetCell) else SheetCell(cell)
    value = stored_value(cell.value)
    target.value = value
    target.alignment = Alignment(vertical="top", wrap_text=isinstance(value, str))
    if isinstance(value, str):
        target.data_type = "s"
        target.quotePrefix = bool(_FORMULA.match(value))  # so that editing the cell does not make it a formula

    if cell.number_format:
        target.number_format = cell.number_format
    mark_cell(target, cell)


def mark_cell(target: Any, cell: SheetCell) -> None:
    """Only its comment and colour."""
    from openpyxl.comments import Comment
    from openpyxl.styles import PatternFill

    if cell.colour:
        target.fill = PatternFill("solid", start_color=cell.colour)
    if cell.comment:
        lines = sum(len(line) // 55 + 1 for line in cell.comment.splitlines())
        target.comment = Comment(_stored_text(cell.comment), "agentcli", height=min(20 * lines + 20, 600), width=420)


def stored_value(value: object) -> object:
    """What an xlsx cell holds for it. A number or date that Excel would alter is text."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, int | Decimal):
        number = Decimal(value)
        fits = number.is_finite() and len(exact(abs(number)).replace(".", "").strip("0")) <= FLOAT_DIGITS
        return value if fits else exact(number)
    if isinstance(value, date) and value.year >= _FIRST_YEAR and not getattr(value, "tzinfo", None):
        return value
    return _stored_text(str(value))


def workbook_bytes(book: Any) -> bytes:
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def as_csv(rows: Iterable[Sequence[object]], is_shown: bool = False) -> str:
    """A file keeps each cell's text exactly. If it `is_shown`, control characters are spelled out."""
    cells = [[csv_value(cell) for cell in row] for row in rows]
    if is_shown:
        cells = [[escape_terminal(cell) if isinstance(cell, str) else cell for cell in row] for row in cells]

    written = io.StringIO()
    csv.writer(written).writerows(cells)
    return written.getvalue() if is_shown else marked_as_utf8(written.getvalue())


def marked_as_utf8(text: str) -> str:
    """Without a byte order mark, Excel reads a CSV file in a local code page."""
    return text if text.isascii() else f"\ufeff{text}"


def tab_separated(row: Sequence[str]) -> str:
    return "\t".join(one_line(str(csv_value(cell))) for cell in row)


def csv_value(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    value = cell.value if isinstance(cell, SheetCell) else cell
    runs = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if runs else value


def _stored_text(text: str) -> str:
    text = _LIKE_AN_ESCAPE.sub("_x005F_", _NOT_IN_XML.sub("\ufffd", escape_terminal(text)))
    units = text.encode("utf-16-le")  # which is how Excel counts
    if len(units) <= 2 * _LONGEST_TEXT:
        return text
    return units[: 2 * (_LONGEST_TEXT - len(_CUT))].decode("utf-16-le", errors="ignore") + _CUT


def _free_name(wanted: str, taken: Sequence[str]) -> str:
    stem = _NOT_IN_NAMES.sub(" ", _stored_text(wanted)).strip() or "Sheet"
    name, count = stem[:_LONGEST_NAME], 1
    while name.casefold() in map(str.casefold, taken):
        count += 1
        name = f"{stem[: _LONGEST_NAME - len(str(count)) - 1]} {count}"
    return name


def widths_of(rows: Sequence[Sequence[object]]) -> Mapping[int, int]:
    from rich.cells import cell_len

    widths: dict[int, int] = {}
    for row in rows[:_ROWS_MEASURED]:
        for column, cell in enumerate(row, 1):
            value = cell.value if isinstance(cell, SheetCell) else cell
            needed = cell_len(str(value)[:_WIDEST]) + 4  # room for separators, and a filter's button
            widths[column] = min(max(widths.get(column, _NARROWEST), needed), _WIDEST)
    return widths
