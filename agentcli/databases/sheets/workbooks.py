"""Reads the sheets of a workbook. openpyxl sees an xlsx file's formats and formulas; calamine reads the other kinds."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

from agentcli.databases.sheets.grid import MAX_COLUMNS, Merge, Row, as_cell, check_cells
from agentcli.databases.sheets.numbers import read_number
from agentcli.databases.sheets.ods import OdsSheet, scan_ods
from agentcli.documents.formats.archives import check_archive
from agentcli.errors import describe
from agentcli.storage import utf8_path

Cells = dict[int, list[str]]
"""By row, counted from 1."""
_MOST_ROWS = 1_048_576  # as in Excel
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_ZEROS = re.compile("00+")
_ODS_DURATION = re.compile(r"(-?)PT(\d{1,7})H(\d\d?)M(\d\d?(?:\.\d+)?)S")
_RESAVE = "Open the workbook in a spreadsheet program and save it"


@dataclass
class Sheet:
    name: str
    hidden: bool
    read: Callable[[list[str]], list[Row]] = field(repr=False)
    """Gives the rows, and adds to the notes that it is given."""


@contextmanager
def open_workbook(path: Path) -> Iterator[list[Sheet]]:
    is_ods = _is_ods(path)
    if path.suffix.lower() != ".xls" or zipfile.is_zipfile(path):
        check_archive(path, may_repeat=is_ods)
    scanned = scan_ods(path) if is_ods else {}

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        if book := _open_xlsx(file):
            with closing(book):
                calculated = cache(partial(_calculate, path))
                yield [
                    Sheet(sheet.title, sheet.sheet_state != "visible", partial(_read_xlsx, sheet, calculated))
                    for sheet in book.worksheets
                ]
            return
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as other:
            yield [
                Sheet(
                    item.name, item.visible != SheetVisibleEnum.Visible, partial(_read_other, other, item.name, scanned)
                )
                for item in other.sheets_metadata
                if item.typ == SheetTypeEnum.WorkSheet
            ]


def _is_ods(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return "content.xml" in archive.namelist() and "[Content_Types].xml" not in archive.namelist()
    return False


def _open_xlsx(file: Any) -> Any:
    """None for another kind of file, Strict Open XML, or styles that openpyxl rejects."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(file, read_only=True, rich_text=True)
    except Exception:
        return None
    return book if book.worksheets else None


def _read_xlsx(sheet: Any, calculated: Callable[[], Any], notes: list[str]) -> list[Row]:
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    book = sheet.parent
    formulas: list[tuple[int, int]] = []
    unstored: list[tuple[int, int]] = []

    # openpyxl's streaming interface shows neither merged ranges nor a formula beside its result. Its parser has both.
    class Parser(WorkSheetParser):  # type: ignore[misc]
        def parse_cell(self, element: Any) -> Any:
            cell = super().parse_cell(element)
            if element.find(FORMULA_TAG) is not None:
                formulas.append((cell["row"], cell["column"]))
                if cell["value"] is None and cell["data_type"] != "str":
                    unstored.append(formulas[-1])
                patterns[formulas[-1]] = format_of(cell["style_id"])
            return cell

    @cache
    def format_of(style: int) -> str:
        from openpyxl.cell.read_only import ReadOnlyCell

        return str(ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format or "")

    patterns: dict[tuple[int, int], str] = {}
    cells: Cells = {}
    spanned = 0
    with sheet._get_source() as source:
        parser = Parser(source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)
        parser.rich_text = True
        for number, row in parser.parse():
            for cell in row:
                value = cell["value"]
                if isinstance(value, list):
                    value = "".join(map(_run_text, value))
                pattern = format_of(cell["style_id"]) if cell["style_id"] else ""
                _put(cells, number, cell["column"], _as_shown(value, pattern))
            spanned += len(cells.get(number, ()))
            _check_size(number, spanned)
    # Some writers store 0 as the result of every formula, and ask for a calculation on opening.
    if book.calculation and book.calculation.fullCalcOnLoad and all(_get(cells, *at) in ("", "0") for at in formulas):
        unstored = formulas
    if unstored:
        _fill_results(cells, unstored, patterns, sheet, calculated())
        notes.append(f"{len(unstored):,} formulas have no stored result, so they were calculated")
    ranges = parser.merged_cells.mergeCell if parser.merged_cells else ()
    return _rows(cells, [merged.bounds for merged in ranges])


def _check_size(rows: int, cells: int) -> None:
    if rows > _MOST_ROWS:
        raise ValueError(f"it has more than the limit of {_MOST_ROWS:,} rows: save it as CSV")
    check_cells(cells)


def _as_shown(value: object, pattern: str = "") -> str:
    """Under its number format, but never rounded. Only a formula's noise goes: 0.30000000000000004 is 0.3."""
    if isinstance(value, float) and (short := float(f"{value:.15g}")) == float(f"{value:.12g}"):
        value = short
    if not pattern or type(value) not in (int, float):
        return as_cell(value)

    if "%" in pattern and "%" in _LITERAL.sub("", pattern):
        return f"{as_cell((Decimal(repr(value)) * 100).normalize())}%"
    if type(value) is int and _ZEROS.fullmatch(pattern):  # an identifier, whose zeros the sheet only displays
        return str(value).zfill(len(pattern))
    return as_cell(value)


