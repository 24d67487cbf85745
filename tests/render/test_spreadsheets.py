import io
from datetime import date, datetime

import openpyxl
from python_calamine import CalamineWorkbook

from agentcli.render.spreadsheets import YELLOW, Sheet, SheetCell, as_csv, as_xlsx


def test_cells_keep_their_types_under_a_fixed_heading_row():
    row = [24, 1.5, True, date(2001, 4, 18), None, SheetCell("007", "page 2", YELLOW)]
    page = openpyxl.load_workbook(io.BytesIO(as_xlsx([Sheet("Table", [list("abcdef"), row])])))["Table"]
    assert [cell.value for cell in page[2]] == [24, 1.5, True, datetime(2001, 4, 18), None, "007"]
    assert (page.freeze_panes, page["F2"].comment.text, page["F2"].fill.start_color.rgb[2:]) == ("A2", "page 2", YELLOW)


def test_text_stays_text_and_what_excel_would_alter_becomes_text():
    row = ["=1+1", "#N/A", "a\x1bb", "_x0041_", 12345678901234567, date(1850, 1, 2), "x" * 40_000]
    book = CalamineWorkbook.from_filelike(io.BytesIO(as_xlsx([Sheet("Table", [row])])))
    *read, long = book.get_sheet_by_index(0).to_python()[0]
    assert read == ["=1+1", "#N/A", "a\\x1bb", "_x0041_", "12345678901234567", "1850-01-02"]
    assert len(long) == 32_767 and "cut here" in long


def test_sheets_get_names_that_excel_allows():
    sheets = [Sheet(name, [["a"]]) for name in ("Q1/Q2: [net]", "n" * 40, "N" * 40, "")]
    assert openpyxl.load_workbook(io.BytesIO(as_xlsx(sheets))).sheetnames == [
        "Q1 Q2 net",
        "n" * 31,
        "N" * 29 + " 2",
        "Sheet",
    ]


def test_a_csv_file_tells_excel_its_encoding_and_a_stream_does_not():
    assert as_csv([["東京", SheetCell("=A1"), -3]]) == "\ufeff東京,'=A1,-3\r\n"
    assert as_csv([["東京"]], is_shown=True) == "東京\r\n"
