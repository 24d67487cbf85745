"""Reads the sheets of a workbook. openpyxl sees an xlsx file's formats and formulas; calamine reads the other kinds."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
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
                    styles[formulas[-1]] = cell["style_id"]
            return cell

    @cache
    def digits_shown(style: int) -> int:
        """A number formatted as 00000 is an identifier whose zeros the sheet only displays."""
        from openpyxl.cell.read_only import ReadOnlyCell

        pattern = ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format or ""
        return len(pattern) if re.fullmatch("00+", pattern) else 0

    styles: dict[tuple[int, int], int] = {}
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
                elif type(value) is int and cell["style_id"]:
                    value = str(value).zfill(digits_shown(cell["style_id"]))
                _put(cells, number, cell["column"], _as_shown(value))
            spanned += len(cells.get(number, ()))
            _check_size(number, spanned)
    # Some writers store 0 as the result of every formula, and ask for a calculation on opening.
    if book.calculation and book.calculation.fullCalcOnLoad and all(_get(cells, *at) in ("", "0") for at in formulas):
        unstored = formulas
    if unstored:
        _fill_results(cells, unstored, styles, sheet, calculated())
        notes.append(f"{len(unstored):,} formulas have no stored result, so they were calculated")
    ranges = parser.merged_cells.mergeCell if parser.merged_cells else ()
    return _rows(cells, [merged.bounds for merged in ranges])


def _check_size(rows: int, cells: int) -> None:
    if rows > _MOST_ROWS:
        raise ValueError(f"it has more than the limit of {_MOST_ROWS:,} rows: save it as CSV")
    check_cells(cells)


def _as_shown(value: object) -> str:
    """A formula's result is stored with its noise: the sheet shows 0.30000000000000004 as 0.3, and so is it read."""
    if isinstance(value, float) and (short := float(f"{value:.15g}")) == float(f"{value:.12g}"):
        return as_cell(short)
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
    cells: Cells, places: list[tuple[int, int]], styles: dict[tuple[int, int], int], sheet: Any, model: Any
) -> None:
    from openpyxl.utils import get_column_letter
    from openpyxl.utils.datetime import from_excel

    index = [item["name"] for item in model.get_worksheets_properties()].index(sheet.title)
    for row, column in places:
        value = model.get_cell_value(index, row, column)
        if value in ("#NAME?", "#ERROR!", "#N/IMPL!", "#CIRC!", "#REF!"):
            cell = f"{get_column_letter(column)}{row}"
            raise ValueError(f"the formula in {cell} has no stored result and cannot be calculated. {_RESAVE}")
        if isinstance(value, float) and styles.get((row, column)) in sheet.parent._date_formats:
            value = from_excel(value, sheet.parent.epoch)
        _put(cells, row, column, _as_shown(value))


def _read_other(book: Any, name: str, scanned: dict[str, OdsSheet], notes: list[str]) -> list[Row]:
    ods = scanned.get(name)
    if ods and ods.unstored:
        raise ValueError(f"a formula on line {min(ods.unstored)[0]} has no stored result. {_RESAVE}")

    sheet = book.get_sheet_by_name(name)
    if sheet.width > MAX_COLUMNS:
        raise ValueError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    last_row, last_column = sheet.end or (0, 0)
    _check_size(last_row + 1, (last_row + 1) * (last_column + 1))

    cells = {number: list(map(_as_shown, row)) for number, row in enumerate(sheet.to_python(skip_empty_area=False), 1)}
    if ods:
        return _rows(cells, ods.merges)
    ranges = sheet.merged_cell_ranges or ()
    return _rows(cells, [(left + 1, top + 1, right + 1, bottom + 1) for (top, left), (bottom, right) in ranges])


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