def _run_text(run: Any) -> str:
    """A superscript stays raised, so that it does not join a number."""
    raised = not isinstance(run, str) and run.font.vertAlign == "superscript"
    return str(run).translate(_RAISED) if raised else str(run)


def _calculate(path: Path) -> Any:
    try:
        import ironcalc  # absent where it has no wheel

        model = ironcalc.load_from_xlsx(str(utf8_path(path)), "en", "UTC", "en")
        model.evaluate()
    except Exception as error:
        raise ValueError(f"its formulas have no stored result ({describe(error)}). {_RESAVE}") from error
    return model


def _fill_results(
    cells: Cells, places: list[tuple[int, int]], patterns: dict[tuple[int, int], str], sheet: Any, model: Any
) -> None:
    from openpyxl.styles.numbers import is_date_format, is_timedelta_format
    from openpyxl.utils import get_column_letter
    from openpyxl.utils.datetime import from_excel

    index = [item["name"] for item in model.get_worksheets_properties()].index(sheet.title)
    for row, column in places:
        value = model.get_cell_value(index, row, column)
        if value in ("#NAME?", "#ERROR!", "#N/IMPL!", "#CIRC!", "#REF!"):
            cell = f"{get_column_letter(column)}{row}"
            raise ValueError(f"the formula in {cell} has no stored result and cannot be calculated. {_RESAVE}")
        pattern = patterns[row, column]
        if isinstance(value, float) and is_date_format(pattern):
            value = from_excel(value, sheet.parent.epoch, is_timedelta_format(pattern))
        _put(cells, row, column, _as_shown(value, pattern))


def _read_other(book: Any, name: str, scanned: dict[str, OdsSheet], notes: list[str]) -> list[Row]:
    ods = scanned.get(name)
    if ods and ods.unstored:
        raise ValueError(f"a formula on line {min(ods.unstored)[0]} has no stored result. {_RESAVE}")

    sheet = book.get_sheet_by_name(name)
    if sheet.width > MAX_COLUMNS:
        raise ValueError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    last_row, last_column = sheet.end or (0, 0)
    _check_size(last_row + 1, (last_row + 1) * (last_column + 1))

    values = sheet.to_python(skip_empty_area=False)
    if ods:
        return _rows(_ods_cells(values, ods), ods.merges)
    _match_typed_percentages(values)
    cells = {number: list(map(_as_shown, row)) for number, row in enumerate(values, 1)}
    ranges = sheet.merged_cell_ranges or ()
    return _rows(cells, [(left + 1, top + 1, right + 1, bottom + 1) for (top, left), (bottom, right) in ranges])


def _ods_cells(values: list[list[Any]], ods: OdsSheet) -> Cells:
    """calamine gives a percentage as its fraction, and a day or more as the file spells it."""
    cells = {number: [_as_shown(_ods_duration(value)) for value in row] for number, row in enumerate(values, 1)}
    for left, top, right, bottom in ods.percentages:
        for row, column in product(range(top, bottom + 1), range(left, right + 1)):
            if _get(cells, row, column):
                _put(cells, row, column, _as_shown(values[row - 1][column - 1], "%"))
    return cells


def _ods_duration(value: object) -> object:
    if not isinstance(value, str) or not (found := _ODS_DURATION.fullmatch(value)):
        return value
    length = timedelta(hours=int(found[2]), minutes=int(found[3]), seconds=float(found[4]))
    return -length if found[1] else length


def _match_typed_percentages(values: list[list[Any]]) -> None:
    """Where formats are not known, 94% arrives as 0.94. A 78% that was typed as text in its column must match it."""
    fractions = {at for row in values for at, value in enumerate(row) if isinstance(value, float) and value % 1}
    for row, at in product(values, fractions):
        number = read_number(row[at].strip()) if isinstance(row[at], str) and "%" in row[at] else None
        if number and len(readings := set(number.values.values())) == 1:
            row[at] = readings.pop() / 100


def _get(cells: Cells, row: int, column: int) -> str:
    found = cells.get(row, [])
    return found[column - 1] if column <= len(found) else ""


def _put(cells: Cells, row: int, column: int, cell: str) -> None:
    if not cell and not _get(cells, row, column):
        return
    if column > MAX_COLUMNS:
        raise ValueError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    found = cells.setdefault(row, [])
    found += [""] * (column - len(found))
    found[column - 1] = cell


def _rows(cells: Cells, merges: list[Merge]) -> list[Row]:
    """A merged label holds for every cell that it covers. A merged amount is there once, or it would add up twice."""
    width, height = max(map(len, cells.values()), default=0), max(cells, default=0)
    covered = 0
    for left, top, right, bottom in merges:
        covered += max(min(bottom, height) - top + 1, 0) * max(min(right, width) - left + 1, 0)
        check_cells(covered)

        cell = _get(cells, top, left)
        is_key = left == right and not any(cells.get(top, [])[: left - 1])
        if read_number(cell) is None or is_key or re.fullmatch(r"(19|20)\d\d|0\d+", cell):
            for row in range(top, min(bottom, height) + 1):
                # The lower part of a tall cell is not a row.
                for column in range(left, min(right, width) + 1) if any(cells.get(row, ())) else ():
                    _put(cells, row, column, cell)
    rows: list[Row] = []
    for number in sorted(cells):
        if rows and rows[-1][0] < number - 1:
            rows.append((number - 1, []))
        rows.append((number, cells[number]))
    return rows
